"""Labelling a table of pairs or a data frame: checking it and its output, labelling, writing."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BufferedIOBase
from itertools import tee
from os import PathLike
from typing import IO, Any

from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option, task
from explicitate.core.tabular import Tabular
from explicitate.core.text import normalise_language
from explicitate.io.files import AnyPath
from explicitate.io.results.columns import CORRECTION, STORED, argument_columns
from explicitate.io.results.corrections import stored_cell
from explicitate.io.results.pairs import (
    PairsFile,
    earlier_predictions,
    for_review,
    gap_reader,
    holds_probability,
    kept_corrections,
    open_pairs,
    prediction_columns,
    prediction_row,
    uncertain_first,
    with_column_types,
)
from explicitate.io.tables.formats import collected, write_table
from explicitate.io.tables.table import Row, Table, counted, fold, unique_names
from explicitate.models.base import Model


def label_table(
    table: Table,
    model: Model,
    arg1: str = "arg1",
    arg2: str = "arg2",
    *,
    before: str | None = None,
    after: str | None = None,
    language: str | None = None,
    stored: bool = False,
) -> Table:
    """The user's columns, then the prediction's. The model runs as the rows are iterated over.

    An earlier run's predictions are replaced, and what a person made of them goes to `correction`.
    Any other column that has the name of one of ours is kept, with a number after its name.
    A table that a person may correct needs the column `stored`.
    """
    first, second = table.column(arg1), table.column(arg2)
    if first == second:
        raise InputError(f"Both arguments are the column '{first}'. Name two different columns.")
    gap_in = gap_reader(table, first, second, before, after, language)
    earlier = earlier_predictions(table, model.classes)
    correction, checked = kept_corrections(table, first, second, model.classes)
    added = prediction_columns(model.classes)
    added += [CORRECTION] * (correction not in (None, *table.columns)) + [STORED] * stored
    kept = {c: heading for c, heading in zip(table.columns, table.headings) if c not in earlier}
    names = dict(zip(kept, unique_names(list(kept), taken=added)))
    _tell_of_columns(table, earlier, names)

    def read() -> Iterator[Row]:
        rows, ahead = tee(table)
        predictions = model.stream(map(gap_in, ahead), language=language)
        with task("Labelling", table.size) as advance:
            for row, prediction in zip(rows, predictions, strict=True):
                cells = {names[c]: cell for c, cell in row.cells.items() if c in names}
                predicted = prediction_row(prediction, model.classes, model.name)
                cells.update((name, predicted.get(name)) for name in added)
                if (person := checked.get(row.line)) and correction:
                    cells[correction] = person.as_correction()
                if stored:
                    arguments = {names[column]: row.text(column) for column in (first, second)}
                    cells[STORED] = stored_cell(row.line, arguments, prediction.sense, person)
                advance(1)
                yield Row(row.line, cells)

    labelled = replace(
        table,
        headings=(*(names[c] if name in added else name for c, name in kept.items()), *added),
        columns=(*names.values(), *added),
        read=read,
        types={names[c]: found for c, found in table.types.items() if c in names},
        arrow_types={names[c]: found for c, found in table.arrow_types.items() if c in names},
    )
    # A column that was empty has no type, or a wrong one, for the labels that move into it.
    return with_column_types(labelled, [*added, correction] if checked and correction else added)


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


def _with_predictions(
    source: Any, frame: Any, given: Table, labelled: Table, classes: Sequence[str]
) -> Any:
    """A data frame like `source`, which was collected as `frame` and read as `given`.

    Its own columns are never rebuilt, so they keep their types and its index.
    """
    import narwhals as nw

    rows, own = list(labelled), dict(zip(unique_names([*map(str, frame.columns)]), frame.columns))
    if (order := [row.line - 1 for row in rows]) != sorted(order):
        frame = frame[order]
    earlier = earlier_predictions(given, classes)
    kept = dict(zip((c for c in given.columns if c not in earlier), labelled.columns))
    frame = frame.drop([own[column] for column in earlier])
    frame = frame.rename({own[old]: new for old, new in kept.items() if old != new})
    # Labels that were typed over predictions may have moved into a column of the user's.
    changed = [c for c in kept.values() if earlier and fold(c) == CORRECTION]
    added = (
        nw.new_series(
            name,
            [row.cells.get(name) for row in rows],
            nw.Float64 if holds_probability(name) else nw.String,
            backend=frame.implementation,
        )
        for name in (*changed, *labelled.columns[len(kept) :])
    )
    frame, kind = frame.with_columns(*added), nw.from_native(source)
    return (
        frame.lazy(kind.implementation) if isinstance(kind, nw.LazyFrame) else frame
    ).to_native()


class LabelledRows(list[dict[str, object]], Tabular):
    """A list with a dictionary for each row, and `to_pandas`."""

    columns: tuple[str, ...] = ()

    def _records(self) -> "LabelledRows":
        return self

    def _columns(self) -> list[str]:
        return list(self.columns)


@dataclass(frozen=True)
class TableJob:
    """A table and an output that have passed their checks, and wait only for a model."""

    table: Table
    output: PairsFile | None
    format: str | None
    sort: str
    #: The keywords of `label_table`.
    settings: Mapping[str, Any]

    def labelled(self, model: Model) -> Table:
        table = label_table(self.table, model, **self.settings, stored=True)
        labelled = replace(table, read=lambda: _counting(table))
        return uncertain_first(labelled) if self.sort == "uncertain" else labelled

    def save(self, labelled: Table, model: Model, stream: IO[bytes] | None = None) -> None:
        """Write the output or, exactly and by default in the input's format, to `stream`."""
        own = self.table.format if self.table.format in ("tsv", "json", "jsonl") else "csv"
        format = self.output.format if self.output else self.format or own
        if format == "csv" and self.table.separator not in (None, ",", "\t"):
            notify(
                f"The result has commas between its cells, where {self.table.name} has "
                f"'{self.table.separator}'. If your spreadsheet expects those, write an .xlsx file."
            )
        if self.output:
            self.output.write(labelled, model.senses)
        elif stream:
            write_table(for_review(labelled, format, model.senses), stream, format, exact=True)
            stream.flush()


@contextmanager
def table_job(
    source: Any,
    output: AnyPath | None = None,
    *,
    format: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    sort: str = "input",
    force: bool = False,
    **settings: Any,
) -> Iterator[TableJob]:
    """`source` is a path, a binary file or a data frame; `settings` are those of `label_table`."""
    if sort not in ("input", "uncertain"):
        raise InputError(f"{option('sort')} is {sort!r}. Give 'input' or 'uncertain'.")
    if settings.get("language") is not None:
        settings["language"] = normalise_language(settings["language"])
    named = {role: settings[role] for role in ("arg1", "arg2") if settings.get(role, role) != role}
    with open_pairs(source, named, sheet=sheet, encoding=encoding) as table:
        settings |= argument_columns(table, named)
        for name in filter(None, map(settings.get, ("before", "after"))):
            table.column(name)
        place = PairsFile(output, [source], force, format, table) if output else None
        if table.blank_rows:
            notify(f"Skipped {counted(table.blank_rows, 'row')} with nothing in any cell.")
        if table.left_out:
            notify(f"Not copied from {table.name}: {'; '.join(table.left_out)}.")
        yield TableJob(table, place, format, sort, settings)


def predict_table(model: Model, source: Any, output: AnyPath | None, **options: Any) -> Any:
    if not isinstance(output, str | PathLike | None):
        raise InputError(f"{option('output')} is {output!r:.60}. Give the path of a file to write.")
    # pandas allows numbers as names.
    named = [role for role in ("before", "after") if options[role] is not None]
    options |= {role: str(options[role]) for role in ("arg1", "arg2", *named)}
    is_file = isinstance(source, str | PathLike | BufferedIOBase)
    frame = None if is_file else collected(source)
    with table_job(source if frame is None else frame.to_native(), output, **options) as job:
        labelled = job.labelled(model)
        if not (is_file and job.output):
            rows = list(labelled)
            labelled = replace(labelled, read=lambda: iter(rows))
        job.save(labelled, model)
    if frame is not None:
        return _with_predictions(source, frame, job.table, labelled, model.classes)
    if job.output:
        return job.output.path
    result = LabelledRows({name: row.cells.get(name) for name in labelled.columns} for row in rows)
    result.columns = labelled.columns
    return result


def _counting(labelled: Table) -> Iterator[Row]:
    statuses: Counter[str] = Counter()
    for row in labelled:
        statuses[row.text("pred_status")] += 1
        yield row
    if empty := statuses["empty"]:
        notify(f"Left {counted(empty, 'row')} unlabelled for lack of an argument (status empty).")
    if truncated := statuses["truncated"]:
        notify(f"The model read only part of {counted(truncated, 'row')} (status truncated).")
