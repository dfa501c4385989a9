"""What became of a relation in translation, judged from both sides together.

A model's two guesses at one unmarked relation often differ, though the translator changed nothing.
So a shift of sense needs evidence on both sides: a connective, or a person's label.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from explicitate.analysis.labels import label_at, normal_connective
from explicitate.core.labels import MARKED_TYPES
from explicitate.core.relations import Relation
from explicitate.core.senses import (
    Weights,
    at_level,
    is_under,
    most_likely,
    roles,
    sum_to_level,
    to_pdtb3,
)
from explicitate.core.spans import Spans
from explicitate.models.senses import is_weak

#: Only these shifts enter the rates and tests.
ALIGNED = ("kept", "explicitated", "implicitated", "sense-shifted")
SHIFTS = (*ALIGNED, "grammatical", "omitted", "added", "unaligned")
#: What became of the meaning of a relation that the original marks.
MEANINGS = ("kept", "changed", "lost", "unclear")
USUAL_MEANINGS = {"sense-shifted": "changed", "omitted": "lost", "unaligned": "unclear"}

# Two connectives whose senses agree with less probability than this mean different things.
LEAST_AGREEMENT = 0.4
# A gap still conveys a connective's sense if it has this much of it.
_LEAST_CONVEYED = 0.1
# What one side is taken to leave for a sense that it does not list.
_DOUBT = 0.02
# Senses that faithful translations exchange, mostly because the first is vague.
_NEIGHBOURS = {
    "Conjunction": "Asynchronous Contrast Level-of-detail Manner Similarity Synchronous",
    "Level-of-detail": "Equivalence Instantiation Manner Synchronous",
    "Manner": "Purpose Synchronous",
    "Concession": "Contrast Exception Substitution",
    "Contrast": "Substitution",
}
# What a connective adds to an infinitive or a participle is no news if it has one of these senses.
_OF_NON_FINITE_FORMS = (
    *("Contingency.Purpose", "Expansion.Manner", "Expansion.Conjunction"),
    *("Expansion.Level-of-detail", "Temporal.Synchronous"),
)
# The words and suffixes that make such a form, whatever its sense.
_NON_FINITE_MARKERS = {
    "en": "by, for, in, with",
    "de": "um, um zu, zu",
    "nl": "door, om, om te",
    "fr": "à, de, en, pour",
    "es": "al, para, por",
    "it": "a, nel, per",
    "pt": "ao, para, por",
    "tr": "-arak, -ıp, -ken, -mak için",
    "ja": "て, で",
}
_BETWEEN_CLAUSES = re.compile(r"[.!?;:…—–。！？；：，؟।]")


@dataclass(frozen=True)
class Placed:
    """A relation, its arguments in the order of the text, their passages, and the text between."""

    relation: Relation
    arguments: Sequence[Spans]
    passages: tuple[int, int]
    between: str


@dataclass(frozen=True)
class Link:
    """`crossed` says whether the arguments have changed places."""

    source: Placed | None
    target: Placed | None
    overlap: float = 0.0
    crossed: bool = False
    text_missing: bool = False

    @property
    def relations(self) -> list[Relation]:
        return [side.relation for side in (self.source, self.target) if side]

    @property
    def passages(self) -> list[int]:
        return sorted({n for side in (self.source, self.target) if side for n in side.passages})


def is_marked(relation: Relation) -> bool:
    return relation.type in MARKED_TYPES


def shift_of_types(source: str | None, target: str | None) -> str:
    if not (source and target):
        return "unaligned"
    change = (target in MARKED_TYPES) - (source in MARKED_TYPES)
    return {0: "kept", 1: "explicitated", -1: "implicitated"}[change]


def shift_of(link: Link) -> str:
    if not (link.source and link.target):
        return ("omitted" if link.source else "added") if link.text_missing else "unaligned"
    if (shift := shift_of_types(*(relation.type for relation in link.relations))) != "kept":
        return "grammatical" if _is_grammatical(link.source, link.target) else shift
    return "sense-shifted" if _has_other_sense(link) else "kept"


def _has_other_sense(link: Link) -> bool:
    has_evidence = all(r.sense and (_is_settled(r) or is_marked(r)) for r in link.relations)
    return has_evidence and agreement(link) < LEAST_AGREEMENT


def meaning_of(link: Link) -> str | None:
    """Only of a relation that the original surely marks. A gap may convey it still."""
    if not link.source or not is_marked(source := link.source.relation) or is_weak(source):
        return None
    if (shift := shift_of(link)) == "implicitated" and agreement(link) < _LEAST_CONVEYED:
        return "lost"
    return USUAL_MEANINGS.get(shift, "kept")


def sense_of(link: Link) -> str:
    """To two levels: the likeliest on both sides together, or the source's if it has shifted."""
    sides = link.relations
    with_sense = [side for side in sides if side.sense]
    if len(with_sense) < 2 or _has_other_sense(link):
        only = (with_sense or [side for side in sides if side.type != "NoRel"] or sides)[0]
        return label_at(only.type, only.sense, 2)
    surer = sorted(sides, key=lambda r: (not _is_settled(r), not is_marked(r), is_weak(r)))
    ours, theirs = (sum_to_level(_senses(relation), 2) for relation in surer)
    return most_likely({sense: p * (theirs.get(sense, 0) + _DOUBT) for sense, p in ours.items()})


def agreement(link: Link) -> float:
    """The probability that both sides have the same sense, with the same argument in each role."""
    ours, theirs = map(_meanings, link.relations, (False, link.crossed))
    return sum(p * q for a, p in ours.items() for b, q in theirs.items() if _agree(*a, *b))


def _meanings(relation: Relation, crossed: bool) -> dict[tuple[str, str | None], float]:
    """Each sense to two levels, with the role that it gives to the original's first argument."""
    first = int(relation.arg2_first != crossed)
    found: dict[tuple[str, str | None], float] = defaultdict(float)
    for sense, p in _senses(relation).items():
        if p > 0.01:
            found[at_level(to_pdtb3(sense), 2).partition("+")[0], roles(sense)[first]] += p
    return found


@cache
def _agree(sense: str, role: str | None, other: str, other_role: str | None) -> bool:
    if is_under(sense, other) or is_under(other, sense):
        return role == other_role or None in (role, other_role)
    one, two = (name.rpartition(".")[2] for name in (sense, other))
    return one in _NEIGHBOURS.get(two, "").split() or two in _NEIGHBOURS.get(one, "").split()


def _is_grammatical(*sides: Placed) -> bool:
    """The PDTB calls an infinitive or a participle Implicit, but Explicit with `pour` or `en`."""
    bare, marked = sorted(sides, key=lambda side: is_marked(side.relation))
    if _BETWEEN_CLAUSES.search(bare.between):
        return False
    relation = marked.relation
    word = normal_connective(relation.connective or "", relation.language)
    return (
        word in _NON_FINITE_MARKERS.get(relation.language or "", "").split(", ")
        or at_level(relation.sense or "", 2) in _OF_NON_FINITE_FORMS
        or at_level(bare.relation.sense or "", 2) == "Contingency.Purpose"
    )


def _is_settled(relation: Relation) -> bool:
    return relation.checked or relation.confidence is None


def _senses(relation: Relation) -> Weights:
    """The model's probabilities, or else each of a person's senses in full."""
    said = None if _is_settled(relation) or not relation.sense else relation.prediction
    weights = said.sense_probabilities if said else None
    return weights or dict.fromkeys(relation.senses, 1.0)
