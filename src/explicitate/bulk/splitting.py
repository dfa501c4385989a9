"""Cutting the input into shards, which wait in the output folder for a worker.

Reading is thousands of times quicker than labelling. Doing it first finds every fault before any
work is spent, lets one large file fill a cluster, and gives all shards the same columns.
"""

import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from explicitate.bulk.job import ERRORS, SCHEMA, WAITING, InputFile, Job, OutputFolder
from explicitate.bulk.storage import Place
from explicitate.core.errors import InputError, unworded
from explicitate.core.messages import Advance, task
from explicitate.io.tables.parquet import write_parquet
from explicitate.io.tables.salvage import BrokenRow
from explicitate.io.tables.table import Table


@dataclass
class Cutting:
    """Gives a cutter the input's files, and takes the shards and the faults that it finds."""

    folder: Place
    output: OutputFolder
    done: set[str]
    log: IO[bytes]
    advance: Advance
    errors: int = 0
    first_refusal: str = ""
    types: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))

    @contextmanager
    def local_file(self, file: InputFile) -> Iterator[Path]:
        if file.sha256 is None:
            raise InputError(f"{file.path} cannot be read: Permission denied.")
        with (self.folder / file.path).local_file() as path:
            yield path

    def report(self, file: InputFile, fault: BrokenRow | InputError) -> None:
        if isinstance(fault, BrokenRow):
            record = asdict(fault)
        else:
            record = {"line": None, "reason": str(fault), "text": None}
            self.first_refusal = self.first_refusal or unworded(fault)
        line = json.dumps({"file": file.path, **record}, ensure_ascii=False) + "\n"
        self.log.write(line.encode(errors="backslashreplace"))
        self.errors += 1

    def add(self, name: str, shard: Table) -> None:
        write_parquet(shard, data := io.BytesIO())
        for column, stored in zip(shard.columns, pq.read_schema(data)):
            # A column with no value in this shard takes its type from the others.
            known = shard.types.get(column) or column in shard.arrow_types
            if (found := stored.type if known else pa.null()) not in self.types[stored.name]:
                self.types[stored.name].append(found)
        if name not in self.done:
            with self.output.writing(f"{WAITING}/{name}") as waiting:
                waiting.write(data.getvalue())
        self.advance(shard.size)


#: Adds the shards of a job, and gives it back with its rows counted.
Cutter = Callable[[Job, Cutting], Job]


def split(job: Job, cut: Cutter, folder: Place, output: OutputFolder) -> Job:
    """Write the shards that are not done, and then the job."""
    (output.place / WAITING).make_folder()
    # Until the schema is back, no run trusts the shards that wait.
    (output.place / SCHEMA).remove()
    with output.writing(ERRORS) as log, task("Reading the input") as advance:
        cutting = Cutting(folder, output, output.done(job), log, advance)
        counted = replace(cut(job, cutting), errors=cutting.errors)
    if not any(source.rows for source in counted.inputs):
        see = f"See {output.place / ERRORS}." if cutting.errors else ""
        raise NothingToLabelError(
            f"The input has nothing that can be labelled. {cutting.first_refusal or see}".strip()
        )
    if (begun := list(job.shards())) and begun != list(counted.shards()):
        raise InputError(
            f"{output.place} lacks parts, and the input now reads differently than when it was "
            "begun. Use the release and the extras that began it, or give a new output folder."
        )
    with output.writing(SCHEMA) as file:
        schema = pa.schema({name: _common_type(found) for name, found in cutting.types.items()})
        pq.write_table(schema.empty_table(), file)
    output.write_job(counted)
    return counted


class NothingToLabelError(InputError):
    pass


def _common_type(types: Sequence[Any]) -> Any:
    """The type that holds them all; text, where there is none."""
    schemas = [pa.schema({"column": each}) for each in types]
    try:
        [common] = pa.unify_schemas(schemas, promote_options="permissive").types
    except pa.ArrowException:
        return pa.string()
    return pa.string() if common == pa.null() else common
