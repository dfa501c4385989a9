"""Finding the input, and cutting it into shards, which wait in the output folder for a worker.

Reading is thousands of times quicker than labelling. Doing it first finds every fault before any
work is spent, lets one large file fill a cluster, and gives all shards the same columns.
"""

import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from explicitate.bulk.job import SCHEMA, InputFile, Job, OutputFolder
from explicitate.bulk.storage import Location
from explicitate.core.errors import InputError, unworded
from explicitate.core.messages import Advance, option, task, worded
from explicitate.io.documents.bulk_output import ERRORS, WAITING
from explicitate.io.files import LITTER
from explicitate.io.tables.parquet import write_parquet
from explicitate.io.tables.table import BrokenRow, Table

# An object store takes longer to answer than to send a small file.
_THREADS, _FILES_AT_ONCE = 16, 256


def find_inputs(source: Location, begun: Job | None) -> tuple[Location, list[str]]:
    """The folder of the inputs, and each file below it, but for litter and the likes of `_SUCCESS`.

    A job keeps any litter that it was begun with.
    """
    kept = {file.path for file in begun.inputs} if begun else set()

    def is_input(path: str) -> bool:
        names = path.split("/")
        return path in kept or not any(x.startswith("_") or LITTER.fullmatch(x) for x in names)

    if source.is_file():
        return source.parent, [source.name]
    if not source.is_folder():
        raise InputError(f"There is no file or folder {source}. Check the path.")
    if not (paths := [*filter(is_input, source.walk())]):
        raise InputError(f"{source} has no files. Give a folder of tables or of documents.")
    return source, paths


def with_checksums(folder: Location, paths: Sequence[str]) -> tuple[InputFile, ...]:
    def checked(path: str) -> InputFile:
        with suppress(PermissionError):
            return InputFile(path, (folder / path).sha256())
        return InputFile(path, None)

    inputs = []
    runs = (paths[at : at + _FILES_AT_ONCE] for at in range(0, len(paths), _FILES_AT_ONCE))
    with task("Checking the input", len(paths)) as advance, ThreadPoolExecutor(_THREADS) as pool:
        for file in chain.from_iterable(pool.map(checked, run) for run in runs):
            inputs.append(file)
            advance(1)
    return tuple(inputs)


@dataclass
class ShardWriter:
    """Gives `cut` the input's files, and takes the shards and the faults that it finds."""

    folder: Location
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
            record = asdict(fault) | {"reason": worded(fault.reason)}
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


def split(
    job: Job, cut: Callable[[Job, ShardWriter], Job], folder: Location, output: OutputFolder
) -> Job:
    """Write the shards that are not done, and then the job, whose rows `cut` has counted."""
    (output.location / WAITING).make_folder()
    # Until the schema is back, no run trusts the shards that wait.
    (output.location / SCHEMA).remove()
    with output.writing(ERRORS) as log, task("Reading the input") as advance:
        writer = ShardWriter(folder, output, output.done(job), log, advance)
        counted = replace(cut(job, writer), errors=writer.errors)
    if not any(source.rows for source in counted.inputs):
        see = f"See {output.location / ERRORS}." if writer.errors else ""
        other = "For pairs, leave out" if job.settings.parse else "For documents, add"
        raise InputError(
            f"The input has nothing that can be labelled. {writer.first_refusal or see} "
            f"{other} {option('parse', True)}."
        )
    if (begun := list(job.shards())) and begun != list(counted.shards()):
        raise InputError(
            f"{output.location} lacks parts, and the input now reads differently than when it was "
            "begun. Use the release and the extras that began it, or give a new output folder."
        )
    with output.writing(SCHEMA) as file:
        schema = pa.schema({name: _common_type(found) for name, found in writer.types.items()})
        pq.write_table(schema.empty_table(), file)
    output.write_job(counted)
    return counted


def _common_type(types: Sequence[Any]) -> Any:
    """The type that holds them all; text, where there is none."""
    schemas = [pa.schema({"column": each}) for each in types]
    try:
        [common] = pa.unify_schemas(schemas, promote_options="permissive").types
    except pa.ArrowException:
        return pa.string()
    return pa.string() if common == pa.null() else common
