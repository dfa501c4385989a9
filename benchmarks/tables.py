"""Are reading and writing tables linear in their size, and cheap beside labelling?

    python benchmarks/tables.py --rows 2000 --model base

Exits 1 if ten times the rows take over 15 times as long, or if reading and writing are more than
10% of the time that a row takes. Times are wall-clock.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice, pairwise
from pathlib import Path

from explicitate.api.labeller import Labeller
from explicitate.core.relations import Pair, prediction_from
from explicitate.core.runtime import Runtime
from explicitate.core.senses import CLASSES
from explicitate.io.tables.formats import FORMATS, open_table, write_table
from explicitate.io.tables.table import Row, survey
from explicitate.models.base import Model
from explicitate.models.folder import DEFAULT_MODEL
from explicitate.models.loading import load_model

EXAMPLES = Path(__file__).parents[1] / "examples" / "pairs.csv"
ARGUMENTS = ("arg1", "arg2")
MOST_GROWTH, MOST_SHARE = 15, 0.10


class InstantModel(Model):
    """Takes no time, so that what is left is the tables' own."""

    name = fingerprint = "instant"
    senses = CLASSES

    def _label(self, gaps, cache):
        return [prediction_from(dict.fromkeys(CLASSES, 0.25), truncated=False)] * len(gaps)


def make_pairs(count: int) -> list[Pair]:
    """Distinct pairs of some 25 words, about the length of those in corpora."""
    with open_table(EXAMPLES, required=ARGUMENTS) as table:
        texts = [f"{row.text('arg1')} {row.text('arg2')}" for row in table]
    pairs = islice(cycle(pairwise(texts)), count)
    return [(f"{number}. {arg1}", arg2) for number, (arg1, arg2) in enumerate(pairs)]


def seconds_to_read_and_write(count: int, format: str, folder: Path) -> float:
    def rows() -> Iterator[Row]:
        for number, (arg1, arg2) in enumerate(make_pairs(count)):
            yield Row(number, {"id": number, "arg1": arg1, "arg2": arg2})

    source, target = folder / f"in.{format}", folder / f"out.{format}"
    with source.open("wb") as file:
        made = survey(rows, name="pairs", format=format, headings=None, required=ARGUMENTS)
        write_table(made, file, format)
    start = time.perf_counter()
    Labeller(InstantModel()).predict_table(source, target)
    return time.perf_counter() - start


def seconds_to_label_a_pair(name: str, count: int) -> float:
    model, pairs = load_model(name, Runtime()), make_pairs(count + 1)
    model.predict(pairs[:1])
    start = time.perf_counter()
    model.predict(pairs[1:])
    return (time.perf_counter() - start) / count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=2000, help="the smaller table's rows")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a built-in name or a folder")
    parser.add_argument("--labelled", type=int, default=200, help="pairs to time the model on")
    options = parser.parse_args()

    labelling = seconds_to_label_a_pair(options.model, options.labelled)
    print(f"{options.model} labels {1 / labelling:,.1f} pairs a second\n")
    print(f"{'format':8}{'rows/s':>10}{'time at 10x':>14}{'share of predict':>19}")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        for format in FORMATS:
            # The first, small run pays for the imports.
            _, small, large = (
                seconds_to_read_and_write(count, format, Path(folder))
                for count in (10, options.rows, 10 * options.rows)
            )
            a_row = large / (10 * options.rows)
            growth, share = large / small, a_row / (a_row + labelling)
            print(f"{format:8}{1 / a_row:>10,.0f}{growth:>13.1f}x{share:>19.1%}")
            missed |= growth > MOST_GROWTH or share > MOST_SHARE
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
