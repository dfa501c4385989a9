"""Documents: cut into shards of about equal length, across files. Each gets a row, read or not."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from explicitate.bulk.job import InputFile, Job, Size, shard_name
from explicitate.bulk.parts import DOCUMENT_COLUMNS, RECORD
from explicitate.bulk.splitting import Cutting
from explicitate.bulk.storage import COMPRESSED
from explicitate.core.errors import InputError
from explicitate.io.documents.entries import Entry, entries_of, ids_of
from explicitate.io.results.inputs import Inputs
from explicitate.io.results.schema import document_record
from explicitate.io.tables.table import Row, Table

#: A shard has at most this many, unless it is one longer document.
SHARD_CHARACTERS = 500_000
MOST_FIELDS = 16_384


@dataclass
class _Shard:
    #: The types that a Parquet file states for the user's fields.
    arrow_types: Mapping[str, Any]
    rows: list[Row] = field(default_factory=list)
    characters: int = 0

    def table(self) -> Table:
        types: dict[str, set[type]] = defaultdict(set)
        for row in self.rows:
            for column, cell in row.cells.items():
                is_huge = isinstance(cell, int) and abs(cell) >= 2**63
                types[column].add(str if is_huge else type(cell))
        return Table(
            *("The shard", "parquet", tuple(types), tuple(types), self.rows.__iter__),
            size=len(self.rows),
            types={column: frozenset(kinds - {type(None)}) for column, kinds in types.items()},
            arrow_types=_renamed(self.arrow_types),
        )


def cut(job: Job, cutting: Cutting) -> Job:
    sizes: list[Size] = []
    read: Counter[str] = Counter()
    for shard in _shards(job, cutting, read):
        cutting.add(shard_name(len(sizes)), shard.table())
        sizes.append(Size(len(shard.rows), shard.characters))
        if len(cutting.types) > MOST_FIELDS:
            raise InputError(
                f"The documents have more than {MOST_FIELDS:,} different fields, and each would "
                "be a column. Put those that vary inside one field."
            )
    inputs = tuple(replace(file, rows=read[file.path]) for file in job.inputs)
    return replace(job, inputs=inputs, sizes=tuple(sizes))


def _shards(job: Job, cutting: Cutting, read: Counter[str]) -> Iterator[_Shard]:
    shard = _Shard({})
    for number, (file, position, entry) in enumerate(_entries(job, cutting), 1):
        cells = {"document_number": number, "document": entry.id, **_renamed(entry.fields)}
        length = sum(len(cell) for cell in entry.fields.values() if isinstance(cell, str | bytes))
        cells |= {"source_file": file.path, "source_position": position}
        if isinstance(entry.found, InputError):
            cutting.report(file, entry.found)
            cells["error"] = str(entry.found)
        else:
            read[file.path] += 1
            length += len(entry.found.text)
            bare = replace(entry.found, meta={}, relations=(), word_count=0)
            cells[RECORD] = json.dumps(document_record(bare))
        is_full = len(shard.rows) == job.settings.shard_rows
        is_full |= shard.characters + length > SHARD_CHARACTERS
        if is_full or entry.types != shard.arrow_types:
            if shard.rows:
                yield shard
            shard = _Shard(entry.types)
        shard.rows.append(Row(number, cells))
        shard.characters += length
    if shard.rows:
        yield shard


def _entries(job: Job, cutting: Cutting) -> Iterator[tuple[InputFile, int, Entry]]:
    how = {name: getattr(job.settings, name) for name in ("text_field", "id_field", "encoding")}
    names = [_unpacked(file.path) for file in job.inputs]
    for file, name, id in zip(job.inputs, names, ids_of(names)):
        position = 0
        try:
            with cutting.local_file(file) as path:
                for position, entry in enumerate(entries_of(path, name, id, Inputs(**how)), 1):
                    yield file, position, entry
        except InputError as error:
            yield file, position + 1, Entry(error, id)
        except OSError:  # A lost connection or a full disk is no fault of the file.
            raise
        except Exception as error:
            fault = InputError(f"{file.path} cannot be read ({type(error).__name__}: {error}).")
            yield file, position + 1, Entry(fault, id)


def _unpacked(name: str) -> str:
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix in COMPRESSED else name


def _renamed(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A user's field that has the name of one of ours gets `meta_` before it."""
    ours = {*DOCUMENT_COLUMNS, RECORD}
    return {
        f"meta_{name}" if re.sub("^(meta_)+", "", name.lower()) in ours else name: value
        for name, value in fields.items()
    }
