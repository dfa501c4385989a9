"""A file's documents for a job in bulk: an entry for each, readable or not, with its own fields."""

import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.io.documents.listed import Fields, Found, in_json_lines, in_parquet, in_table
from explicitate.io.documents.reading import Reading
from explicitate.io.documents.sources import Source
from explicitate.io.tables.table import as_text, find_column


@dataclass(frozen=True)
class Entry:
    found: Document | InputError
    #: None where not even that could be read.
    id: str | None
    #: The user's other fields as the file has them, and their Arrow types if it states any.
    fields: Mapping[str, object] = field(default_factory=dict)
    types: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Copy(Source):
    """A file that is named by `path` and read from elsewhere."""

    local: Path = Path()

    def open(self) -> IO[bytes]:
        raw = io.FileIO(self.local)
        raw.name = self.name
        return io.BufferedReader(raw)


@dataclass(frozen=True)
class _Noting(Fields):
    """Keeps the latest record, since an error has lost its fields and a document their types."""

    latest: dict[str, Any] = field(default_factory=dict)

    def document(self, record: Mapping[str, object], default_id: str) -> Document:
        self.latest.update(record)
        return super().document(record, default_id)

    def entry(self, found: Document | InputError, types: Mapping[str, Any]) -> Entry:
        record = dict(self.latest)
        self.latest.clear()
        if isinstance(found, Document):
            own = {name: record.get(name, value) for name, value in found.meta.items()}
            return Entry(found, found.id, own, types)
        _, name, _ = (_taken(record, n) for n in (self.text or "text", self.id or "id", "language"))
        nested = record.pop("meta") if isinstance(record.get("meta"), dict) else {}
        return Entry(found, as_text(name) or None, nested | record, types)


def _taken(record: dict[str, object], name: str) -> object:
    with suppress(InputError):
        if (place := find_column(name, list(record), "")) is not None:
            return record.pop(list(record)[place])
    return None


def entries_of(path: Path, name: str, id: str, how: Reading) -> Iterator[Entry]:
    """The entries of the file `name`, which lies at `path`. A fault of the whole file is raised."""
    source = _Copy(id, Path(name), local=path)
    fields = _Noting(how.results, how.text_field, how.id_field)
    types: dict[str, Any] = {}
    with source.open() as file:
        for found in _reader(file, source, fields, types, how):
            yield fields.entry(found, types)


def _reader(
    file: IO[bytes], source: Source, fields: Fields, types: dict[str, Any], how: Reading
) -> Found:
    start = file.read(5)
    file.seek(0)
    if start == b"PAR1\x15" or source.path.suffix.lower() == ".parquet":
        return in_parquet(file, source, fields, types)
    if source.format == "jsonl":
        return in_json_lines(file, source, fields, how.encoding)
    if source.format == "table":
        return in_table(file, source, fields, how.encoding, None)
    return _in_any_format(source, how)


def _in_any_format(source: Source, how: Reading) -> Found:
    faults: list[InputError] = []
    for document in how.documents([source], faults.append):
        yield from faults
        yield document
        faults.clear()
    if faults:
        yield from faults[:-1]
        raise faults[-1]
