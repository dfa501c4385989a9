"""Sense labels: the PDTB 2 and PDTB 3 hierarchies, their levels and the mapping between them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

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


def look_up(table: Mapping[str, str], sense: str) -> str | None:
    """The entry of `sense`, or else of its nearest ancestor."""
    ancestors = (at_level(sense, level) for level in range(depth(sense), 0, -1))
    return next((table[name] for name in ancestors if name in table), None)


def to_pdtb3(sense: str) -> str:
    """The nearest PDTB 3 sense. A label outside both hierarchies comes back unchanged."""
    return sense if sense in PDTB3 else look_up(_PDTB2_TO_PDTB3, sense) or sense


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
