"""Writing a table as a workbook for a person to review."""

import datetime
import math
import tempfile
from itertools import zip_longest
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_range_abs

from explicitate.core.errors import InputError
from explicitate.io.tables.table import Table, as_text, without_surrogates

# Excel's own limits.
_ROWS, _COLUMNS, _CELL_CHARACTERS, _DIGITS = 1_048_576, 16_384, 32_767, 15
_TIME_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_WIDEST = 55


def write_xlsx(table: Table, file: IO[bytes]) -> None:
    _check_fit(table)
    # The folder takes the writer's temporary files with it if labelling is interrupted.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        workbook = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = _Sheet(workbook, table)
        for number, row in enumerate(table, 1):
            for position, column in enumerate(table.columns):
                sheet.write(number, position, row.cells.get(column))
        if table.choices:
            sheet.offer_choices(table)
        sheet.finish(table.size)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _check_fit(table: Table) -> None:
    advice = "Write a .csv, .jsonl or .parquet file instead."
    (length, line), columns = table.longest_cell, len(table.columns)
    if length > _CELL_CHARACTERS:
        raise InputError(
            f"{table.where(line)} has a cell of {length:,} characters, and a workbook's cell "
            f"holds {_CELL_CHARACTERS:,}. {advice}"
        )
    if table.size >= _ROWS or columns > _COLUMNS:
        raise InputError(
            f"{table.name} makes {table.size:,} rows of {columns:,} columns, and a sheet holds "
            f"{_ROWS - 1:,} rows of {_COLUMNS:,}. {advice}"
        )


class _Sheet:
    def __init__(self, workbook: Any, table: Table) -> None:
        headings, self._workbook = table.headings, workbook
        self._sheet = workbook.add_worksheet("pairs")
        self._widths = [0] * len(headings)
        self._hidden = [name in table.hidden for name in headings]
        # A hidden text that wrapped would still make its row tall.
        self._texts = [self._style(text_wrap=not unseen) for unseen in self._hidden]
        self._times = {kind: self._style(num_format=code) for kind, code in _TIME_FORMATS.items()}
        plain, short = self._style(), self._style(num_format="0.00")
        self._numbers = [short if name in table.rounded else plain for name in headings]
        bold = self._style(bold=True, bottom=1)
        for position, heading in enumerate(headings):
            self._write_text(0, position, heading, bold)

    def _style(self, **properties: object) -> Any:
        return self._workbook.add_format({"valign": "top", **properties})

    def write(self, row: int, column: int, cell: object) -> None:
        if isinstance(cell, bool):
            self._sheet.write_boolean(row, column, cell, self._numbers[column])
        elif _is_excel_number(cell):
            self._sheet.write_number(row, column, cell, self._numbers[column])
        elif _is_excel_time(cell):
            self._sheet.write_datetime(row, column, cell, self._times[type(cell)])
            self._widths[column] = max(self._widths[column], len(_TIME_FORMATS[type(cell)]))
        else:
            self._write_text(row, column, as_text(cell), self._texts[column])

    def _write_text(self, row: int, column: int, text: str, style: Any) -> None:
        text = without_surrogates(text)
        self._widths[column] = max(self._widths[column], len(text))
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy such a string into the sheet as markup.
            self._sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
        elif text:
            self._sheet.write_string(row, column, text, style)

    def offer_choices(self, table: Table) -> None:
        """Give columns their drop-down lists. A label of one's own may be typed too."""
        lists = {table.columns.index(name): table.choices[name] for name in table.choices}
        # A list given in place may have only 255 characters, so they have a hidden sheet.
        listed = self._workbook.add_worksheet("senses")
        listed.hide()
        for row, choices in enumerate(zip_longest(*lists.values(), fillvalue="")):
            for number, choice in enumerate(choices):
                listed.write_string(row, number, choice)
        for number, (column, offered) in enumerate(lists.items()):
            source = f"=senses!{xl_range_abs(0, number, len(offered) - 1, number)}"
            rule = {"validate": "list", "source": source, "show_error": False}
            self._sheet.data_validation(1, column, max(table.size, 1), column, rule)
            self._widths[column] = max(map(len, offered))

    def finish(self, rows: int) -> None:
        self._sheet.freeze_panes(1, 0)
        self._sheet.autofilter(0, 0, rows, len(self._widths) - 1)
        for position, width in enumerate(self._widths):
            width, shown = min(max(width + 3, 12), _WIDEST), {"hidden": self._hidden[position]}
            self._sheet.set_column(position, position, width, None, shown)


def _is_excel_number(cell: object) -> bool:
    if isinstance(cell, float):
        return math.isfinite(cell)
    return isinstance(cell, int) and abs(cell) < 10**_DIGITS


def _is_excel_time(cell: object) -> bool:
    """Excel has no time zones, and no dates before 1900."""
    return (
        type(cell) in _TIME_FORMATS
        and getattr(cell, "tzinfo", None) is None
        and getattr(cell, "year", 1901) > 1900
    )
