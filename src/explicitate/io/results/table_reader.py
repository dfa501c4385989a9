"""From a table of `parse` or `annotate` back to documents, with a person's corrections."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from explicitate.core import labels
from explicitate.core.documents import Document, corrected, predicted
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify
from explicitate.core.relations import Relation
from explicitate.core.senses import at_level
from explicitate.core.spans import hull, parse_spans
from explicitate.io.results.corrections import CORRECTION, Inventory
from explicitate.io.results.schema import (
    FORMAT_VERSION,
    Record,
    document_from_record,
    pieced_together,
    pieces_of,
)
from explicitate.io.results.table_writer import (
    ANSWERED_BY,
    COLUMNS,
    SENTENCE_COLUMNS,
    STORED,
    STORED_VERSION,
    meta_column,
)
from explicitate.io.tables.table import Row, Table, as_json, as_text, fold, is_blank

RESULT_COLUMNS = ("document", "arg1_start", "arg1_end", "arg2_start", "arg2_end", "arg1", "arg2")


class _Row:
    """A row's cells by our own names for the columns, and what is stored in its last one."""

    def __init__(self, row: Row, table: Table, columns: dict[str, str | None]) -> None:
        self.source, self.place, self._columns = row, table.where(row.line), columns
        try:
            self.stored: Record = json.loads(self[STORED] or "{}")
            self.key = (int(self.stored.get("number", 0)), self["document"])
            is_newer = self.stored.get("version", 0) > STORED_VERSION
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{self.place}: the cell `{STORED}` has been changed. Restore it, or empty it."
            ) from error
        if is_newer:
            raise InputError(f"{table.name} is from a later release. Upgrade explicitate.")

    def __getitem__(self, name: str) -> str:
        column = self._columns[name]
        return self.source.text(column) if column else ""

    def number(self, name: str) -> float | None:
        try:
            return float(self[name].replace(",", ".")) if self[name].strip() else None
        except ValueError:
            raise InputError(f"`{name}` is '{self[name]:.40}', which is not a number.") from None

    @property
    def is_ours(self) -> bool:
        """Whether it holds a relation or stands for a document, as a row of totals does not."""
        return any(self[name].strip() for name in ("arg1", "arg2", "type", "model", STORED))

    def labels(self, name: str) -> list[str]:
        return [" ".join(label.split()) for label in self[name].split(";") if label.strip()]


def documents_in(table: Table) -> Iterator[Document]:
    """The documents in their first order. Only a sorted table has to be held in memory."""
    columns = {name: table.find(name) for name in COLUMNS}
    ours = {*columns.values(), *SENTENCE_COLUMNS.values(), ANSWERED_BY}
    own = [column for column in table.columns if column not in ours]
    sizes: Counter[tuple[int, str]] = Counter()
    senses: Counter[str] = Counter()
    for row in (_Row(each, table, columns) for each in table):
        if not row.is_ours:
            notify(f"{row.place} holds no relation and no document, and is not read.")
            continue
        sizes[row.key] += 1
        senses.update(row.labels("pred_sense") + row.labels(CORRECTION))
    inventory = Inventory([label for label in senses.elements() if _is_sense(label)])
    due = sorted(sizes, key=lambda key: key[0])[::-1]
    waiting: dict[tuple[int, str], list[_Row]] = defaultdict(list)
    incomplete = 0
    for row in filter(lambda row: row.is_ours, (_Row(each, table, columns) for each in table)):
        waiting[row.key].append(row)
        while due and len(waiting[due[-1]]) == sizes[due[-1]]:
            rows = waiting.pop(due.pop())
            incomplete += _lacks_rows(rows)
            yield _document(rows, own, inventory)
    if incomplete:
        notify(
            f"{table.name} lacks part of the text of {incomplete:,} of its {len(sizes):,} "
            f"documents, as it does when rows or the column `{STORED}` are deleted. The text "
            "is made up from the arguments, with spaces between them."
        )


def _lacks_rows(rows: list[_Row]) -> bool:
    stored = [row.stored for row in rows if row.stored]
    return not stored or len({str(each.get("row")) for each in stored}) != stored[0].get("rows")


def _document(rows: list[_Row], own_columns: list[str], inventory: Inventory) -> Document:
    found = []
    for row in rows:
        with located_at(row.place):
            if any(row[name].strip() for name in RESULT_COLUMNS[1:]):
                found.append((row, _relation_record(row)))
    with located_at(rows[0].place):
        try:
            found.sort(key=lambda each: (each[0].stored.get("row", 0), each[1]["arg2"]["spans"]))
            record = _document_record(rows, [relation for _, relation in found], own_columns)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(
                f"the offsets or the cells `{STORED}` of this document have been changed "
                f"({error}). Restore them."
            ) from error
        document = document_from_record(record)
    relations = []
    for (row, _), relation in zip(found, document.relations):
        with located_at(row.place):
            relations.append(_as_corrected(relation, row, inventory))
    return replace(document, relations=tuple(relations))


def _document_record(rows: list[_Row], relations: list[Record], own_columns: list[str]) -> Record:
    shares = [s for _, s in sorted({r.stored["row"]: r.stored for r in rows if r.stored}.items())]
    first = shares[0] if shares else {}
    pieces = [(share["at"], share["text"]) for share in shares] + [(first.get("length", 0), "")]
    if _lacks_rows(rows):
        stretches = (r[name] for r in relations for name in ("connective_span", "arg1", "arg2"))
        pieces += [p for s in stretches if s for p in pieces_of(s["text"], s["spans"])]
    words = rows[0].number("words")
    has_spans = any(row["arg1_spans"] for row in rows)
    record = {
        "format": first.get("format", "parse" if has_spans else "annotate"),
        "format_version": FORMAT_VERSION,
        "id": rows[0]["document"],
        "model": rows[0]["model"] or None,
        "language": first.get("language", rows[0]["language"] or None),
        "meta": _meta(rows, own_columns, first.get("meta", {})),
        "words": None if words is None else int(words),
        "text": pieced_together(pieces),
        "relations": relations,
    }
    for name in ("sentences", "segments") if shares else ():
        record[name] = [unit for share in shares for unit in share.get(name, ())]
    return record


def _meta(rows: list[_Row], own_columns: list[str], stored: Record) -> Record:
    """The columns with one value in all of a document's rows, a user's added ones among them."""
    meta, names = dict(stored), {meta_column(name): name for name in stored}
    names = {fold(column): name for column, name in names.items()} | names
    for column in own_columns:
        name = names.get(column) or names.get(fold(column), column.strip().removeprefix("meta_"))
        cell = rows[0].source.cells.get(column)
        if any(row.source.text(column) != as_text(cell) for row in rows):
            continue
        if is_blank(cell):
            if not is_blank(meta.get(name)):
                del meta[name]
        elif not _alike(cell, meta.get(name)):
            meta[name] = as_json(cell)
    return meta


def _alike(cell: object, stored: object) -> bool:
    """A workbook gives back 2.0 as 2, and a Parquet file 2 as 2.0."""
    return cell == stored or as_text(cell) == as_text(stored)


def _relation_record(row: _Row) -> Record:
    """The relation as it was written, but for its spans, which are read from their cells."""
    record = {"arg1": _argument(row, "arg1"), "arg2": _argument(row, "arg2")}
    sense = row["pred_sense"].strip()
    if row["pred_level1"] and at_level(sense, 2) != (row["pred_level2"] or row["pred_level1"]):
        sense = row["pred_level2"] or row["pred_level1"]  # `pred_sense` has been typed over.
    kind = row["pred_type"].strip() or row["type"].strip() or "Implicit"
    connective, spans = row["pred_connective"], parse_spans(row["connective_spans"])
    # The first tables of `annotate` did not say where in Arg2 the connective stands.
    if kind.lower() == "explicit" and not row["arg2_spans"] and connective in row["arg2"]:
        start = record["arg2"]["spans"][0][0] + row["arg2"].index(connective)
        spans = ((start, start + len(connective)),) if connective else ()
    return {
        "type": labels.relation_type(kind),
        "sense": sense,
        "connective": connective,
        "confidence": row.number("pred_confidence"),
        "existence": row.number("pred_existence"),
        "status": row["pred_status"],
        **({"id": row["relation"]} if row.stored or row["relation"] else {}),
        **row.stored.get("relation", {}),
        "language": row["language"] or None,
        "connective_span": {"spans": spans, "text": connective.replace(" … ", " ")}
        if spans
        else None,
        **record,
    }


def _argument(row: _Row, name: str) -> Record:
    ends = (row.number(f"{name}_start"), row.number(f"{name}_end"))
    whole = "" if None in ends else "{:.0f}..{:.0f}".format(*ends)
    spans = parse_spans(row[f"{name}_spans"] or whole)
    if not spans or hull(spans) != ends:
        raise InputError(
            f"`{name}_start` and `{name}_end` must give the place of {name} in the text, and "
            f"agree with `{name}_spans`. Correct them, or delete the row."
        )
    return {"spans": spans, "text": row[name]}


def _is_sense(label: str) -> bool:
    return not (labels.is_placeholder(label) or labels.is_relation_type(label))


def _as_corrected(relation: Relation, row: _Row, inventory: Inventory) -> Relation:
    """A correction outranks `type`, and either outranks the model."""
    answer = predicted(relation) or relation
    kind = labels.relation_type(row["type"].strip() or answer.type)
    given = row.labels(CORRECTION)
    if not given and row.labels("pred_sense") != list(answer.senses[:1]):
        given = row.labels("pred_sense")
    spelled = (x if x in relation.senses else inventory.sense(x) for x in filter(_is_sense, given))
    senses = tuple(dict.fromkeys(spelled))
    if types := [*filter(labels.is_relation_type, given)]:
        kind = labels.relation_type(types[0])
    elif senses and kind in labels.SENSELESS_TYPES and kind == relation.type:
        kind = "Implicit"
    if not (senses or types) and kind == answer.type:
        return answer
    senses = () if kind in labels.SENSELESS_TYPES else senses or answer.senses
    if relation.checked and (kind, senses) == (relation.type, relation.senses):
        return relation
    return corrected(relation, type=kind, senses=senses)
