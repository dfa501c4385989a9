"""The papers' figures."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from explicitate.io.outputs import SafeFile
from explicitate.papers.probing import OTHER, Probe


@contextmanager
def drawing(file: SafeFile, width: float, height: float) -> Iterator[Any]:
    """Yield a figure of so many inches, which is saved if the block ends without an error."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    yield figure
    with file.writing() as draft:
        figure.savefig(draft, dpi=100)


_COLUMNS = 2


def draw_confusions(probes: Mapping[str, Probe], file: SafeFile) -> None:
    columns = min(_COLUMNS, len(probes))
    rows = -(-len(probes) // columns)
    with drawing(file, 5.5 * columns, 5 * rows) as figure:
        for number, (name, probe) in enumerate(probes.items(), 1):
            axes = figure.add_subplot(rows, columns, number)
            axes.set_title(f"{name}, {probe.agreement.relations:,} relations", parse_math=False)
            axes.set(xlabel="Inserted in the corpus", ylabel="Chosen by the model")
            if probe.confusion:
                _draw(axes, probe.confusion)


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
