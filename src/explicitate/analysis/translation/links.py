"""Aligning the relations of a text with those of its translation.

Two relations correspond as far as their arguments do. Of each argument only the passage nearest to
the other one counts, since how far an argument reaches is the least certain part of a parse.
Inside a passage, each word leans to the words that are like it and stand at a like place.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import softmax

from explicitate.analysis.translation.judging import (
    LEAST_AGREEMENT,
    Link,
    Placed,
    agreement,
    is_marked,
)
from explicitate.analysis.translation.pairing import Passage
from explicitate.analysis.translation.sentences import Reader
from explicitate.core.documents import Document, anchor
from explicitate.core.relations import Relation
from explicitate.core.spans import Spans, hull
from explicitate.encoders.checkpoint import Array
from explicitate.evaluation.parser_scoring import length, one_to_one
from explicitate.models.senses import is_weak

#: The parser's candidates are asked for down to this probability.
LEAST_EXISTENCE = 0.01

# These settings were chosen with benchmarks/broken_relations.py --tuning.
_WORD_WEIGHT, _PLACE_WEIGHT = 20.0, 4.0
# Two connectives that are both reported correspond even where their arguments hardly do.
_LEAST_OVERLAP, _LEAST_OF_CONNECTIVES = 0.2, 0.05
# What it is worth that two relations cross the same end of a sentence, whatever their words.
_SAME_CROSSING = 0.4
# By how much the arguments' words must be more alike crosswise, for them to have changed places:
# where both sides begin with the same argument, and where only one begins with Arg2.
_CROSSING_MARGINS = 0.1, -0.05
# Beside its overlap, a link gains this for agreeing senses, and again if both sides are of a kind.
_BONUS = 0.2
# A weak candidate costs so much, or half as a nearly missed connective, less its probability.
_WEAK_COST, _EXISTENCE_WEIGHT = 0.5, 0.6
# A weak candidate easily confirms the other side. To show a shift, it needs this much of both.
_NEARLY_FOUND, _SHOWING_OVERLAP = 0.15, 0.45
# Set against a gap, a connective less likely than this is more often a mistake than a shift.
_SURE_CONNECTIVE = 0.7
# An argument is missing if the other passage is short of this much of its own, and of the argument.
_OF_PASSAGE, _OF_ARGUMENT = 1 / 3, 0.6


def align_relations(
    source: Document, target: Document, passages: Sequence[Passage], read: Reader
) -> list[Link]:
    """Every relation is in one link, and a weak candidate only with a relation. In text order."""
    sides = [
        _placed(document, [passage[side] for passage in passages])
        for side, document in enumerate((source, target))
    ]
    words = _Correspondence((source.text, target.text), passages, read)
    possible = dict(_possible_links(sides[0], sides[1], words))
    paired = one_to_one((_score(link), i, j) for (i, j), link in possible.items())
    links = [possible[pair] for pair in paired.items()]
    for side, taken in enumerate((paired.keys(), set(paired.values()))):
        linked = [sides[side][n].relation for n in taken]
        seams = {_seam(relation) for relation in linked if is_weak(relation)}
        for n, one in enumerate(sides[side]):
            superseded = not is_marked(one.relation) and _seam(one.relation) in seams
            if not (n in taken or is_weak(one.relation) or superseded):
                ours, theirs = (None, one) if side else (one, None)
                links.append(Link(ours, theirs, text_missing=words.lacks_argument(side, one)))
    return sorted(links, key=_place)


def _place(link: Link) -> tuple[int, bool, int]:
    return link.passages[-1], not link.source, anchor(link.relations[0])


def _seam(relation: Relation) -> int:
    return min(relation.arg1_spans[-1][1], relation.arg2_spans[-1][1])


def _placed(document: Document, passages: Sequence[Sequence[tuple[int, int]]]) -> list[Placed]:
    numbers = [number for number, sentences in enumerate(passages) if sentences]
    starts = [passages[number][0][0] for number in numbers]

    def placed(relation: Relation) -> Placed:
        first, second = sorted([relation.arg1_spans, relation.arg2_spans])
        start = hull(second)[0]
        end = max(min(b, start) for a, b in first if a <= start)
        one, other = (numbers[max(bisect_right(starts, at) - 1, 0)] for at in (end - 1, start))
        return Placed(relation, (first, second), (one, other), document.text[end:start])

    settled = {_seam(relation) for relation in document.relations if relation.checked}
    relations = (r for r in document.relations if not (is_weak(r) and _seam(r) in settled))
    return [placed(relation) for relation in sorted(relations, key=anchor)]


def _possible_links(
    ours: Sequence[Placed], theirs: Sequence[Placed], words: "_Correspondence"
) -> Iterator[tuple[tuple[int, int], Link]]:
    ending_in = defaultdict(list)
    for j, other in enumerate(theirs):
        ending_in[other.passages[1]].append(j)
    for i, one in enumerate(ours):
        for j in ending_in[one.passages[1]]:
            if is_weak(one.relation) and is_weak(theirs[j].relation):
                continue
            link = Link(one, theirs[j], _overlap(one, theirs[j], words))
            link = replace(link, crossed=link.overlap > 0 and _has_crossed(one, theirs[j], words))
            if _is_believable(link, words):
                yield (i, j), link


def _is_believable(link: Link, words: "_Correspondence") -> bool:
    marked, weak = ([*filter(test, link.relations)] for test in (is_marked, is_weak))
    if len(marked) == 2 and not weak:
        return link.overlap >= _LEAST_OF_CONNECTIVES
    if link.overlap < _LEAST_OVERLAP or not all(map(words.has_both_sides, link.passages)):
        return False
    if len(marked) == 1 and _existence(marked[0]) < _SURE_CONNECTIVE:
        return False
    if not (weak and marked) or _confirms(link):
        return True
    return _existence(weak[0]) >= _NEARLY_FOUND and link.overlap >= _SHOWING_OVERLAP


def _confirms(link: Link) -> bool:
    return all(map(is_marked, link.relations)) and agreement(link) >= LEAST_AGREEMENT


def _existence(relation: Relation) -> float:
    return 1 if relation.checked else relation.existence or 1


def _score(link: Link) -> float:
    """Where two relations share their arguments, as `but` and `then` can, the sense decides."""
    one, other = link.relations
    score = link.overlap + _BONUS * (agreement(link) + (is_marked(one) == is_marked(other)))
    for weak in filter(is_weak, link.relations):
        is_nearly_missed = _existence(weak) >= _NEARLY_FOUND and _confirms(link)
        score += _EXISTENCE_WEIGHT * _existence(weak) - _WEAK_COST / (1 + is_nearly_missed)
    return score


def _has_crossed(one: Placed, other: Placed, words: "_Correspondence") -> bool:
    """By the words alone, since their places would always speak for the same order."""
    if len({*one.passages, *other.passages}) > 1:
        return False
    [first, second], [third, fourth] = (
        [words.likeness(one.passages[0], ours, theirs) for theirs in other.arguments]
        for ours in one.arguments
    )
    is_turned = one.relation.arg2_first != other.relation.arg2_first
    return second + third - first - fourth > _CROSSING_MARGINS[is_turned]


def _overlap(one: Placed, other: Placed, words: "_Correspondence") -> float:
    """With the arguments in the same order, or else the other way round."""

    def shared(i: int, j: int) -> float:
        if (passage := one.passages[i]) != other.passages[j]:
            return 0.0
        return words.overlap(passage, one.arguments[i], other.arguments[j])

    if all(first != second for first, second in (one.passages, other.passages)):
        same = _SAME_CROSSING * (one.passages == other.passages)
        return same + (1 - same) * (shared(0, 0) + shared(1, 1)) / 2
    return float(max(shared(0, 0) * shared(1, 1), shared(0, 1) * shared(1, 0)) ** 0.5)


class _Correspondence:
    """How the words and the lengths of two texts match, passage by passage."""

    def __init__(self, texts: Sequence[str], passages: Sequence[Passage], read: Reader) -> None:
        self._texts, self._passages, self._read = texts, passages, read
        self._links = lru_cache(maxsize=8)(self._link)
        self._lengths = np.array([[*map(length, passage)] for passage in passages]).reshape(-1, 2)
        self._totals = self._lengths[self._lengths.all(axis=1)].sum(axis=0)

    def has_both_sides(self, passage: int) -> bool:
        return all(self._passages[passage])

    def lacks_argument(self, side: int, placed: Placed) -> bool:
        """Whether the other text is too short to hold both arguments."""
        for passage, spans in zip(placed.passages, placed.arguments):
            if not self.has_both_sides(passage):
                return True
            lengths = self._lengths[passage] / self._totals * self._totals[side]
            least = max(_OF_PASSAGE * lengths[side], _OF_ARGUMENT * length(spans))
            if lengths[side] - lengths[1 - side] > least:
                return True
        return False

    def overlap(self, passage: int, ours: Spans, theirs: Spans) -> float:
        """The harmonic mean of how much of each stretch leans to the other."""
        if not self.has_both_sides(passage):
            return 0.0
        here, there, _, forth, back = self._links(passage)
        rows, columns = _inside(here, ours), _inside(there, theirs)
        if not (rows.any() and columns.any()):
            return 0.0
        one = forth[rows][:, columns].sum() / rows.sum()
        other = back[rows][:, columns].sum() / columns.sum()
        return float(2 * one * other / max(one + other, 1e-9))

    def likeness(self, passage: int, ours: Spans, theirs: Spans) -> float:
        """How like a word of either stretch the likest of the other is, on average."""
        here, there, alike, *_ = self._links(passage)
        found = alike[_inside(here, ours)][:, _inside(there, theirs)]
        return float(found.max(axis=0).mean() + found.max(axis=1).mean()) if found.size else 0

    def _link(self, passage: int) -> tuple[Array, ...]:
        (here, ours), (there, theirs) = (self._words(side, passage) for side in (0, 1))
        along = [(np.arange(len(side)) + 0.5) / len(side) for side in (here, there)]
        alike = ours @ theirs.T
        scores = _WORD_WEIGHT * alike - _PLACE_WEIGHT * abs(along[0][:, None] - along[1])
        return here, there, alike, softmax(scores, axis=1), softmax(scores, axis=0)

    def _words(self, side: int, passage: int) -> tuple[Array, Array]:
        """The offset of each word's last character, and its vector."""
        text = self._texts[side]
        found = [(a, self._read(text[a:b])) for a, b in self._passages[passage][side]]
        lasts = [start + end - 1 for start, words in found for _, end in words.places]
        return np.array(lasts), np.concatenate([words.vectors for _, words in found])


def _inside(offsets: Array, spans: Spans) -> Array:
    return np.asarray(np.any([(a <= offsets) & (offsets < b) for a, b in spans], axis=0))
