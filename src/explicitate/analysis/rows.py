"""A result as tidy rows, to iterate over, show or write."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import IO, Any

from explicitate.analysis.figures import ENDS, Chart, figure_file
from explicitate.core.tabular import Tabular
from explicitate.io.files import AnyPath
from explicitate.io.outputs import SafeFile
from explicitate.io.results.pairs import for_review
from explicitate.io.tables.formats import FORMATS, format_for, write_table
from explicitate.io.tables.table import Row, Table, survey

Record = dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rows(Tabular):
    """Iterate over it for a dictionary of each row."""

    columns: Sequence[str]
    _read: Callable[[], Iterable[Record]]
    _size: int
    # The files that it was made from, which it never replaces.
    _inputs: Sequence[AnyPath] = ()
    # A workbook's hidden columns, its drop-down lists, and the senses offered as corrections.
    _hidden: frozenset[str] = frozenset()
    _choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    _senses: Sequence[str] = ()

    _FORMATS = tuple(FORMATS)

    def __iter__(self) -> Iterator[Record]:
        return iter(self._read())

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} rows of {', '.join(self.columns)}>"

    def write(self, path: AnyPath, *, format: str | None = None, force: bool = False) -> None:
        """Only with `force` is a file replaced that someone has changed since it was written."""
        format = format_for(path, format, self._FORMATS)
        with SafeFile(path, inputs=self._inputs, force=force).open() as file:
            self._write(file, format)

    def _write(self, file: IO[bytes], format: str, *, exact: bool = False) -> None:
        table = self._table()
        if format in ("xlsx", "parquet"):
            found = survey(table.read, name=table.name, format=format, headings=table.columns)
            table = replace(table, types=found.types, longest_cell=found.longest_cell)
        write_table(for_review(table, format, self._senses), file, format, exact=exact)

    def _table(self) -> Table:
        def read() -> Iterator[Row]:
            return (Row(line, cells) for line, cells in enumerate(self, 2))

        names = tuple(self.columns)
        table = Table("The result", "xlsx", names, names, read, size=len(self))
        return replace(table, hidden=self._hidden, choices=self._choices)

    def _records(self) -> Iterable[Record]:
        return self

    def _columns(self) -> list[str]:
        return list(self.columns)

    def _repr_html_(self) -> str:
        shown = [name for name in self.columns if name not in self._hidden]
        visible = Rows(
            columns=shown, _read=lambda: ({c: row[c] for c in shown} for row in self), _size=0
        )
        return Tabular._repr_html_(visible)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Finding(Rows):
    """Rows that can also be drawn."""

    def figure(self, path: AnyPath | None = None, *, force: bool = False) -> Chart:
        """Draw it, to a PDF, SVG or PNG file if one is named. A notebook shows the chart."""
        file = figure_file(path, self._inputs, force)
        chart = self._chart()
        if file:
            chart._save(file)
        return chart

    def _chart(self) -> Chart:
        raise NotImplementedError


def listed(records: Sequence[Record], columns: Iterable[str] | None = None) -> dict[str, Any]:
    """The arguments that make `Rows` of a list. By default the first row gives the columns."""
    names = tuple(records[0] if columns is None else columns)
    return {"columns": names, "_read": lambda: map(dict, records), "_size": len(records)}


def with_ends(name: str, values: Iterable[Any]) -> Record:
    """The columns of a value and of the two ends of its interval."""
    return {name + end: value for end, value in zip(ENDS, values)}


def number(value: float) -> float | None:
    """As a cell: rounded, and empty where it is undefined."""
    return None if value - value != 0 else float(f"{value:.8g}") + 0.0
