"""A table whose shape is known and whose rows are read lazily."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from explicitate.errors import InputError
from explicitate.tables import limits
from explicitate.tables.cells import as_text
from explicitate.tables.header import find_column, missing_columns, unique_names


@dataclass(frozen=True)
class Row:
    """`line` is where the row starts in a text file, or else its number in the sheet or array.

    `cells` is keyed by `Table.columns`, and may lack some of them.
    """

    line: int
    cells: Mapping[str, object]

    def text(self, column: str) -> str:
        return as_text(self.cells.get(column))


@dataclass(frozen=True)
class Table:
    """Iterate over it for its rows, any number of times but one pass at a time."""

    name: str
    format: str
    #: The header as typed, which may have blanks and repeats.
    headings: tuple[str, ...]
    #: A unique name for each heading: the keys of a row's cells.
    columns: tuple[str, ...]
    read: Callable[[], Iterator[Row]]
    encoding: str | None = None
    size: int = 0
    #: Rows with nothing in them, which are not among the table's rows.
    blank_rows: int = 0
    #: The length and the line of the longest cell.
    longest_cell: tuple[int, int] = (0, 0)
    #: The Python types that each column holds.
    types: Mapping[str, frozenset[type]] = field(default_factory=dict)
    #: Where the table is a Parquet file, the Arrow type of each column.
    arrow_types: Mapping[str, Any] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Row]:
        return self.read()

    def find(self, name: str) -> str | None:
        """The column headed `name`, in any letter case or spacing, or None."""
        position = find_column(name, self.headings, self.name)
        return None if position is None else self.columns[position]

    def column(self, name: str) -> str:
        """As `find`, for a column that must be there."""
        if (column := self.find(name)) is None:
            raise missing_columns([name], self.headings, self.name)
        return column

    def where(self, line: int) -> str:
        return place(self.name, self.format, line)


def place(name: str, format: str, line: int) -> str:
    return f"{name}, {'line' if format in ('csv', 'tsv', 'jsonl') else 'row'} {line}"


def survey(
    read: Callable[[], Iterable[Row | None]],
    *,
    name: str,
    format: str,
    headings: Sequence[str] | None,
    required: Sequence[str],
    encoding: str | None = None,
) -> Table:
    """Read the rows once, so that a fault in the last is found before any work is spent on them.

    `read` gives None for a blank row. With `headings` None, the rows' keys are the header.
    """
    types: dict[str, set[type]] = defaultdict(set)
    first_nested: dict[str, int] = {}
    size = blank_rows = 0
    longest = (0, 0)
    for row in read():
        if row is None:
            blank_rows += 1
            continue
        size += 1
        for column, cell in row.cells.items():
            types[column].add(type(cell))
            if isinstance(cell, dict | list | bytes):
                first_nested.setdefault(column, row.line)
                cell = as_text(cell)
            if isinstance(cell, str) and len(cell) > longest[0]:
                longest = (len(cell), row.line)
        if longest[0] > limits.CELL_CHARACTERS:
            raise InputError(
                f"{place(name, format, row.line)} has a cell of {longest[0]:,} characters, and "
                f"the limit is {limits.CELL_CHARACTERS:,}. Shorten it; for running text, "
                "use `explicitate annotate`."
            )
        if len(types) > limits.COLUMNS:
            raise InputError(f"{name} has more than {limits.COLUMNS:,} columns. Remove some.")
    table = Table(
        name,
        format,
        headings=tuple(types if headings is None else headings),
        columns=tuple(types) if headings is None else unique_names(headings),
        read=lambda: filter(None, read()),
        encoding=encoding,
        size=size,
        blank_rows=blank_rows,
        longest_cell=longest,
        types={column: frozenset(found) - {type(None)} for column, found in types.items()},
    )
    if not table.columns or any(table.find(wanted) is None for wanted in required):
        raise missing_columns(required, table.headings, name)
    for column in map(table.column, required):
        if column in first_nested:
            raise InputError(
                f"{table.where(first_nested[column])}: '{column}' holds a list, an object or "
                "bytes. Give each pair a row of its own, with its arguments as plain text."
            )
    return table
