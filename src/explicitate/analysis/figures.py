"""Figures for a paper: in black and grey, and in any script that a font of this computer has.

matplotlib is an extra, so it is imported only to draw.
"""

import io
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import IO, Any

import numpy as np

from explicitate.core.errors import InputError, require_extra
from explicitate.core.messages import notify
from explicitate.core.tabular import Tabular
from explicitate.core.text import clean
from explicitate.io.files import AnyPath
from explicitate.io.outputs import SafeFile

# Without dates, the same figure is the same file.
_METADATA = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
_STYLE = {
    **{"font.size": 9, "text.parse_math": False, "text.usetex": False},
    **{"pdf.fonttype": 42, "svg.hashsalt": "explicitate"},
}
_MARKERS = [(shape, fill) for shape in "os^D" for fill in ("black", "white")]
_UNITS = {
    "per_1000": "Relations per 1,000 words",
    "per_100_sentences": "Relations per 100 sentences",
    "share": "Share of relations",
}
#: How the names of a value's three columns end: its own, and those of its interval.
ENDS = ("", "_low", "_high")
_MOST_LABELS, _LONGEST_LABEL = 25, 48


def figure_file(path: AnyPath | None, inputs: Iterable[AnyPath], force: bool) -> SafeFile | None:
    """Call it before the work starts, so that a bad name or a missing extra costs no time."""
    if path is None:
        return None
    require_extra("plots", "matplotlib", purpose="Drawing the figure")
    if Path(path).suffix.lower()[1:] not in _METADATA:
        raise InputError(f"End the figure's name, {path}, with one of: .{', .'.join(_METADATA)}.")
    return SafeFile(path, inputs=inputs, force=force)


class Chart:
    """`figure` is matplotlib's, for any change that a journal asks for."""

    def __init__(self, texts: Iterable[str], width: float, height: float) -> None:
        require_extra("plots", "matplotlib", purpose="Drawing the figure")
        from matplotlib.figure import Figure

        self._style = _STYLE | {"font.family": _fonts("".join(texts))}
        with self._styled():
            self.figure = Figure(figsize=(width, height), layout="constrained")

    @contextmanager
    def _styled(self) -> Iterator[None]:
        import matplotlib

        with matplotlib.rc_context(self._style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # `_fonts` has said so.
            yield

    def _save(self, file: SafeFile) -> None:
        with file.open() as stream:
            self._write(stream, file.path.suffix.lower()[1:], 300)

    def _write(self, stream: IO[bytes], format: str, dpi: int) -> None:
        with self._styled():
            how = {"dpi": dpi, "metadata": _METADATA[format], "bbox_inches": "tight"}
            self.figure.savefig(stream, format=format, **how)

    def _repr_png_(self) -> bytes:
        self._write(stream := io.BytesIO(), "png", 110)
        return stream.getvalue()


def _fonts(text: str) -> list[str]:
    """matplotlib's own font, then installed ones for the letters that it lacks."""
    from matplotlib.font_manager import fontManager, get_font

    def order(font: Any) -> tuple[object, ...]:
        return font.name != "DejaVu Sans", "Sans" not in font.name, len(font.name), font.name

    lacking, chosen = {ord(c) for c in f"a{text}" if c.isprintable()}, []
    for font in sorted(fontManager.ttflist, key=order):
        is_plain = (font.style, font.weight, font.stretch) == ("normal", 400, "normal")
        is_usable = is_plain and "Last Resort" not in font.name and Path(font.fname).exists()
        if lacking and is_usable and (found := lacking & get_font(font.fname).get_charmap().keys()):
            lacking -= found
            chosen.append(font.name)
    if lacking:
        letters = "".join(map(chr, sorted(lacking)))
        notify(f"No font on this computer has '{letters:.20}'. Install one, such as a Noto font.")
    return chosen


def shown(name: object) -> str:
    text = clean(str(name)) or "(none)"
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def draw_dots(
    axes: Any, levels: Sequence[float], ranges: Sequence[Any], shape: str = "o", fill: str = "black"
) -> Any:
    """At each level, a dot on the line of its interval. A range is a value and its two ends."""
    best, low, high = np.array(ranges, float).reshape(-1, 3).T
    axes.hlines(levels, low, high, color="black", linewidth=0.9)
    [dots] = axes.plot(best, levels, shape, color="black", mfc=fill, ms=4.5, clip_on=False)
    return dots


def draw_counts(axes: Any, counts: Any, rows: Sequence[str], columns: Sequence[str]) -> None:
    """Each cell has its count, and is as dark as its share of the row."""
    shares = np.divide(counts, np.sum(counts, axis=1, keepdims=True).clip(1))
    axes.pcolormesh(shares, cmap="Greys", vmin=-0.08, vmax=1.15, edgecolors="white", lw=1)
    for (i, j), count in np.ndenumerate(counts):
        colour = "white" if shares[i, j] > 0.62 else "black"
        axes.text(j + 0.5, i + 0.5, f"{count:,}", ha="center", va="center", color=colour)
    slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, **slanted)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.set_ylim(len(rows), 0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def rates(rows: Sequence[Mapping[str, Any]], by: Sequence[str], measure: str, only: str) -> Chart:
    """A dot for each group and label, on a line that is its interval."""
    groups: dict[tuple[str, ...], dict[str, Mapping[str, Any]]] = {}
    totals: Counter[str] = Counter()
    for row in (row for row in rows if row["label"] != "NoRel"):
        groups.setdefault(tuple(row[name] for name in by), {})[row["label"]] = row
        totals[row["label"]] += row["count"]
    if not 0 < len(groups) <= len(_MARKERS):
        raise InputError(
            f"A figure can show 1 to {len(_MARKERS)} groups that have relations, and there are "
            f"{len(groups):,}. Group the documents by something else."
        )
    labels = list(totals)
    if len(labels) > _MOST_LABELS:
        notify(f"The figure has the {_MOST_LABELS} commonest of {len(labels):,} labels.")
        labels = [label for label, _ in totals.most_common(_MOST_LABELS)]
    measure = measure if all(row["words"] for row in rows) else "share"
    names = [", ".join(map(shown, group)) for group in groups]
    states = [_state(found[labels[0]]) for found in groups.values()]
    if is_mixed := len({*states}) > 1:
        names = [f"{name} ({state})" for name, state in zip(names, states)]
    height = 0.9 + len(labels) * (0.14 + 0.11 * len(groups))
    chart = Chart([*names, only, *map(shown, labels)], 5.5, height)
    with chart._styled():
        axes, dots = chart.figure.subplots(), []
        for place, (found, (shape, fill)) in enumerate(zip(groups.values(), cycle(_MARKERS))):
            levels = [n + (place + 1) / (len(groups) + 1) - 0.5 for n in range(len(labels))]
            ranges = [[found[label][measure + end] for end in ENDS] for label in labels]
            dots.append(draw_dots(axes, levels, ranges, shape, fill))
        for stripe in range(0, len(labels), 2):
            axes.axhspan(stripe - 0.5, stripe + 0.5, color="0.94", linewidth=0, zorder=0)
        unit = _UNITS[measure] + f", {states[0]}" * ("corrected" in rows[0] and not is_mixed)
        intervals = ", with 95% intervals" * any(row[f"{measure}_low"] is not None for row in rows)
        axes.set(
            xlabel=unit + intervals + f"\nOnly {shown(only)}" * bool(only),
            ylim=(len(labels) - 0.5, -0.5),
        )
        axes.set_xlim(left=0)
        axes.set_yticks(range(len(labels)), [*map(shown, labels)])
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
        if by:
            above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False}
            across = max(80 // (8 + max(map(len, names))), 1)
            axes.legend(dots, names, ncols=across, handletextpad=0.1, **above)
    return chart


def _state(row: Mapping[str, Any]) -> str:
    return {0: "uncorrected", 1: "corrected"}.get(row.get("corrected", 0), "partly corrected")


class Matrix(Tabular):
    """How often one side had a row's label while the other had a column's."""

    def __init__(
        self,
        down: str,
        across: str,
        cells: Iterable[tuple[str, str, int]],
        labels: Sequence[str] = (),
    ) -> None:
        self.down, self.across, self.counts = down, across, Counter[tuple[str, str]]()
        for row, column, count in cells:
            self.counts[row, column] += count
        found = {label for pair in self.counts for label in pair}
        self.labels = [*(x for x in labels if x in found), *sorted(found - {*labels})]

    def _records(self) -> Iterator[dict[str, object]]:
        for row in self.labels:
            cells = {column: self.counts[row, column] for column in self.labels}
            yield {f"{self.down} ↓  {self.across} →": row, **cells}


def matrix(table: Matrix) -> Chart:
    if not 0 < (size := len(table.labels)) <= _MOST_LABELS:
        raise InputError(f"A matrix can show 1 to {_MOST_LABELS} labels, and there are {size:,}.")
    counts = [[table.counts[row, column] for column in table.labels] for row in table.labels]
    names, sides = [*map(shown, table.labels)], [shown(table.down), shown(table.across)]
    cell = max(0.45, 0.085 * len(f"{max(map(max, counts)):,}"))
    side = cell * size + 0.5 + 0.07 * max(map(len, names))
    chart = Chart([*names, *sides], side, side)
    with chart._styled():
        axes = chart.figure.subplots()
        draw_counts(axes, counts, names, names)
        axes.set(ylabel=sides[0], xlabel=sides[1], aspect="equal")
    return chart
