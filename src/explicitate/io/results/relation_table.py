"""Documents as a table with one row for each relation, and back with a person's corrections.

What the plain columns cannot hold goes into `stored`, as JSON. The text is cut into shares that
fit a cell, and many rows hold each share, so that it outlasts the deletion of some.
"""

import json
import math
import tempfile
import weakref
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, cycle, pairwise, zip_longest
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import asdict

from explicitate.core.documents import Document, by_sentence, corrected, predicted
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify
from explicitate.core.relations import RELATION_TYPES, Relation
from explicitate.core.spans import Spans, hull, parse_spans, span_list, text_of
from explicitate.io.results.columns import CORRECTION, STORED, Label
from explicitate.io.results.corrections import Corrections, Entry, checksum, letters_of, stored_cell
from explicitate.io.results.pairs import rounded
from explicitate.io.results.schema import (
    FORMAT_VERSION,
    STORED_VERSION,
    DocumentRecord,
    Record,
    RelationRecord,
    Stored,
    Stretch,
    WeighedAnswer,
    document_from,
    document_record,
    json_line,
    pieced_together,
    pieces_of,
)
from explicitate.io.tables.table import (
    Row,
    Table,
    as_json,
    as_text,
    counted,
    fold,
    is_blank,
)

#: A table that has these holds relations with their places in a text.
RESULT_COLUMNS = ("document", "arg1_start", "arg1_end", "arg2_start", "arg2_end", "arg1", "arg2")
# `type` is corrected in place.
_RELATION_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("document", "language"), str),
    **dict.fromkeys(("arg1_start", "arg1_end", "arg2_start", "arg2_end"), int),
    **dict.fromkeys(("arg1", "arg2", "type", "pred_sense", "pred_level1", "pred_level2"), str),
    "pred_confidence": float,
    **dict.fromkeys(("pred_connective", CORRECTION, "pred_type"), str),
    "pred_existence": float,
    "pred_status": str,
    **dict.fromkeys(("relation", "connective_spans", "arg1_spans", "arg2_spans"), str),
}
_ROLES = ("arg1_role", "arg2_role")
_COLUMNS = {
    **_RELATION_COLUMNS,
    "words": int,
    "model": str,
    **dict.fromkeys((*_ROLES, STORED), str),
}
# What a source says of a relation's sentence. A table has those columns that it can fill.
_SENTENCE_COLUMNS = {
    **{"speaker": "sentence_speaker", "start": "sentence_seconds"},
    **{"unit": "sentence_unit", "sent_id": "sentence_id"},
}
# Who gave a relation's sense. A table has this column if a chat model had a part in it.
_ANSWERED_BY = "pred_model"
_OURS = {*map(fold, (*_COLUMNS, *_SENTENCE_COLUMNS.values(), _ANSWERED_BY))}
# Training gives these names a meaning, which a user's field of the same name does not have.
_RESERVED = {
    *_OURS,
    "sense",
    "label",
    "connective",
    "id",
    "doc",
    "split",
    "lang",
    "before",
    "after",
}
# Characters of text in a share, which is that of about twenty relations.
_SHARE = 1_500
# A workbook's cell holds 32,767 characters, and the rest is for the relation.
_LONGEST_SHARE = 12_000
_IN_OTHER_COLUMNS = ("id", "arg1", "arg2", *_ROLES, "language", "status", "notes")


def _own_column(name: str) -> str:
    """The column of a document's field or of a relation's note."""
    taken = fold(name) in _RESERVED or fold(name).startswith(CORRECTION)
    return f"meta_{name}" if taken or name.startswith("meta_") or not name.strip() else name


def relation_row(relation: Relation) -> dict[str, object]:
    """The `pred_` cells are the model's answer; `type` and `correction` are a person's word."""
    r, answer = relation, predicted(relation)
    said = answer or Relation("", "")
    place = (r.document, r.language, *hull(r.arg1_spans), *hull(r.arg2_spans))
    labels = (r.type, said.sense, said.level1, said.level2, rounded(r.confidence))
    cells = (
        *(*place, r.arg1, r.arg2, *labels),
        r.connective if r.connective_spans or not answer else answer.connective,
        Label(r.type, r.senses).as_correction(r.type) if r.checked else None,
        answer.type if answer else None,
        rounded(r.existence),
        r.prediction.status if r.prediction else "ok",
        r.id,
        *(span_list(spans) or None for spans in (r.connective_spans, r.arg1_spans, r.arg2_spans)),
        *(r.arg1_role, r.arg2_role),
    )
    return dict(zip((*_RELATION_COLUMNS, *_ROLES), cells, strict=True))


def stored_relation(relation: Relation) -> str:
    """The cell `stored` for a `relation_row` that goes into a table without its text."""
    answer = predicted(relation) or Relation("", "", type="")
    arguments = {"arg1": relation.arg1, "arg2": relation.arg2}
    person = Label(relation.type, relation.senses) if relation.checked else None
    return stored_cell(0, arguments, answer.sense, person, type=answer.type)


def relation_table(documents: Iterable[Document], *, to_correct: bool = False) -> Table:
    """The rows wait on disk, since the columns are known only after the last document.

    There is a column for corrections if the table is `to_correct`, or if it has any.
    """
    spool = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115 - It goes with `read`.

    def read() -> Iterator[Row]:
        spool.seek(0)
        return (Row(line, json.loads(cells)) for line, cells in enumerate(spool, 2))

    weakref.finalize(read, spool.close)
    own_types: dict[str, set[type]] = defaultdict(set)
    size, longest = 0, (0, 0)
    for number, (document, following) in enumerate(pairwise(chain(documents, [None]))):
        for cells in _rows(document, number, following is None) if document else ():
            size += 1
            to_correct = to_correct or bool(cells.get(CORRECTION))
            for column, cell in cells.items():
                if column not in _COLUMNS:
                    is_huge = isinstance(cell, int) and abs(cell) >= 2**63
                    own_types[column].add(str if is_huge else type(cell))
                if isinstance(cell, str | list | dict):
                    longest = max(longest, (len(as_text(cell)), size + 1))
            spool.write(f"{json_line(cells)}\n")
    types = {name: frozenset({kind}) for name, kind in _COLUMNS.items()}
    types |= {name: frozenset(kinds - {type(None)}) for name, kinds in own_types.items()}
    left_out = {STORED} if to_correct else {STORED, CORRECTION}
    names = (*(name for name in types if name not in left_out), STORED)
    table = Table("The result", "xlsx", names, names, read, size=size, longest_cell=longest)
    return replace(table, types=types, choices={"type": RELATION_TYPES})


def _rows(document: Document, number: int, is_last: bool) -> Iterator[dict[str, object]]:
    """A row with no relation stands for a document that has none, or holds more of its text."""
    record, length = document_record(document), len(document.text)
    parts = max(min(len(document.relations), math.ceil(length / _SHARE)), 1)
    cuts = [length * part // parts for part in range(parts + 1)]
    shares = [share for a, b in pairwise(cuts) for share in _shares(record, a, b)]
    shares[0]["meta"] = record["meta"]
    whole = {"version": STORED_VERSION, "number": number, "is_last": is_last, "length": length}
    whole |= {name: record[name] for name in ("format", "language")}
    no_relation = dict.fromkeys(_COLUMNS) | {"language": document.language}
    sources = {
        id(relation): {
            c: sentence.meta[k] for k, c in _SENTENCE_COLUMNS.items() if k in sentence.meta
        }
        for sentence, relations in by_sentence(document)
        for relation in relations
    }
    rows = zip_longest(document.relations, record["relations"], range(len(shares)))
    # The rows take turns, so a run of deleted ones holds few copies of any one share.
    for row, ((relation, details, _), share) in enumerate(zip(rows, cycle(shares))):
        stored, own = whole | {"row": row} | share, record["meta"]
        if relation:
            stored["check"] = checksum(relation.arg1, relation.arg2)
            stored["relation"] = {k: v for k, v in details.items() if k not in _IN_OTHER_COLUMNS}
            own = own | details.get("notes", {})
        yield {
            **(relation_row(relation) if relation else no_relation),
            **{"document": document.id, "words": record["words"], "model": document.model},
            **sources.get(id(relation), {}),
            **({_ANSWERED_BY: who} if (who := (details or {}).get("answered_by")) else {}),
            **{_own_column(str(name)): value for name, value in own.items()},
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


def documents_of(corrections: Corrections, *, whole: bool = True) -> Iterator[Document]:
    """The documents in their first order. Only a sorted table has to be held in memory.

    If they must be `whole`, a table is refused that has lost a document or part of a text.
    """
    table, column = corrections.table, corrections.columns["document"]

    def key_of(entry: Entry) -> _Key:
        stored, name = _share_in(entry), entry.row.text(column)
        return _Key(stored.number, name, stored.length) if stored else _Key(0, name, None)

    sizes, has_last = Counter[_Key](), False
    shares: dict[_Key, set[tuple[int, int]]] = defaultdict(set)
    for entry in corrections.every_row():
        sizes[key_of(entry)] += 1
        if stored := _share_in(entry):
            shares[key_of(entry)].add((stored.at, len(stored.text)))
            has_last |= stored.is_last or stored.version == 1
    if whole:
        _require_whole(table, shares, has_last)
    # A row that a person has added has no `stored`, and joins the document of its name.
    homes = {_Key(0, key.name, None): key for key in shares}
    for added in homes.keys() & sizes.keys():
        sizes[homes[added]] += sizes.pop(added)
    due = sorted(sizes, key=lambda key: key.number)[::-1]
    reader, waiting = _Reader(table), defaultdict(list)
    for entry in corrections.every_row():
        waiting[homes.get(key := key_of(entry), key)].append(entry)
        while due and len(waiting[due[-1]]) == sizes[due[-1]]:
            yield reader.document(waiting.pop(due.pop()))


class _Key(NamedTuple):
    """What tells documents apart, also where two tables have been joined."""

    number: int
    name: str
    length: int | None


def _share_in(entry: Entry) -> Stored | None:
    return entry.stored if entry.stored and entry.stored.length is not None else None


def _require_whole(
    table: Table, shares: Mapping[_Key, set[tuple[int, int]]], has_last: bool
) -> None:
    """Rates would be wrong without the words and sentences that went with deleted rows."""
    if not shares:
        notify(f"{table.name} holds no texts, so each is made up from the arguments, with spaces.")
        return
    names: dict[tuple[int, int | None], str] = {}
    for number, name, length in shares:
        if (other := names.setdefault((number, length), name)) != name:
            raise InputError(
                f"{table.name} calls one document both '{other:.80}' and '{name:.80}'. Give all "
                "its rows the same `document`."
            )
    numbers = {key.number for key in shares}
    if cut := [key.name for key in shares if sum(n for _, n in shares[key]) < (key.length or 0)]:
        lost = f"part of the text of {counted(len(cut), 'document')}, such as '{cut[0]:.80}'"
    elif not has_last or len(numbers) <= max(numbers):
        lost = "whole documents"
    else:
        return
    raise InputError(
        f"Rows of {table.name} have been deleted, and with them {lost}. Restore them, and mark a "
        f"wrong relation as NoRel. Or delete the hidden column `{STORED}`, to use the rows that "
        "are left without their texts."
    )


def with_relations(
    documents: Iterable[tuple[int, DocumentRecord]], table: Table
) -> Iterator[Document]:
    """Numbered documents that are stored apart from the table of their relations, as in bulk."""
    reader, entries = _Reader(table), defaultdict(list)
    for entry in Corrections(table):
        entries[entry.cells["document_number"]].append(entry)
    for number, record in documents:
        yield reader.completed(record, reader.relations(entries[str(number)]))


class _Reader:
    def __init__(self, table: Table) -> None:
        self._table, self._columns = table, {c: table.find(c) for c in (*_COLUMNS, _ANSWERED_BY)}
        ours = {*self._columns.values(), *_SENTENCE_COLUMNS.values()}
        self._own = [column for column in table.columns if column not in ours]

    def _text(self, entry: Entry, name: str) -> str:
        column = self._columns[name]
        return entry.row.text(column) if column else ""

    def _number(self, entry: Entry, name: str) -> float | None:
        try:
            cell = self._text(entry, name).strip()
            return float(cell.replace(",", ".")) if cell else None
        except ValueError:
            raise InputError(f"`{name}` is '{cell:.40}', which is not a number.") from None

    def document(self, entries: Sequence[Entry]) -> Document:
        found = self.relations(entries)
        kept = {(s.at, len(s.text)): s for s in map(_share_in, entries) if s}
        shares = [kept[place] for place in sorted(kept)]
        first = shares[0] if shares else None
        pieces = [(share.at, share.text) for share in shares]
        with located_at(self._table.where(entries[0].row.line)):
            length, held = (first and first.length) or 0, sum(len(text) for _, text in pieces)
            if held > length:
                raise InputError(
                    f"the text in the cells `{STORED}` of this document has grown, as when accents "
                    "are split from their letters. Restore it, or delete that column."
                )
            if held < length or not first:
                pieces += [*pieces_of(r for _, r in found), (length, "")]
            if len(words := {self._number(each, "words") for each in entries} - {None}) > 1:
                raise InputError(
                    "the rows of this document differ in `words`, as when only some columns were "
                    "sorted. Undo the sort, and sort whole rows."
                )
            text = pieced_together(pieces)
        meta = {name: value for share in shares for name, value in share.meta.items()}
        has_spans = any(entry.cells["arg1_spans"] for entry in entries)
        record = DocumentRecord(
            format=first.format if first else "parse" if has_spans else "annotate",
            format_version=FORMAT_VERSION,
            id=self._text(entries[0], "document"),
            model=max(entry.cells["model"] for entry in entries) or None,
            language=first.language if first else entries[0].cells["language"] or None,
            meta=self._with_own_columns(meta, entries, found),
            words=int(words.pop() or 0) if words else UNSET,
            text=text,
            sentences=[each for share in shares for each in share.sentences] if shares else UNSET,
            segments=[each for share in shares for each in share.segments],
            relations=[],
        )
        if first:
            self._require_arguments_in(text, found)
        return self.completed(record, found)

    def _with_own_columns(
        self,
        stored: Record,
        entries: Sequence[Entry],
        found: Sequence[tuple[Entry, RelationRecord]],
    ) -> Record:
        """A column with one value in all of a document's rows is its `meta`. Others are notes."""
        meta, names = dict(stored), {_own_column(name): name for name in stored}
        names = {fold(column): name for column, name in names.items()} | names
        for column in self._own:
            name = names.get(column) or names.get(
                fold(column), column.strip().removeprefix("meta_")
            )
            cell = entries[0].row.cells.get(column)
            if any(entry.row.text(column) != as_text(cell) for entry in entries):
                for entry, relation in found:
                    if not is_blank(note := entry.row.cells.get(column)):
                        relation.notes = (relation.notes or {}) | {name: as_json(note)}
            elif is_blank(cell):
                if not is_blank(meta.get(name)):
                    del meta[name]
            # A workbook gives back 2.0 as 2, and a Parquet file 2 as 2.0.
            elif cell != meta.get(name) and as_text(cell) != as_text(meta.get(name)):
                meta[name] = as_json(cell)
        return meta

    def _require_arguments_in(
        self, text: str, found: Iterable[tuple[Entry, RelationRecord]]
    ) -> None:
        for entry, relation in found:
            if entry.stored and entry.stored.check is not None and not entry.edited:
                continue
            with located_at(self._table.where(entry.row.line)):
                for name, stretch in (("arg1", relation.first), ("arg2", relation.second)):
                    if letters_of(there := text_of(text, stretch.pieces)) != letters_of(
                        stretch.text
                    ):
                        raise InputError(
                            f"`{name}` has been edited: at its place the text has '{there:.80}'. "
                            "Restore it. An argument can be moved on the page for reviewing."
                        )
                if not (entry.model or entry.person):
                    raise InputError(
                        f"the model has not seen these arguments. Put a sense in `{CORRECTION}`."
                    )

    def relations(self, entries: Iterable[Entry]) -> list[tuple[Entry, RelationRecord]]:
        """Each as it was written, in the first order."""
        found = []
        for entry in entries:
            with located_at(self._table.where(entry.row.line)):
                if entry.cells["arg1"] or entry.cells["arg2"] or entry.cells["arg1_start"]:
                    found.append((entry, self._relation(entry)))

        def order(each: tuple[Entry, RelationRecord]) -> tuple[float, Spans]:
            share, id = _share_in(each[0]), each[1].id or ""
            return share.row if share else int(id) if id.isdecimal() else math.inf, each[
                1
            ].second.pieces

        return sorted(found, key=order)

    def _relation(self, entry: Entry) -> RelationRecord:
        cells, share = entry.cells, _share_in(entry)
        first, second = self._argument(entry, "arg1"), self._argument(entry, "arg2")
        answer = share.relation if share and not entry.edited else None
        fields: Any = asdict(answer or self._answer(entry)) | {"first": first, "second": second}
        connective = cells["pred_connective"] or cells["connective"]
        spans = parse_spans(cells["connective_spans"])
        # The first tables of `annotate` did not say where in Arg2 the connective stands.
        if fields["type"] == "Explicit" and not cells["arg2_spans"] and connective in second.text:
            start = second.start + second.text.index(connective)
            spans = ((start, start + len(connective)),) if connective else ()
        written = connective.replace(" … ", " ")
        fields["connective_span"] = _stretch(spans, written) if spans else None
        return RelationRecord(
            **fields,
            id=cells["relation"] if share or cells["relation"] else UNSET,
            language=cells["language"] or None,
            status=self._text(entry, "pred_status") or "ok",
        )

    def _answer(self, entry: Entry) -> WeighedAnswer:
        """What the plain cells say. The model had no part in a relation that a person added."""
        kind, senses = entry.model or entry.person or Label()
        return WeighedAnswer(
            type=kind or "Implicit",
            sense=next(iter(senses), None),
            senses=[*senses],
            connective=entry.cells["pred_connective"] or entry.cells["connective"] or None,
            confidence=self._number(entry, "pred_confidence") if entry.model else None,
            existence=self._number(entry, "pred_existence") if entry.model else None,
            checked=bool(entry.person and not entry.model),
            answered_by=self._text(entry, _ANSWERED_BY) or UNSET,
        )

    def _argument(self, entry: Entry, name: str) -> Stretch:
        ends = (self._number(entry, f"{name}_start"), self._number(entry, f"{name}_end"))
        whole = "" if None in ends else "{:.0f}..{:.0f}".format(*ends)
        spans = parse_spans(entry.cells[f"{name}_spans"] or whole)
        if not spans or hull(spans) != ends:
            raise InputError(
                f"`{name}_start` and `{name}_end` must give the place of {name} in the text, and "
                f"agree with `{name}_spans`. Correct them, or delete the row."
            )
        return _stretch(spans, self._text(entry, name))

    def completed(
        self, record: DocumentRecord, found: Sequence[tuple[Entry, RelationRecord]]
    ) -> Document:
        record.relations = [relation for _, relation in found]
        with located_at(self._table.where(found[0][0].row.line) if found else self._table.name):
            document = document_from(record)
        relations = map(_as_corrected, document.relations, (entry.person for entry, _ in found))
        return replace(document, relations=tuple(relations))


def _stretch(spans: Spans, text: str) -> Stretch:
    return Stretch(*hull(spans), text, [*map(list, spans)])


def _as_corrected(relation: Relation, person: Label | None) -> Relation:
    if person is None:
        return predicted(relation) or relation
    kind, senses = person.type or relation.type, person.senses
    if relation.checked and (kind, senses) == (relation.type, relation.senses):
        return relation
    return corrected(relation, type=kind, senses=senses)
