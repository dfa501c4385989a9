"""Opening and writing a table of any format."""

import csv
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import PurePath
from types import SimpleNamespace
from typing import IO, Any

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.io.decoding import choose_encoding
from explicitate.io.files import AnyPath, user_path
from explicitate.io.tables.delimited import read_delimited
from explicitate.io.tables.json_rows import is_json, read_json
from explicitate.io.tables.table import (
    Row,
    Skip,
    Table,
    as_json,
    as_text,
    guard_formula,
    survey,
    unique_names,
)

#: A path, `-` for standard input, a binary file, a data frame, or a `Table` that is open already.
Source = Any

FORMATS = ("csv", "tsv", "json", "jsonl", "xlsx", "parquet")
#: A file up to this size is read from a copy. A larger one must not change while it is read.
COPIED_BYTES = 200_000_000
_ZIP, _OLE, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"


@contextmanager
def open_table(
    source: Source,
    *,
    required: Sequence[str] = (),
    sheet: str | int | None = None,
    encoding: str | None = None,
    name: str | None = None,
    skip: Skip | None = None,
) -> Iterator[Table]:
    """Open a table of any format. `name` stands for a file in messages.

    The header is the row that has the `required` columns. Every row is checked before the table
    is given, and none is kept: iterating over the table reads them again. With `skip`, a broken
    line of CSV, TSV or JSON Lines goes to that, and is no error.

        with open_table("pairs.csv", required=["arg1", "arg2"]) as table:
            arg1 = table.column("arg1")
            for row in table:
                row.line, row.text(arg1), row.cells
    """
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "seekable"):
        yield source if isinstance(source, Table) else _read_frame(source, required)
        return
    with ExitStack() as stack:
        file, own_name = _open(source, stack)
        name = name or own_name
        # The rows are read again later, when someone may have saved the file anew.
        stamp = _stamp(file) if file is not source else None
        if not file.seekable() or (stamp and stamp[0] <= COPIED_BYTES):
            copy = stack.enter_context(tempfile.SpooledTemporaryFile(1 << 20))
            shutil.copyfileobj(file, copy)
            file, stamp = copy, None
        table = _read(file, name, required, None if sheet is None else str(sheet), encoding, skip)

        def unchanged() -> Iterator[Row]:
            for row in table:
                if stamp != _stamp(file):
                    raise InputError(f"{name} was changed while it was being read. Start again.")
                yield row

        yield replace(table, read=unchanged) if stamp else table


def is_frame(source: object) -> bool:
    return hasattr(type(source), "columns")


def collected(native: object) -> Any:
    """A data frame of pandas, Polars or PyArrow as one of narwhals, which is not lazy."""
    import narwhals as nw

    try:
        frame = nw.from_native(native, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"The data frame repeats a column's name. {error}") from error
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise InputError(
            f"The table is {type(native).__name__} {native!r:.60}. Give the path of a file, "
            "or a data frame of pandas, Polars or PyArrow."
        )
    return frame.collect() if isinstance(frame, nw.LazyFrame) else frame


def _read_frame(native: object, required: Sequence[str]) -> Table:
    frame = collected(native)
    headings = [*map(str, frame.columns)]  # pandas allows numbers as names.
    # Each library spells an empty cell in its own way.
    cells = [
        [None if empty else cell for cell, empty in zip(series.to_list(), series.is_null())]
        for series in frame.iter_columns()
    ]
    columns = unique_names(headings)

    def read() -> Iterator[Row]:
        return (Row(line, dict(zip(columns, row))) for line, row in enumerate(zip(*cells), 1))

    return survey(read, name="The data frame", format="frame", headings=headings, required=required)


def _stamp(file: IO[bytes]) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.fstat(file.fileno())
        return status.st_size, status.st_mtime_ns
    return None


def _open(source: Source, stack: ExitStack) -> tuple[IO[bytes], str]:
    if not isinstance(source, str | os.PathLike):
        name = getattr(source, "name", None)
        return source, name if isinstance(name, str) else "The table"
    if os.fspath(source) == "-":
        return sys.stdin.buffer, "Standard input"
    try:
        return stack.enter_context(user_path(source).open("rb")), os.fspath(source)
    except OSError as error:
        raise InputError(
            f"Cannot read {os.fspath(source)}: {error.strerror}. Give the path of a table, such "
            "as a .csv or .xlsx file."
        ) from error


def _read(
    file: IO[bytes],
    name: str,
    required: Sequence[str],
    sheet: str | None,
    encoding: str | None,
    skip: Skip | None,
) -> Table:
    # What a file holds decides, because pipes have no extension and exports often a wrong one.
    file.seek(0)
    start = file.read(8)
    if start.startswith((_ZIP, _OLE)):
        from explicitate.io.tables.workbooks import read_workbook

        return read_workbook(file, name, required, sheet, zipped=start.startswith(_ZIP))
    if sheet is not None:
        raise InputError(f"{name} is not a workbook, and has no sheets. Omit {option('sheet')}.")
    if start.startswith(_PARQUET):
        from explicitate.io.tables.parquet import read_parquet

        return read_parquet(file, name, required)
    encoding = choose_encoding(file, encoding=encoding, name=name)
    read = read_json if is_json(file, name, encoding) else read_delimited
    return read(file, name, encoding, required, skip)


def format_of(path: AnyPath, formats: Sequence[str] = FORMATS) -> str | None:
    """The format that the extension names, if it is one that can be written."""
    extension = PurePath(path).suffix.lower().removeprefix(".").replace("ndjson", "jsonl")
    return extension if extension in formats else None


def format_for(path: AnyPath | None, format: str | None, formats: Sequence[str] = FORMATS) -> str:
    """The format that is asked for, or else that of the extension."""
    named = format_of(path or "", formats)
    if format and named and named != format:
        raise InputError(f"{option('format', format)} does not go with {path}. Change either.")
    if format not in (None, *formats):
        raise InputError(f"{option('format', format)} is not one of {', '.join(formats)}.")
    if not (format := format or named):
        raise InputError(f"The name {path} gives no format. End it in .{', .'.join(formats)}.")
    return format


def write_table(table: Table, file: IO[bytes], format: str, *, exact: bool = False) -> None:
    """Write the rows as they come, and leave `file` open.

    CSV and TSV are made safe to open in a spreadsheet, unless a program needs them `exact`.
    """
    match format:
        case "csv" | "tsv":
            _write_delimited(table, file, "," if format == "csv" else "\t", exact)
        case "jsonl":
            for row in table:
                file.write(_json(row) + b"\n")
        case "json":
            file.write(b"[")
            for number, row in enumerate(table):
                file.write((b",\n" if number else b"\n") + _json(row))
            file.write(b"\n]\n")
        case "xlsx":
            from explicitate.io.tables.xlsx import write_xlsx

            write_xlsx(table, file)
        case "parquet":
            from explicitate.io.tables.parquet import write_parquet

            write_parquet(table, file)
        case _:
            raise ValueError(f"Unknown table format '{format}'.")


def _encode(text: str) -> bytes:
    # JSON input can hold half of a surrogate pair, which this writes as the escape it came as.
    return text.encode(errors="backslashreplace")


def _json(row: Row) -> bytes:
    return _encode(json.dumps(as_json(dict(row.cells)), ensure_ascii=False))


def _write_delimited(table: Table, file: IO[bytes], separator: str, exact: bool) -> None:
    def write_line(line: str) -> None:
        # The writer keeps its own line end, or it would not quote a cell with a lone CR in it.
        file.write(_encode(line.removesuffix("\r\n") + "\n"))

    writer = csv.writer(SimpleNamespace(write=write_line), delimiter=separator)
    if not exact:
        # Without a byte-order mark, Excel reads UTF-8 in the system's code page.
        file.write(_encode("\ufeff"))
    rows = ([as_text(row.cells.get(column)) for column in table.columns] for row in table)
    for cells in chain([table.headings], rows):
        writer.writerow(cells if exact else map(guard_formula, cells))
