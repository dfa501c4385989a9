"""A table of pairs: the columns that a prediction adds, and what a user's own columns mean."""

import re
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.core.relations import RELATION_TYPES, Gap, Prediction
from explicitate.core.senses import CLASSES, at_level, canonical, depth
from explicitate.core.text import normalise_language
from explicitate.io.results.corrections import CORRECTION
from explicitate.io.tables.table import Row, Table, counted, unique_names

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
_SENSELESS = ("EntRel", "NoRel")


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


def earlier_predictions(table: Table, own: Container[str] = ()) -> set[str]:
    """The columns that labelling added, if the table is our output. `own` are a model's."""
    if not set(LABEL_COLUMNS) <= set(table.columns):
        return set()
    following = table.columns[table.columns.index(LABEL_COLUMNS[-1]) + 1 :]
    shares = list(takewhile(lambda column: column.startswith("p_"), following))
    # A user's `p_value` may follow them. Only another model's own classes cannot be told from it.
    known = [c for c in shares if c in own or c in prediction_columns(CLASSES)] or shares
    return {*LABEL_COLUMNS, *known, *(c for c in LATER_COLUMNS if c in table.columns)}


def for_review(table: Table, format: str, senses: Sequence[str]) -> Table:
    """A workbook offers `senses` in a column of corrections, which is added if it is lacking."""
    if format != "xlsx":
        return table
    columns, headings = list(table.columns), dict(zip(table.columns, table.headings))
    numbers = {c for c in earlier_predictions(table) if holds_probability(c)}
    choices = dict(table.choices)
    if senses:
        if (correction := table.find(CORRECTION) or CORRECTION) not in columns:
            columns.insert(max(map(columns.index, numbers or columns)) + 1, correction)
        levels = {at_level(sense, level + 1) for sense in senses for level in range(depth(sense))}
        choices = {correction: [*sorted(levels - {*_SENSELESS}), *_SENSELESS]} | choices
    return replace(
        table,
        columns=tuple(columns),
        headings=tuple(headings.get(column, column) for column in columns),
        choices=choices,
        rounded=frozenset({"pred_confidence", "pred_existence", *numbers}),
    )


def uncertain_first(labelled: Table) -> Table:
    """The rows by rising confidence, those with no label last. This holds them all in memory."""

    def confidence(row: Row) -> float:
        value = row.cells["pred_confidence"]
        return value if isinstance(value, float) else float("inf")

    return replace(labelled, read=lambda: iter(sorted(labelled, key=confidence)))


def _optional(table: Table, *names: str) -> str | None:
    """A column that nobody asked for is no reason to refuse a table, even if it is there twice."""
    with suppress(InputError):
        return next(filter(None, map(table.find, names)), None)
    return None


def gap_reader(
    table: Table,
    first: str,
    second: str,
    before: str | None,
    after: str | None,
    language: str | None,
    *,
    own_languages: bool = True,
) -> Callable[[Row], Gap]:
    """`before` and `after` name columns: None the usual one, "" none. A `language` outranks one."""

    def context(named: str | None, usual: str) -> str | None:
        column = _optional(table, usual) if named is None else named and table.column(named)
        return None if column in (first, second) else column

    texts = [first, second, context(before, "before"), context(after, "after")]
    column = _optional(table, "language", "lang") if own_languages and not language else None
    codes = _language_codes(table, column) if column else {}

    def gap_in(row: Row) -> Gap:
        arg1, arg2, above, below = (row.text(column) if column else "" for column in texts)
        return Gap(arg1, arg2, above, below, codes.get(row.text(column)) if column else None)

    return gap_in


def _language_codes(table: Table, column: str) -> dict[str, str | None]:
    codes: dict[str, str | None] = {"": None}
    told = False
    for row in table:
        if (name := row.text(column)) not in codes:
            codes[name] = None
            with suppress(InputError):
                codes[name] = normalise_language(name)
            if not codes[name] and name.strip() and not told:
                told = True
                notify(
                    f"{table.where(row.line)}: '{name:.40}' in the column '{column}' names no "
                    "language, so that of such rows is detected. Give codes such as en, lt or tr."
                )
    return codes


def correction_column(
    table: Table, classes: Sequence[str], is_ours: bool, typed: list[int]
) -> str | None:
    """The column for a person's labels, if the result needs one. It may be a new one."""
    column = _optional(table, CORRECTION)
    if typed:
        notify(
            f"{table.where(typed[0])}: pred_sense has been typed over "
            f"({counted(len(typed), 'row')} in all). Such a label moves to the column "
            f"{column or CORRECTION}, unless that has one."
        )
    if is_ours or not column:
        return column or (CORRECTION if typed else None)
    known = {name.casefold() for name in (*classes, *RELATION_TYPES)}
    values = {row.text(column).strip() for row in table} - {""}
    if not values or any(canonical(v) or at_level(v, 1).casefold() in known for v in values):
        return column
    if column == CORRECTION:
        advice = "Training will take them for labels of your own; rename the column if they are not"
    else:
        advice = f"It is kept, and labels belong in the new column '{CORRECTION}'"
    notify(f"The column '{column}' holds texts that are not senses. {advice}.")
    return CORRECTION


def prediction_row(
    prediction: Prediction, classes: Sequence[str], version: str
) -> dict[str, object]:
    """The cells that a prediction adds to a row, by column."""
    cells = zip(prediction_columns(classes), prediction_values(prediction, classes))
    later = (prediction.written_connective, prediction.answered_by or version)
    return {**dict(cells), **dict(zip(LATER_COLUMNS, later))}
