"""Workbooks: xlsx, ods and xls."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.io.tables.archives import Archive, Merge
from explicitate.io.tables.cells import as_text, is_blank
from explicitate.io.tables.header import find_header, fold, unique_names
from explicitate.io.tables.survey import survey
from explicitate.io.tables.table import Row, Table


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
            f"Choose one with {option('sheet')}, or save it as a workbook of its own."
        )
    if complete and not found and wanted is None:
        raise InputError(
            f"{name} has such a table only on a hidden sheet: {_listed(complete)}. "
            f"Read it with {option('sheet', complete[0])}."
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
