"""What `compare` gives: the shifts, their rates and tests, and their figures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explicitate.analysis import figures, statistics
from explicitate.analysis.labels import Selection
from explicitate.analysis.rows import Finding, Record, Rows, listed
from explicitate.analysis.sampling import DESIGN
from explicitate.analysis.translation import rates
from explicitate.analysis.translation.rates import ALL, GROUP, Checks, group_of, grouped, is_wanted
from explicitate.analysis.translation.shifts import COLUMNS, FOR_REVIEW
from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.core.relations import RELATION_TYPES
from explicitate.core.senses import CLASSES, at_level, depth

_ABSENT = "(none)"
_TESTS = ("first", "second", "direction", "marked", "difference", "difference_low")
_TESTS += ("difference_high", "p", "resampled")
_PANELS = {
    "explicitation": "Explicitated,\n% of aligned",
    "implicitation": "Implicitated,\n% of aligned",
    "fidelity": "Meaning kept,\n% of marked",
}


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
        drawn = rates.sample(self._of_any_sense, n, self._wanted, seed)
        return Rows(**listed(drawn, (*COLUMNS, DESIGN)), **FOR_REVIEW, _inputs=self._inputs)

    def matrix(self, direction: str | None = None) -> figures.Matrix:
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
        return figures.Matrix(names[0], names[-1], cells, order)

    def _chart(self) -> figures.Chart:
        rows = [row for row in self.summary if row["sense"] not in RELATION_TYPES]
        if len(grouped(rows, group_of)) > 1 or any("checked" in row for row in rows):
            return _side_by_side(rows)
        return _with_key(figures.matrix(self.matrix()))

    def _repr_html_(self) -> str:
        parts = self.summary, self.tests or self.matrix(), super()
        return "".join(part._repr_html_() for part in parts)


def comparison(
    rows: Sequence[Record], level: int, wanted: Selection, checks: Checks | None, seed: int
) -> Comparison:
    if finer := [sense for sense in wanted.senses if depth(sense) > 2]:
        raise InputError(
            f"{option('sense', finer[0])} changes where the clauses change places. "
            f"Ask for {at_level(finer[0], 2)}."
        )
    if not (shown := [row for row in rows if is_wanted(row, wanted)]):
        of = f" of {wanted}" if wanted.senses else ""
        raise InputError(f"Neither the originals nor the translations have any relation{of}.")
    groups, labels = grouped(rows, group_of), _labels(shown, level, wanted)
    summary = [row for own in groups.values() for row in rates.summary(own, labels, checks, seed)]
    statistics.remark_if_few(r["documents"] for r in summary if r["resampled"] == "documents")
    if unchecked := {name_of(row, summary) for row in summary if row.get("checked") == 0}:
        notify(
            f"No row of {', '.join(sorted(unchecked))} is checked, so its rates are the model's."
        )
    return Comparison(
        **listed(shown, COLUMNS),
        **FOR_REVIEW,
        summary=Rows(**listed(summary)),
        tests=Rows(**listed([*rates.tests(grouped(shown, group_of), seed)], _TESTS)),
        _wanted=wanted,
        _of_any_sense=rows,
    )


def _labels(rows: Sequence[Record], level: int, wanted: Selection) -> list[str]:
    if wanted.senses and level == 1:
        return wanted.senses
    found = {at_level(row["sense"], level) for row in rows}
    found |= {*CLASSES} if level == 1 and not found.isdisjoint(CLASSES) else set()
    return [ALL] * (not wanted.senses) + sorted(found, key=lambda x: (x in RELATION_TYPES, x))


def name_of(row: Record, among: Sequence[Record]) -> str:
    """A row's translation and direction, as far as they tell it from the others."""
    telling = [name for name in GROUP if len({other[name] for other in among}) > 1]
    if len(grouped(among, group_of)) == len({other["direction"] for other in among}):
        telling = ["direction"]
    return ", ".join(row[name] or _ABSENT for name in telling)


def _with_key(chart: figures.Chart) -> figures.Chart:
    with chart._styled():
        [axes] = chart.figure.axes
        key = chart.figure.colorbar(axes.collections[0], shrink=0.5, format="{x:.0%}")
        key.ax.set(ylim=(0, 1), ylabel="Share of the row")
    chart.figure.set_figwidth(chart.figure.get_figwidth() + 0.9)
    return chart


def _side_by_side(summary: Sequence[Record]) -> figures.Chart:
    """For each sense, a line for each translation, in a panel for each rate."""
    senses = grouped(summary, lambda row: row["sense"])
    names = [figures.shown(name_of(row, summary)) for row in next(iter(senses.values()))]
    height = 0.9 + len(senses) * (0.35 + 0.17 * len(names))
    chart = figures.Chart([*names, *senses], 6.5, height)
    with chart._styled():
        grid = chart.figure.subplots(len(senses), 3, sharex="col", sharey=True, squeeze=False)
        for panels, (sense, rows) in zip(grid, senses.items()):
            panels[0].set_title(figures.shown(sense), loc="left", fontsize=9, weight="bold")
            panels[0].set_yticks(range(len(names)), names)
            for axes, rate in zip(panels, _PANELS):
                ranges = [[row[rate + end] for row in rows] for end in ("", "_low", "_high")]
                best, low, high = 100 * np.array(ranges, float)
                axes.hlines(range(len(rows)), low, high, color="black", linewidth=0.9)
                axes.plot(best, range(len(rows)), "o", color="black", ms=4, clip_on=False)
                axes.spines[["top", "right"]].set_visible(False)
        for axes, label in zip(grid[-1], _PANELS.values()):
            axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
        most = max(axes.get_xlim()[1] for axes in grid[-1, :2])
        for axes, end in zip(grid[-1], (most, most, 100)):
            axes.set_xlim(0, min(end, 100))
        corrected = ", corrected by the checked rows" * any(row.get("checked") for row in summary)
        chart.figure.supxlabel(f"With 95% intervals{corrected}", fontsize=9)
    return chart
