"""Scores of a parser: its connectives, its arguments and its labels, against a corpus's.

A span is compared as the set of its letters and digits. It is held as ranges of their ranks in
the text, so that a long argument costs no more than a short one.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Relation, in_text_order
from explicitate.core.senses import FOUR_WAY, LabelSet, is_under, to_pdtb3
from explicitate.core.spans import Spans, without
from explicitate.core.text import Span
from explicitate.evaluation.scores import PARSER_FIGURES, LabelScore, ParserScore
from explicitate.evaluation.scoring import calibration_of, label_scores
from explicitate.io.corpora.corpus import Corpus

#: The Dice overlap from which two arguments are the same.
LEAST_OVERLAP = 0.7

#: The lesser overlap of the two arguments, and the indices of a found and of a gold relation.
Candidate = tuple[float, int, int]

_LEFT_OUT = ("NoRel", "Hypophora")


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


def length(spans: Iterable[Span]) -> int:
    return sum(end - start for start, end in spans)


def _middle(spans: Spans) -> int:
    left = length(spans) // 2
    for start, end in spans:
        if left < end - start:
            break
        left -= end - start
    return start + left


def overlap(one: Place, other: Place) -> float:
    return min(
        2 * (length(a) - length(without(a, b))) / max(length(a) + length(b), 1)
        for a, b in zip(one.arguments, other.arguments)
    )


def gold_documents(corpus: Corpus, split: str | None = None) -> list[Document]:
    """The texts of a split (None: all), each with the relations that point into it."""
    # Keyed by text, since TED-MDB annotates one talk in two files.
    by_text: dict[tuple[str, str | None], list[Relation]] = defaultdict(list)
    for relation in corpus.select(split, types=None):
        if relation.document in corpus.texts and relation.arg1_spans and relation.arg2_spans:
            by_text[corpus.texts[relation.document], relation.language].append(relation)
    if not by_text:
        raise InputError(
            f"{corpus.name} has no raw texts that its relations point into. Score it without "
            f"{option('from_text')}, or give a corpus that has them, such as TED-MDB or GDTB."
        )
    return [
        Document(relations[0].document, text, tuple(relations), language)
        for (text, language), relations in by_text.items()
    ]


def score_parser(
    gold: Iterable[Document], parsed: Iterable[Document], label_set: LabelSet = FOUR_WAY
) -> ParserScore:
    """Score one parsed document for each gold one, in order: the mean of the gold's languages."""
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    for theirs, ours in zip(gold, parsed, strict=True):
        tallies[theirs.language or "unknown"].add(theirs, ours, label_set)
    languages = {code: _score([tallies[code]]) for code in sorted(tallies)}
    return replace(_score([*tallies.values()]), languages=languages)


def are_there(annotated: Document, parsed: Document) -> list[bool]:
    """Whether the annotators have each relation that was found, as `existence` claims."""
    (tally := _Tally()).add(annotated, parsed, FOUR_WAY)
    return [true for _, true in tally.claims["existence"]]


class _Tally:
    def __init__(self) -> None:
        #: Matches, found and gold relations, by figure.
        self.counts = np.zeros((3, len(PARSER_FIGURES)))
        #: The confidence and the truth of each claim, by kind.
        self.claims: dict[str, list[tuple[float, bool]]] = defaultdict(list)

    def add(self, annotated: Document, parsed: Document, label_set: LabelSet) -> None:
        found, gold = (
            [r for r in document.relations if r.type not in _LEFT_OUT]
            for document in (parsed, annotated)
        )
        placed = places(annotated.text, [*found, *gold])
        ours, theirs = placed[: len(found)], placed[len(found) :]
        connectives, near = [*same_connective(ours, theirs)], [*same_arguments(ours, theirs)]
        labelled = [c for c in near if _same_label(found[c[1]], gold[c[2]], label_set)]
        for figure, kind, candidates in [
            ("connectives", "Explicit", connectives),
            ("arguments", None, near),
            ("labelled", None, labelled),
            ("exact_arguments", None, [c for c in near if c[0] == 1]),
            ("exact_labelled", None, [c for c in labelled if c[0] == 1]),
            ("entrel", "EntRel", [c for c in labelled if found[c[1]].type == "EntRel"]),
        ]:
            sizes = [sum(kind in (None, r.type) for r in side) for side in (found, gold)]
            self.counts[:, PARSER_FIGURES.index(figure)] += [len(one_to_one(candidates)), *sizes]
        # A connective is there even if its arguments were missed, and no relation is there twice.
        paired = one_to_one([*((1 + overlap, i, j) for overlap, i, j in connectives), *near])
        for index, relation in enumerate(found):
            match = gold[paired[index]] if index in paired else None
            for claim, confidence, true in _claims(relation, match):
                if confidence is not None:
                    self.claims[claim].append((confidence, true))


def _same_label(found: Relation, gold: Relation, label_set: LabelSet) -> bool:
    if "EntRel" in (found.type, gold.type):
        return found.type == gold.type
    ours, theirs = ([*map(label_set.label_of, _senses(r))] for r in (found, gold))
    same_kind = (found.type == "Explicit") == (gold.type == "Explicit")
    return same_kind and any(label and label in theirs for label in ours[:1])


def _senses(relation: Relation) -> list[str]:
    """As they read from the first argument in the text to the second."""
    return [in_text_order(sense, relation) for sense in relation.senses]


def _claims(found: Relation, gold: Relation | None) -> Iterator[tuple[str, float | None, bool]]:
    yield "existence", found.existence, gold is not None
    if gold and gold.senses and found.senses:
        ours, theirs = to_pdtb3(_senses(found)[0]), [*map(to_pdtb3, _senses(gold))]
        yield "class", found.confidence, any(is_under(s, found.level1 or "") for s in theirs)
        yield "sense", found.sense_confidence, any(is_under(ours, sense) for sense in theirs)


def _score(tallies: Sequence[_Tally]) -> ParserScore:
    figures = dict.fromkeys(PARSER_FIGURES, LabelScore(0.0, 0.0, 0.0, 0))
    figures |= label_scores(np.array([tally.counts for tally in tallies]), PARSER_FIGURES)
    claims = {
        claim: calibration_of(*zip(*made))
        for claim in ("existence", "class", "sense")
        if (made := [each for tally in tallies for each in tally.claims[claim]])
    }
    return ParserScore(**figures, calibration=claims, languages={})
