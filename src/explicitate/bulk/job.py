"""The output folder: `_job.json`, which says what is being done, and the parts beside it.

A shard waits in `_unlabelled/` until the parts of its name have appeared. That is all the state
there is. Readers of Parquet folders pass over names that begin with an underscore.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import IO, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from explicitate.bulk.storage import Location
from explicitate.core import __version__
from explicitate.core.errors import InputError
from explicitate.core.messages import option, task
from explicitate.core.senses import roles
from explicitate.io.documents.bulk_output import DOCUMENTS, ERRORS, JOB, RELATIONS, SUCCESS, WAITING
from explicitate.io.files import exclusive, writable_cache
from explicitate.io.tables.table import unique_names

# Format 2 added documents. It and format 3 added columns, which `_with_later_columns` has.
FORMAT_VERSION = 3
#: An empty table with the columns of all inputs, which each shard is widened to.
SCHEMA = f"{WAITING}/schema.parquet"
ROLES = ("arg1_role", "arg2_role")


@dataclass(frozen=True)
class Settings:
    """What decides the output, apart from the input. Each field is an option of `bulk`."""

    #: The model's fingerprint.
    model: str
    shard_rows: int
    arg1: str = "arg1"
    arg2: str = "arg2"
    language: str | None = None
    encoding: str | None = None
    parse: bool = False
    text_field: str | None = None
    id_field: str | None = None


@dataclass(frozen=True)
class InputFile:
    path: str
    #: None for a file that cannot be opened.
    sha256: str | None
    rows: int = field(default=0, compare=False)


class Size(NamedTuple):
    rows: int
    #: Counted only in shards of documents.
    characters: int = 0


@dataclass(frozen=True)
class Job:
    settings: Settings
    inputs: tuple[InputFile, ...]
    #: How many rows and files `_errors.jsonl` lists.
    errors: int = 0
    #: The model's name with its version.
    model: str | None = None
    #: The shards of documents, which run across files.
    sizes: tuple[Size, ...] = ()
    format: int = FORMAT_VERSION

    def shards(self) -> Iterator[tuple[str, Size]]:
        """In the order of the input."""
        if self.settings.parse:
            yield from ((shard_name(number), size) for number, size in enumerate(self.sizes))
            return
        most = self.settings.shard_rows
        for number, file in enumerate(self.inputs):
            for start in range(0, file.rows, most):
                yield shard_name(number, start // most), Size(min(most, file.rows - start))


def shard_name(*numbers: int) -> str:
    return "-".join(["part", *(f"{number:06}" for number in numbers)]) + ".parquet"


@dataclass(frozen=True)
class OutputFolder:
    location: Location

    def writing(self, name: str) -> AbstractContextManager[IO[bytes]]:
        return (self.location / name).writing(by_way_of=self.location / WAITING)

    def locked(self) -> AbstractContextManager[None]:
        """Keep other runs out. An object store has no locks, so there only this machine's."""
        self.read_job()  # Not even a lock is put into someone else's folder.
        guarded = Path(self.location.path, JOB)
        if not self.location.is_local:
            guarded = writable_cache("bulk", hashlib.sha256(bytes(guarded)).hexdigest())
        return exclusive(guarded, name=str(self.location))

    def write_job(self, job: Job) -> None:
        record = {"format": job.format, "written_by": __version__, **asdict(job)}
        with self.writing(JOB) as file:
            file.write(json.dumps(record, indent=1).encode() + b"\n")

    def read_job(self) -> Job | None:
        """None if no job has begun here. A folder that holds anything else is refused."""
        file = self.location / JOB
        if not file.is_file():
            ours = re.compile(rf"\..*|{WAITING}|{ERRORS}")
            if self.location.is_file() or not all(map(ours.fullmatch, self.location.names())):
                raise InputError(
                    f"{self.location} exists and is not the output of `explicitate bulk`. "
                    "Give a new or empty folder."
                )
            return None
        try:
            record = json.loads(file.read())
            if record["format"] <= FORMAT_VERSION:
                return msgspec.convert(record, Job)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{file} is damaged ({type(error).__name__}: {error}). Give a new output folder."
            ) from error
        raise InputError(
            f"{file} has format {record['format']}, and explicitate {__version__} reads formats "
            f"up to {FORMAT_VERSION}. Upgrade explicitate."
        )

    def folders(self, job: Job) -> list[Location]:
        """A shard is done when each of these has its part."""
        parsed = [self.location / RELATIONS, self.location / DOCUMENTS]
        return parsed if job.settings.parse else [self.location]

    def done(self, job: Job) -> set[str]:
        return set.intersection(*(folder.names() for folder in self.folders(job)))

    def unfinished(self, job: Job) -> dict[str, Size]:
        done = self.done(job)
        return {name: size for name, size in job.shards() if name not in done}

    def migrate(self, job: Job) -> Job:
        """Give an earlier format's parts the columns that new ones have. It may be interrupted."""
        (self.location / WAITING).make_folder()
        folder = self.folders(job)[0]
        names = sorted(folder.names() & dict(job.shards()).keys())
        with task("Adding columns to the finished parts", len(names)) as advance:
            for part in (folder / name for name in names):
                try:
                    table = pq.read_table(pa.BufferReader(part.read()))
                except pa.ArrowException as error:
                    raise InputError(f"{part} is damaged. Delete it, and run again.") from error
                if table.column_names[-1] != ROLES[-1]:
                    with part.writing(by_way_of=self.location / WAITING) as file:
                        pq.write_table(_with_later_columns(table, job), file)
                advance(1)
        self.write_job(job := replace(job, format=FORMAT_VERSION))
        return job

    def finish(self) -> None:
        if not (self.location / SUCCESS).is_file():
            (self.location / WAITING).make_folder()
            with self.writing(SUCCESS):
                pass
        (self.location / WAITING).remove_folder()


def _with_later_columns(part: pa.Table, job: Job) -> pa.Table:
    added: dict[str, Sequence[str | None]] = {}
    if job.format == 1:
        added |= {
            "pred_written_connective": [None] * len(part),
            "pred_model": [job.model] * len(part),
        }
    both = [roles(sense) for sense in part["pred_sense"].to_pylist()]
    added |= {name: [pair[side] for pair in both] for side, name in enumerate(ROLES)}
    part = part.rename_columns(unique_names(part.column_names, taken=added))
    for name, cells in added.items():
        part = part.append_column(name, pa.array(cells, pa.string()))
    return part


def check_settings(begun: Job, asked: Job, folder: Location) -> None:
    """Refuse to mix, in one folder, the answers of two different jobs."""
    if begun.settings.parse != asked.settings.parse:
        raise InputError(
            f"{folder} was begun {'with' if begun.settings.parse else 'without'} "
            f"{option('parse', True)}. Resume in the same way, or give a new output folder."
        )
    for name in (setting.name for setting in fields(Settings)):
        before, now = getattr(begun.settings, name), getattr(asked.settings, name)
        if before != now:
            if name == "model":
                before, now = f"{begun.model or 'one'} ({before})", f"{asked.model} ({now})"
            raise InputError(
                f"{folder} was begun with another {option(name)}: {before or 'none'}, "
                f"not {now or 'none'}. Resume with the same, or give a new output folder."
            )


def check_inputs(begun: Job, inputs: tuple[InputFile, ...], folder: Location) -> None:
    old, new = ({file.path: file for file in files} for files in (begun.inputs, inputs))
    for path in sorted(old | new):
        if old.get(path) != new.get(path):
            change = "is new" if path not in old else "has changed" if path in new else "is gone"
            raise InputError(
                f"The input is not what {folder} was begun with: {path} {change}. "
                "Restore the input, or give a new output folder."
            )
