"""What became of a relation in translation, judged from both sides together.

A model's two guesses at one unmarked relation often differ, though the translator changed nothing.
So a shift of sense needs evidence on both sides: a connective, or a person's label.
"""

from collections.abc import Mapping

from explicitate.analysis.labels import label_at
from explicitate.core.labels import MARKED_TYPES
from explicitate.core.relations import Relation
from explicitate.core.senses import most_likely, sum_to_level

SHIFTS = ("kept", "explicitated", "implicitated", "sense-shifted", "unaligned")

# Two connectives whose classes share less probability than this mean different things.
_LEAST_SHARED = 0.2
# What one side is taken to leave for a sense that it does not list.
_DOUBT = 0.02


def shift_of_types(source: str | None, target: str | None) -> str:
    if not (source and target):
        return "unaligned"
    change = (target in MARKED_TYPES) - (source in MARKED_TYPES)
    return {0: "kept", 1: "explicitated", -1: "implicitated"}[change]


def judge(source: Relation | None, target: Relation | None) -> tuple[str, str]:
    """The shift, and the sense to two levels: the source's, if it has shifted."""
    shift = shift_of_types(source.type if source else None, target.type if target else None)
    sides = [side for side in (source, target) if side]
    with_sense = [side for side in sides if side.sense]
    if len(with_sense) < 2:
        only = (with_sense or [side for side in sides if side.type != "NoRel"] or sides)[0]
        return shift, label_at(only.type, only.sense, 2)
    has_evidence = all(_is_settled(side) or side.type in MARKED_TYPES for side in sides)
    if shift == "kept" and has_evidence and _shared(*sides) < _LEAST_SHARED:
        return "sense-shifted", label_at(sides[0].type, sides[0].sense, 2)
    surer, other = sorted(sides, key=lambda r: (not _is_settled(r), r.type not in MARKED_TYPES))
    beside = _senses(other)
    joint = {sense: p * (beside.get(sense, 0) + _DOUBT) for sense, p in _senses(surer).items()}
    return shift, most_likely(joint)


def likeness(one: Relation, other: Relation) -> float:
    """From 0 to 1, by their classes and by whether both have a connective."""
    return (_shared(one, other) + (shift_of_types(one.type, other.type) == "kept")) / 2


def _is_settled(relation: Relation) -> bool:
    return relation.checked or relation.confidence is None


def _senses(relation: Relation) -> Mapping[str, float]:
    """To two levels, as the third changes when the arguments change places."""
    said = None if _is_settled(relation) else relation.prediction
    weights = said.sense_probabilities if said else None
    return sum_to_level(weights or {s: 1 / len(relation.senses) for s in relation.senses}, 2)


def _shared(one: Relation, other: Relation) -> float:
    ours, theirs = (sum_to_level(_senses(relation), 1) for relation in (one, other))
    return sum(min(p, theirs.get(name, 0)) for name, p in ours.items())
