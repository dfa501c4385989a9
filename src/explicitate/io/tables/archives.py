"""One pass over a zipped workbook's XML, for what calamine neither checks nor tells.

calamine copies a text into every cell that uses it, so that a file of 86 kB can abort the process.
openpyxl would tell the same of an .xlsx, but takes four times as long as this pass and calamine
together, and reads no .ods.
"""

import re
import zipfile
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from explicitate.core.errors import InputError
from explicitate.core.notices import notify
from explicitate.io.tables import limits

#: The first and the last cell of a merged area, as rows and columns from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

# A cell that only has a style closes itself, and takes no room.
_XLSX_CELL = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,10})["'][^<>]{0,200}(?<!/)>""")
_SHARED_STRINGS = "xl/sharedStrings.xml"
_SHARED_STRING_USE = re.compile(rb't="s"[^<>]{0,200}>\s*<v>(\d{1,10})<')
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)((?:\s[^<>]*|/)?)>")
_ODS_COUNT = re.compile(rb"""(repeated|rows-spanned|text:c)=["'](\d{1,18})""")
_UNCALCULATED = re.compile(
    rb'<c r=(?![^<>]*t="str")[^<>]*><f(?:[^<>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
    rb'|<table:table-cell(?![^<>]*value-type)[^<>]* table:formula="'
)
_UNREAD = {
    "the addresses of hyperlinks": (rb"<hyperlink ", rb"<text:a "),
    "comments": (rb"<comment ", rb"<office:annotation"),
    "formulas, whose values are copied": (rb"</f>", rb' table:formula="'),
    "errors such as #N/A, which come back empty": (rb't="e"><', rb'value-type="error"'),
    "the leading zeros of numbers, which are kept only in cells formatted as text": (
        rb'formatCode="00',
        *(b'min-integer-digits="%d' % digits for digits in range(2, 10)),
    ),
}


class Archive:
    """`unread` names what the cells' values leave out. `merges` are an ods file's, by sheet."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.unread: dict[str, None] = {}
        self.merges: dict[int, list[Merge]] = defaultdict(list)
        self._name, self._size, self._uncalculated = name, 0, False
        try:
            with zipfile.ZipFile(file) as self._zip:
                self.is_ods = "content.xml" in self._zip.namelist()
                self._measure()
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(
                f"{name} is damaged, cut short or locked ({error}). Save or download it again."
            ) from error
        if self._uncalculated:
            notify(
                f"{name} has formulas with no stored value, which are read as empty cells. "
                "Open it in a spreadsheet and save it, so that they are calculated."
            )

    def _measure(self) -> None:
        parts = self._zip.namelist()
        if not {"xl/workbook.xml", "content.xml"} & set(parts):
            raise InputError(
                f"{self._name} is a zip archive or a document, not an .xlsx or .ods workbook. "
                "Unpack it, or copy its table into a spreadsheet."
            )
        self._add(sum(part.file_size for part in self._zip.infolist()))
        lengths = array("I", [0])
        for block in self._blocks(_SHARED_STRINGS) if _SHARED_STRINGS in parts else ():
            continued, *begun = map(len, block.split(b"</si>"))
            lengths[-1] += continued
            lengths.extend(begun)
        # Reading a part to its end also shows whether the size that it declares is true.
        for part in parts:
            self._measure_ods() if part == "content.xml" else self._measure_xlsx(part, lengths)

    def _measure_xlsx(self, part: str, lengths: "array[int]") -> None:
        rows = columns = 0
        for block in self._blocks(part):
            if cells := _XLSX_CELL.findall(block):
                letters, numbers = map(set, zip(*cells))
                rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column, letters))
            uses = map(int, _SHARED_STRING_USE.findall(block))
            self._add(sum(lengths[index] for index in uses if index < len(lengths)), rows, columns)

    def _measure_ods(self) -> None:
        """An ods file gives no addresses, but says how often a row, cell or space is repeated."""
        sheet, row, column, width, height, copies = -1, 0, 0, 0, 1, 1
        for block in self._blocks("content.xml"):
            parts = [b"", b"", *_ODS_TAG.split(block)]
            for tag, attributes, content in zip(parts[::3], parts[1::3], parts[2::3]):
                counts = {kind: max(int(n), 1) for kind, n in _ODS_COUNT.findall(attributes)}
                times, filled = counts.get(b"repeated", 1), b"office:value" in attributes
                copies = (height * times if filled else 1) if tag else copies
                if tag == b"table":
                    sheet, row, width = sheet + 1, 0, 0
                elif tag == b"table-row":
                    row, column, height = row + times, 0, times
                elif tag:
                    if (below := counts.get(b"rows-spanned", 1) - 1) and filled:
                        self.merges[sheet].append(((row - 1, column), (row - 1 + below, column)))
                    column += times
                    width = max(width, column * filled)
                spaces = sum(int(number) for _, number in _ODS_COUNT.findall(content))
                size = len(attributes + content)
                self._add((size + spaces) * copies - size, row * filled, width)

    def _add(self, size: int, rows: int = 0, columns: int = 0) -> None:
        self._size += size
        if rows * columns > limits.SHEET_CELLS:
            raise InputError(
                f"{self._name} has a sheet whose cells reach row {rows:,} and column {columns:,}, "
                f"and the limit is {limits.SHEET_CELLS:,} cells, empty ones included. Delete stray "
                "cells far from the table, or save the sheet as CSV."
            )
        if self._size > limits.UNPACKED_WORKBOOK_BYTES:
            raise InputError(
                f"{self._name} unpacks to more than {limits.UNPACKED_WORKBOOK_BYTES / 2**30:.0f} "
                "GB, which is the limit. Save it as CSV, or split it."
            )

    def _blocks(self, part: str) -> Iterator[bytes]:
        """The part in pieces that end between cells, or failing that between tags."""
        rest = b""
        with self._zip.open(part) as xml:
            while (new := xml.read(1 << 20)) or rest:
                whole, end, unfinished = new.rpartition(b"</c>" if b"</c>" in new else b">")
                block, rest = rest + whole + end, unfinished
                self.unread |= {
                    what: None for what, signs in _UNREAD.items() if any(s in block for s in signs)
                }
                if b"<f" in block or b":formula=" in block:
                    self._uncalculated |= bool(_UNCALCULATED.search(block))
                yield block


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
