"""`parse` against that of `base@2`, and its time and memory as a document grows.

python benchmarks/parse_speed.py TEXT [--model base] [--words 4000]
"""

import argparse
import re
import resource
import time
from pathlib import Path

from against_predict import conclude

import explicitate

LEAST_RATIO = {"base": 1, "open": 1.7, "small": 5}
MOST_MB, GROWTH, MOST_COST, ROUNDS = 500, 4, 1.3, 4


def words_a_second(job, text, words):
    part = text[: list(re.finditer(r"\S+", text))[words].start()]
    start = time.perf_counter()
    job(part)
    return words / (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help=f"prose of {GROWTH} times as many words, or more")
    parser.add_argument("--model", default="base")
    parser.add_argument("--words", type=int, default=4000)
    options = parser.parse_args()
    text, words = options.text.read_text(encoding="utf-8"), options.words
    parse = explicitate.load(options.model).parse
    _, short, long = (words_a_second(parse, text, n) for n in (700, words, GROWTH * words))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    other = explicitate.load("base@2").parse
    # In turns, and the best of each, since a shared machine's speed wanders.
    rounds = [[words_a_second(job, text, words) for job in (other, parse)] for _ in range(ROUNDS)]
    old, new = map(max, zip(*rounds))
    print(f"words a second: {options.model} {new:.0f}, base@2 {old:.0f}")
    conclude(
        (f"ratio: {new / old:.2f}", new / old >= LEAST_RATIO.get(options.model, 1)),
        (f"peak memory: {peak:.0f} MB", peak < MOST_MB),
        (
            f"a word's cost at {GROWTH} times the length: {short / long:.2f}",
            short < MOST_COST * long,
        ),
    )


if __name__ == "__main__":
    main()
