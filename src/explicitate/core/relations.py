"""What a model reads and what it says: plain frozen data."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from explicitate.core.senses import at_level, depth, most_likely, roles, sum_to_level
from explicitate.core.tabular import Tabular
from explicitate.core.text import Span

Pair = tuple[str, str]
Status = Literal["ok", "truncated", "empty", "invalid"]

RELATION_TYPES = ("Explicit", "Implicit", "AltLex", "EntRel", "NoRel")
_OPPOSITES = {
    ".Arg1-as": ".Arg2-as",
    ".Reason": ".Result",
    ".Precedence": ".Succession",
    ".Expectation": ".Contra-expectation",
    ".Specification": ".Generalization",
}


@dataclass(frozen=True)
class Gap:
    """A pair of texts in the order in which they stand, with the text before and after them."""

    arg1: str
    arg2: str
    before: str = ""
    after: str = ""
    language: str | None = None

    @property
    def pair(self) -> Pair:
        return self.arg1, self.arg2


class _HasLevels:
    @property
    def sense(self) -> str | None:
        raise NotImplementedError

    @property
    def level1(self) -> str | None:
        """The class of the sense, such as `Contingency`."""
        return at_level(self.sense, 1) if self.sense else None

    @property
    def level2(self) -> str | None:
        """The first two levels, such as `Contingency.Cause`; None if the sense has only one."""
        return at_level(self.sense, 2) if self.sense and depth(self.sense) > 1 else None


@dataclass(frozen=True)
class Relation(_HasLevels):
    """A relation read from a corpus or found in a text.

    Spans count code points of the document's decoded text, end exclusive. `arg1` and `arg2` are
    as the corpus names them; `pair` gives them in the order of the text.

    Of a relation that a model found, `existence` is the probability that it is there at all,
    `confidence` that of its class, and `prediction` holds the alternatives that the model weighed.
    A relation is `checked` once a person has confirmed or corrected it. Its `notes` are what
    a user has written in columns of their own.
    """

    arg1: str
    arg2: str
    type: str = "Implicit"
    senses: tuple[str, ...] = ()
    connectives: tuple[str, ...] = ()
    id: str = ""
    document: str = ""
    language: str | None = None
    split: str | None = None
    arg1_spans: tuple[Span, ...] = ()
    arg2_spans: tuple[Span, ...] = ()
    connective_spans: tuple[Span, ...] = ()
    arg2_first: bool = False
    distribution: Mapping[str, float] | None = field(default=None, hash=False)
    confidence: float | None = None
    existence: float | None = None
    prediction: "Prediction | None" = field(default=None, repr=False, compare=False)
    checked: bool = False
    notes: Mapping[str, object] = field(default_factory=dict, repr=False, hash=False)

    @property
    def sense_confidence(self) -> float | None:
        """The probability that the model gave the full sense."""
        weighed = self.prediction.sense_probabilities if self.prediction else {}
        return weighed.get(self.sense or "")

    @property
    def sense_weights(self) -> dict[str, float]:
        """To learn from: its distribution, or else each sense half as heavy as the one before."""
        given = self.distribution or {s: 0.5**rank for rank, s in enumerate(self.senses)}
        return {sense: weight / sum(given.values()) for sense, weight in given.items()}

    @property
    def sense(self) -> str | None:
        """The first sense; None for a relation that has none, such as EntRel."""
        return self.senses[0] if self.senses else None

    @property
    def connective(self) -> str | None:
        """The first connective: found in the text or, for an implicit relation, inserted."""
        return self.connectives[0] if self.connectives else None

    @property
    def arg1_role(self) -> str | None:
        """What the sense makes of Arg1, such as `cause` or `earlier`; None if it is symmetric."""
        return roles(self.sense)[0]

    @property
    def arg2_role(self) -> str | None:
        return roles(self.sense)[1]

    @property
    def pair(self) -> Pair:
        return (self.arg2, self.arg1) if self.arg2_first else (self.arg1, self.arg2)

    def _record(self) -> dict[str, object]:
        names = ("document", "id", "language", "type", "sense", "level1", "confidence")
        arguments = ("connective", "arg1", "arg2", "arg1_role", "arg2_role")
        return {name: getattr(self, name) for name in (*names, *arguments)}


@dataclass(frozen=True)
class Prediction(_HasLevels):
    """What a model says of one pair. With status `empty` it says nothing else.

    So it is with `invalid`, which is a chat model's reply that names no sense.
    `probabilities` covers the level-1 classes and `sense_probabilities` the model's most specific
    senses. `connectives` ranks alternatives to `connective`, best first. `type_probabilities` is
    empty for a model that does not know relation types. `details` is particular to the method.
    `written_connective` is the one with which Arg2 opens, if the model found and used one.
    `answered_by` names the model that answered, where a chat model answers some pairs or all.
    """

    status: Status = "empty"
    sense: str | None = None
    connective: str | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)
    sense_probabilities: Mapping[str, float] = field(default_factory=dict, repr=False)
    connectives: Mapping[str, float] = field(default_factory=dict, repr=False)
    type_probabilities: Mapping[str, float] = field(default_factory=dict, repr=False)
    details: Mapping[str, object] = field(default_factory=dict, repr=False)
    written_connective: str | None = field(default=None, repr=False)
    answered_by: str | None = field(default=None, repr=False)

    @property
    def confidence(self) -> float | None:
        """The probability of `level1`."""
        return self.probabilities[self.level1] if self.level1 else None


class Predictions(list[Prediction], Tabular):
    """A list of predictions, with `to_pandas`."""

    def _records(self) -> Iterator[dict[str, object]]:
        names = ("sense", "level1", "level2", "confidence", "connective", "written_connective")
        for prediction in self:
            shares = {f"p_{name.lower()}": p for name, p in prediction.probabilities.items()}
            who = {"answered_by": prediction.answered_by} if prediction.answered_by else {}
            yield {name: getattr(prediction, name) for name in (*names, "status")} | shares | who


def prediction_from(senses: Mapping[str, float], *, truncated: bool) -> Prediction:
    """The prediction that a distribution over senses implies; its connective is left to add."""
    return Prediction(
        status="truncated" if truncated else "ok",
        sense=most_likely(senses),
        probabilities=sum_to_level(senses, 1),
        sense_probabilities=senses,
    )


def in_connective_order(relation: Relation) -> bool:
    """Whether the text runs Arg1, connective, Arg2, with no part inside another.

    Where a corpus gives no offsets, the order of the arguments decides.
    """
    parts = [relation.arg1_spans, relation.connective_spans, relation.arg2_spans]
    placed = [spans for spans in parts if spans]
    return not relation.arg2_first and all(
        max(end for _, end in before) <= min(start for start, _ in after)
        for before, after in pairwise(placed)
    )


def in_text_order(sense: str, relation: Relation) -> str:
    """The sense as it reads for `relation.pair`, whose Arg1 is the text that comes first.

    Where the corpus's Arg2 comes first, Reason is Result and so on. A second call undoes it.
    """
    for one, other in _OPPOSITES.items() if relation.arg2_first else ():
        for old, new in ((one, other), (other, one)):
            if old in sense:
                return sense.replace(old, new)
    return sense
