"""The two Parquet tables that parsed documents become. Their columns are a stored format."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from explicitate.core.documents import Document
from explicitate.core.spans import Sentence
from explicitate.io.results.schema import document_from_record
from explicitate.io.results.table_writer import relation_row
from explicitate.io.tables.parquet import write_parquet
from explicitate.io.tables.table import Row, Table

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
    columns = RELATION_COLUMNS | ({"pred_model": _TEXT} if chat else {})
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
