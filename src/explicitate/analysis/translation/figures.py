"""The figures of `compare`: a matrix of types with its key, or translations side by side."""

from collections.abc import Mapping, Sequence

import numpy as np

from explicitate.analysis.figures import ENDS, Chart, Matrix, matrix, shown
from explicitate.analysis.rows import Record

_PANELS = {
    "explicitation": "Explicitated,\n% of aligned",
    "implicitation": "Implicitated,\n% of aligned",
    "fidelity": "Meaning kept,\n% of marked",
}


def matrix_with_key(table: Matrix) -> Chart:
    chart = matrix(table)
    with chart._styled():
        [axes] = chart.figure.axes
        key = chart.figure.colorbar(axes.collections[0], shrink=0.5, format="{x:.0%}")
        key.ax.set(ylim=(0, 1), ylabel="Share of the row")
    chart.figure.set_figwidth(chart.figure.get_figwidth() + 0.9)
    return chart


def side_by_side(
    senses: Mapping[str, Sequence[Record]], names: Sequence[str], *, systems: bool
) -> Chart:
    """For each sense, a line for each translation, in a panel for each rate.

    The meaning that is kept compares only between `systems`, which have one language.
    """
    rates = [*_PANELS][: 2 + systems]
    names = [*map(shown, names)]
    height = 0.9 + len(senses) * (0.35 + 0.17 * len(names))
    chart = Chart([*names, *senses], 6.5, height)
    with chart._styled():
        grid = chart.figure.subplots(
            len(senses), len(rates), sharex="col", sharey=True, squeeze=False
        )
        for panels, (sense, rows) in zip(grid, senses.items()):
            panels[0].set_title(shown(sense), loc="left", fontsize=9, weight="bold")
            panels[0].set_yticks(range(len(names)), names)
            for axes, rate in zip(panels, rates):
                ranges = [[row[rate + end] for row in rows] for end in ENDS]
                best, low, high = 100 * np.array(ranges, float)
                axes.hlines(range(len(rows)), low, high, color="black", linewidth=0.9)
                axes.plot(best, range(len(rows)), "o", color="black", ms=4, clip_on=False)
                axes.spines[["top", "right"]].set_visible(False)
        for axes, label in zip(grid[-1], _PANELS.values()):
            axes.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
        most = max(axes.get_xlim()[1] for axes in grid[-1, :2])
        for axes, end in zip(grid[-1], (most, most, 100)):
            axes.set_xlim(0, min(end, 100))
        corrected = any(row.get("checked") for rows in senses.values() for row in rows)
        note = "With 95% intervals" + ", corrected by the checked rows" * corrected
        chart.figure.supxlabel(note, fontsize=9)
    return chart
