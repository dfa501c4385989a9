"""What the cells and columns of a labelled table mean: labels as people type them, and roles."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec

from explicitate.core import labels
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify
from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES, PDTB2, PDTB3, canonical
from explicitate.io.results.schema import STORED_VERSION, Stored
from explicitate.io.tables.table import Table, fold

#: The column in which a person gives the right label, and the hidden one with what we wrote.
CORRECTION, STORED = "correction", "stored"
#: The column that names the job which wrote a workbook, and the version of its format.
WRITTEN_BY = "written_by"
LEVELS = ("pred_sense", "pred_level1", "pred_level2")
LANGUAGE_HEADINGS = ("language", "lang")
#: What a column may hold. Each is also the column's usual heading.
ROLES = tuple(
    """arg1 arg2 label correction type connective before after id split language arg2_first
    pred_sense pred_level1 pred_level2 pred_type pred_connective pred_confidence pred_existence
    pred_status pred_model document document_number relation words model written_by stored
    arg1_start arg1_end arg2_start arg2_end arg1_spans arg2_spans connective_spans""".split()  # noqa: SIM905
)
_ONLY_OURS = ("pred_sense", "pred_type", "pred_status", WRITTEN_BY, "arg1_spans")
_OTHER_HEADINGS = {
    "label": ("sense", "label"),
    "document": ("document", "doc"),
    "language": LANGUAGE_HEADINGS,
}
# Columns of ours that have no role here, and may look like senses.
_NEVER_LABELS = re.compile(r"pred_|p_|by_|meta_|sentence_|arg[12]_role|missed$|stretch$", re.I)
_OWN = re.compile(r"^own\s*:\s*", re.I)

Mark = Literal["right", "wrong", "unsure"]
_WORDS_OF_MARKS: dict[Mark, str] = {
    "right": "ok okay o.k yes y true right correct good fine same agree confirmed + = ✓ ✔ ☑ ✅ √ "
    "👍 ja oui sí sì sim tak taip evet да 是 richtig wahr waar vrai vero verdadero verdadeiro "
    "doğru",
    "wrong": "no n x wrong incorrect bad × ✗ ✘ ❌ 👎 nein non falsch faux yanlış yanliş",
    # A box that is not ticked is saved as FALSE.
    "unsure": "- -- – — ☐ n/a none false unsure skip",
}
_MARKS = {word: mark for mark, words in _WORDS_OF_MARKS.items() for word in words.split()}
_TYPE_BY_LETTERS = {fold(name): name for name in labels.TYPES} | {"norelation": "NoRel"}

_SENSE_BY_NAME = {**labels.SHORT_NAMES, **{sense.lower(): sense for sense in (*PDTB2, *PDTB3)}}
_SENSE_BY_LETTERS = {fold(name): sense for name, sense in _SENSE_BY_NAME.items()}
# Looking for near misses is slow, and so many strange labels are no slips.
_MOST_SLIPS = 100
# A column with more different values than this holds no labels.
_MOST_LABELS = 500

Cells = dict[str, str]


class Label(NamedTuple):
    """`type` is empty where a table of pairs does not give it."""

    type: str = ""
    senses: tuple[str, ...] = ()

    def as_correction(self, shown_type: str = "") -> str:
        """The cell that says so, in a row whose cell `type` is `shown_type`."""
        is_evident = self.senses and self.type in ("", shown_type or "Implicit")
        return "; ".join(self.senses if is_evident else (self.type, *self.senses))


def mark_in(cell: str) -> Mark | None:
    """What a cell says of a prediction, if it gives no label: `ok`, `no`, `?` and the like."""
    mark = cell.casefold().strip(" .!\ufe0f")
    return "unsure" if mark.endswith(("?", "？")) else _MARKS.get(mark)


def doubt_in(relation: Relation) -> str | None:
    """The `?` or the like with which a person has left it open. It is kept among its notes."""
    cell = str(relation.notes.get(CORRECTION, ""))
    return cell if mark_in(cell) == "unsure" else None


def labels_in(cell: str) -> list[str]:
    """`Result; Conjunction` has two. A type may stand before a sense, as `agree` shows it."""
    found = []
    for words in filter(None, map(str.split, cell.split(";"))):
        if labels.is_relation_type(words[0]) and canonical(" ".join(words[1:])):
            found.append(words.pop(0))
        found.append(" ".join(words))
    return found


def stored_in(cell: str) -> Stored | None:
    if not cell:
        return None
    try:
        record = json.loads(cell)
        if record["version"] <= STORED_VERSION:
            return msgspec.convert(record, Stored)
    except (ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(
            f"the cell `{STORED}` has been changed. Restore it, or empty it."
        ) from error
    raise InputError("the row is from a later release. Upgrade explicitate.")


def is_ours(table: Table) -> bool:
    """Whether we wrote it. Any other table is a user's own, whose labels correct nothing."""
    return any(map(table.find, _ONLY_OURS))


def _stored_cells(table: Table) -> Iterator[Stored]:
    if is_ours(table) and (column := table.find(STORED)):
        for row in table:
            with located_at(table.where(row.line)):
                stored = stored_in(row.filled(column))
            if stored:
                yield stored


def argument_columns(table: Table, named: Mapping[str, str | None]) -> dict[str, str]:
    """The headings of `arg1` and `arg2`: as `named`, as we wrote the table, or the usual ones."""
    stored, written = next(_stored_cells(table), None), ("arg1", "arg2")
    # A person may since have given them the usual headings.
    if stored and stored.columns and any(map(table.find, stored.columns)):
        written = stored.columns
    return {role: named.get(role) or heading for role, heading in zip(("arg1", "arg2"), written)}


def came_with_input(table: Table, column: str | None) -> bool:
    """Whether a column was in a table of pairs before we labelled it. Those stand first."""
    first = None if table.find("arg1_start") else table.find("pred_sense")
    return bool(column and first and table.columns.index(column) < table.columns.index(first))


class Inventory:
    """Tells a scheme of the user's own from PDTB senses, and those from slips.

    It is built from every label `given`, with its repeats. The `known` ones are never slips.
    Among corrections, one PDTB sense makes every strange label a slip. A user's own table may add
    labels to the PDTB's, if several rows have each.
    """

    def __init__(
        self, given: Sequence[str], known: Iterable[str] = (), *, corrections: bool = False
    ) -> None:
        given = [label for label in given if _is_sense(label, corrections)]
        own = [_OWN.sub("", label) for label in given if _OWN.match(label)]
        self._known = {label.casefold(): label for label in (*own[::-1], *known)}
        given = [x for x in given if canonical(x) or self._key(x) not in self._known]
        self._uses, self._corrections = Counter(map(str.casefold, given)), corrections
        self._first_spelling = {label.casefold(): label for label in reversed(given)}
        strange = [label for label in self._uses if not _as_pdtb(label)]
        self._meant = {label: _near_miss(label) for label in strange[:_MOST_SLIPS]}
        has_senses, only_slips = len(strange) < len(self._uses), all(self._meant.values())
        # Short names alone, such as `cause` and `contrast`, may well be part of another inventory.
        is_pdtb = labels.mostly_pdtb(given, level=3) or (has_senses and only_slips)
        self._is_pdtb = has_senses or only_slips if corrections else is_pdtb

    @staticmethod
    def _key(label: str) -> str:
        return _OWN.sub("", label).casefold()

    def label(self, cell: str, column: str) -> Label:
        given = labels_in(cell)
        types = (_type_named(label, self._corrections) for label in given)
        senses = (self.sense(x, column) for x in given if _is_sense(x, self._corrections))
        return Label(next(filter(None, types), ""), tuple(dict.fromkeys(senses)))

    def sense(self, label: str, column: str | None = None) -> str:
        if (key := self._key(label)) in self._known:
            return self._known[key]
        if not self._is_pdtb:
            return canonical(label) or self._first_spelling[key]
        if sense := _as_pdtb(key):
            return sense
        meant = self._meant.get(key)
        if not (meant or self._corrections or self._uses[key] == 1):
            return self._first_spelling[key]
        [nearest] = difflib.get_close_matches(key[:80], _SENSE_BY_NAME, n=1, cutoff=0)
        advice = f"Did you mean {meant}?" if meant else f"The nearest is {_SENSE_BY_NAME[nearest]}."
        raise InputError(
            f"'{label:.80}'{f' in `{column}`' if column else ''} is not a PDTB sense. {advice} "
            f"If it is a label of your own, write it once as 'own: {label:.80}'."
        )


def _type_named(label: str, any_type: bool) -> str | None:
    """In a user's own table `Explicit` may be a class, and only types with no sense are types."""
    named = _TYPE_BY_LETTERS.get(fold(label[:20])) if any_type else None
    return named or labels.type_in_place_of_sense(label)


def _is_sense(label: str, any_type: bool) -> bool:
    return not (labels.is_placeholder(label) or _type_named(label, any_type))


@lru_cache(maxsize=1024)
def _as_pdtb(label: str) -> str | None:
    """By its letters, `Cause > Result` is a sense too, and so is one in Turkish capitals."""
    return labels.pdtb_sense(label) or _SENSE_BY_LETTERS.get(fold(label[:100]))


def _near_miss(label: str) -> str | None:
    if close := difflib.get_close_matches(label[:80], _SENSE_BY_NAME, n=1, cutoff=0.85):
        return _SENSE_BY_NAME[close[0]]
    start = label.partition(".")[0]
    return next((name for name in CLASSES if start[3:] and name.lower().startswith(start)), None)


def columns_by_role(
    table: Table, named: Mapping[str, str], others: bool, known: Iterable[str]
) -> Cells:
    """The column of each role, less those that only share a heading with one."""
    usual, ours, columns = argument_columns(table, named), is_ours(table), {}
    for role in (role for role in ROLES if role not in named):
        found = map(table.find, _OTHER_HEADINGS.get(role, [usual.get(role, role)]))
        if column := next(filter(None, found), None):
            columns[role] = column

    def values(role: str) -> Iterator[str]:
        rows = table if role in columns else ()
        return filter(None, (row.filled(columns[role]) for row in rows))

    if "type" in columns and "pred_type" not in columns:
        is_gold = not others and "arg1_start" not in columns
        if is_gold or not any(map(labels.is_relation_type, values("type"))):
            del columns["type"]
    if ours and "split" in columns:
        is_split = any(fold(cell).startswith(("train", "test")) for cell in values("split"))
        if not (is_split and came_with_input(table, columns["split"])):
            del columns["split"]
    # A learner corpus, say, has a column of this name for something else.
    is_doubtful = came_with_input(table, columns.get(CORRECTION))
    is_doubtful |= not ours and ("label" in columns or "label" in named or not others)
    if is_doubtful and (cells := Counter(values(CORRECTION))):
        own = (label for stored in _stored_cells(table) for label in stored.own)
        if not _are_labels(cells, {*known, *own, *values("label"), *values("pred_sense")}, True):
            notify(f"{table.name}: '{columns.pop(CORRECTION)}' holds no labels, so it is not read.")
    if not ours:
        columns.pop(STORED, None)
    if ours or not others:
        columns.pop("label", None)
    columns |= {role: table.column(heading) for role, heading in named.items()}
    if ours and others and "label" not in columns and (other := _other_senses(table, columns)):
        columns["label"] = other
    return columns


def _other_senses(table: Table, columns: Cells) -> str | None:
    """The user's column that has senses in rows with no correction, whatever its heading."""
    taken = set(columns.values())
    free = [c for c in table.columns if c not in taken and not _NEVER_LABELS.match(c.strip())]
    found = {c: Counter[str]() for c in free if table.types.get(c, {str}) & {str}}
    predicted: set[str] = set()
    for row in table if found else ():
        predicted.add(row.text(columns.get("pred_sense", "")))
        if not row.filled(columns.get(CORRECTION, "")):
            for column, cells in found.items():
                if len(cells) <= _MOST_LABELS and (cell := row.filled(column)):
                    cells[cell] += 1
    holding = [
        column
        for column, cells in found.items()
        if (cells and fold(column) == "sense")
        or _are_labels(cells, predicted, fold(column).startswith("correct"))
    ]
    if holding:  # A document's own field, such as its topic, may look like a sense.
        meta = {fold(name) for stored in _stored_cells(table) for name in stored.meta} - {"sense"}
        holding = [column for column in holding if fold(column) not in meta]
    if holding[1:]:
        raise InputError(
            f"{table.name} has senses in the columns {' and '.join(map(repr, holding[:5]))}. Put "
            f"those that count in `{CORRECTION}`, or begin the other headings with meta_."
        )
    if holding:
        notify(f"{table.name}: the senses in '{holding[0]}' are read where there is no correction.")
    return next(iter(holding), None)


def _are_labels(cells: Counter[str], used: Iterable[str], marks_alone: bool) -> bool:
    """Whether most cells are senses or among the labels `used`. Marks such as `ok` count too."""
    known = {label.casefold() for cell in used for label in labels_in(cell)}
    senses = marked = 0
    for cell, count in cells.items():
        last = "".join(labels_in(cell)[-1:])
        is_label = last.casefold() in known or _as_pdtb(last) or labels.type_in_place_of_sense(last)
        if is_label or _OWN.match(last):
            senses += count
        elif mark_in(cell) or labels.is_relation_type(last):
            marked += count
    return bool(senses or (marks_alone and marked)) and 2 * (senses + marked) >= cells.total()
