"""How much of each group the built-in models see. The first pattern that fits a group counts."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatch

from explicitate.core.senses import at_level
from explicitate.training.parser.passages import Passage
from recipes.lessons import Item
from recipes.pair_batches import Lesson
from recipes.passages import Entry, standing_alone

#: How often each pair of a group is seen.
LESSONS = {
    "*, taught: *": 0,
    "written hard*": 0,
    "gdtb: implicit": 2,
    "discogem: implicit": 1.5,
    "pcc: implicit": 1.5,
    "ted-cdb: implicit": 0.4,
    "earlier talks: *": 0.2,
    "talks, gaps: implicit": 0.3,
    "other frameworks: *": 0.1,
    "projected: *": 0.08,
    "written*: implicit": 1,
    "*: implicit": 0.65,
    "*: inside": 0.6,
    "*: senseless": 0.25,
    "*: written": 0.08,
    "*: removed": 0.5,
    "*: removed, short": 0.06,
}
#: Half as many pairs, for a slow encoder: mostly those that people labelled.
LARGE_LESSONS = {
    "*, taught: *": 0,
    "written hard*": 0,
    "gdtb: implicit": 1.4,
    "discogem: implicit": 1.3,
    "pcc: implicit": 1.3,
    "ted-cdb: implicit": 0.35,
    "earlier talks: *": 0.15,
    "talks, all: implicit": 0.8,
    "talks, gaps: implicit": 0.27,
    "other frameworks: *": 0.05,
    "projected: *": 0.04,
    "*: implicit": 0.16,
    "*: inside": 0.25,
    "*: senseless": 0.09,
    "*: written": 0.03,
    "*: removed": 0.13,
    "*: removed, short": 0.02,
}
# A pair of more bytes than this is less often seen, as it takes longer and teaches no more.
_SHORT = 220
# Macro-F1 hangs on the rare classes. The loss is told how often each sense comes.
_BY_CLASS = {"Comparison": 1.5, "Contingency": 1.1, "Expansion": 0.75, "Temporal": 1.3}

#: The weight of a character of each group. With few steps, fully labelled text must have most.
PASSAGES = {
    "gdtb": 0.7,
    "gdtb, tokenised": 0.7,
    "pcc": 0.4,
    "ted-cdb": 0.7,
    "talks, all": 2,
    "written, all": 2.5,
    "written hard, all": 6,
    "*, all": 1.6,
    "*, gaps": 0.35,
    "ntrex, none": 0.02,
    "short pairs": 2,
    "traps of words": 2,
    "traps of topics": 0.25,
    "traps of repeats": 0.5,
    "traps": 0.7,
}
#: Less than half of GDTB is open, and the parser learns its conventions there.
OPEN_PASSAGES = PASSAGES | {"gdtb": 1.4, "gdtb, tokenised": 1.2, "traps": 0.55}

#: For the long runs, in which the teachers' labels have their turn.
BASE_LESSONS = LESSONS | {"*, taught: *": 0.5}
BASE_PASSAGES = PASSAGES | {"*, taught": 0.25, "short pairs": 4}
#: Each distilled passage is there three times. The student has steps for all the teachers' labels.
STUDENT_LESSONS = LESSONS | {"*, taught: *": 1}
#: People's labels weigh more than for `base`, or the distilled text would drown their conventions.
STUDENT_PASSAGES = BASE_PASSAGES | {"distilled": 0.6, "gdtb": 2.4, "gdtb, tokenised": 1.8}
STUDENT_PASSAGES |= {"pcc": 1, "ted-cdb": 1.4}


def weight_of(group: str, weights: Mapping[str, float]) -> float:
    return next((weight for name, weight in weights.items() if fnmatch(group, name)), 0)


def lessons(items: Sequence[Item], weights: Mapping[str, float]) -> list[tuple[Lesson, float]]:
    by_group = {group: weight_of(group, weights) for group in {item.group for item in items}}
    return [
        (item.lesson, by_group[item.group] * _worth(item.lesson))
        for item in items
        if item.split == "train" and by_group[item.group]
    ]


def _worth(lesson: Lesson) -> float:
    senses = lesson.targets.get("sense", {}).items()
    rarity = sum(share * _BY_CLASS.get(at_level(sense, 1), 1) for sense, share in senses)
    return (rarity or 1) * min(1, _SHORT / len("".join(lesson.gap.pair).encode()))


def passages(
    entries: Sequence[Entry], weights: Mapping[str, float], split: str = "train"
) -> list[tuple[Passage, float]]:
    weighted = ((e.passage, weight_of(e.group, weights)) for e in entries if e.split == split)
    return [(passage, weight) for passage, weight in weighted if weight]


def short_texts(
    entries: Sequence[Entry], weights: Mapping[str, float]
) -> list[tuple[Passage, float]]:
    """A sentence or two with nothing around them, such as users type first."""
    whole = [each for each in passages(entries, weights) if each[0].labelled == "all"]
    parts = [
        (part, weight) for one, weight in whole for n in (1, 2) for part in standing_alone(one, n)
    ]
    return [
        each
        for each in parts + passages(entries, {"trap": 8})
        if len(each[0].text.encode()) < _SHORT
    ]
