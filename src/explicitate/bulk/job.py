"""The output folder: `_job.json`, which says what is being done, and the parts beside it.

A shard waits in `_unlabelled/` until the parts of its name have appeared. That is all the state
there is. Readers of Parquet folders pass over names that begin with an underscore.
"""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, fields
from typing import IO, Any, NamedTuple

from explicitate.bulk.storage import Place
from explicitate.core import __version__
from explicitate.core.errors import InputError
from explicitate.core.messages import option

# Format 2 added documents, and gives pairs all the columns of `predict`. A job keeps its format.
FORMAT_VERSION = 2
JOB, ERRORS, SUCCESS, WAITING = "_job.json", "_errors.jsonl", "_SUCCESS", "_unlabelled"
DOCUMENTS, RELATIONS = "documents", "relations"
#: An empty table with the columns of all inputs, which each shard is widened to.
SCHEMA = f"{WAITING}/schema.parquet"
_IN_FORMAT_1 = ("model", "shard_rows", "arg1", "arg2", "language", "encoding")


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
    place: Place

    def writing(self, name: str) -> AbstractContextManager[IO[bytes]]:
        return (self.place / name).writing(by_way_of=self.place / WAITING)

    def write_job(self, job: Job) -> None:
        record: dict[str, Any] = {"format": job.format, "written_by": __version__, **asdict(job)}
        if job.format == 1:
            del record["sizes"]
            record["settings"] = {name: record["settings"][name] for name in _IN_FORMAT_1}
        with self.writing(JOB) as file:
            file.write(json.dumps(record, indent=1).encode() + b"\n")

    def read_job(self) -> Job | None:
        """None if no job has begun here. A folder that holds anything else is refused."""
        place = self.place / JOB
        if self.place.is_file() or not place.is_file():
            if self.place.is_file() or _visible(self.place.names()) - {WAITING, ERRORS}:
                raise InputError(
                    f"{self.place} exists and is not the output of `explicitate bulk`. "
                    "Give a new or empty folder."
                )
            return None
        try:
            record = json.loads(place.read())
            if record["format"] <= FORMAT_VERSION:
                return Job(
                    Settings(**record["settings"]),
                    tuple(InputFile(**file) for file in record["inputs"]),
                    record["errors"],
                    record.get("model"),
                    tuple(Size(*size) for size in record.get("sizes", ())),
                    record["format"],
                )
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{place} is damaged ({type(error).__name__}: {error}). Give a new output folder."
            ) from error
        raise InputError(
            f"{place} has format {record['format']}, and explicitate {__version__} reads formats "
            f"up to {FORMAT_VERSION}. Upgrade explicitate."
        )

    def folders(self, job: Job) -> list[Place]:
        """A shard is done when each of these has its part."""
        parsed = [self.place / RELATIONS, self.place / DOCUMENTS]
        return parsed if job.settings.parse else [self.place]

    def done(self, job: Job) -> set[str]:
        return set.intersection(*(folder.names() for folder in self.folders(job)))

    def unfinished(self, job: Job) -> dict[str, Size]:
        done = self.done(job)
        return {name: size for name, size in job.shards() if name not in done}

    def finish(self) -> None:
        if not (self.place / SUCCESS).is_file():
            (self.place / WAITING).make_folder()
            with self.writing(SUCCESS):
                pass
        (self.place / WAITING).remove_folder()


def _visible(names: set[str]) -> set[str]:
    return {name for name in names if not name.startswith(".")}


def check_settings(begun: Job, asked: Job, folder: Place) -> None:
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


def check_inputs(begun: Job, inputs: tuple[InputFile, ...], folder: Place) -> None:
    old, new = ({file.path: file for file in files} for files in (begun.inputs, inputs))
    for path in sorted(old | new):
        if old.get(path) != new.get(path):
            change = "is new" if path not in old else "has changed" if path in new else "is gone"
            raise InputError(
                f"The input is not what {folder} was begun with: {path} {change}. "
                "Restore the input, or give a new output folder."
            )
