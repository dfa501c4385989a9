"""Check that `bulk` on a local Ray gets most of `predict`'s throughput on the same cores.

Both are timed from start to exit, so starting Ray counts against `bulk`. The memory of
both must stay flat.
"""

import resource
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import against_predict as shared
import pyarrow.parquet as pq

TARGET = 0.8


def run_bulk(table, output, arguments):
    """The seconds taken, and samples of the memory of the driver and all of Ray."""
    memory, start = [], time.perf_counter()
    command = [*shared.EXPLICITATE, "bulk", table, output, "--quiet", *arguments.flags]
    with subprocess.Popen(command) as driver:
        while driver.poll() is None:
            memory.append(shared.memory_of(driver.pid))
            with suppress(subprocess.TimeoutExpired):
                driver.wait(1)
    if driver.returncode:
        raise subprocess.CalledProcessError(driver.returncode, command)
    return time.perf_counter() - start, memory


def peak_of_children():
    """The highest peak, in megabytes, of the commands that have ended so far."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6


def main():
    arguments = shared.parse_arguments(__doc__, rows=20_000)
    pairs, rows = shared.read_pairs(arguments), arguments.rows
    with tempfile.TemporaryDirectory() as folder:
        # The first use of a model prepares it, which neither side should pay for.
        shared.time_predict(shared.write_pairs(pairs[:1], Path(folder, "one.csv")), arguments)
        shared.time_predict(shared.write_pairs(pairs[::10], Path(folder, "tenth.csv")), arguments)
        small = peak_of_children()
        table, output = shared.write_pairs(pairs, Path(folder, "all.csv")), Path(folder, "out")
        baseline = shared.time_predict(table, arguments)
        large = peak_of_children()
        seconds, memory = run_bulk(table, output, arguments)
        expected, found = (
            pq.read_table(path)["pred_sense"] for path in (table.with_suffix(".parquet"), output)
        )

    print(f"predict {rows / baseline:.1f} pairs/s, bulk {rows / seconds:.1f} pairs/s")
    hours = 1e8 / rows * seconds * arguments.threads / 3600
    print(f"estimate for 100 million such pairs: {hours:,.0f} core-hours")
    shared.conclude(
        (f"share of predict's throughput: {baseline / seconds:.0%}", baseline / seconds >= TARGET),
        ("the same senses in the same order", found.equals(expected)),
        shared.memory_check(memory),
        (
            f"predict's peak: {small:.0f} MB for a tenth of the rows, {large:.0f} MB for all",
            large <= shared.MEMORY_GROWTH * small,
        ),
    )


if __name__ == "__main__":
    main()
