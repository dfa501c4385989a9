"""A data frame of any library as a table, and the labelled table as a frame of the same kind."""

from collections.abc import Iterator, Sequence
from typing import Any

from explicitate.core.errors import InputError
from explicitate.io.tables.columns import CORRECTION, holds_probability, prediction_columns
from explicitate.io.tables.corrections import typed_label
from explicitate.io.tables.labelled import earlier_predictions
from explicitate.io.tables.table import Row, Table, fold, survey, unique_names


class Frame:
    def __init__(self, native: Any, required: Sequence[str]) -> None:
        import narwhals as nw

        try:
            self._given: Any = nw.from_native(native, pass_through=True)
        except nw.exceptions.DuplicateError as error:
            raise InputError(f"The data frame repeats a column's name. {error}") from error
        if not isinstance(self._given, nw.DataFrame | nw.LazyFrame):
            raise InputError(
                f"The table is {type(native).__name__} {native!r:.60}. Give the path of a file, "
                "or a data frame of pandas, Polars or PyArrow."
            )
        self._lazy = isinstance(self._given, nw.LazyFrame)
        given: Any = self._given
        self._frame: Any = given.collect() if self._lazy else given
        # pandas allows numbers as names.
        headings = [str(name) for name in self._frame.columns]
        self._names = dict(zip(unique_names(headings), self._frame.columns))
        cells = [_cells(series) for series in self._frame.iter_columns()]

        def read() -> Iterator[Row]:
            for line, values in enumerate(zip(*cells), 1):
                yield Row(line, dict(zip(self._names, values)))

        self.table = survey(
            read, name="The data frame", format="frame", headings=headings, required=required
        )

    def like(self, labelled: Table, classes: Sequence[str]) -> Any:
        """The frame's own columns are never rebuilt, so they keep their types and its index."""
        import narwhals as nw

        rows = list(labelled)
        frame = self._frame
        if (order := [row.line - 1 for row in rows]) != sorted(order):
            frame = frame[order]
        earlier = earlier_predictions(self.table, prediction_columns(classes))
        kept = dict(zip((c for c in self.table.columns if c not in earlier), labelled.columns))
        frame = frame.drop([self._names[column] for column in earlier])
        frame = frame.rename({self._names[old]: new for old, new in kept.items() if old != new})
        # Labels that were typed over predictions may have moved into a column of the user's.
        changed = [
            c for c in kept.values() if fold(c) == CORRECTION and any(map(typed_label, self.table))
        ]
        added = (
            nw.new_series(
                name,
                [row.cells.get(name) for row in rows],
                nw.Float64 if holds_probability(name) else nw.String,
                backend=frame.implementation,
            )
            for name in (*changed, *labelled.columns[len(kept) :])
        )
        frame = frame.with_columns(*added)
        return (frame.lazy(self._given.implementation) if self._lazy else frame).to_native()


def _cells(series: Any) -> list[object]:
    """Each library spells an empty cell in its own way."""
    return [None if empty else cell for cell, empty in zip(series.to_list(), series.is_null())]
