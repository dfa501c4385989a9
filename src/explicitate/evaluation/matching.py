"""Which relations of a parse stand where the gold's do.

A span is compared as the set of its letters and digits. It is held as ranges of their ranks in
the text, so that a long argument costs no more than a short one.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from explicitate.core.relations import Relation
from explicitate.core.spans import Spans
from explicitate.core.text import Span
from explicitate.io.corpora.spans import without

#: The Dice overlap from which two arguments are the same.
LEAST_OVERLAP = 0.7

#: The lesser overlap of the two arguments, and the indices of a found and of a gold relation.
Candidate = tuple[float, int, int]


@dataclass(frozen=True)
class Place:
    """The letters of an explicit connective, and of the arguments in the order of the text."""

    connective: Spans
    arguments: Sequence[Spans]


def places(text: str, relations: Iterable[Relation]) -> list[Place]:
    ranks = list(accumulate(map(str.isalnum, text), initial=0))

    def letters(spans: Spans) -> Spans:
        return _joined((ranks[start], ranks[end]) for start, end in spans)

    def place(relation: Relation) -> Place:
        connective = letters(relation.connective_spans) if relation.type == "Explicit" else ()
        arguments = letters(relation.arg1_spans), letters(relation.arg2_spans)
        # A Turkish verb whose suffix is the connective can be the whole argument.
        return Place(connective, sorted(without(s, connective) or s for s in arguments))

    return list(map(place, relations))


def same_connective(found: Sequence[Place], gold: Sequence[Place]) -> Iterator[Candidate]:
    by_span: dict[Spans, list[int]] = {}
    for index, place in enumerate(gold):
        if place.connective:
            by_span.setdefault(place.connective, []).append(index)
    for ours, place in enumerate(found):
        for theirs in by_span.get(place.connective, ()):
            yield overlap(place, gold[theirs]), ours, theirs


def same_arguments(found: Sequence[Place], gold: Sequence[Place]) -> Iterator[Candidate]:
    # An argument that matches has over half of the gold one, and so reaches round its middle.
    middles = [
        sorted((_middle(p.arguments[side]), i) for i, p in enumerate(gold) if all(p.arguments))
        for side in (0, 1)
    ]
    for ours, place in enumerate(found):
        if not all(place.arguments):
            continue
        reached = [
            range(bisect_left(row, (spans[0][0],)), bisect_left(row, (spans[-1][1],)))
            for row, spans in zip(middles, place.arguments)
        ]
        side = len(reached[1]) < len(reached[0])
        for _, theirs in map(middles[side].__getitem__, reached[side]):
            if (shared := overlap(place, gold[theirs])) >= LEAST_OVERLAP:
                yield shared, ours, theirs


def one_to_one(candidates: Iterable[Candidate]) -> dict[int, int]:
    """From found relations to gold ones. The closest candidates are paired first."""
    paired: dict[int, int] = {}
    taken = set()
    for _, ours, theirs in sorted(candidates, key=lambda candidate: -candidate[0]):
        if ours not in paired and theirs not in taken:
            paired[ours] = theirs
            taken.add(theirs)
    return paired


def _joined(ranges: Iterable[Span]) -> Spans:
    joined: list[Span] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif start < end:
            joined.append((start, end))
    return tuple(joined)


def _size(spans: Spans) -> int:
    return sum(end - start for start, end in spans)


def _middle(spans: Spans) -> int:
    left = _size(spans) // 2
    for start, end in spans:
        if left < end - start:
            break
        left -= end - start
    return start + left


def overlap(one: Place, other: Place) -> float:
    return min(
        2 * (_size(a) - _size(without(a, b))) / max(_size(a) + _size(b), 1)
        for a, b in zip(one.arguments, other.arguments)
    )
