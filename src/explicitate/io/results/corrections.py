"""The one rule for what a person corrected in a table, as docs/corrections.md gives it."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from explicitate.core import labels
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import noticing, notify
from explicitate.core.senses import at_level, canonical, depth, is_under
from explicitate.core.text import composed
from explicitate.io.results.columns import (
    CORRECTION,
    LEVELS,
    ROLES,
    STORED,
    Cells,
    Inventory,
    Label,
    Mark,
    came_with_input,
    columns_by_role,
    is_ours,
    labels_in,
    mark_in,
    stored_in,
)
from explicitate.io.results.schema import STORED_VERSION, Stored, as_record, json_line, listed
from explicitate.io.tables.formats import format_of, open_table
from explicitate.io.tables.table import (
    Row,
    Table,
    counted,
    fold,
    retyped,
    without_fraction,
    without_surrogates,
)

_LETTERS = re.compile(r"[^\W_]+")
# Rows that agree in these, in their arguments and in `stored` if they have it, are copies of one.
_PLACE = ("document", "document_number", "id", "arg1_start", "arg2_start", "connective_spans")
_WHOLE_NUMBERS = ("relation", "document_number", "arg1_start", "arg2_start")


@dataclass(frozen=True)
class Entry:
    """A row, with its cells by role, the label that we wrote, and a person's if it is checked."""

    row: Row
    #: The file and the line, for a message.
    place: str
    cells: Cells
    stored: Stored | None
    #: None also where the arguments are `edited`, since the model never saw these.
    model: Label | None
    person: Label | None
    edited: bool
    #: Whether a person has looked at it and left it open.
    unsure: bool

    def label(self, accept_predictions: bool) -> Label | None:
        """A person's or, if that is accepted, the model's where no one has doubted it."""
        return self.person or (self.model if accept_predictions and not self.unsure else None)

    @property
    def confirms(self) -> bool:
        """Whether a person gave the model's label, or a level of it."""
        if not (self.model and self.person) or self.model.type != self.person.type:
            return False
        return is_under("".join(self.model.senses[:1]), "".join(self.person.senses[:1]))


class DocumentKey(NamedTuple):
    """What tells documents apart, also where tables are joined. A row may give only the name."""

    name: str
    number: int = 0
    length: int | None = None


class Share(NamedTuple):
    """The part of a document's text that a row stores."""

    document: DocumentKey
    start: int = 0
    size: int = 0
    is_last: bool = False


def _share_in(cells: Cells, stored: Stored | None) -> Share:
    if not stored or stored.length is None:
        return Share(DocumentKey(cells["document"]))
    document = DocumentKey(cells["document"], stored.number, stored.length)
    return Share(document, stored.at, len(stored.text), stored.is_last or stored.version == 1)


def letters_of(text: str) -> str:
    """What stays of a text when a spreadsheet has changed its spaces and quotation marks."""
    return "".join(_LETTERS.findall(composed(without_surrogates(text))))


def checksum(arg1: str, arg2: str) -> int:
    return zlib.crc32(f"{letters_of(arg1)} {letters_of(arg2)}".encode())


def comparable_id(id: str) -> tuple[str, ...]:
    """Equal for `007:3` and `7:3`, since a program may have taken the name 007 for a number."""
    return tuple(map(retyped, id.split(":")))


def stored_cell(
    row: int,
    arguments: Mapping[str, str],
    sense: str | None,
    person: Label | None = None,
    *,
    type: str = "",
) -> str:
    """The cell `stored` of a pair, by which `Corrections` sees what is typed over its row.

    `arguments` are Arg1 and Arg2 by their headings. `sense` and `type` are the model's.
    """
    first, second = arguments
    stored = Stored(
        version=STORED_VERSION,
        row=row,
        check=checksum(*arguments.values()),
        columns=None if (first, second) == ("arg1", "arg2") else (first, second),
        own=tuple(label for label in (person or Label()).senses if not canonical(label)),
    )
    return json_line(as_record(stored) | {"relation": {"type": type, "sense": sense}})


@dataclass(frozen=True)
class _Edits:
    """The cells of a row that are not as we wrote them, by column, and what they replace."""

    cells: Cells
    model: Label | None
    #: The type that stands unless a cell names another.
    type: str
    #: Whether the relation was already checked when we wrote it.
    was_checked: bool


class Corrections:
    """A table's relations, each once, with what a person made of them.

    Making it reads the table, and refuses what is unclear. `named` gives roles other headings.
    Without `others`, labels are read only from our own columns, since a column such as `sense`
    may be the gold beside a prediction. `known` are a model's labels, which need not be the PDTB's.
    """

    def __init__(
        self,
        table: Table,
        named: Mapping[str, str] | None = None,
        *,
        others: bool = True,
        known: Iterable[str] = (),
    ) -> None:
        self.table, self._is_ours, self._known = table, is_ours(table), set(known)
        #: The column of each role that the table has.
        self.columns = columns_by_role(table, named or {}, others, self._known)
        #: A person's labels by their lines, which may be those of repeated rows.
        self.checked: dict[int, Label] = {}
        #: In a table of documents, the share of each row that counts, by its line.
        self.shares: dict[int, Share] = {}
        #: The repeats of a row, by the line of the one that counts.
        self.copies: dict[int, list[Row]] = defaultdict(list)
        self._skipped: set[int] = set()
        self._unsure: set[int] = set()
        self._edited: set[int] = set()
        edits, repeats = self._survey()
        self._judge(edits)
        self._drop(repeats)
        if self._unsure:
            notify(
                f"{table.name} has {counted(len(self._unsure), 'row')} marked with ? or -, "
                "which count as not checked."
            )

    def __iter__(self) -> Iterator[Entry]:
        rows, is_placed = self.every_row(), "arg1_start" in self.columns
        return (each for each in rows if not is_placed or each.cells["arg1"] or each.cells["arg2"])

    def every_row(self) -> Iterator[Entry]:
        """Also those that have no relation, and stand for a document."""
        for row in self.table:
            if (line := row.line) not in self._skipped:
                cells = self._cells(row)
                stored, is_edited = stored_in(cells[STORED]), line in self._edited
                model = None if is_edited else self._as_written(cells, stored)[0]
                person, is_unsure = self.checked.get(line), line in self._unsure
                place, whole = self.table.where(line), self._with_copies(row)
                yield Entry(whole, place, cells, stored, model, person, is_edited, is_unsure)

    def _with_copies(self, row: Row) -> Row:
        """With what a person typed into any other column of a copy, where it has nothing itself."""
        typed = {
            column: cell
            for copy in self.copies.get(row.line, ())
            for column, cell in copy.cells.items()
            if copy.filled(column) and not row.filled(column)
            if column not in self.columns.values()
        }
        return Row(row.line, {**row.cells, **typed}) if typed else row

    def _cells(self, row: Row) -> Cells:
        found = {role: row.filled(column) for role, column in self.columns.items()}
        # A document, or one of two arguments, may really be NA.
        has_text = found.get("arg1") or found.get("arg2")
        for role in found.keys() & (("document", "arg1", "arg2") if has_text else ("document",)):
            found[role] = row.text(self.columns[role]).strip()
        for role in found.keys() & _WHOLE_NUMBERS:
            found[role] = without_fraction(found[role])
        if found.get("arg1_spans") and found.get("relation"):
            found["id"] = f"{found.get('document', '')}:{found['relation']}"
        return dict.fromkeys(ROLES, "") | found

    def _survey(self) -> tuple[dict[int, _Edits], list[list[int]]]:
        """The rows that a person has touched, and the lines of each row that is there again."""
        edits, checks, changed = {}, set(), {}
        alike: dict[int, dict[int, int | None]] = defaultdict(dict)
        is_placed, has_arguments = "arg1_start" in self.columns, "arg1" in self.columns
        for row in self.table:
            cells = self._cells(row)
            if is_placed and not any(map(cells.get, ("arg1", "arg2", "type", "model", STORED))):
                self._skipped.add(row.line)
                notify(f"{self.table.where(row.line)} holds no relation, and is not read.")
                continue
            # A mark that is filled down a column also reaches rows that hold no pair.
            is_pair = not has_arguments or (cells["arg1"] and cells["arg2"])
            if not is_pair and self._is_ours and mark_in(cells[CORRECTION]):
                cells[CORRECTION] = ""
            with located_at(self.table.where(row.line)):
                stored = stored_in(cells[STORED])
                if stored and _has_another_confidence(stored, cells):
                    raise InputError(_SORTED_APART)
                if found := self._edits(cells, stored):
                    edits[row.line] = found
            if is_placed:
                self.shares[row.line] = _share_in(cells, stored)
            if is_placed or STORED in self.columns:
                check = checksum(cells["arg1"], cells["arg2"])
                origin = hash((stored.number, stored.length, stored.row)) if stored else None
                place = (comparable_id(cells[role]) for role in _PLACE)
                alike[hash((check, *place))][row.line] = origin
                if stored and stored.check is not None and has_arguments:
                    checks.add(stored.check)
                    if check != stored.check:
                        changed[row.line] = check
        if strays := [line for line, check in changed.items() if check in checks]:
            raise InputError(f"{self.table.where(strays[0])}: {_SORTED_APART}")
        self._edited = set(changed)
        return edits, [lines for rows in alike.values() for lines in _copies(rows)]

    def _as_written(self, cells: Cells, stored: Stored | None) -> tuple[Label | None, str]:
        """The model's label, and the cell `pred_sense` that we wrote for it."""
        kind, sense = cells["pred_type"], cells["pred_sense"]
        if stored and (found := stored.relation):
            if not (answer := found.predicted if found.checked else found):
                return None, ""
            kind, sense = answer.type or kind, answer.sense or ""
            senses = listed(answer.sense, answer.senses)
        else:
            if all(role in self.columns for role in LEVELS):
                sense = "" if kind in labels.SENSELESS_TYPES else _likeliest(cells)
            senses = tuple(canonical(each) or each for each in labels_in(sense))
        if not kind and "pred_type" not in self.columns and "pred_sense" in self.columns:
            # The first tables of `annotate` had only `type`, which was corrected in place.
            kind = cells["type"] and labels.relation_type(cells["type"])
            kind = "Implicit" if sense and kind in labels.SENSELESS_TYPES else kind
        kind = labels.type_in_place_of_sense(sense) or (kind and labels.relation_type(kind))
        senses = tuple(sense for sense in senses if not labels.is_placeholder(sense))
        return Label(kind, senses) if kind or senses else None, sense

    def _edits(self, cells: Cells, stored: Stored | None) -> _Edits | None:
        model, sense = self._as_written(cells, stored)
        found = stored and stored.relation
        self._known.update(model.senses if model else (), stored.own if stored else ())
        self._known.update(listed(found.sense, found.senses) if found else ())
        written = {"pred_sense": sense}
        if found or all(role in self.columns for role in LEVELS):
            written["pred_level1"] = at_level(sense, 1)
            written["pred_level2"] = at_level(sense, 2) if depth(sense) > 1 else ""
        if model:
            written |= dict.fromkeys(("type", "pred_type"), model.type)
        said = {
            role: cells[role]
            for role, cell in written.items()
            if cells[role] not in ("", cell) and fold(cells[role]) != fold(cell)
        }
        if "pred_type" in said:
            labels.relation_type(said["pred_type"])
        # A sample to label blind has no types, but it marks the connectives that are written.
        marked = "Explicit" if cells["connective"] and cells["connective_spans"] else ""
        given = labels.relation_type(cells["type"]) if cells["type"] else marked
        kind = model.type if model else given
        # With no prediction, a type such as EntRel is a label, which a correction outranks.
        unpredicted = kind if not model and kind in labels.SENSELESS_TYPES else ""
        if cells[CORRECTION]:
            said[CORRECTION] = cells[CORRECTION]
        elif unpredicted:
            said["type"] = unpredicted
        elif cells["label"]:
            said["label"] = cells["label"]
        elif found and found.checked and not model:  # A person added it.
            said[STORED] = Label(kind, listed(found.sense, found.senses)).as_correction(kind)
        by_column = {self.columns[role]: cell for role, cell in said.items()}
        return _Edits(by_column, model, kind, bool(found and found.checked)) if said else None

    def _are_gold(self, edits: Iterable[_Edits]) -> bool:
        """Labels that came with the input are read as they were before we labelled it."""
        column = self.columns.get("label")
        cells = {(heading, cell) for each in edits for heading, cell in each.cells.items()}
        # A person may also put a column of corrections there, next to the arguments.
        is_confirming = any(cell.casefold() == "ok" for _, cell in cells)
        is_alone = all(heading == column for heading, _ in cells)
        return is_alone and not is_confirming and came_with_input(self.table, column)

    def _judge(self, edits: Mapping[int, _Edits]) -> None:
        levels = (at_level(x, n + 1) for x in sorted(self._known) for n in range(depth(x)))
        known = {label.casefold(): label for label in levels}
        are_corrections = self._is_ours and not self._are_gold(edits.values())

        def mark_of(cell: str) -> Mark | None:
            return mark_in(cell) if are_corrections and cell.casefold() not in known else None

        given: list[str] = []
        for each in edits.values():
            for cell in each.cells.values():
                if not (mark := mark_of(cell)):
                    given += labels_in(cell)
                elif mark == "right" and each.model:
                    given += each.model.senses
        inventory = Inventory(given, known.values(), corrections=are_corrections)
        for line, each in edits.items():
            marks = {mark: c for c, cell in each.cells.items() if (mark := mark_of(cell))}
            with located_at(self.table.where(line)):
                if label := _verdict(each, marks, inventory):
                    self.checked[line] = label
                elif "unsure" in marks:
                    self._unsure.add(line)

    def _drop(self, repeats: Iterable[list[int]]) -> None:
        """Of a row's copies the first stays, with what a person has said in any of them."""
        dropped: dict[int, int] = {}
        for kept, *others in repeats:
            for line in others:
                label = self.checked.get(line)
                if label and self.checked.setdefault(kept, label) != label:
                    raise InputError(
                        f"{self.table.where(line)}: this relation is also at {kept} with another "
                        "label. Delete one of the two rows."
                    )
                if line in self._unsure:
                    self._unsure.add(kept)
                self.shares.pop(line, None)
            dropped |= dict.fromkeys(others, kept)
        for row in self.table if dropped else ():
            if row.line in dropped:
                self.copies[dropped[row.line]].append(row)
        self._skipped.update(dropped)
        self._unsure -= {*dropped, *self.checked}
        if dropped:
            notify(
                f"{self.table.where(min(dropped))} is there twice, and counts once. "
                f"Repeated rows in all: {len(dropped):,}."
            )


_SORTED_APART = (
    f"the hidden cell `{STORED}` belongs to another row, as when only some columns were sorted. "
    "Undo the sort, and sort whole rows. If all other columns moved together, delete that one."
)


def _copies(origins: Mapping[int, int | None]) -> list[list[int]]:
    """Of rows that look alike, the lines of those that `stored` does not tell apart.

    A copy of only the cells that one can see has no origin, and comes after one that has.
    """
    lines: dict[int | None, list[int]] = defaultdict(list)
    for line in sorted(origins, key=lambda line: origins[line] is None):
        lines[origins[line] or next(iter(lines), None)].append(line)
    return [each for each in lines.values() if len(each) > 1]


def _has_another_confidence(stored: Stored, cells: Cells) -> bool:
    """Version 1 has no checksum. A spreadsheet may have rounded the cell to two places."""
    if stored.check is None and stored.relation and (written := stored.relation.confidence):
        shown = cells["pred_confidence"].replace(",", ".")
        return bool(re.fullmatch(r"0\.\d+", shown)) and abs(float(shown) - written) > 0.01
    return False


def _likeliest(cells: Cells) -> str:
    """Where nothing is stored, the levels of a sense tell which of them has been typed over."""
    sense, first, second = (cells[role] for role in LEVELS)
    if (second or first).casefold() in ("", at_level(sense, 2).casefold()):
        return sense
    return second or first if not second or is_under(second, first) else ""


def _verdict(edits: _Edits, marks: Mapping[Mark, str], inventory: Inventory) -> Label | None:
    """`marks` has the column of each mark. The other cells must agree, and the finest is taken."""
    model, said = edits.model or Label(), dict[str, Label]()
    for column, cell in edits.cells.items():
        if column not in marks.values() and any(label := inventory.label(cell, column)):
            said[column] = label
    if "wrong" in marks and not said:
        raise InputError(
            f"'{edits.cells[marks['wrong']]}' in `{marks['wrong']}` does not say what is right. "
            "Give the sense, or NoRel; `ok` if the model is right; or `?` to leave it open."
        )
    if "right" in marks:
        if not edits.model:
            raise InputError(f"there is no prediction for `{marks['right']}` to confirm. Label it.")
        keeps_senses = not any(label.type in labels.SENSELESS_TYPES for label in said.values())
        said[marks["right"]] = Label("", model.senses if keeps_senses else ())
    for (one, a), (other, b) in combinations(said.items(), 2):
        if _contradict(a, b):
            raise InputError(
                f"'{edits.cells[one]:.60}' in `{one}` contradicts '{edits.cells[other]:.60}' in "
                f"`{other}`. Make them agree, or undo one."
            )
    if not said:
        return None
    kind = next((label.type for label in said.values() if label.type), None)
    finest = max(said.values(), key=lambda label: [*map(depth, label.senses)]).senses
    if not kind:
        kind = "Implicit" if finest and edits.type in labels.SENSELESS_TYPES else edits.type
    if kind in labels.SENSELESS_TYPES:
        return Label(kind)
    if not (finest or model.senses or edits.was_checked) and model.type in labels.SENSELESS_TYPES:
        raise InputError(f"a relation of the type {kind} needs a sense. Put it in `{CORRECTION}`.")
    return Label(kind, finest or model.senses)


def _contradict(one: Label, other: Label) -> bool:
    if one.type and other.type and one.type != other.type:
        return True
    if one.senses and other.senses:
        coarser, finer = sorted((one.senses[0], other.senses[0]), key=len)
        return not is_under(finer, coarser)
    return any(
        a.senses and b.type in labels.SENSELESS_TYPES for a, b in ((one, other), (other, one))
    )


def corrections_guard(source: Table | None = None) -> Callable[[Path, bool], str | None]:
    """A `SafeFile`'s objection to the loss of corrections.

    Those in an untouched output came from an input, and a corrected `source` supersedes them.
    """

    def objection(output: Path, untouched: bool) -> str | None:
        if (untouched and not source) or format_of(output) not in ("csv", "tsv", "xlsx"):
            return None
        sheet = "1" if zipfile.is_zipfile(output) else None
        # An edited file that cannot be read is kept too, for not being as we wrote it.
        with (
            suppress(InputError),
            noticing(lambda _: None),
            open_table(output, required=[], sheet=sheet) as old,
        ):
            lines = sorted(Corrections(old, others=not untouched).checked) if is_ours(old) else []
            if lines and not (source and Corrections(source, others=False).checked):
                where = f"{len(lines):,}, the first in row {lines[0]}"
                return f"holds corrections that would be lost: {where}"
        return None

    return objection
