"""Showing or saving what a command found: a report's tables, or a study's rows."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from explicitate.cli.options import check_terminal, file_named
from explicitate.cli.terminal import print_json, print_table, printable, say, standard_output
from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.evaluation.report import Table, render
from explicitate.io.outputs import SafeFile
from explicitate.io.tables.table import counted

if TYPE_CHECKING:
    from explicitate.analysis.rows import Finding, Rows

_BY_SUFFIX = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex"}
_FORMATS = ("table", *_BY_SUFFIX.values())

ReportFormat = Annotated[
    str | None, Option("--format", help=f"Format of standard output: {', '.join(_FORMATS)}.")
]


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | str | None]) -> None:
    """Refuse, before the work starts, a file that cannot be written or that is in use."""
    files = list(filter(None, outputs))
    for output in files:
        SafeFile(output, inputs=filter(None, inputs), force=True)
    if len({output.resolve() for output in files}) < len(files):
        raise InputError(f"{files[0]} is named for two results. Choose another name for one.")


class Destination:
    """Where a report goes. Make it before the work starts, so that a bad flag costs no time."""

    def __init__(
        self, output: Path | None, report_format: str | None, as_json: bool, force: bool = False
    ) -> None:
        self._format = (report_format or ("json" if as_json else "table")).lower()
        if self._format not in _FORMATS:
            raise InputError(f"Unknown format '{report_format}'. Use {', '.join(_FORMATS)}.")
        if as_json and self._format != "json":
            raise InputError(f"--json contradicts --format {report_format}. Give one of them.")
        if output and output.suffix.lower() not in _BY_SUFFIX:
            raise InputError(
                f"Cannot tell a report's format from {output}. "
                f"End the name with one of: {', '.join(_BY_SUFFIX)}."
            )
        self._output = SafeFile(output, force=force) if output else None

    def write(self, tables: Sequence[Table], record: object) -> None:
        """Show the report, and save it if a file was named. `record` is its form in JSON."""

        def text(report_format: str) -> str:
            if report_format == "json":
                return json.dumps(record, ensure_ascii=False, indent=2) + "\n"
            return render(tables, report_format)

        if self._output:
            report_format = _BY_SUFFIX[self._output.path.suffix.lower()]
            # Excel reads UTF-8 only after a byte order mark.
            encoding = "utf-8-sig" if report_format == "csv" else "utf-8"
            with self._output.writing() as partial:
                partial.write_text(text(report_format), encoding=encoding)
        if self._format == "json":
            print_json(record)
            return
        if self._format != "table":
            say(text(self._format).removesuffix("\n"))
            return
        for table in tables:
            say(table.title)
            print_table(table.header, table.cells)
            for line in (*table.notes, "") if table.notes else ():
                say(line)


Format = Annotated[
    str | None,
    Option("--format", help="text, csv, tsv, json, jsonl, xlsx or parquet. Default: by -o."),
]
Figure = Annotated[Path | None, Option("--figure", help="Draw a figure: .pdf, .svg or .png.")]


class Outputs:
    """Where a command's rows and figure go. Making it refuses what cannot be written."""

    def __init__(
        self,
        output: Path | None,
        format: str | None,
        figure: Path | None = None,
        *,
        inputs: Iterable[Path | None],
        force: bool,
        html: bool = False,
    ) -> None:
        from explicitate.analysis.figures import figure_file
        from explicitate.io.tables.formats import FORMATS, format_for

        output, format = file_named(output), format and format.lower()
        check_terminal(format, output)
        format = None if format == "text" else format
        formats = [*FORMATS, "html"] if html else [*FORMATS]
        read = [path for path in inputs if path]
        self.format = format_for(output, format, formats) if output or format else None
        self.file = output and SafeFile(output, inputs=read, force=force)
        self._figure = figure_file(figure, read, force)

    def write(self, rows: "Rows") -> bool:
        """To the file, or else in a format that was asked for. Says if the screen is still free."""
        if self.file and self.format:
            with self.file.open() as file:
                rows._write(file, self.format)
            notify(f"Wrote {self.file.path}: {counted(len(rows), 'row')}.")
        elif self.format:
            rows._write(standard_output(), self.format, exact=True)
            sys.stdout.buffer.flush()
        return bool(self.file or not self.format)

    def draw(self, finding: "Finding") -> None:
        if self._figure:
            finding._chart()._save(self._figure)


def one_line(cell: object) -> str:
    return printable(" ".join(str(cell).split()))


def show(rows: Iterable[Mapping[str, object]], *, text_columns: int = 1) -> None:
    """The first columns are set to the left, and the rest, which hold figures, to the right."""
    from rich.cells import cell_len

    records = list(rows)
    table = [[*map(one_line, line)] for line in [*records[:1], *(r.values() for r in records)]]
    widths = [max(map(cell_len, column)) for column in zip(*table)]
    for line in table:
        spaces = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths))
        cells = [c + s if n < text_columns else s + c for n, (c, s) in enumerate(zip(line, spaces))]
        say("  ".join(cells).rstrip())


def figure_of(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def with_interval(row: Mapping[str, Any], name: str, style: str) -> str:
    best, low, high = (figure_of(row[name + end], style) for end in ("", "_low", "_high"))
    return f"{best} [{low}, {high}]" if low else best


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else figure_of(p, ".3f")
