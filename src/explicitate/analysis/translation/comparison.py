"""The shifts of a translation, summed up."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from explicitate.analysis import figures, statistics
from explicitate.analysis.rows import Finding, Record, Rows, listed, number
from explicitate.analysis.statistics import Array, interval, mcnemar, ratio, resampled_sums
from explicitate.analysis.translation.judging import SHIFTS
from explicitate.analysis.translation.shifts import COLUMNS
from explicitate.core.errors import InputError
from explicitate.core.relations import RELATION_TYPES
from explicitate.core.senses import CLASSES, at_level
from explicitate.io.results.columns import CORRECTION, WRITTEN_BY

ALL = "All"
_ABSENT = "(none)"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Finding):
    """A row for each relation. `summary` has the rates, by direction and sense."""

    summary: Rows

    def matrix(self, direction: str | None = None) -> figures.Matrix:
        """Each type of the source by each of the target, by default in all directions together."""
        rows = [row for row in self if direction in (None, row["direction"])]
        directions = {row["direction"] for row in rows}
        names = ["Original", "Translation"]
        if len(directions) == 1:
            names = [f"{name} ({code})" for name, code in zip(names, directions.pop().split("→"))]
        cells = ((r["source_type"] or _ABSENT, r["target_type"] or _ABSENT, 1) for r in rows)
        order = (*RELATION_TYPES, "AltLexC", "Hypophora", _ABSENT)
        return figures.Matrix(names[0], names[-1], cells, order)

    def _chart(self) -> figures.Chart:
        return figures.matrix(self.matrix())

    def _repr_html_(self) -> str:
        return self.summary._repr_html_() + self.matrix()._repr_html_() + super()._repr_html_()


def comparison(rows: Sequence[Record], level: int, seed: int) -> Comparison:
    if not rows:
        raise InputError("Neither the originals nor the translations have any relation.")
    directions = defaultdict(list)
    for row in rows:
        directions[row["direction"]].append(row)
    statistics.remark_if_few(len({r["document"] for r in rows}) for rows in directions.values())
    summary = [
        {"direction": direction, **found}
        for direction in sorted(directions)
        for found in _summary(directions[direction], level, seed)
    ]
    return Comparison(
        **listed(rows, COLUMNS),
        _hidden=frozenset({"pred_shift", WRITTEN_BY}),
        _choices={CORRECTION: SHIFTS, "source_type": RELATION_TYPES, "target_type": RELATION_TYPES},
        summary=Rows(**listed(summary)),
    )


def _summary(rows: Sequence[Record], level: int, seed: int) -> Iterator[Record]:
    counts = Counter(
        (row["document"], sense, row["shift"])
        for row in rows
        for sense in (ALL, at_level(row["sense"], level))
    )
    documents = sorted({row["document"] or "" for row in rows})
    found = {sense for _, sense, _ in counts} - {ALL}
    found |= {*CLASSES} if level == 1 and not found.isdisjoint(CLASSES) else set()
    for sense in (ALL, *sorted(found, key=lambda name: (name in RELATION_TYPES, name))):
        each = np.array([[counts[d or None, sense, shift] for shift in SHIFTS] for d in documents])
        sums = np.vstack([each.sum(axis=0), resampled_sums(each, np.random.default_rng(seed))])
        totals = dict(zip(SHIFTS, map(int, sums[0])))
        row: Record = {"sense": sense, "aligned": int(sums[0, :-1].sum())}
        row |= {shift.replace("-", "_"): total for shift, total in totals.items()}
        for name, rates in _rates(sums).items():
            low, high = interval(rates[1:, None], len(documents))[:, 0]
            if low == high == 0:  # What was never seen may still occur.
                high = min(statistics.MOST_UNSEEN / row["aligned"], 1)
                low = -high if name == "difference" else 0
            row |= {
                name: number(rates[0]),
                f"{name}_low": number(low),
                f"{name}_high": number(high),
            }
        row["mcnemar_p"] = number(mcnemar(totals["explicitated"], totals["implicitated"]))
        yield row | {"documents": len(documents)}


def _rates(sums: Array) -> dict[str, Array]:
    """As shares of the aligned relations."""
    aligned = sums[:, :-1].sum(axis=1)
    more, less = ratio(sums[:, 1], aligned), ratio(sums[:, 2], aligned)
    return {"explicitation": more, "implicitation": less, "difference": more - less}
