"""A table of pairs, with a model's predictions added to each row."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import tee
from typing import TYPE_CHECKING

from explicitate.api.table_columns import correction_column, gap_reader
from explicitate.core.errors import InputError
from explicitate.core.notices import notify
from explicitate.core.progress import task
from explicitate.core.relations import Prediction
from explicitate.io.tables.columns import (
    CORRECTION,
    LATER_COLUMNS,
    holds_probability,
    prediction_columns,
    prediction_values,
)
from explicitate.io.tables.corrections import typed_label
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.labelled import earlier_predictions
from explicitate.io.tables.table import Row, Table, unique_names
from explicitate.models.base import Model

if TYPE_CHECKING:
    from explicitate.api.labeller import Labeller

__all__ = [
    "Row",
    "Table",
    "correction_column",
    "gap_reader",
    "label_table",
    "open_table",
    "prediction_row",
]


def prediction_row(prediction: Prediction, model: "Model | Labeller") -> dict[str, object]:
    """The cells that a prediction adds to a row, by column."""
    cells = zip(prediction_columns(model.classes), prediction_values(prediction, model.classes))
    version = model.name if isinstance(model, Model) else model.version
    later = (prediction.written_connective, prediction.answered_by or version)
    return {**dict(cells), **dict(zip(LATER_COLUMNS, later))}


def label_table(
    table: Table,
    model: "Model | Labeller",
    *,
    arg1: str = "arg1",
    arg2: str = "arg2",
    before: str | None = None,
    after: str | None = None,
    language: str | None = None,
    as_released: bool = False,
) -> Table:
    """The user's columns, then the prediction's. The model runs as the rows are iterated over.

    An earlier run's predictions are replaced. Any other column that has the name of one of ours
    is kept, with a number after its name. `as_released` reads only the arguments and adds only
    `prediction_columns`, as bulk's stored format has it.
    """
    first, second = table.column(arg1), table.column(arg2)
    if first == second:
        raise InputError(f"Both arguments are the column '{first}'. Name two different columns.")
    added = prediction_columns(model.classes)
    earlier = earlier_predictions(table, added)
    correction, typed = None, []
    if as_released:
        gap_in = gap_reader(table, first, second, "", "", language, own_languages=False)
    else:
        gap_in = gap_reader(table, first, second, before, after, language)
        typed = [row.line for row in table if typed_label(row)] if earlier else []
        correction = correction_column(table, model, bool(earlier), typed)
        added += [CORRECTION] * (correction not in (None, *table.columns)) + [*LATER_COLUMNS]
    kept = {c: heading for c, heading in zip(table.columns, table.headings) if c not in earlier}
    names = dict(zip(kept, unique_names(list(kept), taken=added)))
    if not as_released:
        _tell_of_columns(table, earlier, names)

    def read() -> Iterator[Row]:
        rows, ahead = tee(table)
        predictions = model.stream(map(gap_in, ahead), language=language)
        with task("Labelling", table.size) as advance:
            for row, prediction in zip(rows, predictions, strict=True):
                cells = {names[c]: cell for c, cell in row.cells.items() if c in names}
                predicted = prediction_row(prediction, model)
                cells.update((name, predicted.get(name)) for name in added)
                if typed and correction and not row.text(correction).strip():
                    cells[correction] = typed_label(row)
                advance(1)
                yield Row(row.line, cells)

    # A column that was empty has no type, or a wrong one, for the labels that move into it.
    texts = [*added, *([correction] if typed and correction else [])]
    return replace(
        table,
        headings=(*(names[c] if name in added else name for c, name in kept.items()), *added),
        columns=(*names.values(), *added),
        read=read,
        types={names[c]: found for c, found in table.types.items() if c in names}
        | {name: frozenset({float if holds_probability(name) else str}) for name in texts},
        arrow_types={
            names[c]: found
            for c, found in table.arrow_types.items()
            if c in names and names[c] not in texts
        },
    )


def _tell_of_columns(table: Table, earlier: set[str], names: dict[str, str]) -> None:
    if earlier:
        replaced = ", ".join(column for column in table.columns if column in earlier)
        notify(f"The columns of an earlier run are replaced: {replaced}. All others are kept.")
    if renamed := [f"{old} as {new}" for old, new in names.items() if old != new]:
        notify(f"Columns that have the names of ours are kept: {', '.join(renamed)}.")
    if {"arg1_start", "pred_sense"} <= set(table.columns):
        notify(
            f"{table.name} holds the relations of documents, which are now labelled as bare pairs. "
            "To keep their connectives and types, label the documents again."
        )
