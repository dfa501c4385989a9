"""Relations for a person to check, and what the person made of them."""

import heapq
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from explicitate.analysis.labels import Kind, kind_of, known_sense
from explicitate.analysis.rows import WRITTEN_BY, Record, Rows, listed
from explicitate.core import labels
from explicitate.core.documents import Document, anchor
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify, option
from explicitate.core.relations import RELATION_TYPES, Relation
from explicitate.core.senses import CLASSES, PDTB3, at_level
from explicitate.core.spans import hull
from explicitate.io.corpora.labelled_table import corpus_in
from explicitate.io.results.corrections import CORRECTION
from explicitate.io.results.table_writer import relation_row
from explicitate.io.tables.table import Table, fold

MISSED = "missed"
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


SAMPLE_VERSION = 1
CHECKED_COLUMNS = ("document", "relation", "arg1", "arg2")

#: A relation's id with its document's, and the letters of its Arg1, as a text and its translation
#: may share an id.
Key = tuple[str, str]


@dataclass(frozen=True)
class Check:
    """What a relation really is, and those that the model missed between it and the next.

    `missed` is None if the person did not look for them.
    """

    document: str
    place: str
    kind: Kind
    missed: tuple[Kind, ...] | None


def key_of(document: str, relation: Relation) -> Key:
    return f"{document.strip()}:{relation.id}", fold(relation.arg1)


def read_checks(table: Table, accept_predictions: bool) -> dict[Key, Check]:
    _require_random(table)
    document, relation, arg1 = map(table.column, CHECKED_COLUMNS[:3])
    rows = {
        (f"{row.text(document).strip()}:{row.text(relation).strip()}", fold(row.text(arg1))): row
        for row in table
        if row.text(arg1).strip()
    }
    column = table.find(MISSED) or ""
    if not (looked := any(row.text(column).strip() for row in table)):
        notify(
            f"The column `{MISSED}` of {table.name} is empty, so the rates still leave out "
            "the relations that the model did not find."
        )
    checks, confirmed = {}, 0
    for checked in corpus_in(table, {}, accept_predictions).relations:
        if (row := rows.get(key := (checked.id, fold(checked.arg1)))) is None:
            raise InputError(f"{table.name} lacks columns that `sample` wrote. Restore them.")
        with located_at(place := table.where(row.line)):
            missed = tuple(_missed(row.text(column))) if looked else None
        checks[key] = Check(checked.document, place, kind_of(checked), missed)
        said = row.text(table.find("pred_level1") or "") or row.text(table.find("pred_type") or "")
        confirmed += said in ("", checked.level1 or checked.type)
    if not checks:
        raise InputError(f"{table.name} has no checked rows. Give the sample as it was corrected.")
    if blank := len(rows) - len(checks):
        accepting = f"If an empty correction means right, add {option('accept_predictions', True)}."
        if not confirmed:
            raise InputError(
                f"{table.name} has corrections only where the model was wrong, and {blank:,} rows "
                f"with none. {accepting} Or else give the sense where it was right, too."
            )
        notify(f"{blank:,} rows of {table.name} have no correction, and are not used. {accepting}")
    return checks


def _require_random(table: Table) -> None:
    column = table.find(WRITTEN_BY) or ""
    for mark in {row.text(column).strip() for row in table}:
        match mark.split():
            case ["sample", version, "random"] if version == str(SAMPLE_VERSION):
                pass
            case ["sample", _, "random"]:
                raise InputError(f"{table.name} is from a later release. Upgrade explicitate.")
            case []:
                notify(f"{table.name} is not from `sample`. Its rows must be a random choice.")
            case _:
                raise InputError(
                    f"The rows of {table.name} were not drawn at random, so they cannot correct "
                    f"a rate. Draw them with `sample`, without {option('uncertain', True)}."
                )


def _missed(cell: str) -> Iterator[Kind]:
    """`Explicit Contingency because; Expansion; EntRel`: a type, a sense, a connective."""
    for entry in cell.split(";"):
        words = entry.split()
        if not words or entry.strip().lower() in ("none", "no", "0", "-"):
            continue
        type = labels.relation_type(words.pop(0)) if labels.is_relation_type(words[0]) else None
        if type in labels.SENSELESS_TYPES:
            yield type, None, None
        elif words and (labels.pdtb_sense(sense := known_sense(words[0])) or type):
            connective = " ".join(words[1:]) or None
            type = type or ("Explicit" if connective else "Implicit")
            yield type, sense, connective if type in labels.MARKED_TYPES else None
        else:
            raise InputError(
                f"'{entry.strip():.60}' in `{MISSED}` names no sense. Write a type, a sense and "
                "any connective, as in: Explicit Contingency because; Implicit Expansion"
            )
