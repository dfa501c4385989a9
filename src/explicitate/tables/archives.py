"""Refusing a zipped workbook that would exhaust memory, before it is loaded."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from explicitate.errors import InputError
from explicitate.tables import limits

_BLOCK = 1 << 20
# A cell that only has a style closes itself, and takes no room.
_XLSX_CELL = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,10})["'][^<>]{0,200}(?<!/)>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)((?:\s[^<>]*|/)?)>")
_ODS_REPEAT = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d{1,18})""")


def check_archive(file: IO[bytes], name: str) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            parts = archive.infolist()
            if not {"xl/workbook.xml", "content.xml"} & {part.filename for part in parts}:
                raise InputError(
                    f"{name} is a zip archive or a document, not an .xlsx or .ods workbook. "
                    "Unpack it, or copy its table into a spreadsheet."
                )
            if (size := sum(part.file_size for part in parts)) > limits.UNPACKED_WORKBOOK_BYTES:
                raise InputError(
                    f"{name} unpacks to {size / 2**30:.1f} GB, and the limit is "
                    f"{limits.UNPACKED_WORKBOOK_BYTES / 2**30:.0f} GB. Save it as CSV, or split it."
                )
            # Reading a part to its end also shows whether the size that it declares is true.
            for part in parts:
                extents = _ods_extents if part.filename == "content.xml" else _xlsx_extents
                with archive.open(part) as xml:
                    for rows, columns in extents(_blocks(xml)):
                        _check_extent(rows, columns, name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{name} is damaged, cut short or locked ({error}). Save or download it again."
        ) from error


def _check_extent(rows: int, columns: int, name: str) -> None:
    if rows * columns > limits.SHEET_CELLS:
        raise InputError(
            f"{name} has a sheet whose cells reach row {rows:,} and column {columns:,}, and the "
            f"limit is {limits.SHEET_CELLS:,} cells, empty ones included. Delete stray cells far "
            "from the table, or save the sheet as CSV."
        )


def _blocks(xml: IO[bytes]) -> Iterator[bytes]:
    """The XML in pieces that do not end inside a tag."""
    rest = b""
    while block := xml.read(_BLOCK):
        whole, end, unfinished = block.rpartition(b">")
        if end:
            yield rest + whole + end
        rest = unfinished


def _xlsx_extents(blocks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    rows = columns = 0
    for block in blocks:
        if cells := _XLSX_CELL.findall(block):
            letters, numbers = map(set, zip(*cells))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(_column_number, letters))
            yield rows, columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _ods_extents(blocks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """An ods file gives no addresses, but says how often a row or a cell is repeated."""
    row = column = columns = 0
    for block in blocks:
        for tag, attributes in _ODS_TAG.findall(block):
            repeat = _ODS_REPEAT.search(attributes)
            times = int(repeat[1]) if repeat else 1
            if tag == b"table":
                row = columns = 0
            elif tag == b"table-row":
                row, column = row + times, 0
            else:
                column += times
                if b"office:value" in attributes:
                    columns = max(columns, column)
                    yield row, columns
