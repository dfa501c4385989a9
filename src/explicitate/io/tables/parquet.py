"""Parquet, in and out."""

import datetime
from collections.abc import Iterator, Sequence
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
    def read() -> Iterator[Row]:
        line = 0
        for batch in parquet.iter_batches(batch_size=256, use_threads=False):
            for cells in zip(*(column.to_pylist() for column in batch.columns)):
                line += 1
                yield Row(line, dict(zip(columns, cells)))

    try:
        parquet = pq.ParquetFile(file, pre_buffer=False)
        schema = parquet.schema_arrow
        columns = unique_names(schema.names)
        table = survey(read, name=name, format="parquet", headings=schema.names, required=required)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {error} Write it again.") from error
    return replace(table, arrow_types=dict(zip(columns, schema.types)))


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
