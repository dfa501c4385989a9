"""What the benchmarks share: their pairs, their baseline and their verdict."""

import argparse
import csv
import os
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import psutil

from explicitate.io.tables.formats import open_table

EXPLICITATE = [sys.executable, "-m", "explicitate"]
#: The most that peak memory may grow from the middle third of a run to the last.
MEMORY_GROWTH = 1.1


def parse_arguments(description, *file_flags, rows):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rows", type=int, default=rows)
    parser.add_argument("--model", default="base")
    parser.add_argument("--threads", type=int, default=psutil.cpu_count())
    parser.add_argument(
        "--pairs",
        default=Path(__file__).parents[1] / "examples" / "pairs.csv",
        help="a table with arg1 and arg2, repeated to make up --rows",
    )
    for flag in file_flags:
        parser.add_argument(flag, type=Path)
    arguments = parser.parse_args()
    arguments.flags = ["--model", arguments.model, "--threads", str(arguments.threads)]
    return arguments


def read_pairs(arguments):
    with open_table(arguments.pairs, required=["arg1", "arg2"]) as table:
        columns = table.column("arg1"), table.column("arg2")
        pairs = [tuple(map(row.text, columns)) for row in table]
    # A batch labels a repeated pair only once, so each round gets its number.
    rounds = (
        (f"{turn}. {first}" if turn else first, second)
        for turn in count()
        for first, second in pairs
    )
    return list(islice(rounds, arguments.rows))


def write_pairs(pairs, path):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("arg1", "arg2"), *pairs])
    return path


def run_measured(*arguments):
    """A command's seconds and peak megabytes. Linux counts this process's own peak as its least."""
    start = time.perf_counter()
    _, status, used = os.wait4(subprocess.Popen([*EXPLICITATE, *arguments]).pid, 0)
    assert status == 0
    return time.perf_counter() - start, used.ru_maxrss / 1000


def time_predict(table, arguments):
    """Seconds from start to exit."""
    return run_measured("predict", table, "-qo", table.with_suffix(".parquet"), *arguments.flags)[0]


def memory_of(pid):
    """Resident megabytes of a process and its descendants. Shared pages count in each."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [root := psutil.Process(pid), *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total / 1e6


def memory_check(samples):
    third = len(samples) // 3
    middle, last = max(samples[third : 2 * third]), max(samples[2 * third :])
    line = f"peak memory: {middle:.0f} MB in the middle third, {last:.0f} MB in the last"
    return line, last <= MEMORY_GROWTH * middle


def conclude(*checks):
    for line, passed in checks:
        print(f"{'ok  ' if passed else 'MISS'} {line}")
    sys.exit(not all(passed for _, passed in checks))
