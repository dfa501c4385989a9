"""Which found relation stands for which gold one, in CoNLL 2016's partial scores.

The task's search takes the pairing with the most overlap, but a gold relation that has a perfect
match looks no further. If that match is taken already, the rest of the document goes uncounted.
This is kept, so that the figures are the task's.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from explicitate.io.corpora.conll import TokenRelation

LEAST_OVERLAP = 0.7
_MOST_STATES = 5_000

#: A gold relation and a found one. One without a partner has None.
Pair = tuple[TokenRelation | None, TokenRelation | None]
#: The index of a found relation, or None for no partner, and the overlap.
_Option = tuple[int | None, float]


class TooTangled(Exception):
    """So many relations lie on one another that the task's scorer gives up too."""


@dataclass(frozen=True)
class _Plan:
    """A choice for one gold relation, and the plan for the next. `total` is the overlap of all."""

    total: float = 0.0
    choice: int | None = None
    rest: "_Plan | None" = None


def overlap(gold: Sequence[int], found: Sequence[int]) -> float:
    """The F1 of their tokens, in the task's order of operations, which decides at exactly 0.7."""
    if not (shared := len(set(gold) & set(found))):
        return 0.0
    precision, recall = shared / len(set(found)), shared / len(set(gold))
    return 2 * (precision * recall) / (precision + recall)


def align(gold: Sequence[TokenRelation], found: Sequence[TokenRelation], *names: str) -> list[Pair]:
    """By the mean overlap of the arguments that are named."""
    documents = defaultdict[str, tuple[list[TokenRelation], list[TokenRelation]]](lambda: ([], []))
    for side, relations in enumerate((gold, found)):
        for relation in relations:
            documents[relation.document][side].append(relation)
    return [pair for both in documents.values() for pair in _pairs(*both, names)]


def _pairs(
    gold: Sequence[TokenRelation], found: Sequence[TokenRelation], names: Sequence[str]
) -> Iterator[Pair]:
    plan, taken = _best_plan(_options(gold, found, names)), set()
    for relation in gold:
        if plan.rest is None:
            return
        yield relation, None if plan.choice is None else found[plan.choice]
        taken.add(plan.choice)
        plan = plan.rest
    yield from ((None, relation) for index, relation in enumerate(found) if index not in taken)


def _options(
    gold: Sequence[TokenRelation], found: Sequence[TokenRelation], names: Sequence[str]
) -> list[list[_Option]]:
    by_token = defaultdict(list)
    for index, relation in enumerate(found):
        for token in getattr(relation, names[0]):
            by_token[token].append(index)
    candidates = []
    for relation in gold:
        near = sorted({index for token in getattr(relation, names[0]) for index in by_token[token]})
        scores = {index: _score(relation, found[index], names) for index in near}
        candidates.append({index: s for index, s in scores.items() if s >= LEAST_OVERLAP})
    suitors = Counter(index for scores in candidates for index in scores)
    options = []
    for scores in candidates:
        own: list[_Option] = []
        for index in _as_python_2_lists(scores):
            own.append((index, scores[index]))
            if scores[index] == 1 or suitors[index] == len(scores) == 1:
                break
        else:
            own.append((None, 0.0))
        options.append(own)
    return options


def _as_python_2_lists(keys: Iterable[int], size: int = 8) -> list[int]:
    """The order of a dictionary's keys in Python 2, which breaks the ties of the task's search."""
    slots: dict[int, int] = {}
    keys = iter(keys)
    for key in keys:
        slot = step = key
        while slot % size in slots:
            slot, step = 5 * slot + step + 1, step >> 5
        slots[slot % size] = key
        if 3 * len(slots) >= 2 * size:
            listed = [slots[slot] for slot in sorted(slots)]
            return _as_python_2_lists([*listed, *keys], 1 << (4 * len(slots)).bit_length())
    return [slots[slot] for slot in sorted(slots)]


def _score(gold: TokenRelation, found: TokenRelation, names: Sequence[str]) -> float:
    """Two arguments that share only the last word of one do not meet."""
    pairs = [(getattr(gold, name), getattr(found, name)) for name in names]
    meet = all(a and b and (a[0] <= b[0] < a[-1] or b[0] <= a[0] < b[-1]) for a, b in pairs)
    return sum(overlap(*pair) for pair in pairs) / len(pairs) if meet else 0.0


def _best_plan(options: Sequence[Sequence[_Option]]) -> _Plan:
    """A state is the found relations that are taken and that a later gold one could have."""
    last_wanted = {index: turn for turn, own in enumerate(options) for index, _ in own}

    def moves(turn: int, taken: frozenset[int]) -> Iterator[tuple[_Option, frozenset[int]]]:
        for index, score in options[turn]:
            if index not in taken:
                after = (i for i in (*taken, index) if i is not None and last_wanted[i] > turn)
                yield (index, score), frozenset(after)

    states = [{frozenset[int]()}]
    for turn in range(len(options)):
        states.append({after for taken in states[-1] for _, after in moves(turn, taken)})
        if len(states[-1]) > _MOST_STATES:
            raise TooTangled
    plans = dict.fromkeys(states.pop(), _Plan())
    for turn in reversed(range(len(options))):
        later, plans = plans, dict.fromkeys(states[turn], _Plan())
        for taken in states[turn]:
            for (index, score), after in moves(turn, taken):
                if (total := score + later[after].total) >= plans[taken].total:
                    plans[taken] = _Plan(total, index, later[after])
    return plans[frozenset()]
