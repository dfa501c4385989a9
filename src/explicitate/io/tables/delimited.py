"""CSV and TSV."""

import codecs
import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, dropwhile, islice, repeat
from typing import IO, Literal, NamedTuple

from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.io.decoding import check_line, lines
from explicitate.io.tables.table import (
    CELL_CHARACTERS,
    BrokenRow,
    Header,
    Row,
    Skip,
    Table,
    find_header,
    is_blank,
    missing_columns,
    survey,
    unguard_formula,
    unique_names,
)


class _Record(NamedTuple):
    """`fault` follows the place in a message. A record that has one is one line and one cell."""

    line: int
    lines: list[str]
    cells: list[str]
    fault: str = ""


@dataclass(frozen=True)
class Reader:
    lines: Callable[[], Iterable[str]]
    separator: str
    quoted: bool = True
    spaced: bool = False

    def records(self) -> Iterator[_Record]:
        """After a quotation mark that goes wrong, reading goes on from the next line.

        pyarrow and pandas, told to skip bad lines, drop all the rows that follow it.
        """
        unread, again, taken, line = iter(self.lines()), deque[str](), list[str](), 1

        def take() -> Iterator[str]:
            while text := again.popleft() if again else next(unread, ""):
                taken.append(text)
                yield text
                if taken and again:  # No line is read a third time, which keeps the work linear.
                    return

        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        split = partial(csv.reader, delimiter=self.separator, skipinitialspace=self.spaced)
        while True:
            try:
                for cells in split(take(), quoting=quoting, strict=True):
                    yield _Record(line, taken, cells)
                    line, taken = line + len(taken), []
                return
            except csv.Error as error:
                yield _Record(line, taken[:1], taken[:1], _fault(error, line, len(taken)))
                again.extendleft(reversed(taken[1:]))
                line, taken = line + 1, []

    def header(self, required: Sequence[str]) -> Header:
        return find_header(((record.line, record.cells) for record in self.records()), required)

    def body(self, header: Header) -> Iterator[_Record]:
        return dropwhile(lambda record: record.line <= header.line, self.records())


def _fault(error: csv.Error, line: int, length: int) -> str:
    if "field limit" in str(error):
        return (
            f"starts a cell of more than {CELL_CHARACTERS:,} characters. "
            "Close its quotation mark, or shorten it."
        )
    runs_on = f" and runs on to line {line + length - 1}" if length > 1 else ""
    return (
        f"opens a cell with a quotation mark (\") that does not close at the cell's end{runs_on}. "
        'Put the whole cell in quotation marks, and double those inside it ("").'
    )


def find_separator(
    lines: Callable[[], Iterable[str]], required: Sequence[str]
) -> tuple[str, Header]:
    """The separator that gives the required columns, and the header. `sep=;` passes as a title."""

    def fit(found: tuple[str, Header]) -> tuple[int, bool, int, int]:
        matches, filled = found[1].likeness
        return matches, filled > 1, -found[1].line, filled

    csv.field_size_limit(max(csv.field_size_limit(), CELL_CHARACTERS))
    return max(((s, Reader(lines, s).header(required)) for s in ",\t;|"), key=fit)


def read_delimited(
    file: IO[bytes], name: str, encoding: str, required: Sequence[str], skip: Skip | None
) -> Table:
    text = partial(lines, file, encoding, name)
    separator, header = find_separator(text, required)
    for number, line in enumerate(islice(text(), header.line), 1):
        check_line(line, number, encoding, name)
    if not header.complete:
        raise missing_columns(required, header.headings, name)
    reader = Reader(text, separator)
    if separator == "\t":
        reader = replace(reader, quoted=not _quotes_are_text(reader, header))
    elif [heading.startswith(" ") for heading in header.headings[:2]] == [False, True]:
        reader = replace(reader, spaced=True)
        header = reader.header(required)
    file.seek(0)
    # A file that we wrote for a spreadsheet has a byte-order mark. R and pandas drop that and keep
    # the apostrophes, so in a table for correcting they come off without it.
    has_mark = file.read(3) == codecs.BOM_UTF8
    has_predictions = any(heading.startswith("pred_") for heading in header.headings)
    guarded = "written_by" in header.headings or (
        has_predictions and (has_mark or "stored" in header.headings)
    )
    headings = [*map(unguard_formula, header.headings)] if guarded else header.headings
    columns = unique_names(headings)
    doubtful: list[int] = []

    def row_of(record: _Record) -> Row | None:
        line, cells = record.line, record.cells
        for number, each in enumerate(record.lines, line):
            check_line(each, number, encoding, name)
        if record.fault:
            raise InputError(f"{name}, line {line} {record.fault}")
        if not all(map(is_blank, cells[len(columns) :])):
            raise InputError(
                f"{name}, line {line} has {len(cells)} cells, and the header has {len(columns)}. "
                f"Put quotation marks around a cell that holds {separator!r}, or give the extra "
                "column a heading."
            )
        if record.lines[1:] and not doubtful and _reads_as_several_rows(cells, separator):
            doubtful.append(line)
        # A table that was copied from Markdown ends in a code fence.
        if all(map(is_blank, cells)) or cells == ["```"]:
            return None
        texts = map(unguard_formula, cells) if guarded else cells
        return Row(line, dict(zip(columns, chain(texts, repeat("")))))

    def read() -> Iterator[Row | BrokenRow | None]:
        for record in reader.body(header):
            try:
                yield row_of(record)
            except InputError as error:
                yield BrokenRow(record.line, error.args[0], "".join(record.lines).rstrip("\r\n"))

    format = "tsv" if separator == "\t" else "csv"
    table = survey(read, name=name, format=format, headings=headings, required=required, skip=skip)
    if doubtful:
        notify(
            f"{table.where(doubtful[0])}: a quoted cell spans lines that look like rows. "
            "If they are, a quotation mark there is not closed."
        )
    return replace(table, separator=separator, left_out=header.left_out)


def _reads_as_several_rows(cells: list[str], separator: str) -> bool:
    """Two stray quotation marks in one column make valid CSV of the rows between them."""
    parts = separator.join(cells).split("\n")
    return len(parts) > 1 and all(part.count(separator) >= len(cells) - 1 > 0 for part in parts)


def _quotes_are_text(reader: Reader, header: Header) -> bool:
    """Spreadsheets quote a TSV's cells and corpus tools do not: see which reading fits."""
    widths = (len(header.headings), 0)
    plain = replace(reader, quoted=False)
    return all(len(record.cells) in widths for record in plain.body(header)) and any(
        record.fault or record.lines[1:] or len(record.cells) not in widths
        for record in reader.body(header)
    )
