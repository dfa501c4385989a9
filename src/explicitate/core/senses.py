"""Senses: the PDTB 2 and PDTB 3 hierarchies, and the sets of labels that papers score them in."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

from explicitate.core.errors import InputError

Entry = TypeVar("Entry")
#: Labels, each with a probability or a factor.
Weights = Mapping[str, float]

CLASSES = ("Comparison", "Contingency", "Expansion", "Temporal")


def _directed(role: str) -> tuple[str, str]:
    return f"Arg1-as-{role}", f"Arg2-as-{role}"


_PDTB2_TYPES: dict[str, tuple[str, ...]] = {
    "Comparison.Concession": ("Expectation", "Contra-expectation"),
    "Comparison.Contrast": ("Juxtaposition", "Opposition"),
    "Comparison.Pragmatic concession": (),
    "Comparison.Pragmatic contrast": (),
    "Contingency.Cause": ("Reason", "Result"),
    "Contingency.Condition": (
        "Hypothetical",
        "General",
        "Unreal present",
        "Unreal past",
        "Factual present",
        "Factual past",
    ),
    "Contingency.Pragmatic cause": ("Justification",),
    "Contingency.Pragmatic condition": ("Relevance", "Implicit assertion"),
    "Expansion.Alternative": ("Conjunctive", "Disjunctive", "Chosen alternative"),
    "Expansion.Conjunction": (),
    "Expansion.Exception": (),
    "Expansion.Instantiation": (),
    "Expansion.List": (),
    "Expansion.Restatement": ("Specification", "Generalization", "Equivalence"),
    "Temporal.Asynchronous": ("Precedence", "Succession"),
    "Temporal.Synchrony": (),
}

_PDTB3_TYPES: dict[str, tuple[str, ...]] = {
    "Comparison.Concession": _directed("denier"),
    "Comparison.Concession+SpeechAct": ("Arg2-as-denier+SpeechAct",),
    "Comparison.Contrast": (),
    "Comparison.Similarity": (),
    "Contingency.Cause": ("Reason", "Result", "NegResult"),
    "Contingency.Cause+Belief": ("Reason+Belief", "Result+Belief"),
    "Contingency.Cause+SpeechAct": ("Reason+SpeechAct", "Result+SpeechAct"),
    "Contingency.Condition": _directed("cond"),
    "Contingency.Condition+SpeechAct": (),
    "Contingency.Negative-condition": _directed("negCond"),
    "Contingency.Negative-condition+SpeechAct": (),
    "Contingency.Purpose": _directed("goal"),
    "Expansion.Conjunction": (),
    "Expansion.Disjunction": (),
    "Expansion.Equivalence": (),
    "Expansion.Exception": _directed("excpt"),
    "Expansion.Instantiation": _directed("instance"),
    "Expansion.Level-of-detail": _directed("detail"),
    "Expansion.Manner": _directed("manner"),
    "Expansion.Substitution": _directed("subst"),
    "Temporal.Asynchronous": ("Precedence", "Succession"),
    "Temporal.Synchronous": (),
}


def _all_levels(types: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    subtypes = [f"{kind}.{subtype}" for kind in types for subtype in types[kind]]
    return tuple(sorted([*CLASSES, *types, *subtypes]))


PDTB2 = _all_levels(_PDTB2_TYPES)
PDTB3 = _all_levels(_PDTB3_TYPES)

_BY_FOLDED_NAME = {sense.casefold(): sense for sense in (*PDTB2, *PDTB3)}

# Approximate, since PDTB 3 was annotated anew. A key stands for its subtypes too.
_PDTB2_TO_PDTB3 = {
    "Comparison.Concession.Contra-expectation": "Comparison.Concession.Arg2-as-denier",
    "Comparison.Concession.Expectation": "Comparison.Concession.Arg1-as-denier",
    "Comparison.Contrast": "Comparison.Contrast",
    "Comparison.Pragmatic concession": "Comparison.Concession+SpeechAct",
    "Comparison.Pragmatic contrast": "Comparison.Contrast",
    "Contingency.Condition": "Contingency.Condition",
    "Contingency.Pragmatic cause": "Contingency.Cause+Belief.Reason+Belief",
    "Contingency.Pragmatic condition": "Contingency.Condition+SpeechAct",
    "Expansion.Alternative": "Expansion.Disjunction",
    "Expansion.Alternative.Chosen alternative": "Expansion.Substitution",
    "Expansion.List": "Expansion.Conjunction",
    "Expansion.Restatement": "Expansion.Level-of-detail",
    "Expansion.Restatement.Equivalence": "Expansion.Equivalence",
    "Expansion.Restatement.Generalization": "Expansion.Level-of-detail.Arg1-as-detail",
    "Expansion.Restatement.Specification": "Expansion.Level-of-detail.Arg2-as-detail",
    "Temporal.Synchrony": "Temporal.Synchronous",
}

# The roles of Arg1 and Arg2, by a sense's last part. Symmetric senses give their arguments none.
_ROLES = {
    "Result": ("cause", "effect"),
    "Reason": ("effect", "cause"),
    "NegResult": ("cause", "prevented effect"),
    "Precedence": ("earlier", "later"),
    "Succession": ("later", "earlier"),
    "Condition+SpeechAct": ("consequence", "condition"),
    "Negative-condition+SpeechAct": ("consequence", "negative condition"),
    # In PDTB 2 the condition is always Arg2.
    **dict.fromkeys(_PDTB2_TYPES["Contingency.Condition"], ("consequence", "condition")),
}
for _name, _pair in {
    "denier": ("denial", "expectation"),
    "cond": ("condition", "consequence"),
    "negCond": ("negative condition", "consequence"),
    "goal": ("goal", "means"),
    "excpt": ("exception", "rule"),
    "instance": ("example", "generalisation"),
    "detail": ("detail", "summary"),
    "manner": ("manner", "action"),
    "subst": ("substitute", "rejected"),
}.items():
    _ROLES |= dict(zip(_directed(_name), (_pair, _pair[::-1])))


def canonical(label: str) -> str | None:
    """The PDTB spelling of `label`, given in any letter case, or None if PDTB has no such sense."""
    return _BY_FOLDED_NAME.get(".".join(part.strip() for part in label.split(".")).casefold())


@lru_cache(maxsize=1024)
def at_level(sense: str, level: int) -> str:
    """The first `level` parts of `sense`, or all of it where it has fewer."""
    return ".".join(sense.split(".")[:level])


def depth(sense: str) -> int:
    return sense.count(".") + 1


def is_under(sense: str, ancestor: str) -> bool:
    return sense == ancestor or sense.startswith(ancestor + ".")


def are_own_labels(classes: Iterable[str]) -> bool:
    """Whether a model answers in a user's scheme, rather than in the PDTB's."""
    return set(classes).isdisjoint(CLASSES)


def look_up(table: Mapping[str, Entry], sense: str) -> Entry | None:
    """The entry of `sense`, or else of its nearest ancestor."""
    ancestors = (at_level(sense, level) for level in range(depth(sense), 0, -1))
    return next((table[name] for name in ancestors if name in table), None)


def to_pdtb3(sense: str) -> str:
    """The nearest PDTB 3 sense. A label outside both hierarchies comes back unchanged."""
    return sense if sense in PDTB3 else look_up(_PDTB2_TO_PDTB3, sense) or sense


@lru_cache(maxsize=1024)
def roles(sense: str | None) -> tuple[str, str] | tuple[None, None]:
    """The roles of Arg1 and Arg2, such as `effect` and `cause` for `Contingency.Cause.Reason`.

    There are none if the sense is symmetric, or is not fine enough to say which has which.
    """
    if sense and (known := canonical(sense)):
        for last in (name.rpartition(".")[2] for name in (known, to_pdtb3(known))):
            if found := _ROLES.get(last) or _ROLES.get(last.partition("+")[0]):
                return found
    return None, None


def sum_to_level(probabilities: Mapping[str, float], level: int) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for sense, probability in probabilities.items():
        totals[at_level(sense, level)] += probability
    return dict(totals)


def most_likely(probabilities: Mapping[str, float]) -> str:
    """Descend the hierarchy by summed probability, so that all levels of the answer agree."""
    level = 1
    while len(probabilities) > 1:
        totals = sum_to_level(probabilities, level)
        winner = max(totals, key=totals.__getitem__)
        probabilities = {s: p for s, p in probabilities.items() if at_level(s, level) == winner}
        level += 1
    return next(iter(probabilities))


def within(allowed: Sequence[str], probabilities: Mapping[str, float]) -> dict[str, float]:
    """The probabilities, shared out among the senses that a connective can have."""
    known = [(to_pdtb3(sense), p) for sense, p in probabilities.items()]
    weights = {
        sense: 1e-3 + sum(p for s, p in known if is_under(s, sense) or is_under(sense, s))
        for sense in allowed
    }
    return {sense: weight / sum(weights.values()) for sense, weight in weights.items()}


@dataclass(frozen=True)
class LabelSet:
    """`table` maps a sense, with its subtypes, to a label; `translate` is applied before it."""

    name: str
    table: Mapping[str, str]
    translate: Callable[[str], str] = str

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.table.values())))

    def label_of(self, sense: str | None) -> str | None:
        """The label of a sense of either PDTB, or of a label itself; None if it has none."""
        if sense is None or sense in self.labels:
            return sense
        return look_up(self.table, self.translate(sense))

    def distribution(self, senses: Mapping[str, float]) -> dict[str, float]:
        """Probabilities summed by label. Senses that have no label add to none."""
        totals: dict[str, float] = {}
        for sense, probability in senses.items():
            if label := self.label_of(sense):
                totals[label] = totals.get(label, 0.0) + probability
        return totals


def _themselves(*senses: str) -> dict[str, str]:
    return {sense: sense for sense in senses}


_IN_BOTH = _themselves(
    "Comparison.Concession",
    "Comparison.Contrast",
    "Contingency.Cause",
    "Expansion.Conjunction",
    "Expansion.Instantiation",
    "Temporal.Asynchronous",
)

FOUR_WAY = LabelSet("4-way", _themselves(*CLASSES))

#: The four classes again, each answered yes or no on its own, as the 2019 paper scores them.
ONE_AGAINST_REST = LabelSet("one-against-rest", FOUR_WAY.table)

ELEVEN_WAY = LabelSet(
    "11-way",
    {
        **_IN_BOTH,
        **_themselves(
            "Contingency.Pragmatic cause",
            "Expansion.Alternative",
            "Expansion.List",
            "Expansion.Restatement",
            "Temporal.Synchrony",
        ),
        "Contingency.Cause+Belief": "Contingency.Pragmatic cause",
        "Contingency.Cause+SpeechAct": "Contingency.Pragmatic cause",
        "Expansion.Disjunction": "Expansion.Alternative",
        "Expansion.Equivalence": "Expansion.Restatement",
        "Expansion.Level-of-detail": "Expansion.Restatement",
        "Expansion.Substitution": "Expansion.Alternative",
        "Temporal.Synchronous": "Temporal.Synchrony",
    },
)

FOURTEEN_WAY = LabelSet(
    "14-way",
    {
        **_IN_BOTH,
        **_themselves(
            "Contingency.Cause+Belief",
            "Contingency.Condition",
            "Contingency.Purpose",
            "Expansion.Equivalence",
            "Expansion.Level-of-detail",
            "Expansion.Manner",
            "Expansion.Substitution",
            "Temporal.Synchronous",
        ),
    },
    to_pdtb3,
)

DISRPT = LabelSet(
    "disrpt",
    {
        "Comparison": "concession",
        "Comparison.Contrast": "contrast",
        "Comparison.Similarity": "mode",
        "Contingency": "condition",
        "Contingency.Cause": "causal",
        "Contingency.Cause+Belief": "explanation",
        "Contingency.Cause+SpeechAct": "explanation",
        "Contingency.Purpose": "purpose",
        "Expansion": "elaboration",
        "Expansion.Conjunction": "conjunction",
        "Expansion.Correction": "contrast",
        "Expansion.Disjunction": "alternation",
        "Expansion.Equivalence": "reformulation",
        "Expansion.Exception": "contrast",
        "Expansion.Manner": "mode",
        "Expansion.Substitution": "contrast",
        "Hypophora": "query",
        "Temporal": "temporal",
        # No PDTB sense gives these, but other systems answer with them.
        **_themselves("attribution", "comment", "frame", "organization"),
        # LUNA's own.
        "interrupted": "organization",
        "repetition": "reformulation",
    },
    # The task keeps PDTB 2's Restatement whole, where PDTB 3 parts it.
    lambda s: "Expansion.Equivalence" if is_under(s, "Expansion.Restatement") else to_pdtb3(s),
)

_REASON, _RESULT = "Contingency.Cause.Reason", "Contingency.Cause.Result"

#: PDTB 2's senses, some merged. One that is new in PDTB 3 goes where its connectives were.
CONLL_2016 = LabelSet(
    "conll2016",
    {
        **_themselves("Comparison.Concession", "EntRel", "Expansion.Exception"),
        **_themselves("Expansion.Instantiation", "Temporal.Asynchronous.Succession"),
        "Comparison": "Comparison.Contrast",
        "Comparison.Concession+SpeechAct": "Comparison.Concession",
        "Comparison.Similarity": "Expansion.Conjunction",
        "Contingency": _REASON,
        "Contingency.Cause.NegResult": _RESULT,
        "Contingency.Cause.Result": _RESULT,
        "Contingency.Cause+Belief.Result+Belief": _RESULT,
        "Contingency.Cause+SpeechAct.Result+SpeechAct": _RESULT,
        "Contingency.Condition": "Contingency.Condition",
        "Contingency.Condition+SpeechAct": "Contingency.Condition",
        "Contingency.Negative-condition": "Expansion.Alternative",
        "Contingency.Negative-condition+SpeechAct": "Expansion.Alternative",
        "Contingency.Purpose": _RESULT,
        "Contingency.Purpose.Arg1-as-goal": _REASON,
        "Expansion": "Expansion.Conjunction",
        "Expansion.Disjunction": "Expansion.Alternative",
        "Expansion.Equivalence": "Expansion.Restatement",
        "Expansion.Level-of-detail": "Expansion.Restatement",
        "Expansion.Manner": "Expansion.Restatement",
        "Expansion.Substitution": "Expansion.Alternative.Chosen alternative",
        "Temporal": "Temporal.Asynchronous.Precedence",
        "Temporal.Synchronous": "Temporal.Synchrony",
    },
    to_pdtb3,
)

LABEL_SETS = {
    s.name: s for s in (FOUR_WAY, ELEVEN_WAY, FOURTEEN_WAY, DISRPT, CONLL_2016, ONE_AGAINST_REST)
}


def label_set_named(name: str) -> LabelSet:
    if name.lower() not in LABEL_SETS:
        raise InputError(f"There is no label set '{name}'. Choose one of: {', '.join(LABEL_SETS)}.")
    return LABEL_SETS[name.lower()]


def label_set_at(level: int, gold: Iterable[str]) -> LabelSet:
    """The field's usual set for these gold senses or, where it has none, the senses themselves."""
    if level not in (1, 2, 3):
        raise InputError(f"The level must be 1, 2 or 3, not {level!r}.")
    senses = list(gold)
    if any(at_level(sense, 1) not in CLASSES for sense in senses):
        return LabelSet(f"level-{level}", _themselves(*(at_level(s, level) for s in senses)))
    if level == 1:
        return FOUR_WAY
    if level == 3:
        return LabelSet("level-3", _themselves(*map(to_pdtb3, set(senses))), to_pdtb3)
    pdtb2_lead = sum((sense in PDTB2) - (sense in PDTB3) for sense in senses)
    return ELEVEN_WAY if pdtb2_lead > 0 else FOURTEEN_WAY
