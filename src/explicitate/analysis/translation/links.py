"""Aligning the relations of a text with those of its translation.

Two relations correspond as far as their arguments do. Of each argument only the passage nearest to
the other one counts, since how far an argument reaches is the least certain part of a parse.
Inside a passage, each word leans to the words that are like it and stand at a like place.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import softmax

from explicitate.analysis.translation.judging import likeness
from explicitate.analysis.translation.pairing import Passage
from explicitate.analysis.translation.sentences import Reader
from explicitate.core.documents import Document, anchor
from explicitate.core.relations import Relation
from explicitate.core.spans import Spans, hull
from explicitate.encoders.checkpoint import Array
from explicitate.evaluation.parser_scoring import Candidate, one_to_one

_WORD_WEIGHT, _PLACE_WEIGHT = 20.0, 4.0
# Below this, most links in the model-labelled parallel news join relations of different senses.
_LEAST_OVERLAP = 0.2
# What it is worth that two relations cross the same end of a sentence, whatever their words.
_SAME_CROSSING = 0.4
# Where two relations share their arguments, as `but` and `then` can, the likelier sense decides.
_SENSE_WEIGHT = 0.2


@dataclass(frozen=True)
class Placed:
    """A relation, and its arguments in the order of the text, each with its passage's number."""

    relation: Relation
    arguments: Sequence[Spans]
    passages: tuple[int, int]


@dataclass(frozen=True)
class Link:
    source: Placed | None
    target: Placed | None
    overlap: float | None = None

    @property
    def passages(self) -> list[int]:
        return sorted({n for side in (self.source, self.target) if side for n in side.passages})


def align_relations(
    source: Document, target: Document, passages: Sequence[Passage], read: Reader
) -> list[Link]:
    """Every relation of either text is in one link. The links are in the order of the text."""
    ours, theirs = (
        _placed(document, [passage[side] for passage in passages])
        for side, document in enumerate((source, target))
    )
    words = _WordLinks((source.text, target.text), passages, read)
    overlaps = {(i, j): overlap for overlap, i, j in _candidates(ours, theirs, words)}
    paired = one_to_one(
        (overlap + _SENSE_WEIGHT * likeness(ours[i].relation, theirs[j].relation), i, j)
        for (i, j), overlap in overlaps.items()
    )
    links = [
        Link(one, theirs[paired[i]], overlaps[i, paired[i]]) if i in paired else Link(one, None)
        for i, one in enumerate(ours)
    ]
    taken = set(paired.values())
    links += [Link(None, other) for j, other in enumerate(theirs) if j not in taken]
    return sorted(links, key=lambda link: link.passages[-1])


def _placed(document: Document, passages: Sequence[Sequence[tuple[int, int]]]) -> list[Placed]:
    numbers = [number for number, sentences in enumerate(passages) if sentences]
    starts = [passages[number][0][0] for number in numbers]

    def placed(relation: Relation) -> Placed:
        first, second = sorted([relation.arg1_spans, relation.arg2_spans])
        start = hull(second)[0]
        end = max(min(b, start) for a, b in first if a <= start) - 1
        one, other = (numbers[max(bisect_right(starts, at) - 1, 0)] for at in (end, start))
        return Placed(relation, (first, second), (one, other))

    return [placed(relation) for relation in sorted(document.relations, key=anchor)]


def _candidates(
    ours: Sequence[Placed], theirs: Sequence[Placed], words: "_WordLinks"
) -> Iterator[Candidate]:
    ending_in = defaultdict(list)
    for j, other in enumerate(theirs):
        ending_in[other.passages[1]].append(j)
    for i, one in enumerate(ours):
        for j in ending_in[one.passages[1]]:
            if (overlap := _overlap(one, theirs[j], words)) >= _LEAST_OVERLAP:
                yield overlap, i, j


def _overlap(one: Placed, other: Placed, words: "_WordLinks") -> float:
    def shared(i: int, j: int) -> float:
        if (passage := one.passages[i]) != other.passages[j]:
            return 0.0
        return words.overlap(passage, one.arguments[i], other.arguments[j])

    crossings = [first != second for first, second in (one.passages, other.passages)]
    if all(crossings):
        same = _SAME_CROSSING * (one.passages == other.passages)
        return same + (1 - same) * (shared(0, 0) + shared(1, 1)) / 2
    # A translator may put the two clauses the other way round.
    return float(np.sqrt(max(shared(0, 0) * shared(1, 1), shared(0, 1) * shared(1, 0))))


class _WordLinks:
    def __init__(self, texts: Sequence[str], passages: Sequence[Passage], read: Reader) -> None:
        self._texts, self._passages, self._read = texts, passages, read
        self._links = lru_cache(maxsize=8)(self._link)

    def overlap(self, passage: int, ours: Spans, theirs: Spans) -> float:
        """The harmonic mean of how much of each stretch leans to the other."""
        if not all(self._passages[passage]):
            return 0.0
        here, there, forth, back = self._links(passage)
        rows, columns = _inside(here, ours), _inside(there, theirs)
        if not (rows.any() and columns.any()):
            return 0.0
        one = forth[rows][:, columns].sum() / rows.sum()
        other = back[rows][:, columns].sum() / columns.sum()
        return float(2 * one * other / max(one + other, 1e-9))

    def _link(self, passage: int) -> tuple[Array, Array, Array, Array]:
        (here, ours), (there, theirs) = (self._words(side, passage) for side in (0, 1))
        along = [(np.arange(len(side)) + 0.5) / len(side) for side in (here, there)]
        scores = _WORD_WEIGHT * ours @ theirs.T - _PLACE_WEIGHT * abs(along[0][:, None] - along[1])
        return here, there, softmax(scores, axis=1), softmax(scores, axis=0)

    def _words(self, side: int, passage: int) -> tuple[Array, Array]:
        """The offset of each word's last character, and its vector."""
        text = self._texts[side]
        found = [(a, self._read(text[a:b])) for a, b in self._passages[passage][side]]
        lasts = [start + end - 1 for start, words in found for _, end in words.places]
        return np.array(lasts), np.concatenate([words.vectors for _, words in found])


def _inside(offsets: Array, spans: Spans) -> Array:
    return np.asarray(np.any([(a <= offsets) & (offsets < b) for a, b in spans], axis=0))
