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
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle, pairwise, zip_longest

from msgspec import UNSET
from msgspec.structs import asdict

from explicitate.core.documents import Document, by_sentence, corrected, predicted
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify
from explicitate.core.relations import RELATION_TYPES, Relation
from explicitate.core.spans import Spans, hull, parse_spans, span_list, text_of
from explicitate.io.results.columns import CORRECTION, STORED, Label, doubt_in
from explicitate.io.results.corrections import (
    Corrections,
    DocumentKey,
    Entry,
    Share,
    checksum,
    letters_of,
    stored_cell,
)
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
    retyped,
    survey,
)

#: A table that has these holds relations with their places in a text.
RESULT_COLUMNS = ("document", "arg1_start", "arg1_end", "arg2_start", "arg2_end", "arg1", "arg2")
# `type` is corrected in place.
_COLUMNS = """document language arg1_start arg1_end arg2_start arg2_end arg1 arg2 type pred_sense
    pred_level1 pred_level2 pred_confidence pred_connective correction pred_type pred_existence
    pred_status relation connective_spans arg1_spans arg2_spans words model arg1_role arg2_role
    """.split()  # noqa: SIM905
_NUMBERS = {
    **dict.fromkeys(("arg1_start", "arg1_end", "arg2_start", "arg2_end", "words"), int),
    **dict.fromkeys(("pred_confidence", "pred_existence"), float),
}
# What a source says of a relation's sentence. A table has those columns that it can fill.
_SENTENCE_COLUMNS = {
    "speaker": "sentence_speaker",
    "start": "sentence_seconds",
    "unit": "sentence_unit",
    "sent_id": "sentence_id",
}
# Who gave a relation's sense. A table has this column if a chat model had a part in it.
_ANSWERED_BY = "pred_model"
_OURS = (*_COLUMNS, *_SENTENCE_COLUMNS.values(), _ANSWERED_BY, STORED)
# Training gives these names a meaning, which a user's field of the same name does not have.
_OF_TRAINING = ("sense", "label", "connective", "id", "doc", "split", "lang", "before", "after")
_RESERVED = {fold(name) for name in (*_OURS, *_OF_TRAINING)}
# Characters of text in a share, which is that of about twenty relations.
_SHARE = 1_500
# A workbook's cell holds 32,767 characters, and the rest is for the relation.
_LONGEST_SHARE = 12_000
_IN_OTHER_COLUMNS = ("id", "arg1", "arg2", "arg1_role", "arg2_role", "language", "status", "notes")


def _own_column(name: str) -> str:
    """The column of a document's field or of a relation's note."""
    taken = fold(name) in _RESERVED or fold(name).startswith(CORRECTION)
    return f"meta_{name}" if taken or name.startswith("meta_") or not name.strip() else name


def relation_row(relation: Relation) -> dict[str, object]:
    """The `pred_` cells are the model's answer; `type` and `correction` are a person's word."""
    r, answer = relation, predicted(relation)
    said = answer or Relation("", "", type="")
    (arg1_start, arg1_end), (arg2_start, arg2_end) = hull(r.arg1_spans), hull(r.arg2_spans)
    return {
        "document": r.document,
        "language": r.language,
        "arg1_start": arg1_start,
        "arg1_end": arg1_end,
        "arg2_start": arg2_start,
        "arg2_end": arg2_end,
        "arg1": r.arg1,
        "arg2": r.arg2,
        "type": r.type,
        "pred_sense": said.sense,
        "pred_level1": said.level1,
        "pred_level2": said.level2,
        "pred_confidence": rounded(r.confidence),
        "pred_connective": r.connective if r.connective_spans or not answer else said.connective,
        CORRECTION: Label(r.type, r.senses).as_correction(r.type) if r.checked else doubt_in(r),
        "pred_type": said.type or None,
        "pred_existence": rounded(r.existence),
        "pred_status": r.prediction.status if r.prediction else "ok",
        "relation": r.id,
        "connective_spans": span_list(r.connective_spans) or None,
        "arg1_spans": span_list(r.arg1_spans),
        "arg2_spans": span_list(r.arg2_spans),
        "arg1_role": r.arg1_role,
        "arg2_role": r.arg2_role,
    }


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
    names = dict.fromkeys(_COLUMNS)
    for number, (document, following) in enumerate(pairwise(chain(documents, [None]))):
        for cells in _rows(document, number, following is None) if document else ():
            to_correct = to_correct or bool(cells[CORRECTION])
            names.update(dict.fromkeys(cells))
            spool.write(f"{json_line(cells)}\n")
    left_out = {STORED} if to_correct else {STORED, CORRECTION}
    headings = [*(name for name in names if name not in left_out), STORED]
    table = survey(read, name="The result", format="xlsx", headings=headings)
    types = {name: frozenset({_NUMBERS.get(name, str)}) for name in _COLUMNS}
    return replace(table, types={**table.types, **types}, choices={"type": RELATION_TYPES})


def _rows(document: Document, number: int, is_last: bool) -> Iterator[dict[str, object]]:
    """A row with no relation stands for a document that has none, or holds more of its text."""
    record, length = document_record(document), len(document.text)
    parts = max(min(len(document.relations), math.ceil(length / _SHARE)), 1)
    cuts = [length * part // parts for part in range(parts + 1)]
    shares = [share for a, b in pairwise(cuts) for share in _shares(record, a, b)]
    shares[0]["meta"] = record["meta"]
    whole = {"version": STORED_VERSION, "number": number, "is_last": is_last, "length": length}
    whole |= {name: record[name] for name in ("format", "language")}
    facts = {"document": document.id, "words": record["words"], "model": document.model}
    sources = {id(r): sentence.meta for sentence, found in by_sentence(document) for r in found}
    rows = zip_longest(document.relations, record["relations"], range(len(shares)))
    # The rows take turns, so a run of deleted ones holds few copies of any one share.
    for row, ((relation, details, _), share) in enumerate(zip(rows, cycle(shares))):
        stored, own = whole | {"row": row} | share, dict(record["meta"])
        cells = dict.fromkeys(_COLUMNS) | {"language": document.language}
        if relation:
            stored["check"] = checksum(relation.arg1, relation.arg2)
            stored["relation"] = {k: v for k, v in details.items() if k not in _IN_OTHER_COLUMNS}
            source, notes = sources[id(relation)], details.get("notes", {})
            cells |= relation_row(relation)
            cells |= {c: source[key] for key, c in _SENTENCE_COLUMNS.items() if key in source}
            if "answered_by" in details:
                cells[_ANSWERED_BY] = details["answered_by"]
            if doubt_in(relation):
                del notes[CORRECTION]
            own |= notes
        cells |= {_own_column(str(name)): value for name, value in own.items()}
        yield cells | facts | {STORED: json_line(stored)}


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
    table, shares = corrections.table, corrections.shares
    stored = {share for share in shares.values() if share.document.length is not None}
    if whole:
        _require_whole(table, stored)
    # A row that a person has added has no `stored`, and joins the document of its name.
    homes = {DocumentKey(share.document.name): share.document for share in sorted(stored)}
    keys = {line: homes.get(share.document, share.document) for line, share in shares.items()}
    sizes = Counter(keys.values())
    due = sorted(sizes, key=lambda key: key.number)[::-1]
    ours = {table.find(name) for name in _OURS}
    own, waiting = [column for column in table.columns if column not in ours], defaultdict(list)
    for entry in corrections.every_row():
        waiting[keys[entry.row.line]].append(entry)
        while due and len(waiting[due[-1]]) == sizes[due[-1]]:
            yield _document(waiting.pop(due.pop()), own)


def _require_whole(table: Table, shares: set[Share]) -> None:
    """Rates would be wrong without the words and sentences that went with deleted rows."""
    if not shares:
        notify(f"{table.name} holds no texts, so each is made up from the arguments, with spaces.")
        return
    names: dict[tuple[int, int | None], str] = {}
    held = Counter[DocumentKey]()
    for share in sorted(shares):
        name, number, length = share.document
        held[share.document] += share.size
        if (other := names.setdefault((number, length), name)) != name:
            raise InputError(
                f"{table.name} calls one document both '{other:.80}' and '{name:.80}'. Give all "
                "its rows the same `document`."
            )
    numbers = {number for number, _ in names}
    if cut := [key.name for key, size in held.items() if size < (key.length or 0)]:
        lost = f"part of the text of {counted(len(cut), 'document')}, such as '{cut[0]:.80}'"
    elif not any(share.is_last for share in shares) or len(numbers) <= max(numbers):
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
    entries = defaultdict(list)
    for entry in Corrections(table):
        entries[entry.cells["document_number"]].append(entry)
    for number, record in documents:
        found = _relations(entries[str(number)])
        with located_at(table.name):
            document = _completed(record, found)
        yield document


#: A relation as it was written, with its row.
_Found = list[tuple[Entry, RelationRecord]]


def _stored_text(entry: Entry) -> Stored | None:
    """The cell `stored`, unless it is a sample's, which holds no share of a text."""
    return entry.stored if entry.stored and entry.stored.length is not None else None


def _number(entry: Entry, name: str) -> float | None:
    cell = entry.cells[name]
    try:
        return float(cell.replace(",", ".")) if cell else None
    except ValueError:
        raise InputError(f"`{name}` is '{cell:.40}', which is not a number.") from None


def _document(entries: Sequence[Entry], own_columns: Sequence[str]) -> Document:
    found, cells = _relations(entries), entries[0].cells
    kept = {(share.at, len(share.text)): share for share in map(_stored_text, entries) if share}
    shares = [kept[place] for place in sorted(kept)]
    meta = {name: value for share in shares for name, value in share.meta.items()}
    with located_at(entries[0].place):
        text = _text(shares, found)
        if len(words := {_number(entry, "words") for entry in entries} - {None}) > 1:
            raise InputError(
                "the rows of this document differ in `words`, as when only some columns were "
                "sorted. Undo the sort, and sort whole rows."
            )
    record = DocumentRecord(
        format="parse" if any(entry.cells["arg1_spans"] for entry in entries) else "annotate",
        format_version=FORMAT_VERSION,
        id=cells["document"],
        model=max(entry.cells["model"] for entry in entries) or None,
        language=cells["language"] or None,
        meta=_with_own_columns(meta, own_columns, entries, found),
        words=int(words.pop() or 0) if words else UNSET,
        text=text,
        relations=[],
    )
    if shares:
        record.format, record.language = shares[0].format, shares[0].language
        record.sentences = [each for share in shares for each in share.sentences]
        record.segments = [each for share in shares for each in share.segments]
        for entry, relation in found:
            _require_arguments_in(text, entry, relation)
    with located_at(entries[0].place):
        return _completed(record, found)


def _text(shares: Sequence[Stored], found: _Found) -> str:
    """What the shares lack is made up from the arguments."""
    pieces = [(share.at, share.text) for share in shares]
    length = max((share.length or 0 for share in shares), default=0)
    held = sum(len(share.text) for share in shares)
    if held > length:
        raise InputError(
            f"the text in the cells `{STORED}` of this document has grown, as when accents "
            "are split from their letters. Restore it, or delete that column."
        )
    if held < length or not shares:
        pieces += [*pieces_of(relation for _, relation in found), (length, "")]
    return pieced_together(pieces)


def _with_own_columns(
    stored: Record, columns: Sequence[str], entries: Sequence[Entry], found: _Found
) -> Record:
    """A column with one value in all of a document's rows is its `meta`. Others are notes."""
    meta, names = dict(stored), {_own_column(name): name for name in stored}
    names = {fold(column): name for column, name in names.items()} | names
    for column in columns:
        name = names.get(column) or names.get(fold(column), column.strip().removeprefix("meta_"))
        first, written = entries[0].row, meta.get(name)
        cell = first.cells.get(column)
        if any(entry.row.text(column) != as_text(cell) for entry in entries):
            for entry, relation in found:
                if entry.row.filled(column):
                    note = as_json(entry.row.cells[column])
                    relation.notes = (relation.notes or {}) | {name: note}
        # A workbook gives back 2.0 as 2, a data frame 2 as 2.0, and both take 007 for 7.
        elif cell == written or retyped(as_text(cell)) == retyped(as_text(written)):
            continue
        elif first.filled(column):
            meta[name] = as_json(cell)
        elif not is_blank(written):
            del meta[name]
    return meta


def _require_arguments_in(text: str, entry: Entry, relation: RelationRecord) -> None:
    if entry.stored and entry.stored.check is not None and not entry.edited:
        return
    for name, stretch in (("arg1", relation.first), ("arg2", relation.second)):
        there = text_of(text, stretch.pieces)
        if letters_of(there) != letters_of(stretch.text):
            raise InputError(
                f"{entry.place}: `{name}` has been edited: at its place the text has "
                f"'{there:.80}'. Restore it. An argument can be moved on the page for reviewing."
            )
    if not (entry.model or entry.person):
        raise InputError(
            f"{entry.place}: the model has not seen these arguments. Put a sense in `{CORRECTION}`."
        )


def _relations(entries: Iterable[Entry]) -> _Found:
    """In their first order."""
    found = []
    for entry in entries:
        if entry.cells["arg1"] or entry.cells["arg2"] or entry.cells["arg1_start"]:
            with located_at(entry.place):
                found.append((entry, _relation(entry)))
    return sorted(found, key=lambda each: (_first_row(each[0]), each[1].second.pieces))


def _first_row(entry: Entry) -> float:
    if share := _stored_text(entry):
        return share.row
    number = entry.cells["relation"]
    return int(number) if number.isdecimal() else math.inf


def _relation(entry: Entry) -> RelationRecord:
    cells, share = entry.cells, _stored_text(entry)
    first, second = _argument(entry, "arg1"), _argument(entry, "arg2")
    answer = share.relation if share and not entry.edited else None
    fields: Record = asdict(answer or _answer(entry)) | {"first": first, "second": second}
    relation = RelationRecord(
        **fields,
        id=cells["relation"] if share or cells["relation"] else UNSET,
        language=cells["language"] or None,
        status=cells["pred_status"] or "ok",
        notes={CORRECTION: cells[CORRECTION] or "?"} if entry.unsure else UNSET,
    )
    connective = cells["pred_connective"] or cells["connective"]
    spans = parse_spans(cells["connective_spans"])
    # The first tables of `annotate` did not say where in Arg2 the connective stands.
    if relation.type == "Explicit" and not cells["arg2_spans"] and connective in second.text:
        start = second.start + second.text.index(connective)
        spans = ((start, start + len(connective)),) if connective else ()
    relation.connective_span = _stretch(spans, connective.replace(" … ", " ")) if spans else None
    return relation


def _answer(entry: Entry) -> WeighedAnswer:
    """What the plain cells say. The model had no part in a relation that a person added."""
    kind, senses = entry.model or entry.person or Label()
    return WeighedAnswer(
        type=kind or "Implicit",
        sense=next(iter(senses), None),
        senses=[*senses],
        connective=entry.cells["pred_connective"] or entry.cells["connective"] or None,
        confidence=_number(entry, "pred_confidence") if entry.model else None,
        existence=_number(entry, "pred_existence") if entry.model else None,
        checked=bool(entry.person and not entry.model),
        answered_by=entry.cells[_ANSWERED_BY] or UNSET,
    )


def _argument(entry: Entry, name: str) -> Stretch:
    ends = (_number(entry, f"{name}_start"), _number(entry, f"{name}_end"))
    whole = "" if None in ends else "{:.0f}..{:.0f}".format(*ends)
    spans = parse_spans(entry.cells[f"{name}_spans"] or whole)
    if not spans or hull(spans) != ends:
        raise InputError(
            f"`{name}_start` and `{name}_end` must give the place of {name} in the text, and "
            f"agree with `{name}_spans`. Correct them, or delete the row."
        )
    return _stretch(spans, entry.cells[name])


def _completed(record: DocumentRecord, found: _Found) -> Document:
    record.relations = [relation for _, relation in found]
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
