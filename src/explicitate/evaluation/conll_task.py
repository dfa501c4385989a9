"""The CoNLL 2016 shared task: a model's answers in its tokens and senses, and its scores.

They are counted as its two scorers count them, whose oddities are kept and remarked on. For the
partial scores, their search takes the pairing with the most overlap, but a gold relation that has a
perfect match looks no further. If that is taken already, the rest of the document goes uncounted.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from operator import add, attrgetter
from pathlib import Path

from explicitate.core.documents import Document, sentence_at
from explicitate.core.errors import InputError
from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES, CONLL_2016, LabelSet, to_pdtb3
from explicitate.evaluation.evaluations import OfficialEvaluation, official_evaluation
from explicitate.evaluation.scores import OfficialScore
from explicitate.io.corpora.annotation_files import file_in
from explicitate.io.corpora.conll import (
    GOLD_FILES,
    PARSES_FILES,
    read_parses,
    read_token_relations,
)
from explicitate.io.corpora.tokenised import Tokenised
from explicitate.io.results.exports.shared_tasks import NOT_IN_CONLL, OUTPUT_FILE, TokenRelation
from explicitate.io.results.exports.standoff import in_pdtb_style
from explicitate.models.base import Model
from explicitate.models.parsing import parse_many

CHINESE = LabelSet(
    "conll2016-zh",
    {
        "Comparison": "Contrast",
        "Comparison.Similarity": "Conjunction",
        "Contingency": "Causation",
        "Contingency.Condition": "Conditional",
        "Contingency.Condition+SpeechAct": "Conditional",
        "Contingency.Negative-condition": "Conditional",
        "Contingency.Purpose": "Purpose",
        "Expansion.Conjunction": "Conjunction",
        "Expansion.Disjunction": "Alternative",
        **{name: name for name in ("EntRel", "Expansion", "Progression", "Temporal")},
    },
    to_pdtb3,
)
Relations = Sequence[TokenRelation]
#: How many are right, how many were found, and how many the gold has.
Counts = tuple[int, ...]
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
LEAST_OVERLAP = 0.7
_MOST_STATES = 5_000
#: A gold relation and a found one. One without a partner has None.
Pair = tuple[TokenRelation | None, TokenRelation | None]
#: The index of a found relation, or None for no partner, and the overlap.
_Option = tuple[int | None, float]


def evaluate_conll(
    source: Path, predictions: Path | None, load: Callable[[], Model], encoding: str | None
) -> OfficialEvaluation:
    gold_file = file_in(source, GOLD_FILES)
    if not (gold := read_token_relations(gold_file, encoding)):
        raise InputError(f"{gold_file} has no relations. Give the gold file.")
    texts = [] if predictions else read_parses(file_in(gold_file.parent, PARSES_FILES), encoding)
    system = predictions or load()
    if isinstance(system, Path):
        found = read_token_relations(file_in(system, [OUTPUT_FILE]), encoding)
    else:
        found = list(answer_conll(texts, system))
    scores = list(_scores_of(gold, found))
    valid, named = _valid_senses(gold), {relation.document for relation in gold}
    in_gold = {relation.senses[0] for relation in gold}
    counts = {
        "Gold relations whose sense is not the task's, which `parser` leaves out": sum(
            r.senses[0] not in valid for r in gold
        ),
        "Answers whose sense is not the task's, which its validator refuses": sum(
            r.senses[0] not in valid for r in found
        ),
        "Answers with a sense that the gold never has, which the task's scorer counts as right "
        "wherever their arguments are wrong": sum(r.senses[0] not in in_gold for r in found),
        "Answers in documents that the gold lacks": sum(r.document not in named for r in found),
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
    if not any(score.figure.endswith("partial") for score in scores):
        notes.append("There are no partial figures, as too many relations lie on one another.")
    right, said = [astuple(r) for r in gold], [r.record() for r in found]
    return official_evaluation("conll2016", source, right, system, said, scores, notes)


def answer_conll(documents: Sequence[Tokenised], model: Model) -> Iterator[TokenRelation]:
    if set(model.classes) - set(CLASSES):
        raise InputError(f"{model.name} has labels of its own. Choose a model with PDTB senses.")
    for parsed, whole in zip(parse_many(model, (each.document for each in documents)), documents):
        label_set = CHINESE if parsed.language == "zh" else CONLL_2016
        for r in in_pdtb_style(parsed).relations:
            if r.type in NOT_IN_CONLL or (label_set is CONLL_2016 and _is_new(r, parsed)):
                continue
            connective = whole.touched_by(r.connective_spans)
            cut = set(connective if r.type == "Explicit" else ())
            arg1, arg2 = (
                tuple([n for n in tokens if n not in cut] or tokens)
                for tokens in map(whole.touched_by, (r.arg1_spans, r.arg2_spans))
            )
            sense = _label(r, label_set)
            yield TokenRelation(parsed.id, r.type, (sense,), arg1, arg2, tuple(connective))


def _is_new(relation: Relation, document: Document) -> bool:
    """Inside a sentence PDTB 2 has only explicit relations, except at a colon or a semicolon."""
    (_, start), (end, _) = sorted([relation.arg1_spans[-1], relation.arg2_spans[0]])
    inside = sentence_at(document, start - 1) == sentence_at(document, end)
    return (
        inside and relation.type != "Explicit" and not re.search("[:;]", document.text[start:end])
    )


def _label(relation: Relation, label_set: LabelSet) -> str:
    weighed = relation.prediction.sense_probabilities if relation.prediction else {}
    totals = label_set.distribution(weighed if relation.sense_confidence else {})
    named = label_set.label_of(relation.sense) or relation.type
    return max(totals, key=totals.__getitem__, default=named)


def _valid_senses(gold: Relations) -> Collection[str]:
    """The English ones, unless the gold is Chinese."""
    senses = [relation.senses[0] for relation in gold]
    english = sum(sense in CONLL_2016.labels for sense in senses)
    chinese = sum(sense in CHINESE.labels and sense != "EntRel" for sense in senses)
    return (CONLL_2016 if english > chinese else CHINESE).labels


def _scores_of(gold: Relations, found: Relations) -> Iterator[OfficialScore]:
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
        "connectives": _connectives(gold, found),
        "arg1": same(attrgetter("document", "arg1")),
        "arg2": same(attrgetter("document", "arg2")),
        "both arguments": same(_BOTH),
    }


def _connectives(gold: Relations, found: Relations) -> Counts:
    gold, found = ([*filter(_PARTS["explicit"], side)] for side in (gold, found))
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
    valid = _valid_senses(gold)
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
            _overlap(getattr(theirs, name), getattr(ours, name)) >= LEAST_OVERLAP for name in names
        )

    def counted(pairs: Sequence[Pair], *names: str) -> Counts:
        right = sum(close(pair, *names) for pair in pairs)
        return right, sum(bool(p[1]) for p in pairs), sum(bool(p[0]) for p in pairs)

    both, valid = _align(gold, found, "arg1", "arg2"), _valid_senses(gold)
    first, second = (counted(_align(gold, found, name), name) for name in ("arg1", "arg2"))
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
        "either argument, partial": tuple(map(add, first, second)),
        "both arguments, partial": counted(decided, "arg1", "arg2"),
    }


class TooTangled(Exception):
    """So many relations lie on one another that the task's scorer gives up too."""


@dataclass(frozen=True)
class _Plan:
    """A choice for one gold relation, and the plan for the next. `total` is the overlap of all."""

    total: float = 0.0
    choice: int | None = None
    rest: "_Plan | None" = None


def _overlap(gold: Sequence[int], found: Sequence[int]) -> float:
    """The F1 of their tokens, in the task's order of operations, which decides at exactly 0.7."""
    if not (shared := len(set(gold) & set(found))):
        return 0.0
    precision, recall = shared / len(set(found)), shared / len(set(gold))
    return 2 * (precision * recall) / (precision + recall)


def _align(gold: Relations, found: Relations, *names: str) -> list[Pair]:
    """By the mean overlap of the arguments that are named."""
    documents = defaultdict[str, tuple[list[TokenRelation], list[TokenRelation]]](lambda: ([], []))
    for side, relations in enumerate((gold, found)):
        for relation in relations:
            documents[relation.document][side].append(relation)
    return [pair for both in documents.values() for pair in _pairs(*both, names)]


def _pairs(gold: Relations, found: Relations, names: Sequence[str]) -> Iterator[Pair]:
    plan, taken = _best_plan(_options(gold, found, names)), set()
    for relation in gold:
        if plan.rest is None:
            return
        yield relation, None if plan.choice is None else found[plan.choice]
        taken.add(plan.choice)
        plan = plan.rest
    yield from ((None, relation) for index, relation in enumerate(found) if index not in taken)


def _options(gold: Relations, found: Relations, names: Sequence[str]) -> list[list[_Option]]:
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
    return sum(_overlap(*pair) for pair in pairs) / len(pairs) if meet else 0.0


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
