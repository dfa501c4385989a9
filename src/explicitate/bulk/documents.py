"""Documents: cut into shards of about equal length, across files, and written as two tables.

Each document gets a row, read or not. The tables' columns are a stored format.
"""

import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from explicitate.bulk.job import ROLES, InputFile, Job, Size, shard_name
from explicitate.bulk.splitting import ShardWriter
from explicitate.bulk.storage import COMPRESSED
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.spans import Sentence
from explicitate.io.documents.listed import Entry
from explicitate.io.documents.reading import entries_in
from explicitate.io.documents.sources import Reading, Source, ids_of
from explicitate.io.results.relation_table import relation_row
from explicitate.io.results.schema import document_from_record, document_record
from explicitate.io.tables.parquet import write_parquet
from explicitate.io.tables.table import Row, Table, table_of

#: A shard has at most this many, unless it is one longer document.
SHARD_CHARACTERS = 500_000
MOST_FIELDS = 16_384

_TEXT, _WHOLE, _SHARE = pa.string(), pa.int64(), pa.float64()
_SENTENCE = pa.struct(
    {"start": _WHOLE, "end": _WHOLE, "paragraph": _WHOLE, "language": _TEXT, "meta": _TEXT}
)
DOCUMENT_COLUMNS = {
    **{"document_number": _WHOLE, "document": _TEXT},
    **{"source_file": _TEXT, "source_position": _WHOLE},
    **dict.fromkeys(("status", "error", "model", "language"), _TEXT),
    **{"words": _WHOLE, "relations": _WHOLE, "text": _TEXT, "sentences": pa.list_(_SENTENCE)},
}
# The names are those of a table that `parse` writes, so that every reader of one takes a part.
RELATION_COLUMNS = {
    "document_number": _WHOLE,
    **dict.fromkeys(("document", "relation", "language", "type"), _TEXT),
    **dict.fromkeys(("pred_sense", "pred_level1", "pred_level2", "pred_connective"), _TEXT),
    **dict.fromkeys(("pred_existence", "pred_confidence", "pred_sense_confidence"), _SHARE),
    **dict.fromkeys(("pred_status", "arg1", "arg2"), _TEXT),
    **dict.fromkeys(("arg1_start", "arg1_end", "arg2_start", "arg2_end"), _WHOLE),
    **dict.fromkeys(("arg1_spans", "arg2_spans", "connective_spans"), _TEXT),
    **{"words": _WHOLE, "model": _TEXT},
}
#: The column of a waiting shard that holds the document, as `parse` writes one in JSON.
RECORD = "record"

_SURROGATE = re.compile("[\ud800-\udfff]")

Cells = dict[str, Any]
#: A document, or what went wrong with it.
Outcome = Document | str


@dataclass
class _Shard:
    #: The types that a Parquet file states for the user's fields.
    arrow_types: Mapping[str, Any]
    rows: list[Cells] = field(default_factory=list)
    characters: int = 0

    def table(self) -> Table:
        types: dict[str, set[type]] = defaultdict(set)
        for row in self.rows:
            for column, cell in row.items():
                is_huge = isinstance(cell, int) and abs(cell) >= 2**63
                types[column].add(str if is_huge else type(cell))
        return replace(
            table_of("The shard", types, self.rows),
            types={column: frozenset(kinds - {type(None)}) for column, kinds in types.items()},
            arrow_types=_renamed(self.arrow_types),
        )


def cut(job: Job, writer: ShardWriter) -> Job:
    sizes: list[Size] = []
    read: Counter[str] = Counter()
    for shard in _shards(job, writer, read):
        writer.add(shard_name(len(sizes)), shard.table())
        sizes.append(Size(len(shard.rows), shard.characters))
        if len(writer.types) > MOST_FIELDS:
            raise InputError(
                f"The documents have more than {MOST_FIELDS:,} different fields, and each would "
                "be a column. Put those that vary inside one field."
            )
    inputs = tuple(replace(file, rows=read[file.path]) for file in job.inputs)
    return replace(job, inputs=inputs, sizes=tuple(sizes))


def _shards(job: Job, writer: ShardWriter, read: Counter[str]) -> Iterator[_Shard]:
    shard = _Shard({})
    for number, (file, position, entry) in enumerate(_entries(job, writer), 1):
        cells = {"document_number": number, "document": entry.id, **_renamed(entry.fields)}
        length = sum(len(cell) for cell in entry.fields.values() if isinstance(cell, str | bytes))
        cells |= {"source_file": file.path, "source_position": position}
        if isinstance(entry.found, InputError):
            writer.report(file, entry.found)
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
        shard.rows.append(cells)
        shard.characters += length
    if shard.rows:
        yield shard


def _entries(job: Job, writer: ShardWriter) -> Iterator[tuple[InputFile, int, Entry]]:
    how = {name: getattr(job.settings, name) for name in ("text_field", "id_field", "encoding")}
    names = [_unpacked(file.path) for file in job.inputs]
    for file, name, id in zip(job.inputs, names, ids_of(names)):
        position = 0
        try:
            with writer.local_file(file) as path:
                source = Source(id, Path(name), copy=path)
                for position, entry in enumerate(entries_in(source, Reading(**how)), 1):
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


def read_shard(shard: bytes) -> tuple[list[Cells], list[Outcome]]:
    rows = pq.ParquetFile(io.BytesIO(shard)).read(use_threads=False).to_pylist()
    return rows, [
        replace(document_from_record(json.loads(record)), word_count=None)
        if (record := row.pop(RECORD, None))
        else row["error"]
        for row in rows
    ]


def write_documents(
    rows: Sequence[Cells], outcomes: Sequence[Outcome], types: Mapping[str, Any], part: IO[bytes]
) -> None:
    """`types` has the columns of all waiting shards, and so the user's fields."""

    def cells(outcome: Outcome) -> Cells:
        if isinstance(outcome, str):
            return {"status": "error", "error": outcome}
        return {
            **{"status": "ok", "model": outcome.model, "language": outcome.language},
            **{"words": outcome.words, "relations": len(outcome.relations)},
            **{"text": _encodable(outcome.text), "sentences": [*map(_sentence, outcome.sentences)]},
        }

    own = {name: kind for name, kind in types.items() if name not in (*DOCUMENT_COLUMNS, RECORD)}
    _write((row | cells(each) for row, each in zip(rows, outcomes)), DOCUMENT_COLUMNS | own, part)


def write_relations(
    rows: Sequence[Cells], outcomes: Sequence[Outcome], part: IO[bytes], *, chat: bool = False
) -> None:
    """With a `chat` model, one more column says who answered."""

    def relations(row: Cells, document: Document) -> Iterator[Cells]:
        whole = {name: row[name] for name in ("document_number", "document")}
        whole |= {"words": document.words, "model": document.model}
        for relation in document.relations:
            sure, said = relation.sense_confidence, relation.prediction
            yield {
                **relation_row(relation),
                **whole,
                **{"arg1": _encodable(relation.arg1), "arg2": _encodable(relation.arg2)},
                "pred_sense_confidence": None if sure is None else round(sure, 6),
                "pred_model": said and said.answered_by,
            }

    parsed = ((row, each) for row, each in zip(rows, outcomes) if isinstance(each, Document))
    columns = RELATION_COLUMNS | dict.fromkeys(["pred_model"] * chat + [*ROLES], _TEXT)
    _write((cells for each in parsed for cells in relations(*each)), columns, part)


def _sentence(sentence: Sentence) -> Cells:
    meta = json.dumps(dict(sentence.meta)) if sentence.meta else None
    return {name: getattr(sentence, name) for name in _SENTENCE.names} | {"meta": meta}


def _encodable(text: str) -> str:
    """Half of a surrogate pair becomes one character that UTF-8 has, so that offsets hold."""
    return _SURROGATE.sub("\ufffd", text)


def _write(rows: Iterator[Cells], types: Mapping[str, Any], part: IO[bytes]) -> None:
    names, numbered = tuple(types), (Row(line, cells) for line, cells in enumerate(rows, 1))
    write_parquet(Table("", "parquet", names, names, lambda: numbered, arrow_types=types), part)
