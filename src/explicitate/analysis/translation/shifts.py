"""A row for each relation of an original or its translation, to read and to correct."""

from collections.abc import Iterator, Sequence

from explicitate.analysis.labels import known_sense
from explicitate.analysis.results import with_sentences
from explicitate.analysis.rows import Record
from explicitate.analysis.translation.judging import SHIFTS, judge, shift_of_types
from explicitate.analysis.translation.links import Link, align_relations
from explicitate.analysis.translation.pairing import Parallel, Passage, passages
from explicitate.analysis.translation.sentences import Reader
from explicitate.core import labels
from explicitate.core.documents import anchor
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify
from explicitate.io.results.columns import CORRECTION, WRITTEN_BY
from explicitate.io.tables.table import Table, fold

_VERSION = 1
SIDES = ("source", "target")
COLUMNS = (
    *("document", "direction", "source_text", "target_text", "source_connective"),
    *("target_connective", "shift", CORRECTION, "sense", "source_type", "target_type"),
    *("source_sense", "target_sense", "overlap", "source_relation", "target_relation"),
    *("source_start", "target_start", "pred_shift", WRITTEN_BY),
)
REQUIRED = ("document", "shift", "source_type", "target_type")
# A text without sentence ends would be repeated in every row.
_LONGEST_PASSAGE = 2_000
_SHIFT_BY_NAME = {fold(shift): shift for shift in SHIFTS}


def shift_rows(pair: Parallel, read: Reader) -> Iterator[Record]:
    documents = with_sentences(pair.source), with_sentences(pair.target)
    aligned = list(passages(*documents, read))
    direction = "→".join(document.language or "?" for document in documents)
    for link in align_relations(*documents, aligned, read):
        relations = [placed.relation if placed else None for placed in (link.source, link.target)]
        if all(r is None or r.type == "NoRel" for r in relations):
            continue
        shift, sense = judge(*relations)
        row: Record = {"document": pair.name, "direction": direction, "sense": sense}
        row |= {"shift": shift, "pred_shift": shift, WRITTEN_BY: f"compare {_VERSION}"}
        row["overlap"] = link.overlap and round(link.overlap, 2)
        for side, (name, r) in enumerate(zip(SIDES, relations)):
            row[f"{name}_text"] = _text(documents[side].text, aligned, link, side)
            if r:
                row |= {f"{name}_type": r.type, f"{name}_sense": r.sense}
                row |= {f"{name}_relation": r.id, f"{name}_start": anchor(r)}
                row[f"{name}_connective"] = r.connective if r.connective_spans else None
        yield {name: row.get(name) for name in COLUMNS}


def _text(text: str, aligned: Sequence[Passage], link: Link, side: int) -> str:
    parts, last = [], link.passages[0]
    for number in link.passages:
        parts += ["…"] * any(aligned[n][side] for n in range(last + 1, number))
        if sentences := aligned[number][side]:
            start, end = sentences[0][0], sentences[-1][1]
            parts.append(text[start : min(end, start + _LONGEST_PASSAGE)])
            parts += ["…"] * (end - start > _LONGEST_PASSAGE)
        last = number
    return " ".join(" ".join(parts).split())


def corrected_rows(table: Table) -> Iterator[Record]:
    """A correction outranks a shift that is typed over, and that outranks the two types."""
    columns = {name: table.find(name) or "" for name in COLUMNS}
    for found in table:
        row: Record = {name: found.text(column).strip() or None for name, column in columns.items()}
        if not (row["source_type"] or row["target_type"]):
            notify(f"{table.where(found.line)} has no type on either side, and is left out.")
            continue
        with located_at(table.where(found.line)):
            if row[WRITTEN_BY] not in (None, f"compare {_VERSION}"):
                raise InputError("the row is from a later release. Upgrade explicitate.")
            for name in ("source_type", "target_type"):
                row[name] = row[name] and labels.relation_type(row[name])
            for name in (CORRECTION, "shift", "pred_shift"):
                row[name] = row[name] and _shift(row[name])
            for name, kind in (("overlap", float), ("source_start", int), ("target_start", int)):
                row[name] = row[name] and _number(row[name], kind)
            sense = row["sense"] or "NoRel"
            is_type = labels.is_relation_type(sense)
            row["sense"] = labels.relation_type(sense) if is_type else known_sense(sense)
        by_types = shift_of_types(row["source_type"], row["target_type"])
        stands = row["shift"] not in (None, row["pred_shift"])
        stands = stands or (by_types, row["shift"]) == ("kept", "sense-shifted")
        row["shift"] = row[CORRECTION] or (row["shift"] if stands else by_types)
        yield row | {"direction": row["direction"] or "?→?"}


def _number(cell: str, kind: type) -> object:
    try:
        return kind(float(cell.replace(",", ".")))
    except (ValueError, OverflowError):
        raise InputError(f"'{cell:.40}' is not a number. Restore the cell, or empty it.") from None


def _shift(name: str) -> str:
    if (shift := _SHIFT_BY_NAME.get(fold(name))) is None:
        raise InputError(f"'{name:.40}' is not one of {', '.join(SHIFTS)}.")
    return shift
