"""Parquet, in and out."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from explicitate.core.errors import InputError
from explicitate.io.tables.table import (
    Row,
    Table,
    as_text,
    survey,
    unique_names,
    without_surrogates,
)

# A group waits in memory as Python objects, at some 6 kB a row.
_ROW_GROUP = 2_000
_ARROW_TYPES: dict[frozenset[type], Any] = {
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({datetime.date}): pa.date32(),
    frozenset({datetime.datetime}): pa.timestamp("us"),
    frozenset({datetime.time}): pa.time64("us"),
    frozenset({datetime.timedelta}): pa.duration("us"),
}


def read_parquet(file: IO[bytes], name: str, required: Sequence[str]) -> Table:
    found = unchecked_parquet(file, name, batch_size=256)
    table = survey(
        found.read, name=name, format="parquet", headings=found.headings, required=required
    )
    return replace(table, arrow_types=found.arrow_types)


def unchecked_parquet(file: IO[bytes], name: str, *, batch_size: int) -> Table:
    """The table without a first pass over its rows, and so with no limit on a cell."""
    with _reading(name):
        parquet = pq.ParquetFile(file, pre_buffer=False)
        schema = parquet.schema_arrow
        columns = unique_names(schema.names)

    def read() -> Iterator[Row]:
        with _reading(name):
            batches = parquet.iter_batches(batch_size=batch_size, use_threads=False)
            rows = (row for each in batches for row in zip(*(c.to_pylist() for c in each.columns)))
            yield from (Row(line, dict(zip(columns, row))) for line, row in enumerate(rows, 1))

    types = dict(zip(columns, schema.types))
    return Table(name, "parquet", tuple(schema.names), columns, read, arrow_types=types)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {error} Write it again.") from error


def write_parquet(table: Table, file: IO[bytes]) -> None:
    """A column keeps its type. One of mixed or nested values, which has none, becomes text."""
    types = {
        column: table.arrow_types[column]
        if column in table.arrow_types
        else _ARROW_TYPES.get(table.types.get(column, frozenset()), pa.string())
        for column in table.columns
    }
    schema = pa.schema([(without_surrogates(column), found) for column, found in types.items()])
    rows = iter(table)
    with pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            arrays = [_array(group, column, found) for column, found in types.items()]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def _array(rows: list[Row], column: str, arrow_type: Any) -> Any:
    cells: list[Any] = [row.cells.get(column) for row in rows]
    if arrow_type == pa.string():
        cells = [None if cell is None else without_surrogates(as_text(cell)) for cell in cells]
    elif arrow_type == pa.float64():
        cells = [None if cell is None else float(cell) for cell in cells]
    return pa.array(cells, arrow_type)
