"""Relations, predictions and documents: plain frozen data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from explicitate.senses import at_level, depth, most_likely, sum_to_level

Pair = tuple[str, str]
Span = tuple[int, int]
Status = Literal["ok", "truncated", "empty"]

RELATION_TYPES = ("Explicit", "Implicit", "AltLex", "EntRel", "NoRel")


class _HasLevels:
    @property
    def _label(self) -> str | None:
        raise NotImplementedError

    @property
    def level1(self) -> str | None:
        """The class of the sense, such as `Contingency`."""
        return at_level(self._label, 1) if self._label else None

    @property
    def level2(self) -> str | None:
        """The first two levels, such as `Contingency.Cause`; None if the sense has only one."""
        return at_level(self._label, 2) if self._label and depth(self._label) > 1 else None


@dataclass(frozen=True)
class Relation(_HasLevels):
    """A relation read from a corpus or found in a text.

    Spans count code points of the document's decoded text, end exclusive. `arg1` and `arg2` are
    as the corpus names them; `pair` gives them in the order of the text.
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

    @property
    def sense(self) -> str | None:
        """The first sense; None for a relation that has none, such as EntRel."""
        return self.senses[0] if self.senses else None

    @property
    def connective(self) -> str | None:
        """The first connective: found in the text or, for an implicit relation, inserted."""
        return self.connectives[0] if self.connectives else None

    @property
    def pair(self) -> Pair:
        return (self.arg2, self.arg1) if self.arg2_first else (self.arg1, self.arg2)

    @property
    def _label(self) -> str | None:
        return self.sense


@dataclass(frozen=True)
class Prediction(_HasLevels):
    """What a model says of one pair. With status `empty` it says nothing else.

    `probabilities` covers the level-1 classes and `sense_probabilities` the model's most specific
    senses. `connectives` ranks alternatives to `connective`, best first. `type_probabilities` is
    empty for a model that does not know relation types. `details` is particular to the method.
    """

    status: Status = "empty"
    sense: str | None = None
    connective: str | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)
    sense_probabilities: Mapping[str, float] = field(default_factory=dict, repr=False)
    connectives: Mapping[str, float] = field(default_factory=dict, repr=False)
    type_probabilities: Mapping[str, float] = field(default_factory=dict, repr=False)
    details: Mapping[str, object] = field(default_factory=dict, repr=False)

    @property
    def confidence(self) -> float | None:
        """The probability of `level1`."""
        return self.probabilities[self.level1] if self.level1 else None

    @property
    def _label(self) -> str | None:
        return self.sense


def prediction_from(senses: Mapping[str, float], *, truncated: bool) -> Prediction:
    """The prediction that a distribution over senses implies; its connective is left to add."""
    return Prediction(
        status="truncated" if truncated else "ok",
        sense=most_likely(senses),
        probabilities=sum_to_level(senses, 1),
        sense_probabilities=senses,
    )


@dataclass(frozen=True)
class Document:
    """A text, and relations whose spans point into it."""

    id: str
    text: str
    relations: tuple[Relation, ...] = ()
    language: str | None = None
