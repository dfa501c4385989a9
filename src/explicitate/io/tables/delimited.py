"""CSV and TSV."""

import codecs
import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, repeat
from typing import IO

from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.io.decoding import lines
from explicitate.io.tables.table import (
    CELL_CHARACTERS,
    Header,
    Row,
    Table,
    find_header,
    is_blank,
    missing_columns,
    survey,
    unguard_formula,
    unique_names,
)


@dataclass(frozen=True)
class _Reader:
    lines: Callable[[], Iterable[str]]
    name: str
    separator: str
    quoted: bool = True
    spaced: bool = False

    def records(self, *, after: int | None = None) -> Iterator[tuple[int, list[str]]]:
        """Each record with its first line. Past line `after`, a broken one is an error."""
        reader = csv.reader(
            self.lines(),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=after is not None,
        )
        while True:
            line = reader.line_num + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                if after is None:
                    return
                if line > after:
                    raise self._broken(line, reader.line_num, error) from error
                continue
            if after is None or line > after:
                yield line, cells

    def _broken(self, first: int, last: int, error: csv.Error) -> InputError:
        if "field limit" in str(error):
            return InputError(
                f"{self.name}, line {first} starts a cell of more than "
                f"{CELL_CHARACTERS:,} characters. Close its quotation mark, or shorten it."
            )
        runs_on = f" and runs on to line {last}" if last > first else ""
        return InputError(
            f'{self.name}, line {first}: a cell opens with a quotation mark (") that does not '
            f"close at the cell's end{runs_on}. Put the whole cell in quotation marks, and "
            'double those inside it ("").'
        )

    def table(self, header: Header, required: Sequence[str], encoding: str, marked: bool) -> Table:
        # The byte-order mark and such a column are those of a CSV that we wrote for a spreadsheet.
        guarded = marked and any(text.startswith("pred_") for text in header.headings)
        headings = [unguard_formula(text) if guarded else text for text in header.headings]
        columns = unique_names(headings)
        doubtful: list[int] = []

        def read() -> Iterator[Row | None]:
            for line, cells in self.records(after=header.line):
                if not all(map(is_blank, cells[len(columns) :])):
                    raise InputError(
                        f"{self.name}, line {line} has {len(cells)} cells, and the header has "
                        f"{len(columns)}. Put quotation marks around a cell that holds "
                        f"{self.separator!r}, or give the extra column a heading."
                    )
                if not doubtful and self._reads_as_several_rows(cells):
                    doubtful.append(line)
                if all(map(is_blank, cells)):
                    yield None
                else:
                    texts = map(unguard_formula, cells) if guarded else cells
                    yield Row(line, dict(zip(columns, chain(texts, repeat("")))))

        format = "tsv" if self.separator == "\t" else "csv"
        table = survey(read, name=self.name, format=format, headings=headings, required=required)
        if doubtful:
            notify(
                f"{table.where(doubtful[0])}: a quoted cell spans lines that look like rows. "
                "If they are, a quotation mark there is not closed."
            )
        return replace(table, encoding=encoding, separator=self.separator, left_out=header.left_out)

    def _reads_as_several_rows(self, cells: list[str]) -> bool:
        """Two stray quotation marks in one column make valid CSV of the rows between them."""
        parts = self.separator.join(cells).split("\n")
        return len(parts) > 1 and all(
            part.count(self.separator) >= len(cells) - 1 > 0 for part in parts
        )


def find_separator(
    lines: Callable[[], Iterable[str]], required: Sequence[str]
) -> tuple[str, Header]:
    """The separator that gives the required columns, and the header. `sep=;` passes as a title."""
    csv.field_size_limit(max(csv.field_size_limit(), CELL_CHARACTERS))
    headers = {s: find_header(_Reader(lines, "", s).records(), required) for s in ",\t;|"}
    return max(headers.items(), key=lambda found: (found[1].matches, _split(found[1])))


def read_delimited(file: IO[bytes], name: str, encoding: str, required: Sequence[str]) -> Table:
    text = partial(lines, file, encoding, name)
    separator, header = find_separator(text, required)
    reader = _Reader(text, name, separator)
    if not header.complete:
        raise missing_columns(required, header.headings, name)
    if [text.startswith(" ") for text in header.headings[:2]] == [False, True]:
        reader = replace(reader, spaced=reader.separator != "\t")
        header = find_header(reader.records(), required)
    if reader.separator == "\t" and _quotes_are_text(reader, header):
        reader = replace(reader, quoted=False)
    file.seek(0)
    return reader.table(header, required, encoding, file.read(3) == codecs.BOM_UTF8)


def _split(header: Header) -> tuple[bool, int, int]:
    filled = header.likeness[1]
    return filled > 1, -header.line, filled


def _quotes_are_text(reader: _Reader, header: Header) -> bool:
    """Spreadsheets quote a TSV's cells and corpus tools do not: see which reading fits."""
    rows = 0
    for _, cells in replace(reader, quoted=False).records(after=header.line):
        if cells and len(cells) != len(header.headings):
            return False
        rows += 1
    with suppress(InputError):
        widths = [len(header.headings), 0]
        return rows != sum(len(cells) in widths for _, cells in reader.records(after=header.line))
    return True
