import datetime
import io
import struct
from pathlib import Path

import pytest
import xlsxwriter

from explicitate.core.errors import InputError
from explicitate.core.messages import Notice
from explicitate.io.tables import workbooks
from tests.io.tables.fakes import (
    DECORATIONS,
    cells,
    decorated,
    merged,
    ods,
    opened,
    pairs,
    xlsx,
    zipped,
)

TABLE = [["arg1", "arg2"], ["Yol buzluydu.", "Otobüs geç geldi."]]
PAIRS = [tuple(TABLE[1])]


def test_reads_xlsx_ods_and_xls():
    assert pairs(xlsx(pairs=TABLE)) == PAIRS
    assert pairs(ods([["Örnekler"], *TABLE])) == PAIRS
    assert cells(Path(__file__).with_name("pairs.xls").read_bytes()) == [
        {"id": 7, "arg1": "Yol buzluydu.", "arg2": "Otobüs geç geldi."}
    ]


def test_rows_have_the_sheets_numbers_and_cells_their_types():
    noon = datetime.datetime(2020, 2, 1, 12, 30)
    rows = [["Title"], [], ["id", "arg1", "arg2"], ["007", 1984, 0.5], [], [7, True, noon, "aside"]]
    with opened(xlsx(start=(2, 1), pairs=rows)) as table:
        first, second = table
    assert (first.line, second.line) == (6, 8)
    assert first.cells == {"id": "007", "arg1": 1984, "arg2": 0.5, "column_4": None}
    assert second.cells == {"id": 7, "arg1": True, "arg2": noon, "column_4": "aside"}
    assert (first.text("arg1"), second.text("id")) == ("1984", "7")


def test_finds_the_visible_sheet_with_the_columns():
    old = [["arg1", "arg2"], ["a", "b"]]
    assert pairs(xlsx(notes=[["Read me"]], blank=[], old=old, new=TABLE, hidden=["old"])) == PAIRS


def test_two_such_sheets_need_a_choice():
    book = xlsx(first=[["arg1", "arg2"], ["a", "b"]], İkinci=TABLE)
    with pytest.raises(
        InputError, match=r"2 sheets: 'first', 'İkinci'\. .* choose it with `sheet`"
    ):
        pairs(book)
    assert pairs(book, sheet="ikinci") == pairs(book, sheet="2") == PAIRS
    with pytest.raises(InputError, match=r"no sheet 'third'.*'first', 'İkinci'"):
        pairs(book, sheet="third")
    with pytest.raises(InputError, match="not a workbook"):
        pairs("arg1,arg2\n", sheet="first")


def test_a_table_on_a_hidden_sheet_is_named():
    book = xlsx(notes=[["Read me", "first"]], data=TABLE, hidden=["data"])
    with pytest.raises(InputError, match=r"only on a hidden sheet.*sheet='data'"):
        pairs(book)
    assert pairs(book, sheet="data") == PAIRS


@pytest.mark.parametrize("first", [["id", "arg1", "arg2"], ["id", "Pair", None]])
def test_merged_headings_and_cells_stand_in_every_row(first):
    second = [None, *(["arg1", "arg2"] if first[2] is None else [None, None]), "genre", "year"]
    rows = [[*first, "About"], second, [1, "a", "b", "news", 1999], [2, None, "c"], []]
    headings = ["B2:B3", "E2:F2", *(["C2:D2"] if first[2] is None else ["C2:C3", "D2:D3"])]
    book = merged(rows, *headings, "C4:C6", "E4:E5")
    assert cells(book) == [
        {"id": 1, "arg1": "a", "arg2": "b", "genre": "news", "year": 1999},
        {"id": 2, "arg1": "a", "arg2": "c", "genre": "news", "year": None},
    ]


def test_a_formula_with_no_value_is_not_silently_blank():
    with pytest.warns(Notice, match="formulas with no stored value"):
        assert pairs(merged([TABLE[0], ["a", "=B3"]])) == [("a", "")]


def test_says_what_the_values_leave_out():
    with opened(xlsx(pairs=TABLE, blank=[], senses=[["A"]])) as table:
        assert table.left_out == ()
    with opened(decorated()) as table:
        assert [thing for thing in DECORATIONS if thing not in " ".join(table.left_out)] == []


def with_far_cell(text):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, TABLE[0])
        sheet.write_row(1, 0, TABLE[1])
        sheet.write("XFD1048576", text, workbook.add_format({"bold": True}))
    return file.getvalue()


def test_a_far_cell_with_only_a_style_does_no_harm():
    assert pairs(with_far_cell(None)) == PAIRS


def declaring(size):
    archive = bytearray(zipped({"xl/workbook.xml": " " * 100_000}))
    struct.pack_into("<I", archive, archive.index(b"PK\x01\x02") + 24, size)
    return bytes(archive)


FAR_ROW = (
    '<table:table-row><table:table-cell table:number-columns-repeated="500" '
    'office:value-type="float" office:value="1"/></table:table-row>'
)
BAD = {
    "reach row 1,048,576 and column 16,384": with_far_cell("stray"),
    "reach row 1,048,003 and column 500": ods(TABLE, FAR_ROW),
    "unpacks to more than 1 GB": declaring(2**31),
    "damaged.*CRC": declaring(10),
    "damaged, cut short": xlsx(pairs=TABLE)[:-200],
    "zip archive or a document": zipped({"word/document.xml": "<w/>"}),
    "cannot be read as a workbook": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600),
    "cannot be read as Parquet": b"PAR1\x15" + bytes(100),
    "sheet 'data' has no column 'arg2'": xlsx(notes=[["Read me"]], data=[["id", "arg1"]]),
    "sheet 'blank' is empty": xlsx(blank=[]),
}


@pytest.mark.parametrize("message", BAD)
def test_refuses_with_the_cause(message):
    with pytest.raises(InputError, match=message):
        pairs(BAD[message])


def test_a_text_counts_toward_the_size_in_every_cell_that_holds_it(monkeypatch):
    monkeypatch.setattr(workbooks, "UNPACKED_WORKBOOK_BYTES", 1_000_000)
    row = ["a" * 30_000, "b"]
    assert len(pairs(xlsx(pairs=[TABLE[0], *[row] * 20]))) == 20
    with pytest.raises(InputError, match="unpacks to more than"):
        pairs(xlsx(pairs=[TABLE[0], *[row] * 40]))


@pytest.mark.parametrize(
    ("rows", "columns", "text"),
    [(40, 1, "a" * 30_000), (1, 40, "a" * 30_000), (5, 8, '<text:s text:c="30000"/>')],
    ids=["rows", "columns", "spaces"],
)
def test_so_does_what_an_ods_repeats(monkeypatch, rows, columns, text):
    book = ods(
        TABLE,
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell '
        f'table:number-columns-repeated="{columns}" office:value-type="string">'
        f"<text:p>a{text}</text:p></table:table-cell></table:table-row>",
        padded=False,
    )
    monkeypatch.setattr(workbooks, "UNPACKED_WORKBOOK_BYTES", 1_400_000)
    assert len(pairs(book)) == 1 + rows
    monkeypatch.setattr(workbooks, "UNPACKED_WORKBOOK_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks to more than"):
        pairs(book)
