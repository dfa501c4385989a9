"""Time and memory of reading a corpus, at one size and at ten times that size.

python benchmarks/reading.py [--relations 2000] [--data FOLDER]

Exits with 1 if either grows much faster than the corpus. With --data, also times each corpus there.
"""

import argparse
import csv
import json
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from explicitate.io.corpora.formats import read_corpus

ARG1, ARG2 = "The road was n't dry , I think .", "The bus came late , as ever ."
SENSE = "Contingency.Cause.Result"
MOST_GROWTH = 15


def write_standoff(folder: Path, relations: int, documents: int) -> Path:
    stretch = f"{ARG1} {ARG2}\n"
    lines = []
    for start in range(0, len(stretch) * (relations // documents), len(stretch)):
        gap = start + len(ARG1)
        fields = {0: "Implicit", 8: SENSE, 14: f"{start}..{gap}"}
        fields[20] = f"{gap + 1}..{gap + 1 + len(ARG2)}"
        lines.append("|".join(fields.get(index, "") for index in range(34)) + "\n")
    for name, text in {"ann": "".join(lines), "raw": stretch * len(lines)}.items():
        (folder / name).mkdir()
        for document in range(documents):
            (folder / name / f"{document}.txt").write_text(text)
    return folder


def write_conll(folder: Path, relations: int) -> Path:
    texts = {"Arg1": ARG1, "Arg2": ARG2, "Connective": "so"}
    record = {name: {"RawText": text, "CharacterSpanList": []} for name, text in texts.items()}
    line = json.dumps({"DocID": "wsj_0201", "ID": 1, "Type": "Implicit", "Sense": [SENSE]} | record)
    (folder / "relations.json").write_text(f"{line}\n" * relations)
    return folder


def write_rows(file: Path, relations: int, row: dict[str, str]) -> Path:
    with file.open("w", newline="") as stream:
        csv.writer(stream, delimiter="\t").writerows([row.keys(), *[row.values()] * relations])
    return file


RELS = {"doc": "bus", "unit1_txt": ARG1, "unit2_txt": ARG2, "orig_label": SENSE, "label": "causal"}
TABLE = {"arg1": ARG1, "arg2": ARG2, "sense": SENSE}
WRITERS = {
    "stand-off, many documents": lambda folder, n: write_standoff(folder, n, max(1, n // 50)),
    "stand-off, one document": lambda folder, n: write_standoff(folder, n, 1),
    "CoNLL": write_conll,
    "DISRPT": lambda folder, n: write_rows(folder / "eng.pdtb.bus_dev.rels", n, RELS),
    "table": lambda folder, n: write_rows(folder / "pairs.tsv", n, TABLE),
}


def seconds(path: Path) -> float:
    started = time.process_time()
    read_corpus(path)
    return time.process_time() - started


def measure(write, relations: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes, taken apart because tracing slows the reading."""
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder), relations)
        elapsed = min(seconds(path) for _ in range(2))
        tracemalloc.start()
        read_corpus(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return elapsed, peak / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--relations", type=int, default=2000, help="the smaller size")
    parser.add_argument("--data", type=Path, help="a folder of real corpora")
    arguments = parser.parse_args()
    growths = []
    for name, write in WRITERS.items():
        small, large = (measure(write, arguments.relations * times) for times in (1, 10))
        growths += [after / before for before, after in zip(small, large)]
        print(
            f"{name:26} {small[0]:5.2f} s to {large[0]:5.2f} s ({growths[-2]:4.1f} times)"
            f"  {small[1]:5.1f} MB to {large[1]:5.1f} MB ({growths[-1]:4.1f} times)"
        )
    if arguments.data:
        for name in ("biodrb", "discogem", "disrpt", "gdtb", "pcc", "ted-cdb", "ted-mdb"):
            print(f"{name:26} {seconds(arguments.data / name):5.2f} s")
    return int(max(growths) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
