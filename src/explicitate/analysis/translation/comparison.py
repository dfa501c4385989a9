"""The shifts summed up: their rates, corrected by a checked sample, and tests between systems."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import msgspec
import numpy as np
from scipy import sparse

from explicitate.analysis import sampling, statistics
from explicitate.analysis.figures import Chart, Matrix
from explicitate.analysis.labels import Kind, Selection
from explicitate.analysis.rows import Finding, Record, Rows, listed, number, with_ends
from explicitate.analysis.sampling import DESIGN, Design
from explicitate.analysis.statistics import Array, Sums
from explicitate.analysis.translation import figures
from explicitate.analysis.translation.judging import ALIGNED, MEANINGS, SHIFTS
from explicitate.analysis.translation.shifts import (
    COLUMNS,
    FOR_REVIEW,
    UNSURE,
    corrected_rows,
    key_of,
)
from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.core.relations import RELATION_TYPES
from explicitate.core.senses import CLASSES, at_level, depth, is_under
from explicitate.io.results.columns import CORRECTION
from explicitate.io.tables.table import Table

_Key = TypeVar("_Key")
_ALL = "All"
#: The rows of one translation into one language.
_GROUP = ("translation", "direction")

# By the name of each count: the column that it goes by, and the values that it takes in.
_COUNTS: dict[str, tuple[str, Sequence[str]]] = {"aligned": ("shift", ALIGNED)}
_COUNTS |= {shift.replace("-", "_"): ("shift", (shift,)) for shift in SHIFTS}
_COUNTS |= {"marked": ("meaning", MEANINGS)}
_COUNTS |= {f"meaning_{meaning}": ("meaning", (meaning,)) for meaning in MEANINGS}
_RATES = {
    "explicitation": ("explicitated", "aligned"),
    "implicitation": ("implicitated", "aligned"),
    "fidelity": ("meaning_kept", "marked"),
}
_COLUMN = {name: column for column, name in enumerate(_COUNTS)}
_ENOUGH_DOCUMENTS = 5
_ABSENT = "(none)"
_TESTS = (
    *("first", "second", "direction", "marked"),
    *("difference", "difference_low", "difference_high", "p", "resampled"),
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Finding):
    """A row for each relation.

    `summary` has the rates by translation and sense, and `tests` sets each two translations into
    one language against each other.
    """

    summary: Rows
    tests: Rows
    _wanted: Selection
    _of_any_sense: Sequence[Record]

    def sample(self, n: int, *, seed: int = 0) -> Rows:
        """`n` rows for a person to check, by which `compare` can then correct its rates."""
        drawn = _sample(self._of_any_sense, n, self._wanted, seed)
        return Rows(**listed(drawn, (*COLUMNS, DESIGN)), **FOR_REVIEW, _inputs=self._inputs)

    def matrix(self, direction: str | None = None) -> Matrix:
        """Each type of the source by each of the target, without the grammatical shifts."""
        rows = [
            r for r in self if direction in (None, r["direction"]) and r["shift"] != "grammatical"
        ]
        directions = {row["direction"] for row in rows}
        names = ["Original", "Translation"]
        if len(directions) == 1:
            names = [f"{name} ({code})" for name, code in zip(names, directions.pop().split("→"))]
        cells = ((r["source_type"] or _ABSENT, r["target_type"] or _ABSENT, 1) for r in rows)
        order = (*RELATION_TYPES, "AltLexC", "Hypophora", _ABSENT)
        return Matrix(names[0], names[-1], cells, order)

    def _chart(self) -> Chart:
        senses = _grouped(self.summary, lambda row: row["sense"])
        first = next(iter(senses.values()))
        if len(first) == 1 and not first[0].get("checked"):
            return figures.matrix_with_key(self.matrix())
        shown = {name: senses[name] for name in senses if name not in RELATION_TYPES}
        names = [name_of(row, first) for row in first]
        return figures.side_by_side(shown, names, systems=bool(self.tests))

    def _repr_html_(self) -> str:
        second = self.tests or self.matrix()
        return self.summary._repr_html_() + second._repr_html_() + super()._repr_html_()


def comparison(
    rows: Sequence[Record], level: int, wanted: Selection, checks: "Checks | None", seed: int
) -> Comparison:
    if finer := [sense for sense in wanted.senses if depth(sense) > 2]:
        raise InputError(
            f"{option('sense', finer[0])} changes where the clauses change places. "
            f"Ask for {at_level(finer[0], 2)}."
        )
    if not (shown := [row for row in rows if _is_wanted(row, wanted)]):
        of = f" of {wanted}" if wanted.senses else ""
        raise InputError(f"Neither the originals nor the translations have any relation{of}.")
    groups, labels = _grouped(rows, _group_of), _labels(shown, level, wanted)
    summary = [row for own in groups.values() for row in _summary(own, labels, checks, seed)]
    statistics.remark_if_few(r["documents"] for r in summary if r["resampled"] == "documents")
    if unchecked := {name_of(row, summary) for row in summary if row.get("checked") == 0}:
        notify(
            f"No row of {', '.join(sorted(unchecked))} is checked, so its rates are the model's."
        )
    return Comparison(
        **listed(shown, COLUMNS),
        **FOR_REVIEW,
        summary=Rows(**listed(summary)),
        tests=Rows(**listed([*_tests(_grouped(shown, _group_of), seed)], _TESTS)),
        _wanted=wanted,
        _of_any_sense=rows,
    )


def _labels(rows: Sequence[Record], level: int, wanted: Selection) -> list[str]:
    if wanted.senses and level == 1:
        return wanted.senses
    found = {at_level(row["sense"], level) for row in rows}
    found |= {*CLASSES} if level == 1 and not found.isdisjoint(CLASSES) else set()
    return [_ALL] * (not wanted.senses) + sorted(found, key=lambda x: (x in RELATION_TYPES, x))


def name_of(row: Record, among: Sequence[Record]) -> str:
    """A row's translation and direction, as far as they tell it from the others."""
    telling = [name for name in _GROUP if len({other[name] for other in among}) > 1]
    return ", ".join(row[name] or _ABSENT for name in telling or ["direction"])


def _grouped(rows: Iterable[Record], key: Callable[[Record], _Key]) -> dict[_Key, list[Record]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def _group_of(row: Record) -> tuple[str, ...]:
    return tuple(row[name] for name in _GROUP)


def _is_wanted(row: Record, wanted: Selection) -> bool:
    return wanted.has(Kind("", row["sense"]))


def _stratum(row: Record, wanted: Selection) -> tuple[str, ...]:
    shift = row["shift"] if row["shift"] in ALIGNED else "kept"
    return (row["translation"] or "", row["direction"], shift) if _is_wanted(row, wanted) else ()


def _sample(rows: Sequence[Record], n: int, wanted: Selection, seed: int) -> list[Record]:
    """The rare shifts are drawn as often as the kept relations, and are weighed accordingly."""
    if not isinstance(n, int) or n < 1:
        raise InputError(f"{option('sample', n)} is no number of rows. Ask for 1 or more.")
    strata = _grouped(random.Random(seed).sample(rows, len(rows)), lambda r: _stratum(r, wanted))
    drawn = sampling.interleaved(strata, seed)[:n]
    designs = (Design(k + 1, len(drawn), senses=tuple(wanted.senses)) for k in range(len(drawn)))
    return [row | {DESIGN: msgspec.json.encode(next(designs)).decode()} for _, row in drawn]


class Checks:
    """A sample's rows as a person has left them."""

    def __init__(self, table: Table, rows: Sequence[Record], accept_predictions: bool) -> None:
        said = {key_of(row): row for row in rows}
        drawn = {key_of(row): row for row in corrected_rows(table)}
        if strays := [row for key, row in drawn.items() if key not in said]:
            raise InputError(
                f"{len(strays):,} rows of {table.name}, such as one of '{strays[0]['document']}', "
                "are not of this comparison. Give that from which the sample was drawn."
            )
        if not all(row[DESIGN] for row in drawn.values()):
            notify(f"{table.name} is no {option('sample')}. Its rows must be a random choice.")
        designs = [_design(row, n, len(drawn)) for n, row in enumerate(drawn.values(), 1)]
        states = {key: _state(said[key], row, accept_predictions) for key, row in drawn.items()}
        self._wanted = [Selection(senses=each) for each in {design.senses for design in designs}]
        self._true = {key: drawn[key] for key in drawn if states[key] in ("right", "wrong")}
        if not self._true:
            raise InputError(f"{table.name} has no checked rows. Fill in its `{CORRECTION}`.")
        groups = map(_group_of, drawn.values())
        sampling.require_unselected(table.name, [*zip(designs, groups, states.values())])

    def among(self, rows: Sequence[Record]) -> list[Record]:
        return [row for row in rows if key_of(row) in self._true]

    def changes(
        self, rows: Sequence[Record], label: str, chance: np.random.Generator
    ) -> Iterator[tuple[Array, Array]]:
        """For each stratum of one group's rows, what to add to its counts, and draws of it."""
        strata = _grouped(rows, lambda row: tuple(_stratum(row, each) for each in self._wanted))
        for stratum in strata.values():
            checked = self.among(stratum)
            said = _marks(checked, label)
            true = _marks([self._true[key_of(row)] for row in checked], label)
            unchecked = _marks(stratum, label).sum(axis=0) - said.sum(axis=0)
            size = len(stratum) - len(checked)
            best, drawn = statistics.change(said, true, unchecked, size, chance)
            yield best + (known := (true - said).sum(axis=0)), drawn + known


def _state(said: Record, row: Record, accepting: bool) -> sampling.State:
    if row[CORRECTION] == UNSURE:
        return "unsure"
    if any(said[name] != row[name] for name in ("shift", "sense", "meaning")):
        return "wrong"
    return "right" if accepting or row[CORRECTION] else "blank"


def _design(row: Record, place: int, of: int) -> Design:
    try:
        return msgspec.json.decode(row[DESIGN], type=Design) if row[DESIGN] else Design(place, of)
    except msgspec.DecodeError:
        raise InputError(f"A cell `{DESIGN}` no longer says how its row was drawn.") from None


def _marks(rows: Sequence[Record], label: str) -> Array:
    """A row for each row and a column for each count, with a 1 where it is counted."""
    marks = np.zeros((len(rows), len(_COUNTS)), int)
    for place, row in enumerate(rows):
        if label == _ALL or is_under(row["sense"], label):
            marks[place] = [row[column] in values for column, values in _COUNTS.values()]
    return marks


def _units(rows: Sequence[Record]) -> tuple[str, Array]:
    """What is resampled, and a matrix that sums the rows of each."""
    documents = {row["document"] for row in rows}
    by_line = len(documents) < _ENOUGH_DOCUMENTS and all(row["line"] for row in rows)
    names = [f"{row['document']} {by_line and row['line']}" for row in rows]
    units = np.unique(names, return_inverse=True)[1]
    summing = sparse.csr_array((np.ones(len(rows), int), (units, np.arange(len(rows)))))
    return "lines" if by_line else "documents", summing


def _summary(
    rows: Sequence[Record], labels: Sequence[str], checks: Checks | None, seed: int
) -> Iterator[Record]:
    """Of one group's rows."""
    resampled, summing = _units(rows)
    about = {"documents": len({row["document"] for row in rows}), "resampled": resampled}
    checked = len(checks.among(rows)) if checks else 0
    about |= {"checked": checked} if checks else {}
    for label in labels:
        chance, each = np.random.default_rng(seed), summing @ _marks(rows, label)
        sums = statistics.summed(np.c_[each, summing.sum(axis=1)], chance)
        sums, size = sums[:-1], sums[-1:]
        if checks and checked:
            sums = sums.corrected(checks.changes(rows, label, chance), size)
        counts = {name: round(max(sums.best[column], 0)) for name, column in _COLUMN.items()}
        more, less = (each[:, _COLUMN[shift]] for shift in ("explicitated", "implicitated"))
        tests = {"p": statistics.paired_p(more - less)}
        tests["mcnemar_p"] = statistics.mcnemar(more.sum(), less.sum())
        found = {
            name: None if checked or not counts["aligned"] else number(p)
            for name, p in tests.items()
        }
        group = dict(zip(_GROUP, _group_of(rows[0])))
        yield group | {"sense": label} | counts | _rates(sums) | found | about


def _rates(sums: Sums) -> Record:
    counts, wholes = (sums[[_COLUMN[name] for name in side]] for side in zip(*_RATES.values()))
    rates = dict(zip(_RATES, zip(*statistics.rate(counts, wholes, is_share=True).with_interval())))
    rates["difference"] = statistics.difference(rates["explicitation"], rates["implicitation"])
    cells = (with_ends(name, map(number, values)) for name, values in rates.items())
    return {column: cell for each in cells for column, cell in each.items()}


def _tests(groups: Mapping[tuple[str, ...], Sequence[Record]], seed: int) -> Iterator[Record]:
    """Each two translations into one language, on the marked relations that both were given."""
    marked = {
        group: {(r["document"], r["source_start"]): r for r in rows if r["meaning"]}
        for group, rows in groups.items()
    }
    for ((one, direction), ours), ((other, its), theirs) in combinations(marked.items(), 2):
        is_alike = direction == its or "?" in direction + its  # Empty output has no language.
        if is_alike and (shared := [key for key in ours if key in theirs]):
            kept = [[side[key]["meaning"] == "kept" for key in shared] for side in (ours, theirs)]
            resampled, summing = _units([ours[key] for key in shared])
            each = summing @ np.c_[np.array(kept[0], int) - kept[1], np.ones(len(shared))]
            sums = statistics.summed(each, np.random.default_rng(seed))
            ends = statistics.interval(sums.drawn[:, 0] / sums.drawn[:, 1], sums.documents)
            row = {"first": one, "second": other, "direction": direction, "marked": len(shared)}
            row |= with_ends("difference", map(number, (sums.best[0] / len(shared), *ends)))
            yield row | {"p": number(statistics.paired_p(each[:, 0])), "resampled": resampled}
