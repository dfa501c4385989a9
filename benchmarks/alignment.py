"""Measure sentence alignment on parallel news, with a tenth of the sentences dropped or merged.

NTREX is parallel line by line. English is aligned with each other language, and a bead counts
only if it is exactly right, an omission too. The settings were chosen on the even-numbered
articles of eight languages (--tuning); the figures are for the other articles and languages.
"""

import argparse
import json
import os
import random
import sys
import time
from pathlib import Path
from statistics import mean

from explicitate.analysis.translation.sentences import align_sentences, word_reader

TUNING = ("arb", "deu", "fin", "hin", "rus", "tha", "tur", "zho-CN")
TARGET = 95.0


def disturbed(source, target, share, chance):
    """Both texts with some sentences dropped or merged, and the right beads."""
    sides, beads, line = ([], []), set(), 0
    while line < len(source):
        pair = [[source[line]], [target[line]]]
        if chance.random() < share:
            side = chance.randrange(2)
            if chance.random() < 0.5 or line + 1 == len(source):
                pair[side] = []
            else:
                line += 1
                pair = [[*pair[0], source[line]], [*pair[1], target[line]]]
                pair[side] = [" ".join(pair[side])]
        beads.add(tuple(tuple(range(len(s), len(s) + len(p))) for s, p in zip(sides, pair)))
        for sentences, more in zip(sides, pair):
            sentences += more
        line += 1
    return *sides, beads


def f1(cases, read):
    right = total = 0
    for source, target, gold in cases:
        found = {(tuple(a), tuple(b)) for a, b in align_sentences(source, target, read)}
        right, total = right + len(found & gold), total + len(found) + len(gold)
    return 200 * right / total


def articles(folder, language, tuning, joined):
    lines = (folder / f"{language}.jsonl").read_bytes().splitlines()
    found = [json.loads(line)["sentences"] for line in lines[0 if tuning else 1 :: 2]]
    return [[sentence for article in found for sentence in article]] if joined else found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("EXPLICITATE_DATA"))
    parser.add_argument("--share", type=float, default=0.1, help="of sentences dropped or merged")
    parser.add_argument("--joined", action="store_true", help="all articles as one long text")
    parser.add_argument("--tuning", action="store_true")
    given = parser.parse_args()
    folder = given.data / "texts" / "ntrex"
    read = word_reader()
    others = sorted({file.stem for file in folder.glob("*.jsonl")} - {"eng", *TUNING})
    english = articles(folder, "eng", given.tuning, given.joined)
    scores, start = {}, time.process_time()
    for language in TUNING if given.tuning else others:
        chance = random.Random(language)
        pairs = zip(english, articles(folder, language, given.tuning, given.joined))
        scores[language] = f1([disturbed(*pair, given.share, chance) for pair in pairs], read)
        print(f"{language:9}{scores[language]:6.1f}", flush=True)
    speed = len(scores) * sum(map(len, english)) / (time.process_time() - start)
    print(f"Mean F1 {mean(scores.values()):.1f}; the target is {TARGET}. {speed:.0f} sentences/s.")
    return int(mean(scores.values()) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
