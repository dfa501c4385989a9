"""Signs of a person's work in an earlier output, which a later run must not discard."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from explicitate.core.errors import InputError
from explicitate.core.messages import noticing
from explicitate.io.results.corrections import CORRECTION, typed_label
from explicitate.io.results.pairs import earlier_predictions
from explicitate.io.tables.formats import format_of, open_table
from explicitate.io.tables.table import Table, fold


def corrections_guard(source: Table | None = None) -> Callable[[Path, bool], str | None]:
    """A `SafeFile`'s objection to the loss of corrections. The result holds those of `source`."""

    def objection(output: Path, untouched: bool) -> str | None:
        if lines := (source or not untouched) and _at_risk(output, source, untouched=untouched):
            where = f"{len(lines):,}, the first in row {lines[0]}"
            return f"holds corrections that would be lost: {where}"
        return None

    return objection


def _at_risk(output: Path, source: Table | None = None, *, untouched: bool = False) -> list[int]:
    """The lines of an earlier `output` with corrections that `source` would not bring back.

    Those of an `untouched` output came from an input, and a corrected `source` supersedes them.
    """
    if format_of(output) in ("csv", "tsv", "xlsx"):
        with suppress(InputError), _opened(output) as old:
            lost = list(_corrected(old))
            kept = {texts for _, texts in _corrected(source)} if source and lost else set()
            return [line for line, texts in lost if texts not in kept and not (untouched and kept)]
    return []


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
