"""Tables of pairs: cut into shards file by file, and labelled as `predict` labels them."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO, Any

from explicitate.api.tables import label_table
from explicitate.bulk.job import Job, shard_name
from explicitate.bulk.splitting import ShardWriter
from explicitate.core.errors import InputError
from explicitate.io.results.columns import CORRECTION
from explicitate.io.results.pairs import earlier_predictions
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.parquet import write_parquet
from explicitate.io.tables.table import Row, Table, unique_names
from explicitate.models.base import Model

_ORIGIN = {"source_file": str, "source_line": int}


def cut(job: Job, writer: ShardWriter) -> Job:
    settings, inputs = job.settings, list(job.inputs)
    required = [settings.arg1, settings.arg2]
    for number, file in enumerate(job.inputs):
        report = partial(writer.report, file)
        try:
            with (
                writer.local_file(file) as path,
                open_table(
                    path, required=required, encoding=settings.encoding, name=file.path, skip=report
                ) as table,
            ):
                for position, shard in enumerate(_shards(table, settings.shard_rows)):
                    writer.add(shard_name(number, position), shard)
                inputs[number] = replace(file, rows=table.size)
        except InputError as error:
            report(error)
            inputs[number] = replace(file, rows=0)
    return replace(job, inputs=tuple(inputs))


def _shards(table: Table, size: int) -> Iterator[Table]:
    """Runs of rows, each row with the file and the line that it came from."""
    names = dict(zip(table.columns, unique_names(table.columns, taken=_ORIGIN)))
    columns = (*_ORIGIN, *names.values())
    traced = replace(
        table,
        headings=columns,
        columns=columns,
        types={names[column]: found for column, found in table.types.items()}
        | {column: frozenset({kind}) for column, kind in _ORIGIN.items()},
        arrow_types={names[column]: found for column, found in table.arrow_types.items()},
    )
    rows = (
        Row(
            row.line,
            dict(zip(_ORIGIN, (table.name, row.line)))
            | {names[column]: cell for column, cell in row.cells.items()},
        )
        for row in table
    )
    while run := list(islice(rows, size)):
        yield replace(traced, read=run.__iter__, size=len(run))


def label(shard: bytes, types: Mapping[str, Any], job: Job, model: Model, part: IO[bytes]) -> None:
    """`types` has the columns of the whole input."""
    settings, columns = job.settings, tuple(types)
    arguments = settings.arg1, settings.arg2
    with open_table(io.BytesIO(shard), required=arguments) as table:
        # With no heading, another file's `language` is not found in place of this one's `lang`.
        headings = tuple(column if column in table.columns else "" for column in columns)
        widened = replace(table, headings=headings, columns=columns, arrow_types=types)
        labelled = label_table(widened, model, *arguments, language=settings.language)
        # All parts have the same columns, whichever of their rows a person has corrected.
        names = [name for name in labelled.columns if name != CORRECTION or name in columns]
        names += [CORRECTION] * bool(earlier_predictions(widened) and CORRECTION not in names)
        write_parquet(replace(labelled, columns=tuple(names)), part)
