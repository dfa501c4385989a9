"""A model that needs no weights, and tables made in memory."""

import io
import zipfile
from dataclasses import replace

import openpyxl
import xlsxwriter

from explicitate.core.relations import prediction_from
from explicitate.io.tables.formats import open_table
from explicitate.models.base import Model
from tests.tiny import Parsing


class LengthModel(Parsing, Model):
    """Says Contingency, the more surely the longer Arg1 is."""

    name = fingerprint = "length"
    senses = (
        "Comparison.Contrast",
        "Contingency.Cause.Result",
        "Expansion.Conjunction",
        "Temporal.Synchronous",
    )
    window = 4

    def __init__(self):
        self.seen, self.gaps = [], []

    def _label(self, gaps, cache):
        pairs = [gap.pair for gap in gaps]
        self.seen += pairs
        self.gaps += gaps
        return [
            replace(
                self._one(gap.arg1, gap.language),
                written_connective="However" if gap.arg2.startswith("However") else None,
                answered_by="another@1" if gap.arg1 == "Ask another." else None,
            )
            for gap in gaps
        ]

    def _one(self, arg1, language):
        sure = min(0.4 + len(arg1) / 100, 0.97)
        senses = dict.fromkeys(self.senses, (1 - sure) / 3) | {"Contingency.Cause.Result": sure}
        prediction = prediction_from(senses, truncated=len(arg1) > 1000)
        return replace(prediction, connective="todėl" if language == "lt" else "so")


def opened(data, name="pairs", required=("arg1", "arg2"), **options):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    file.name = name
    return open_table(file, required=required, **options)


def cells(data, **options):
    with opened(data, **options) as table:
        return [dict(row.cells) for row in table]


def pairs(data, **options):
    with opened(data, **options) as table:
        return [(row.text(table.column("arg1")), row.text(table.column("arg2"))) for row in table]


def xlsx(hidden=(), start=(0, 0), **sheets):
    file = io.BytesIO()
    options = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd hh:mm"}
    with xlsxwriter.Workbook(file, options) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows, start[0]):
                sheet.write_row(number, start[1], row)
            if name in hidden:
                sheet.hide()
    return file.getvalue()


def merged(rows, *areas):
    """A workbook whose rows start at B2."""
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in [[], *rows]:
        workbook.active.append([None, *row])
    for area in areas:
        workbook.active.merge_cells(area)
    workbook.save(file)
    return file.getvalue()


DECORATIONS = ["'Title'", "'notes'", "hyperlinks", "comments", "formulas", "#N/A", "leading zeros"]


def decorated():
    """A workbook with all that its values leave out."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("A1", ["Title", "arg1", "https://example.org"])
        sheet.write_column("B2", ["arg2", "b"])
        sheet.write_comment("B3", "Check this.")
        sheet.write_number("C3", 1234, workbook.add_format({"num_format": "00000"}))
        sheet.write_formula("D3", "=NA()", None, "#N/A")
        workbook.add_worksheet("notes").write("A1", "Read me")
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def ods(rows, more_xml="", *, padded=True):
    """As LibreOffice saves it, with empty cells and rows repeated to the sheet's edge."""
    padding = '<table:table-cell table:number-columns-repeated="1000"/>'
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}{padding}</table:table-row>"
        for row in rows
    )
    if padded:
        body += f'<table:table-row table:number-rows-repeated="1048000">{padding}</table:table-row>'
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="pairs">{body}{more_xml}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )
