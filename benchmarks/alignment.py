"""Measure sentence alignment on parallel news that has been disturbed.

NTREX is parallel line by line. English is aligned with each other language, after a tenth of the
sentences were dropped or merged. With `blocks`, each side has also lost a block of up to a third
of the text, or gained one from another article. A bead counts only if it is exactly right, an
omission too. `refused` is the share of these pairs that are taken for no translations, and `caught`
that of pairs of different articles. The settings were chosen on the even-numbered articles of
eight languages (--tuning); the figures are for the other articles and languages.
"""

import argparse
import json
import os
import random
import sys
from functools import lru_cache
from pathlib import Path
from statistics import mean

import explicitate as ex
from explicitate.analysis.translation.sentences import align_sentences, word_reader

TUNING = ("arb", "deu", "fin", "hin", "rus", "tha", "tur", "zho-CN")
TARGETS = {"sentences": 95.0, "blocks": 93.0}


def disturbed(source, target, chance):
    """The right beads, as text, after some sentences are dropped or merged."""
    beads, line = [], 0
    while line < len(source):
        bead = [[source[line]], [target[line]]]
        if chance.random() < 0.1:
            side = chance.randrange(2)
            if chance.random() < 0.5 or line + 1 == len(source):
                bead[side] = []
            else:
                line += 1
                bead = [[*bead[0], source[line]], [*bead[1], target[line]]]
                bead[side] = [" ".join(bead[side])]
        beads.append(bead)
        line += 1
    return beads


def with_blocks(beads, strangers, chance):
    """A block stands at the start, at the end or anywhere. `strangers` are each side's to add."""
    most = max(len(beads) // 3, 1)
    for side in (0, 1):
        size, adding = chance.randint(1, most), chance.random() < 0.5
        last = len(beads) - size * (not adding)
        start = chance.choice([0, last, chance.randint(0, last)])
        end = start + size * (not adding)
        block = strangers[side][:size] if adding else []
        left = [sentence for bead in beads[start:end] for sentence in bead[1 - side]]
        alone = [([s], [])[:: -1 if side else 1] for s in block]
        alone += [([], [s])[:: -1 if side else 1] for s in left]
        beads = beads[:start] + alone + beads[end:]
    return beads


def numbered(beads):
    """Both texts, and the beads as the numbers of their sentences."""
    sides, numbers = ([], []), set()
    for bead in beads:
        numbers.add(tuple(tuple(range(len(s), len(s) + len(p))) for s, p in zip(sides, bead)))
        for sentences, more in zip(sides, bead):
            sentences += more
    return *sides, numbers


def cases(english, other, strangers, chance):
    """By kind of disturbance. The two sides never gain sentences of the same article."""
    plain = [disturbed(*pair, chance) for pair in zip(english, other)]
    blocks = []
    for beads in plain:
        start = chance.randrange(len(strangers[0]))
        turned = [(side * 2)[start + n * len(side) // 2 :] for n, side in enumerate(strangers)]
        blocks.append(
            with_blocks(beads, [some + more for some, more in zip(turned, strangers)], chance)
        )
    return {"sentences": [*map(numbered, plain)], "blocks": [*map(numbered, blocks)]}


def scores(cases, read):
    """F1, and the share of pairs of which nothing is aligned."""
    right = total = refused = 0
    for source, target, gold in cases:
        found = {(tuple(a), tuple(b)) for a, b in align_sentences(source, target, read)}
        right, total = right + len(found & gold), total + len(found) + len(gold)
        refused += not any(map(all, found))
    return 200 * right / total, 100 * refused / len(cases)


def articles(folder, language, tuning):
    lines = (folder / f"{language}.jsonl").read_bytes().splitlines()
    return [json.loads(line)["sentences"] for line in lines[0 if tuning else 1 :: 2]]


def joined(articles):
    return [sentence for article in articles for sentence in article]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("EXPLICITATE_DATA"))
    parser.add_argument("--joined", action="store_true", help="all articles as one long text")
    parser.add_argument("--tuning", action="store_true")
    given = parser.parse_args()
    folder = given.data / "texts" / "ntrex"
    read = lru_cache(2500)(word_reader(ex.load().model.parser.settings.encoder))
    others = sorted({file.stem for file in folder.glob("*.jsonl")} - {"eng", *TUNING})
    figures = []
    print("language  sentences    blocks   refused    caught")
    for language in TUNING if given.tuning else others:
        texts = [articles(folder, name, given.tuning) for name in ("eng", language)]
        strangers = [joined(articles(folder, name, not given.tuning)) for name in ("eng", language)]
        unrelated = [(one, other, set()) for one, other in zip(texts[0], texts[1][1:])]
        texts = [[joined(side)] for side in texts] if given.joined else texts
        made = cases(*texts, strangers, random.Random(language))
        plain, blocks = scores(made["sentences"], read), scores(made["blocks"], read)
        figures.append([plain[0], *blocks, scores(unrelated, read)[1]])
        print(f"{language:9}" + "".join(f"{figure:10.1f}" for figure in figures[-1]), flush=True)
    means = [*map(mean, zip(*figures))]
    print("mean     " + "".join(f"{figure:10.1f}" for figure in means))
    print("target   " + "".join(f"{figure:10.1f}" for figure in TARGETS.values()))
    return int(any(figure < target for figure, target in zip(means, TARGETS.values())))


if __name__ == "__main__":
    sys.exit(main())
