"""Scores as plain frozen data. Every one is in percent."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields


@dataclass(frozen=True)
class Estimate:
    """A score and its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:z.1f} [{self.low:.1f}, {self.high:.1f}]"


@dataclass(frozen=True)
class Difference(Estimate):
    """One system's lead over another, and the chance of so large a gap between equals."""

    p_value: float


@dataclass(frozen=True)
class LabelScore:
    precision: float
    recall: float
    f1: float
    relations: int


@dataclass(frozen=True)
class Baseline:
    macro_f1: float
    accuracy: float | None


@dataclass(frozen=True)
class Score:
    """The scores of one set of relations.

    `confusion[gold][predicted]` counts relations. For one-against-rest decisions it is empty,
    `accuracy` is None and `macro_f1` is the mean F1 of the yes-or-no answers.
    """

    relations: int
    macro_f1: Estimate
    accuracy: Estimate | None
    baselines: Mapping[str, Baseline]
    labels: Mapping[str, LabelScore] = field(repr=False)
    confusion: Mapping[str, Mapping[str, int]] = field(repr=False)


@dataclass(frozen=True)
class ConfidenceBand:
    """The answers whose confidence is from `low` up to `high`, with their mean confidence."""

    low: float
    high: float
    relations: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    """`error` is the mean gap between confidence and accuracy, the bands weighted by size."""

    error: float
    bands: tuple[ConfidenceBand, ...] = field(repr=False)


@dataclass(frozen=True)
class ParserScore:
    """The mean of `languages`. `calibration` pools them, for `existence`, `class` and `sense`."""

    connectives: LabelScore
    arguments: LabelScore
    labelled: LabelScore
    exact_arguments: LabelScore
    exact_labelled: LabelScore
    entrel: LabelScore
    calibration: Mapping[str, Calibration] = field(repr=False)
    languages: Mapping[str, "ParserScore"] = field(repr=False)


PARSER_FIGURES = [each.name for each in fields(ParserScore) if each.type is LabelScore]


@dataclass(frozen=True)
class Comparison:
    """A second system, and the first one's lead over it in `macro_f1` and `accuracy`."""

    system: str
    signature: str
    score: Score
    differences: Mapping[str, Difference]


@dataclass(frozen=True)
class TextScore:
    """Scores in percent. `types` and `senses` are those of the pairs that have a relation.

    `recall` is the share of the `relations` that are found, and `precision` the share of the
    labelled `pairs` that have one. `overall_f1` joins the two, and asks for type and sense too.
    """

    relations: int
    pairs: int
    recall: float
    precision: float
    overall_f1: float
    recall_by_type: Mapping[str, float]
    types: Score | None = field(repr=False)
    senses: Score | None = field(repr=False)


@dataclass(frozen=True)
class OfficialScore:
    """One figure of a shared task. `value` is an F1 if there is a `precision`, else an accuracy.

    `gold` is the number of things to find, and `baseline` the accuracy of the commonest label.
    """

    part: str
    figure: str
    gold: int
    value: float
    precision: float | None = None
    recall: float | None = None
    baseline: float | None = None

    @classmethod
    def of_counts(
        cls, part: str, figure: str, right: int, found: int, gold: int, *, if_none: float = 0.0
    ) -> "OfficialScore":
        precision, recall = (100 * right / whole if whole else if_none for whole in (found, gold))
        f1 = 2 * precision * recall / (precision + recall or 1)
        return cls(part, figure, gold, f1, precision, recall)
