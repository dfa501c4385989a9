"""A sample of relations for a person to check, and the correction of counts by what they found."""

import heapq
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, pairwise
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from explicitate.analysis.labels import Group, Kind, Labels, Selection, kind_of, known_sense
from explicitate.analysis.rows import Record, Rows, listed
from explicitate.analysis.statistics import Array, change
from explicitate.core import labels
from explicitate.core.documents import Document, anchor
from explicitate.core.errors import InputError, located_at
from explicitate.core.messages import notify, option
from explicitate.core.relations import RELATION_TYPES, Relation
from explicitate.core.senses import CLASSES, PDTB3, at_level
from explicitate.core.spans import hull
from explicitate.io.results.columns import CORRECTION, STORED, WRITTEN_BY
from explicitate.io.results.corrections import Corrections, Entry
from explicitate.io.results.relation_table import relation_row, stored_relation
from explicitate.io.tables.table import Row, Table, counted, fold, retyped

_VERSION = 2
_MISSED, DESIGN = "missed", "design"
#: Without these, a row cannot be found in the results.
REQUIRED = ("document", "relation", "arg1", "arg2")
#: What training needs to know where a row stands in its text.
PLACE: tuple[str, ...] = ("arg1_start", "arg1_end", "arg2_start", "arg2_end")
PLACE += ("connective_spans", "arg1_spans", "arg2_spans")
_SAID = ("pred_sense", "pred_level1", "pred_level2", "pred_confidence", "pred_connective")
_COLUMNS = (
    *("document", "relation", "language", "before", "arg1", "connective", "arg2", "after", "type"),
    *(*_SAID, CORRECTION, "stretch", _MISSED, "pred_type", *PLACE),
    *("model", DESIGN, STORED, WRITTEN_BY),
)
_CONTEXT = 160
_COMMA_AND_WORD = re.compile(r",(?=\s*([^\s,;]+))")
# A group with fewer checked rows in a stratum borrows those of its language, as so many in all.
_ENOUGH_ROWS = 20

#: The letters of a document's id, a relation's id, and its Arg1's: a translation may share the ids.
Key = tuple[str, str, str]
#: The type and the sense for which a relation was asked for. All other relations have neither.
Stratum = tuple[str, ...]
#: What a person has made of the model's label in a row.
State = Literal["right", "wrong", "unsure", "blank"]


class Design(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a row was drawn. It outlasts sorting, and does not give a blind row's label away."""

    row: int
    of: int
    types: tuple[str, ...] = ()
    senses: tuple[str, ...] = ()


def _stratum(kind: Kind, wanted: Selection) -> Stratum:
    if not wanted.has(kind):
        return ()
    return *[kind.type] * bool(wanted.types), *wanted.senses_above(kind.sense)


def sample(
    documents: Iterable[Document],
    n: int,
    wanted: Selection,
    *,
    blind: bool,
    uncertain: bool,
    seed: int,
) -> Rows:
    """A random sample is in random order, so that its first rows are a random sample too."""
    if not isinstance(n, int) or n < 1:
        raise InputError(f"{option('n', n)} is no number of rows. Ask for 1 or more.")
    chance, numbers = random.Random(seed), count()
    kept: dict[Stratum, list[tuple[float, int, Record]]] = defaultdict(list)
    senses, sizes = set[str](), Counter[Stratum]()
    for document in documents:
        for relation, stretch in stretches(document):
            senses.update(relation.senses)
            kind = kind_of(relation, document.language)
            is_doubted = not relation.checked and relation.confidence is not None
            if uncertain and not (is_doubted and wanted.has(kind)):
                continue
            sizes[stratum := () if uncertain else _stratum(kind, wanted)] += 1
            best, rank = kept[stratum], -_certainty(relation) if uncertain else chance.random()
            if len(best) < n or rank > best[0][0]:
                push = heapq.heappush if len(best) < n else heapq.heapreplace
                push(best, (rank, -next(numbers), _row(document, relation, stretch)))
    by_strata = bool(wanted.types or wanted.senses) and not uncertain
    if not (any(sizes) if by_strata else sizes):
        which = "unchecked relations with a model's confidence" if uncertain else "relations"
        raise InputError(f"There are no {which}{f' of {wanted}' if str(wanted) else ''} to draw.")
    if sizes.total() < n:
        notify(f"There are only {sizes.total():,} relations to draw, so the sample has them all.")
    in_order = {stratum: [row for *_, row in sorted(best)[::-1]] for stratum, best in kept.items()}
    drawn = interleaved(in_order, seed)[:n]
    if by_strata:
        notify(
            f"The sample has {sum(bool(stratum) for stratum, _ in drawn):,} of the "
            f"{sizes.total() - sizes[()]:,} relations that the model takes for {wanted}. Its other "
            "rows show how many such relations the model has overlooked, so check those too."
        )
    left_out = {*_SAID, "pred_type", STORED} if blind else set()
    left_out |= {"stretch", _MISSED, DESIGN} if uncertain else set()
    fixed: Record = dict.fromkeys(("type", CORRECTION)) if blind else {}
    way = "uncertain" if uncertain else "strata" if by_strata else "random"
    fixed[WRITTEN_BY] = f"sample {_VERSION} {way}"
    rows = []
    for place, (_, row) in enumerate(drawn, 1):
        design = Design(place, len(drawn), tuple(wanted.types), tuple(wanted.senses))
        row |= fixed | {DESIGN: msgspec.json.encode(design).decode()}
        rows.append({name: row[name] for name in _COLUMNS if name not in left_out})
    # Strata stay in sight, so that a copy of the visible cells is not taken for a plain sample.
    hidden = {"pred_level1", "pred_level2", "pred_type", *PLACE, STORED, WRITTEN_BY}
    return Rows(
        **listed(rows),
        _hidden=frozenset(hidden if by_strata else {*hidden, DESIGN}),
        _choices={"type": RELATION_TYPES},
        _senses=senses_to_offer(senses),
    )


def interleaved(strata: Mapping[Stratum, list[Record]], seed: int) -> list[tuple[Stratum, Record]]:
    """Down to any row, those asked for are half, in equal parts, for as long as each lasts."""
    placed = []
    for stratum, rows in strata.items():
        chance = random.Random(f"{seed} {stratum}")
        step = sum(map(bool, strata)) if stratum else 1
        placed += [((n + chance.random()) * step, stratum, row) for n, row in enumerate(rows)]
    return [(stratum, row) for _, stratum, row in sorted(placed, key=lambda each: each[0])]


def senses_to_offer(found: Iterable[str]) -> list[str]:
    own = sorted(set(found))
    return [*PDTB3, *own] if all(at_level(sense, 1) in CLASSES for sense in own) else own


def stretches(document: Document) -> Iterator[tuple[Relation, tuple[int, int]]]:
    """Each relation, with the text from its place to that of the next.

    The stretches share out the whole text, so every missed relation lies in just one of them.
    """
    relations = sorted(document.relations, key=anchor)
    return zip(relations, pairwise(chain([0], map(anchor, relations[1:]), [len(document.text)])))


def _certainty(relation: Relation) -> float:
    """The probability that the relation is there, and has this class."""
    return (relation.confidence or 0.0) * (relation.existence or 1.0)


def _row(document: Document, relation: Relation, stretch: tuple[int, int]) -> Record:
    text, written = document.text, relation.connective if relation.connective_spans else None
    start, end = hull((*relation.arg1_spans, *relation.arg2_spans, *relation.connective_spans))
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    return relation_row(relation) | {
        STORED: stored_relation(relation),
        "document": document.id,
        "model": document.model,
        "before": " ".join(before.split()[start > _CONTEXT :]),
        "connective": written,
        "after": " ".join(after.split()[: -1 if end + _CONTEXT < len(text) else None]),
        "stretch": " ".join(text[slice(*stretch)].split()),
        _MISSED: None,
    }


class Check(NamedTuple):
    """What a relation really is, and those that the model missed between it and the next.

    Once it is found in the results, it has their group, and the kind that they `said` it was.
    """

    place: str
    language: str
    true: Kind
    missed: tuple[Kind, ...]
    group: Group = ()
    said: Kind = Kind("")


class CheckedSample:
    """The rows of a random sample that a person has checked."""

    def __init__(self, table: Table, accept_predictions: bool) -> None:
        ids, missed = [*map(table.column, REQUIRED[:3])], table.find(_MISSED) or ""
        corrections = Corrections(table)
        entries = [entry for entry in corrections if entry.cells["arg1"]]
        designs = list(_designs(table, [entry.row for entry in entries]))
        # Two samples in one table are a sample by the strata of both.
        asked = dict.fromkeys((design.types, design.senses) for design in designs)
        self._wanted = [Selection(*each) for each in asked]
        self._checks: dict[Key, Check] = {}
        overlooked = [entry.row.filled(missed) for entry in entries]
        for entry, cell in zip(entries, overlooked):
            type, senses = entry.label(accept_predictions) or ("", ())
            if senses or type in labels.SENSELESS_TYPES:
                written = labels.connectives(entry.cells["connective"])
                true = kind_of(Relation("", "", type or "Implicit", senses, written), None)
                with located_at(place := table.where(entry.row.line)):
                    lacking = tuple(_missed(cell))
                    copies = [entry.row, *corrections.copies.get(entry.row.line, ())]
                    cells = filter(None, (copy.filled(missed) for copy in copies))
                    if any(Counter(_missed(other)) != Counter(lacking) for other in cells):
                        raise InputError(f"a copy of this row differs in `{_MISSED}`. Delete one.")
                document, relation, arg1 = (entry.row.text(name).strip() for name in ids)
                check = Check(place, entry.cells["language"], true, lacking)
                self._checks[fold(retyped(document)), retyped(relation), fold(arg1)] = check
        if not self._checks:
            raise InputError(f"{table.name} has no checked rows. Give the corrected sample.")
        states = (_state(entry, accept_predictions) for entry in entries)
        languages = (entry.cells["language"] for entry in entries)
        require_unselected(table.name, list(zip(designs, languages, states)))
        self._ids = {key[:2] for key in self._checks}
        self.has_missed = any(overlooked)
        if not self.has_missed:
            notify(
                f"The column `{_MISSED}` of {table.name} is empty, so the rates still leave out "
                "the relations that the model did not find."
            )

    def stratum(self, kind: Kind) -> tuple[object, ...]:
        """Relations in one stratum were equally likely to be drawn, and have one language."""
        return kind.language, *(_stratum(kind, wanted) for wanted in self._wanted)

    def found_in(self, document: Document, group: Group) -> Iterator[tuple[Key, Check]]:
        name = fold(retyped(document.id))
        for r in (r for r in document.relations if (name, retyped(r.id)) in self._ids):
            if check := self._checks.get(key := (name, retyped(r.id), fold(r.arg1))):
                said = kind_of(r, document.language)
                true = check.true._replace(language=said.language)
                missed = tuple(kind._replace(language=said.language) for kind in check.missed)
                yield key, check._replace(true=true, missed=missed, group=group, said=said)

    def require_found(self, found: Mapping[Key, Check]) -> None:
        """Only whole languages of a sample may be left out of the count."""
        languages = {check.language for check in found.values()}
        strays = [check for key, check in self._checks.items() if key not in found]
        if strays := [check for check in strays if check.language in languages or not found]:
            raise InputError(
                f"{strays[0].place} is no relation of these results ({len(strays):,} such rows). "
                "Count the results from which the sample was drawn, and leave its cells "
                "`document`, `relation` and `arg1` as they were."
            )


def _designs(table: Table, rows: Sequence[Row]) -> Iterator[Design]:
    """Version 1 had no strata, and only the table's order says in which its rows were drawn."""
    written_by, design = (table.find(name) or "" for name in (WRITTEN_BY, DESIGN))
    if not all(row.filled(written_by) for row in rows):
        notify(f"{table.name} has rows that are not from `sample`. They must be a random choice.")
    for number, row in enumerate(rows, 1):
        match row.filled(written_by).split(), row.filled(design):
            case ["sample", version, _], _ if version not in ("1", str(_VERSION)):
                raise InputError(f"{table.name} is from a later release. Upgrade explicitate.")
            case (["sample", "1", "random"], _) | (["sample", _, "random"] | [], ""):
                yield Design(number, len(rows))
            case ["sample", _, "random" | "strata"] | [], cell:
                try:
                    yield msgspec.json.decode(cell, type=Design)
                except msgspec.DecodeError:
                    raise InputError(
                        f"{table.where(row.line)}: the cell `{DESIGN}` no longer says how the "
                        "row was drawn, so it cannot be weighed. Restore it."
                    ) from None
            case _:
                raise InputError(
                    f"The rows of {table.name} were not drawn at random, so they cannot correct "
                    f"a rate. Draw them with `sample`, without {option('uncertain', True)}."
                )


def _state(entry: Entry, accepting: bool) -> State:
    if not entry.label(accepting):
        return "unsure" if entry.unsure else "blank"
    return "right" if entry.confirms or not (entry.model and entry.person) else "wrong"


def require_unselected(name: str, rows: Sequence[tuple[Design, object, State]]) -> None:
    """Rows that were picked for being wrong are no random sample. Each comes with its language.

    A person may stop partway down, or leave out a language. Of a blind sample they cannot have
    picked the mistakes.
    """
    by_language: dict[object, list[State]] = defaultdict(list)
    for _, language, state in sorted(rows, key=lambda row: row[0].row):
        by_language[language].append(state)
    # A language with no checked row is simply left out.
    begun = [states for states in by_language.values() if {"right", "wrong"} & {*states}]
    found = Counter(state for states in begun for state in states)
    deleted = any(design.of > len(rows) for design, _, _ in rows)
    advice = f"If an empty correction means right, add {option('accept_predictions', True)}."
    if any(map(_skips_more_than_it_confirms, begun)) or (
        not found["right"] and (found["blank"] or deleted)
    ):
        others = f"{found['blank']:,} have no correction. {advice}"
        raise InputError(
            f"{name} seems to be checked only where the model was wrong, in one language at least: "
            f"{found['right']:,} of its {found['right'] + found['wrong']:,} checked rows confirm "
            f"the model, and {others if found['blank'] else 'rows were deleted.'} "
            "For a rate, check all rows from the top, also those that are right."
        )
    if found["blank"]:
        notify(f"{found['blank']:,} rows of {name} have no correction, and are not used. {advice}")
    places = {design.row for design, _, _ in rows}
    if gaps := max(places) - len(places):
        notify(
            f"{name} lacks {counted(gaps, 'row')} of the sample. If the model was wrong there, the "
            "rates are off: put such rows back, and correct them."
        )


def _skips_more_than_it_confirms(states: Sequence[State]) -> bool:
    last = max(place for place, state in enumerate(states) if state in ("right", "wrong"))
    return states[:last].count("blank") > states.count("right")


def _as_separator(comma: re.Match[str]) -> str:
    """Before a type or a sense, a comma begins a relation. Any other is part of a connective."""
    return ";" if labels.is_relation_type(comma[1]) or labels.pdtb_sense(comma[1]) else ","


def _missed(cell: str) -> Iterator[Kind]:
    """`Explicit Contingency because; Expansion; EntRel`: a type, a sense, a connective."""
    for entry in re.split("[;\n]", _COMMA_AND_WORD.sub(_as_separator, cell)):
        words = entry.split()
        if not words or entry.strip().lower() in ("none", "no", "0", "-"):
            continue
        type = labels.relation_type(words.pop(0)) if labels.is_relation_type(words[0]) else None
        if type in labels.SENSELESS_TYPES:
            yield Kind(type)
        elif words and (labels.pdtb_sense(sense := known_sense(words[0])) or type):
            connective = " ".join(words[1:]) or None
            type = type or ("Explicit" if connective else "Implicit")
            yield Kind(type, sense, connective if type in labels.MARKED_TYPES else None)
        else:
            raise InputError(
                f"'{entry.strip():.60}' in `{_MISSED}` names no sense. Write a type, a sense and "
                "any connective, as in: Explicit Contingency because; Implicit Expansion"
            )


def require_fine_enough(checks: Iterable[Check], said: Sequence[Kind], reported: Labels) -> None:
    """A row checked as Contingency would count against Cause, though it may well be one."""
    wanted, given = reported.selection, {kind.sense for kind in said}
    found = {reported.cut_at(kind.sense) for kind in filter(wanted.has, said) if kind.sense}
    told_apart = sorted({*found, *wanted.senses})
    for check in checks:
        for sense in {kind.sense for kind in (check.true, *check.missed)} - given:
            if finer := next((each for each in told_apart if each.startswith(f"{sense}.")), None):
                raise InputError(
                    f"{check.place} has only {sense}, which does not say whether it is {finer}. "
                    "Give senses as fine as those that you count."
                )


class Correction:
    """By how much the counts are off in each stratum of each language that has checked rows.

    A stratum's errors are scaled to its own size, which weighs its rows. `strata` has a row for
    each kind of relation, with a 1 in the column of its stratum. `rows` counts each group's checks.
    """

    def __init__(self, sample: CheckedSample, checks: Sequence[Check], kinds: Sequence[Kind]):
        self._kinds, self._has_missed = kinds, sample.has_missed
        self._languages = Counter(check.said.language for check in checks)
        self.rows = Counter(check.group for check in checks)
        of_kinds = [sample.stratum(kind) for kind in kinds]
        strata = [each for each in dict.fromkeys(of_kinds) if each[0] in self._languages]
        self.strata = np.array([[ours == each for each in strata] for ours in of_kinds], int)
        self._checks = [[c for c in checks if sample.stratum(c.said) == each] for each in strata]

    def _of_group(
        self, group: Group, kinds: Array
    ) -> Iterator[tuple[int, list[Check], list[Check]]]:
        """Each of its strata, with its own checks, and those that say how the model errs there."""
        for stratum, size in enumerate(kinds @ self.strata):
            own = [check for check in self._checks[stratum] if check.group == group]
            if size:
                is_enough = len(own) >= min(_ENOUGH_ROWS, size)
                yield stratum, own, own if is_enough else self._checks[stratum]

    def remark(self, groups: Iterable[tuple[Group, Array]]) -> None:
        """`groups` come with their count of each kind."""
        if unchecked := {kind.language for kind in self._kinds} - self._languages.keys():
            names = ", ".join(sorted(code or "an unknown language" for code in unchecked))
            notify(
                f"The sample has no checked row in {names}. One language is never corrected by "
                "another, so those counts stay the model's. A group that has many is in no test."
            )
        for code, rows in self._languages.items():
            if rows < _ENOUGH_ROWS:
                notify(
                    f"The counts in {code or 'an unknown language'} are corrected by only "
                    f"{counted(rows, 'checked row')}, so they may be far off. Check more rows."
                )
        if any(own != used for each in groups for _, own, used in self._of_group(*each)):
            notify(
                f"Some groups have fewer than {_ENOUGH_ROWS} checked rows, so the model is taken "
                "to err alike in all texts of their language, which draws their rates together. "
                "Check more rows to correct each by itself."
            )

    def changes(
        self,
        group: Group,
        kinds: Array,
        marks: Callable[[Sequence[Kind]], Array],
        random: np.random.Generator,
    ) -> Iterator[tuple[int, tuple[Array, Array]]]:
        """For each stratum, what to add to the group's sums of the `marks`, and draws of it."""
        for stratum, own, used in self._of_group(group, kinds):
            # The group's checked rows are known, and only the rest are estimated.
            said, true, missed = (each.sum(axis=0) for each in _marked(own, marks))
            known, found = true + missed - said, kinds * self.strata[:, stratum]
            unchecked, rows = found @ marks(self._kinds) - said, found.sum() - len(own)
            said, true, missed = _marked(used, marks)
            missed = missed if self._has_missed else None
            worth = 1 if own == used else min(_ENOUGH_ROWS / len(used), 1)
            best, drawn = change(said, true, unchecked, rows, random, missed, worth)
            yield stratum, (best + known, drawn + known)


def _marked(checks: Sequence[Check], marks: Callable[[Sequence[Kind]], Array]) -> list[Array]:
    """What was said, what is true and what was missed, each with a row for each check."""
    owners = [row for row, check in enumerate(checks) for _ in check.missed]
    kinds = [kind for check in checks for kind in check.missed]
    missed = np.equal.outer(range(len(checks)), owners) @ marks(kinds)
    return [marks([c.said for c in checks]), marks([c.true for c in checks]), missed]
