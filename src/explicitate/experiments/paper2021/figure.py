"""Figure 2: which connective each language model chooses where the corpus has a given one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from explicitate.errors import InputError, require_extra
from explicitate.experiments.paper2021.probing import OTHER, Probe
from explicitate.files import atomic_file

_SUFFIXES = (".png", ".pdf", ".svg")
_COLUMNS = 2


def check_figure(path: Path) -> None:
    """Call it before the work starts, so that a bad name or a missing extra costs no time."""
    require_extra("plots", "matplotlib", purpose="Drawing the figure")
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"End the figure's name, {path}, with one of: {', '.join(_SUFFIXES)}.")


def draw_confusions(probes: Mapping[str, Probe], path: Path) -> None:
    from matplotlib.figure import Figure

    columns = min(_COLUMNS, len(probes))
    rows = -(-len(probes) // columns)
    figure = Figure(figsize=(5.5 * columns, 5 * rows), layout="constrained")
    for number, (name, probe) in enumerate(probes.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(f"{name}, {probe.agreement.relations:,} relations", parse_math=False)
        axes.set(xlabel="Inserted in the corpus", ylabel="Chosen by the model")
        if probe.confusion:
            _draw(axes, probe.confusion)
    with atomic_file(path) as partial:
        figure.savefig(partial, dpi=100)


def _draw(axes: Any, confusion: Mapping[str, Mapping[str, int]]) -> None:
    gold, chosen = list(confusion), [*confusion, OTHER]
    counts = np.array([[confusion[g][c] for g in gold] for c in chosen])
    # Shaded by column, or the commonest connective would leave the rest blank.
    shares = counts / counts.sum(axis=0)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_xticks(range(len(gold)), gold, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(chosen)), chosen, parse_math=False)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)
