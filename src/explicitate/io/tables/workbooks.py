"""Reading workbooks: xlsx, ods and xls."""

import re
import zipfile
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.io.tables.table import (
    Row,
    Table,
    as_text,
    find_header,
    fold,
    is_blank,
    survey,
    unique_names,
)

UNPACKED_WORKBOOK_BYTES = 2**30
#: Rows times columns, as far as the last filled cell: a sheet is held as a full rectangle.
SHEET_CELLS = 25_000_000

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
    """One pass over a zipped workbook's XML, for what calamine neither checks nor tells.

    calamine copies a text into every cell that uses it, so that a file of 86 kB can abort the
    process. openpyxl would tell the same of an .xlsx, but takes four times as long as this pass and
    calamine together, and reads no .ods.

    `unread` names what the cells' values leave out. `merges` are an ods file's, by sheet.
    """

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
        if rows * columns > SHEET_CELLS:
            raise InputError(
                f"{self._name} has a sheet whose cells reach row {rows:,} and column {columns:,}, "
                f"and the limit is {SHEET_CELLS:,} cells, empty ones included. Delete stray "
                "cells far from the table, or save the sheet as CSV."
            )
        if self._size > UNPACKED_WORKBOOK_BYTES:
            raise InputError(
                f"{self._name} unpacks to more than {UNPACKED_WORKBOOK_BYTES / 2**30:.0f} "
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


def read_workbook(
    file: IO[bytes], name: str, required: Sequence[str], wanted: str | None, *, zipped: bool
) -> Table:
    """The sheet named, or else the only visible one that has the required columns."""
    archive = Archive(file, name) if zipped else None
    # calamine refuses to read an ods file's merged cells.
    own_merges = archive.merges if archive and archive.is_ods else None
    file.seek(0)
    try:
        with CalamineWorkbook.from_filelike(file) as workbook:
            sheet, others = _choose_sheet(
                workbook, name, required, wanted, merged=own_merges is None
            )
            number = workbook.sheet_names.index(sheet.name)
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be read as a workbook: {error}. Save it as .xlsx without a password "
            "or, if it is a text document, copy its table into a spreadsheet."
        ) from error
    merges = sheet.merged_cell_ranges if own_merges is None else own_merges[number]
    header = find_header(_rows(sheet, merges), required)
    # Headings that are merged downwards make a header of several rows, of which the lowest counts.
    last = max([header.line, *(end[0] + 1 for top, end in merges if top[0] + 1 == header.line)])
    headings = list(header.headings)
    for _, cells in takewhile(lambda row: row[0] <= last, _rows(sheet, merges, header.line)):
        headings = [as_text(cell) or above for above, cell in zip(headings, cells)]
    columns = unique_names(headings)

    def read() -> Iterator[Row | None]:
        for line, cells in _rows(sheet, merges, last):
            yield None if all(map(is_blank, cells)) else Row(line, dict(zip(columns, cells)))

    where = f"{name}, sheet '{sheet.name}'"
    table = survey(read, name=where, format="workbook", headings=headings, required=required)
    sheets = [f"the other sheets ({_listed(others)})"] if others else []
    return replace(
        table, left_out=(*header.left_out, *sheets, *(archive.unread if archive else ()))
    )


def _choose_sheet(
    workbook: CalamineWorkbook,
    name: str,
    required: Sequence[str],
    wanted: str | None,
    *,
    merged: bool,
) -> tuple[CalamineSheet, list[str]]:
    """The sheet, and the names of the others that hold anything of the user's."""
    names = workbook.sheet_names
    shown = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        numbered = [each for number, each in enumerate(names, 1) if str(number) == wanted]
        alike = [each for each in names if fold(each) == fold(wanted)]
        if not (shown := [wanted] if wanted in names else alike or numbered):
            raise InputError(
                f"{name} has no sheet '{wanted}'. Give {option('sheet')} one of: {_listed(names)}."
            )
    headers, best = {}, None
    for each in names:
        sheet = workbook.get_sheet_by_name(each, load_merged_cells=merged)
        header = headers[each] = find_header(_rows(sheet), required)
        if each in shown and (best is None or header.likeness > headers[best.name].likeness):
            best = sheet
    complete = [each for each in names if headers[each].complete]
    if len(found := [each for each in complete if each in shown]) > 1:
        raise InputError(
            f"{name} has such a table on {len(found)} sheets: {_listed(found)}. "
            f"Save one as a workbook of its own. Or choose it with {option('sheet')}."
        )
    if complete and not found and wanted is None:
        raise InputError(
            f"{name} has such a table only on a hidden sheet: {_listed(complete)}. "
            f"Make it visible. Or read it with {option('sheet', complete[0])}."
        )
    if best is None:
        raise InputError(f"{name} has no visible sheet. Name one with {option('sheet')}.")
    # `senses` is the sheet of our own drop-down list.
    return best, [
        each for each in names if each not in (best.name, "senses") and headers[each].line
    ]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)


def _rows(
    sheet: CalamineSheet, merges: Sequence[Merge] = (), after: int = 0
) -> Iterator[tuple[int, list[object]]]:
    """A cell that is merged downwards stands in each of its rows that holds anything else."""
    # `iter_rows` starts at the sheet's first row, and panics on a sheet with no cells.
    if sheet.start is None:
        return
    waiting = sorted(merges, reverse=True)
    above: dict[int, tuple[int, object]] = {}
    for row, values in enumerate(sheet.iter_rows()):
        cells = [_as_typed(value) for value in values]
        above = {column: held for column, held in above.items() if held[0] >= row}
        for column, (_, cell) in above.items() if not all(map(is_blank, cells)) else ():
            cells[column] = cell
        while waiting and waiting[-1][0][0] <= row:
            (_, left), (bottom, _) = waiting.pop()
            if 0 <= (column := left - sheet.start[1]) < len(cells):
                above[column] = bottom, cells[column]
        if row >= after:
            yield row + 1, cells


def _as_typed(cell: object) -> object:
    """A workbook stores the id 7 as 7.0, and calamine gives an empty cell as ''."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
