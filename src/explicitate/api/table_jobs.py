"""Labelling a table from end to end: checking it and its output, labelling, and writing."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from io import BufferedIOBase
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from explicitate.api.frames import Frame
from explicitate.api.tables import label_table
from explicitate.core.errors import InputError
from explicitate.core.languages import normalise_language
from explicitate.core.messages import option
from explicitate.core.notices import notify
from explicitate.core.tabular import Tabular
from explicitate.io.files import AnyPath
from explicitate.io.outputs import SafeFile
from explicitate.io.tables.formats import FORMATS, format_of, open_table, write_table
from explicitate.io.tables.labelled import uncertain_first
from explicitate.io.tables.table import Row, Table, counted

if TYPE_CHECKING:
    from explicitate.api.labeller import Labeller

__all__ = ["LabelledRows", "TableJob", "format_of", "predict_table", "table_job"]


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
    output: SafeFile | None
    format: str | None
    sort: str
    #: The keywords of `label_table`.
    settings: Mapping[str, Any]

    def labelled(self, labeller: "Labeller") -> Table:
        labelled = label_table(self.table, labeller, **self.settings)
        labelled = _counting(labelled)
        return uncertain_first(labelled) if self.sort == "uncertain" else labelled

    def save(self, labelled: Table, labeller: "Labeller", stream: IO[bytes] | None = None) -> None:
        """Write the output or, exactly and by default in the input's format, to `stream`."""
        own = self.table.format if self.table.format in ("tsv", "json", "jsonl") else "csv"
        format, senses = self.format or own, labeller._model.senses
        if format == "csv" and self.table.separator not in (None, ",", "\t"):
            notify(
                f"The result has commas between its cells, where {self.table.name} has "
                f"'{self.table.separator}'. If your spreadsheet expects those, write an .xlsx file."
            )
        if self.output:
            with self.output.open() as file:
                write_table(labelled, file, format, senses=senses)
        elif stream:
            write_table(labelled, stream, format, senses=senses, exact=True)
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
    """`source` is a path, a binary file or a `Table`; `settings` are those of `label_table`."""
    if sort not in ("input", "uncertain"):
        raise InputError(f"{option('sort')} is {sort!r}. Give 'input' or 'uncertain'.")
    if settings.get("language") is not None:
        settings["language"] = normalise_language(settings["language"])
    if output and (format := format_of(Path(output)) or format) not in FORMATS:
        raise InputError(
            f"The name {output} gives no format that can be written. "
            f"End it in one of {', '.join(f'.{name}' for name in FORMATS)}."
        )
    required = [settings.get(name, name) for name in ("arg1", "arg2")]
    with ExitStack() as stack:
        table = source
        if not isinstance(source, Table):
            opening = open_table(source, required=required, sheet=sheet, encoding=encoding)
            table = stack.enter_context(opening)
        for name in filter(None, (*required, settings.get("before"), settings.get("after"))):
            table.column(name)
        place = None
        if output:
            inputs = [source] if isinstance(source, str | PathLike) else []
            place = SafeFile(output, inputs=inputs, force=force, column="pred_sense", source=table)
        if table.blank_rows:
            notify(f"Skipped {counted(table.blank_rows, 'row')} with nothing in any cell.")
        if table.left_out:
            notify(f"Not copied from {table.name}: {'; '.join(table.left_out)}.")
        yield TableJob(table, place, format, sort, settings)


def predict_table(labeller: "Labeller", source: Any, output: AnyPath | None, **options: Any) -> Any:
    if not isinstance(output, str | PathLike | None):
        raise InputError(f"{option('output')} is {output!r:.60}. Give the path of a file to write.")
    # pandas allows numbers as names.
    named = [role for role in ("before", "after") if options[role] is not None]
    options |= {role: str(options[role]) for role in ("arg1", "arg2", *named)}
    is_file = isinstance(source, str | PathLike | BufferedIOBase)
    frame = None if is_file else Frame(source, [options["arg1"], options["arg2"]])
    with table_job(frame.table if frame else source, output, **options) as job:
        labelled = job.labelled(labeller)
        if frame or not job.output:
            rows = list(labelled)
            labelled = replace(labelled, read=lambda: iter(rows))
        job.save(labelled, labeller)
    if frame:
        return frame.like(labelled, labeller.classes)
    if job.output:
        return job.output.path
    result = LabelledRows({name: row.cells.get(name) for name in labelled.columns} for row in rows)
    result.columns = labelled.columns
    return result


def _counting(labelled: Table) -> Table:
    def read() -> Iterator[Row]:
        statuses: Counter[str] = Counter()
        for row in labelled:
            statuses[row.text("pred_status")] += 1
            yield row
        if empty := statuses["empty"]:
            notify(
                f"Left {counted(empty, 'row')} unlabelled for lack of an argument (status empty)."
            )
        if truncated := statuses["truncated"]:
            notify(f"The model read only part of {counted(truncated, 'row')} (status truncated).")

    return replace(labelled, read=read)
