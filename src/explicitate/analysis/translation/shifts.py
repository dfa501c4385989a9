"""A row for each relation of an original or its translation, to read and to correct."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from explicitate.analysis.labels import known_sense
from explicitate.analysis.rows import Record
from explicitate.analysis.sampling import DESIGN
from explicitate.analysis.translation import judging
from explicitate.analysis.translation.judging import MEANINGS, SHIFTS, Link
from explicitate.analysis.translation.links import align_relations
from explicitate.analysis.translation.pairing import LINE, Parallel, Passage
from explicitate.analysis.translation.sentences import Reader
from explicitate.core import labels
from explicitate.core.documents import anchor
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify
from explicitate.core.relations import RELATION_TYPES
from explicitate.io.results.columns import CORRECTION, WRITTEN_BY, mark_in
from explicitate.io.tables.table import Table, fold, retyped, without_fraction
from explicitate.models.senses import is_weak

# Version 1 had fewer shifts, and no `translation`, `line`, `meaning` or `weak`.
_MARKS = ("compare 1", "compare 2")
SIDES = ("source", "target")
COLUMNS = (
    *("document", "line", "translation", "direction", "source_text", "target_text"),
    *("source_connective", "target_connective", "shift", CORRECTION, "sense", "meaning"),
    *("source_type", "target_type", "source_sense", "target_sense", "overlap", "weak"),
    *("source_relation", "target_relation", "source_start", "target_start"),
    *("pred_shift", WRITTEN_BY),
)
REQUIRED = ("document", "shift", "source_type", "target_type")
#: The arguments that make `Rows` of shifts a workbook to correct.
FOR_REVIEW: Record = {
    "_hidden": frozenset({"pred_shift", DESIGN, WRITTEN_BY}),
    "_choices": {CORRECTION: ("ok", *SHIFTS), "meaning": MEANINGS}
    | {f"{side}_type": RELATION_TYPES for side in SIDES},
}
UNSURE = "?"
# The corrections that name no shift, as they are written back.
_NO_NAME: dict[str | None, str] = {"right": "ok", "unsure": UNSURE}
# The shifts that the two types alone do not show, each with what the types make of it.
_REFINES = {"sense-shifted": ("kept",), "grammatical": ("explicitated", "implicitated")}
_REFINES |= dict.fromkeys(("omitted", "added"), ("unaligned",))
_NUMBERS = {"overlap": float, "line": int, "source_start": int, "target_start": int}
# A text without sentence ends would be repeated in every row.
_LONGEST_PASSAGE = 2_000


def shift_rows(
    translation: str, pair: Parallel, passages: Sequence[Passage], read: Reader
) -> Iterator[Record]:
    documents = pair.source, pair.target
    shared = {"document": pair.name, "translation": translation, WRITTEN_BY: _MARKS[-1]}
    shared["direction"] = "→".join(document.language or "?" for document in documents)
    lines = [line.start() for line in LINE.finditer(pair.source.text)]
    reached = list(accumulate((ours[0][0] if ours else 0 for ours, _ in passages), max))
    for link in align_relations(*documents, passages, read):
        if all(relation.type == "NoRel" for relation in link.relations):
            continue
        shift = judging.shift_of(link)
        place = anchor(link.source.relation) if link.source else reached[link.passages[-1]]
        row: Record = shared | {"shift": shift, "pred_shift": shift}
        row |= {"sense": judging.sense_of(link), "meaning": judging.meaning_of(link)}
        row |= {"line": bisect_right(lines, place), "overlap": round(link.overlap, 2) or None}
        for side, (name, placed) in enumerate(zip(SIDES, (link.source, link.target))):
            row[f"{name}_text"] = _text(documents[side].text, passages, link, side)
            if r := placed and placed.relation:
                row |= {f"{name}_type": r.type, f"{name}_sense": r.sense}
                row |= {"weak": name} if is_weak(r) else {f"{name}_relation": r.id}
                row[f"{name}_start"] = anchor(r)
                row[f"{name}_connective"] = r.connective if r.connective_spans else None
        yield {name: row.get(name) for name in COLUMNS}


def _text(text: str, aligned: Sequence[Passage], link: Link, side: int) -> str | None:
    parts, last = [], link.passages[0]
    for number in link.passages:
        parts += ["…"] * any(aligned[n][side] for n in range(last + 1, number))
        if sentences := aligned[number][side]:
            start, end = sentences[0][0], sentences[-1][1]
            parts.append(text[start : min(end, start + _LONGEST_PASSAGE)])
            parts += ["…"] * (end - start > _LONGEST_PASSAGE)
        last = number
    return " ".join(" ".join(parts).split()) or None


def corrected_rows(table: Table) -> list[Record]:
    """Each row once, with the shift and the meaning that a person has left it."""
    columns = {name: table.find(name) or "" for name in (*COLUMNS, DESIGN)}
    rows: dict[object, Record] = {}
    for found in table:
        row: Record = {name: found.filled(column) or None for name, column in columns.items()}
        # A file may really be named NA.
        row |= {x: found.text(columns[x]).strip() or None for x in ("document", "translation")}
        if not (row["source_type"] or row["target_type"]):
            notify(f"{table.where(found.line)} has no type on either side, and is left out.")
            continue
        with located_at(table.where(found.line)):
            row = _corrected(_parsed(row))
            is_placed = row["source_start"] is not None or row["target_start"] is not None
            first = rows.setdefault(key_of(row) if is_placed else found.line, row)
            if any(first[name] != row[name] for name in ("shift", "sense", "meaning")):
                raise InputError("an earlier copy of this row says otherwise. Delete one of them.")
            if row[CORRECTION] and first[CORRECTION] in (None, UNSURE):
                first[CORRECTION] = row[CORRECTION]
    return list(rows.values())


def key_of(row: Record) -> tuple[object, ...]:
    places = (f"{side}_{part}" for side in SIDES for part in ("start", "relation"))
    names = (retyped(row[name] or "") for name in ("translation", "direction", "document"))
    return *names, *(row[name] for name in places)


def _parsed(row: Record) -> Record:
    if row[WRITTEN_BY] not in (None, *_MARKS):
        raise InputError("the row is from a later release. Upgrade explicitate.")
    for name, relation in ((f"{side}_type", f"{side}_relation") for side in SIDES):
        row[name] = row[name] and labels.relation_type(row[name])
        row[relation] = row[relation] and without_fraction(row[relation])
    for name, kind in _NUMBERS.items():
        row[name] = row[name] and _number(row[name], kind)
    mark = mark_in(row[CORRECTION] or "")
    for name in ("shift", "pred_shift", "meaning", *[CORRECTION] * (mark not in _NO_NAME)):
        row[name] = row[name] and _one_of(MEANINGS if name == "meaning" else SHIFTS, row[name])
    row[CORRECTION] = _NO_NAME.get(mark, row[CORRECTION])
    sense = row["sense"] or "NoRel"
    row["sense"] = (labels.relation_type if labels.is_relation_type(sense) else known_sense)(sense)
    return row | {"direction": row["direction"] or "?→?"}


def _corrected(row: Record) -> Record:
    """A correction outranks a shift that is typed over, and that outranks a changed type."""
    said, usual = row["pred_shift"], judging.USUAL_MEANINGS
    by_types = judging.shift_of_types(row["source_type"], row["target_type"])
    typed = row["shift"] if row["shift"] != said else None
    fits = said == by_types or by_types in _REFINES.get(said, ())
    shift = row[CORRECTION] if row[CORRECTION] in SHIFTS else typed or (said if fits else by_types)
    # With another shift, the meaning that went with the model's is outdated.
    outdated = ("kept", "lost") if said == "implicitated" else (usual.get(said, "kept"),)
    stands = row["meaning"] and (shift == said or row["meaning"] not in outdated)
    meaning = row["meaning"] if stands else usual.get(shift, "kept")
    is_marked = row["source_type"] in labels.MARKED_TYPES and row["weak"] != "source"
    return row | {"shift": shift, "meaning": meaning if is_marked else None}


def _number(cell: str, kind: type) -> object:
    try:
        return kind(float(cell.replace(",", ".")))
    except (ValueError, OverflowError):
        raise InputError(f"'{cell:.40}' is not a number. Restore the cell, or empty it.") from None


def _one_of(names: Sequence[str], cell: str) -> str:
    if (name := next((name for name in names if fold(name) == fold(cell)), None)) is None:
        raise InputError(f"'{cell:.40}' is not one of {', '.join(names)}.")
    return name
