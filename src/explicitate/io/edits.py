"""Signs of a person's work in an earlier output, which a later run must not discard."""

import codecs
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from explicitate.core.errors import InputError
from explicitate.core.messages import noticing
from explicitate.io.results.corrections import CORRECTION, typed_label
from explicitate.io.results.pairs import earlier_predictions
from explicitate.io.tables.formats import format_of, open_table
from explicitate.io.tables.table import Table, fold


def corrections_at_risk(
    output: Path, source: Table | None = None, *, untouched: bool = False
) -> list[int]:
    """The lines of an earlier `output` with corrections that `source` would not bring back.

    Those of an `untouched` output came from an input, and a corrected `source` supersedes them.
    """
    if format_of(output) in ("csv", "tsv", "xlsx"):
        with suppress(InputError), _opened(output) as old:
            lost = list(_corrected(old))
            kept = {texts for _, texts in _corrected(source)} if source and lost else set()
            return [line for line, texts in lost if texts not in kept and not (untouched and kept)]
    return []


def shows_edits(path: Path, had_receipt: bool, column: str | None) -> bool:
    """Whether a file that matches no receipt has been edited, or is someone else's table.

    It may also be an untouched result of an earlier release, or of another machine.
    """
    format = format_of(path)
    if format == "xlsx" and zipfile.is_zipfile(path):
        return not _is_our_workbook(path)
    if had_receipt or not format:
        return had_receipt
    with suppress(InputError), _opened(path) as table:
        if not table.find("pred_sense"):
            return bool(column and table.size and not table.find(column))
        with path.open("rb") as file:
            header = file.readline().removeprefix(codecs.BOM_UTF8)
        saved_again = format in ("csv", "tsv") and (b"\r" in header or b";pred_" in header)
        earlier = earlier_predictions(table)
        is_from_predict = column and any(name.startswith("p_") for name in earlier)
        return saved_again or bool(is_from_predict and table.columns[-1] not in earlier)
    return False


def _is_our_workbook(path: Path) -> bool:
    """Any other program that saves a workbook signs it, and most gather its texts in one part."""
    with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        with archive.open("docProps/app.xml") as part:
            about = part.read(10_000)
        signed = b"<AppVersion>12.0000<" in about and b"<vt:lpstr>pairs<" in about
        return signed and "xl/sharedStrings.xml" not in archive.namelist()
    return False


@contextmanager
def _opened(output: Path) -> Iterator[Table]:
    sheet = "1" if zipfile.is_zipfile(output) else None
    with noticing(lambda _: None), open_table(output, required=[], sheet=sheet) as table:
        yield table


def _corrected(table: Table) -> Iterator[tuple[int, frozenset[str]]]:
    """Each corrected row's line and the texts of its own cells, whatever their columns' order."""
    # A second annotator may have added `Correction 2`.
    corrections = [column for column in table.columns if fold(column).startswith(CORRECTION)]
    if CORRECTION in corrections:
        # Beside ours, a column `Correction` is the user's own.
        corrections = [c for c in corrections if c == CORRECTION or fold(c) != CORRECTION]
    own = set(table.columns) - earlier_predictions(table)
    for row in table:
        typed = typed_label(row)
        if typed or any(row.text(column).strip() for column in corrections):
            yield row.line, frozenset(filter(None, [typed, *map(row.text, own)]))
