"""CoNLL 2016's scores, as its two scorers count them. Their oddities are kept, and remarked on."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter

from explicitate.core.senses import CONLL_2016
from explicitate.evaluation.scores import OfficialScore
from explicitate.evaluation.tasks.conll_alignment import (
    LEAST_OVERLAP,
    Pair,
    TooTangled,
    align,
    overlap,
)
from explicitate.evaluation.tasks.conll_answers import CHINESE
from explicitate.io.corpora.conll import TokenRelation

Relations = Sequence[TokenRelation]
#: How many are right, how many were found, and how many the gold has.
Counts = tuple[int, int, int]

_PARTS: dict[str, Callable[[TokenRelation], bool]] = {
    "all": lambda relation: True,
    "explicit": lambda relation: relation.type == "Explicit",
    "non-explicit": lambda relation: relation.type != "Explicit",
}
_BOTH = attrgetter("document", "arg1", "arg2")

# The connectives that PDTB 2 has with a modifier, as in `two days after` or `if only`.
_HEADS = (
    *("as a result", "as long as", "as soon as", "as if", "as though", "much as", "in contrast"),
    *("after", "afterward", "afterwards", "as", "because", "before", "if", "later", "meantime"),
    *("meanwhile", "simultaneously", "since", "still", "then", "thereafter", "though", "until"),
    *("when", "while"),
)
_ODD_HEADS = {"if only": [0], "later on": [0], "in stark contrast": [0, 2]}
_WHOLE = ("before and after", "by then", "if and when", "if then", "insofar as", "when and if")


def valid_senses(gold: Relations) -> Collection[str]:
    """The English ones, unless the gold is Chinese."""
    senses = [relation.senses[0] for relation in gold]
    english = sum(sense in CONLL_2016.labels for sense in senses)
    chinese = sum(sense in CHINESE.labels and sense != "EntRel" for sense in senses)
    return (CONLL_2016 if english > chinese else CHINESE).labels


def scores_of(gold: Relations, found: Relations) -> Iterator[OfficialScore]:
    """The first is the figure by which the task ranked systems."""
    for part, belongs in _PARTS.items():
        theirs, ours = [*filter(belongs, gold)], [*filter(belongs, found)]
        figures = _exact(theirs, ours)
        with suppress(TooTangled):
            figures |= _partial(theirs, ours)
        for figure, counts in figures.items():
            if any(counts):
                yield OfficialScore.of_counts(part, figure, *counts, if_none=100.0)


def head_of(words: str) -> list[int]:
    """Which of a connective's words a system must find."""
    split = words.split()
    heads = (head for head in _HEADS if f" {' '.join(split)}".endswith(f" {head}"))
    head = words if words in _WHOLE else next(heads, words)
    return _ODD_HEADS.get(words) or [*range(len(split) - len(head.split()), len(split))]


def _exact(gold: Relations, found: Relations) -> dict[str, Counts]:
    def same(key: Callable[[TokenRelation], object]) -> Counts:
        shared = Counter(map(key, gold)) & Counter(map(key, found))
        return shared.total(), len(found), len(gold)

    return {
        "parser": _senses(gold, found),
        "connectives": _connectives(
            *([r for r in rs if r.type == "Explicit"] for rs in (gold, found))
        ),
        "arg1": same(attrgetter("document", "arg1")),
        "arg2": same(attrgetter("document", "arg2")),
        "both arguments": same(_BOTH),
    }


def _connectives(gold: Relations, found: Relations) -> Counts:
    by_token = defaultdict(list)
    for index, relation in enumerate(found):
        for token in relation.connective:
            by_token[relation.document, token].append(index)
    taken: set[int] = set()
    for relation in gold:
        tokens = relation.connective
        head = [tokens[n] for n in head_of(relation.words) if n < len(tokens)] or tokens
        for index in by_token[relation.document, head[0]] if head else ():
            if index not in taken and {*head} <= {*found[index].connective} <= {*tokens}:
                taken.add(index)
                break
    return len(taken), len(found), len(gold)


def _senses(gold: Relations, found: Relations) -> Counts:
    """One answer can serve several gold relations, and of several answers the last counts."""
    valid = valid_senses(gold)
    scored = [relation for relation in gold if relation.senses[0] in valid]
    in_gold = {relation.senses[0] for relation in scored}
    said = {_BOTH(relation): relation.senses[0] for relation in found}
    answers = [(said.get(_BOTH(relation)), relation.senses) for relation in scored]
    places = set(map(_BOTH, gold))
    astray = [r.senses[0] in in_gold for r in found if _BOTH(r) not in places]
    # A stray relation whose sense the gold never has is counted as right, and not as found.
    right = sum(answer in senses for answer, senses in answers) + astray.count(False)
    given = sum(answer in in_gold or answer in senses for answer, senses in answers)
    return right, given + astray.count(True), len(scored)


def _partial(gold: Relations, found: Relations) -> dict[str, Counts]:
    def close(pair: Pair, *names: str) -> bool:
        theirs, ours = pair
        return bool(theirs and ours) and all(
            overlap(getattr(theirs, name), getattr(ours, name)) >= LEAST_OVERLAP for name in names
        )

    def counted(pairs: Sequence[Pair], *names: str) -> Counts:
        right = sum(close(pair, *names) for pair in pairs)
        return right, sum(bool(p[1]) for p in pairs), sum(bool(p[0]) for p in pairs)

    both, valid = align(gold, found, "arg1", "arg2"), valid_senses(gold)
    first, second = (counted(align(gold, found, name), name) for name in ("arg1", "arg2"))
    # A pair whose arguments are close only on average is counted on neither side.
    decided = [pair for pair in both if not all(pair) or close(pair, "arg1", "arg2")]
    senses = [[r and r.senses[0] for r in pair] for pair in both]
    senses = [pair for pair in senses if pair[0] is None or pair[0] in valid]
    return {
        "parser, partial": (
            sum(theirs == ours for theirs, ours in senses),
            sum(ours in valid for _, ours in senses),
            sum(theirs in valid for theirs, _ in senses),
        ),
        "arg1, partial": first,
        "arg2, partial": second,
        "either argument, partial": (
            first[0] + second[0],
            first[1] + second[1],
            first[2] + second[2],
        ),
        "both arguments, partial": counted(decided, "arg1", "arg2"),
    }
