"""Documents as a table with one row for each relation, to correct, to count and to train on.

What the plain columns cannot hold goes into the last one, as JSON. Each row has a share of the
text there, so that no cell is too long, and rows may be sorted or deleted.
"""

import json
import tempfile
import weakref
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise, zip_longest

from explicitate.core.documents import Document, by_sentence, predicted
from explicitate.core.relations import RELATION_TYPES, Relation
from explicitate.core.spans import hull, span_list
from explicitate.io.results.corrections import CORRECTION
from explicitate.io.results.schema import Record, document_record, json_line
from explicitate.io.tables.table import Row, Table, as_text, fold

STORED, STORED_VERSION = "stored", 1
# `type` is corrected in place, and training reads it there. The released columns stay first.
RELATION_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("document", "language"), str),
    **dict.fromkeys(("arg1_start", "arg1_end", "arg2_start", "arg2_end"), int),
    **dict.fromkeys(("arg1", "arg2", "type", "pred_sense", "pred_level1", "pred_level2"), str),
    "pred_confidence": float,
    **dict.fromkeys(("pred_connective", CORRECTION, "pred_type"), str),
    "pred_existence": float,
    "pred_status": str,
    **dict.fromkeys(("relation", "connective_spans", "arg1_spans", "arg2_spans"), str),
}
COLUMNS = {**RELATION_COLUMNS, "words": int, "model": str, STORED: str}
#: What a source says of a relation's sentence. A table has those columns that it can fill.
SENTENCE_COLUMNS = {
    **{"speaker": "sentence_speaker", "start": "sentence_seconds"},
    **{"unit": "sentence_unit", "sent_id": "sentence_id"},
}
#: Who gave a relation's sense. A table has this column if a chat model had a part in it.
ANSWERED_BY = "pred_model"
# Training gives these names a meaning, which a user's field of the same name does not have.
_RESERVED = {
    *map(fold, (*COLUMNS, *SENTENCE_COLUMNS.values(), ANSWERED_BY)),
    *("sense", "label", "connective", "id", "doc", "split", "lang", "before", "after"),
}
# A workbook's cell holds 32,767 characters, and the rest is for the relation.
_LONGEST_SHARE = 12_000
_IN_OTHER_COLUMNS = ("id", "arg1", "arg2", "language", "status")


def meta_column(name: str) -> str:
    taken = fold(name) in _RESERVED or fold(name).startswith(CORRECTION)
    return f"meta_{name}" if taken or name.startswith("meta_") or not name.strip() else name


def relation_row(relation: Relation) -> dict[str, object]:
    """The `pred_` cells are the model's answer; `type` and `correction` are a person's word."""
    r, answer = relation, predicted(relation)
    said = answer or Relation("", "")
    place = (r.document, r.language, *hull(r.arg1_spans), *hull(r.arg2_spans))
    labels = (r.type, said.sense, said.level1, said.level2, _rounded(r.confidence))
    cells = (
        *(*place, r.arg1, r.arg2, *labels),
        r.connective if r.connective_spans or not answer else answer.connective,
        ("; ".join(r.senses) or r.type) if r.checked else None,
        answer.type if answer else None,
        _rounded(r.existence),
        r.prediction.status if r.prediction else "ok",
        r.id,
        *(span_list(spans) or None for spans in (r.connective_spans, r.arg1_spans, r.arg2_spans)),
    )
    return dict(zip(RELATION_COLUMNS, cells, strict=True))


def _rounded(probability: float | None) -> float | None:
    return None if probability is None else round(probability, 6)


def relation_table(documents: Iterable[Document], *, to_correct: bool = False) -> Table:
    """The rows wait on disk, since the columns are known only after the last document.

    There is a column for corrections if the table is `to_correct`, or if it has any.
    """
    spool = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115 - It goes with `read`.

    def read() -> Iterator[Row]:
        spool.seek(0)
        return (Row(line, json.loads(cells)) for line, cells in enumerate(spool, 2))

    weakref.finalize(read, spool.close)
    meta_types: dict[str, set[type]] = defaultdict(set)
    size, longest = 0, (0, 0)
    for number, document in enumerate(documents):
        for cells in _rows(document, number):
            size += 1
            to_correct = to_correct or bool(cells.get(CORRECTION))
            for column, cell in cells.items():
                if column not in COLUMNS:
                    is_huge = isinstance(cell, int) and abs(cell) >= 2**63
                    meta_types[column].add(str if is_huge else type(cell))
                if isinstance(cell, str | list | dict):
                    longest = max(longest, (len(as_text(cell)), size + 1))
            spool.write(f"{json_line(cells)}\n")
    types = {name: frozenset({kind}) for name, kind in COLUMNS.items()}
    types |= {name: frozenset(kinds - {type(None)}) for name, kinds in meta_types.items()}
    left_out = {STORED} if to_correct else {STORED, CORRECTION}
    names = (*(name for name in types if name not in left_out), STORED)
    table = Table("The result", "xlsx", names, names, read, size=size, longest_cell=longest)
    return replace(table, types=types, hidden=frozenset({STORED}), choices={"type": RELATION_TYPES})


def _rows(document: Document, number: int) -> Iterator[dict[str, object]]:
    """A row with no relation stands for a document that has none, or holds more of its text."""
    record = document_record(document)
    parts, length = max(len(document.relations), 1), len(document.text)
    cuts = [length * part // parts for part in range(parts + 1)]
    shares = [share for a, b in pairwise(cuts) for share in _shares(record, a, b)]
    whole = {"version": STORED_VERSION, "number": number, "rows": len(shares), "length": length}
    whole |= {name: record[name] for name in ("format", "language")}
    meta = {meta_column(str(name)): value for name, value in record["meta"].items()}
    no_relation = dict.fromkeys(RELATION_COLUMNS) | {"language": document.language}
    sources = {
        id(relation): {
            c: sentence.meta[k] for k, c in SENTENCE_COLUMNS.items() if k in sentence.meta
        }
        for sentence, relations in by_sentence(document)
        for relation in relations
    }
    rows = zip_longest(shares, document.relations, record["relations"])
    for row, (share, relation, details) in enumerate(rows):
        stored = whole | {"row": row} | share | ({} if row else {"meta": record["meta"]})
        if relation:
            stored["relation"] = {k: v for k, v in details.items() if k not in _IN_OTHER_COLUMNS}
        yield {
            **(relation_row(relation) if relation else no_relation),
            **{"document": document.id, "words": record["words"], "model": document.model},
            **sources.get(id(relation), {}),
            **({ANSWERED_BY: who} if (who := (details or {}).get("answered_by")) else {}),
            **meta,
            STORED: json_line(stored),
        }


def _shares(record: Record, start: int, end: int) -> Iterator[Record]:
    """The text between two offsets, with the sentences that start there, in short enough parts."""
    share = {"at": start, "text": record["text"][start:end]}
    for name in ("sentences", "segments"):
        units = record.get(name, ())
        first, last = (
            bisect_left(units, at, key=lambda unit: unit["start"]) for at in (start, end)
        )
        if first < last:
            share[name] = units[first:last]
    if end - start > 1 and len(json_line(share)) > _LONGEST_SHARE:
        yield from _shares(record, start, (start + end) // 2)
        yield from _shares(record, (start + end) // 2, end)
    else:
        yield share
