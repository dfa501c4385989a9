"""Relations for a person to check: a random sample, or those of which the model is least sure."""

import heapq
import random
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from explicitate.analysis.checks import MISSED, SAMPLE_VERSION
from explicitate.analysis.rows import WRITTEN_BY, Record, Rows, listed
from explicitate.core.documents import Document, anchor
from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.core.relations import RELATION_TYPES, Relation
from explicitate.core.senses import CLASSES, PDTB3, at_level
from explicitate.core.spans import hull
from explicitate.io.results.corrections import CORRECTION
from explicitate.io.results.table_writer import relation_row

_CONTEXT = 160
_SAID = ("pred_sense", "pred_level1", "pred_level2", "pred_confidence", "pred_connective")
#: What training needs to know where a row stands in its text.
PLACE: tuple[str, ...] = ("arg1_start", "arg1_end", "arg2_start", "arg2_end")
PLACE += ("connective_spans", "arg1_spans", "arg2_spans")
_COLUMNS = (
    *("document", "relation", "language", "before", "arg1", "connective", "arg2", "after", "type"),
    *(*_SAID, CORRECTION, "stretch", MISSED, "pred_type", *PLACE, WRITTEN_BY),
)


def sample(
    documents: Iterable[Document], n: int, *, blind: bool, uncertain: bool, seed: int
) -> Rows:
    """A random sample is in random order, so that its first rows are a random sample too."""
    if not isinstance(n, int) or n < 1:
        raise InputError(f"{option('n', n)} is no number of rows. Ask for 1 or more.")
    chance = random.Random(seed)
    kept: list[tuple[float, int, Record]] = []
    senses, seen = set[str](), 0
    for document in documents:
        for relation, stretch in stretches(document):
            senses.update(relation.senses)
            if uncertain and (relation.checked or relation.confidence is None):
                continue
            seen += 1
            rank = -_certainty(relation) if uncertain else chance.random()
            if len(kept) < n or rank > kept[0][0]:
                push = heapq.heappush if len(kept) < n else heapq.heapreplace
                push(kept, (rank, -seen, _row(document, relation, stretch)))
    if not kept:
        wanted = "unchecked relations with a model's confidence" if uncertain else "relations"
        raise InputError(f"There are no {wanted} to choose from.")
    if seen < n:
        notify(f"There are only {seen:,} relations to choose from, so the sample has them all.")
    left_out = {*_SAID, "pred_type"} if blind else set()
    left_out |= {"stretch", MISSED} if uncertain else set()
    columns = [name for name in _COLUMNS if name not in left_out]
    fixed: Record = dict.fromkeys(("type", CORRECTION)) if blind else {}
    fixed[WRITTEN_BY] = f"sample {SAMPLE_VERSION} {'uncertain' if uncertain else 'random'}"
    rows = [{name: (row | fixed)[name] for name in columns} for *_, row in sorted(kept)[::-1]]
    return Rows(
        **listed(rows),
        _hidden=frozenset({"pred_level1", "pred_level2", "pred_type", *PLACE, WRITTEN_BY}),
        _choices={"type": RELATION_TYPES},
        _senses=senses_to_offer(senses),
    )


def senses_to_offer(found: Iterable[str]) -> list[str]:
    own = sorted(set(found))
    return [*PDTB3, *own] if all(at_level(sense, 1) in CLASSES for sense in own) else own


def stretches(document: Document) -> Iterator[tuple[Relation, tuple[int, int]]]:
    """Each relation, with the text from its place to that of the next.

    The stretches share out the whole text, so every missed relation lies in just one of them.
    """
    relations = sorted(document.relations, key=anchor)
    return zip(relations, pairwise(chain([0], map(anchor, relations[1:]), [len(document.text)])))


def _certainty(relation: Relation) -> float:
    """The probability that the relation is there, and has this class."""
    return (relation.confidence or 0.0) * (relation.existence or 1.0)


def _row(document: Document, relation: Relation, stretch: tuple[int, int]) -> Record:
    text, written = document.text, relation.connective if relation.connective_spans else None
    start, end = hull((*relation.arg1_spans, *relation.arg2_spans, *relation.connective_spans))
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    return relation_row(relation) | {
        "document": document.id,
        "before": " ".join(before.split()[start > _CONTEXT :]),
        "connective": written,
        "after": " ".join(after.split()[: -1 if end + _CONTEXT < len(text) else None]),
        "stretch": " ".join(text[slice(*stretch)].split()),
        MISSED: None,
    }
