"""The columns that a prediction adds to a row, the same in every format."""

import re
from collections.abc import Sequence

from explicitate.core.relations import Prediction
from explicitate.io.tables.table import unique_names

LABEL_COLUMNS = (
    "pred_sense",
    "pred_level1",
    "pred_level2",
    "pred_confidence",
    "pred_connective",
    "pred_status",
)
#: These come last, so that every other column stands where the first release put it.
LATER_COLUMNS = ("pred_written_connective", "pred_model")
#: The column of a workbook in which a person chooses the right sense.
CORRECTION = "correction"


def prediction_columns(classes: Sequence[str]) -> list[str]:
    """The `pred_` columns, then a `p_` column for each level-1 class."""
    names = ["p_" + re.sub(r"\s+", "_", name.lower()) for name in classes]
    return [*LABEL_COLUMNS, *unique_names(names)]


def prediction_values(prediction: Prediction, classes: Sequence[str]) -> list[str | float | None]:
    """A value for each of `prediction_columns(classes)`, in order; None where there is none."""
    empty = prediction.sense is None
    return [
        prediction.sense,
        prediction.level1,
        prediction.level2,
        _rounded(prediction.confidence),
        prediction.connective,
        prediction.status,
        *(None if empty else _rounded(prediction.probabilities.get(name, 0)) for name in classes),
    ]


def holds_probability(column: str) -> bool:
    """Whether one of `prediction_columns` holds numbers rather than text."""
    return column == "pred_confidence" or column.startswith("p_")


def _rounded(probability: float | None) -> float | None:
    return None if probability is None else round(float(probability), 6)
