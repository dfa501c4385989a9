"""Measure `compare` as a check of translations, on parallel news in which relations are broken.

broken_relations.tsv is model-labelled: it swaps one connective of a translated sentence of NTREX
for one of another sense. Each article is compared as it was translated, and with its swaps. A
sentence is flagged if a relation in it is changed or lost. Precision and recall are those on each
such sentence in its two forms, so half are broken. `alarms` is the share of all faithful sentences
that are flagged, and `unaligned` that of their rows. The settings were chosen on the even-numbered
articles (--tuning), and the figures are for the others.
"""

import argparse
import csv
import json
import os
import warnings
from collections import Counter
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import explicitate as ex

TARGET = 85.0
# These are compared in all their articles, and the rest only in those that have a swap.
IN_FULL = ("deu", "fra")


def articles(folder, language, tuning):
    lines = (folder / f"{language}.jsonl").read_bytes().splitlines()[0 if tuning else 1 :: 2]
    return {article["id"]: article["sentences"] for article in map(json.loads, lines)}


def documents(articles, names, language):
    return [ex.Document(name, "\n".join(articles[name]), language=language) for name in names]


def swapped(articles, swaps):
    broken = {name: [*sentences] for name, sentences in articles.items()}
    for swap in swaps:
        number, start, end = (int(swap[name]) for name in ("sentence", "start", "end"))
        sentence = articles[swap["document"]][number]
        broken[swap["document"]][number] = sentence[:start] + swap["replacement"] + sentence[end:]
    return broken


def measured(english, faithful, swaps, language, model):
    places = {(swap["document"], int(swap["sentence"]) + 1) for swap in swaps}
    touched = sorted({name for name, _ in places})
    names = [*faithful] if language in IN_FULL else touched
    targets = {
        "faithful": documents(faithful, names, language),
        "broken": documents(swapped(faithful, swaps), touched, language),
    }
    rows = list(ex.compare(documents(english, names, "en"), targets, model=model))
    flagged = {name: set() for name in targets}
    for row in rows:
        if row["meaning"] in ("changed", "lost"):
            flagged[row["translation"]].add((row["document"], row["line"]))
    shifts = Counter(row["shift"] for row in rows if row["translation"] == "faithful")
    return Counter(
        broken=len(places),
        found=len(places & flagged["broken"]),
        false=len(places & flagged["faithful"]),
        sentences=sum(len(faithful[name]) for name in names),
        alarms=len(flagged["faithful"]),
        rows=shifts.total(),
        unaligned=shifts["unaligned"],
    )


def report(name, n):
    shares = [n["found"] / (n["found"] + n["false"]), n["found"] / n["broken"]]
    more = [n["alarms"] / n["sentences"], n["unaligned"] / n["rows"]]
    print(f"{name:9}{n['broken']:10}" + "".join(f"{100 * x:10.1f}" for x in shares + more))
    return 100 * min(shares)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("EXPLICITATE_DATA"))
    parser.add_argument("--model", default="base")
    parser.add_argument("--tuning", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore", ex.Notice)
    folder, model = given.data / "texts" / "ntrex", ex.load(given.model)
    english, total = articles(folder, "eng", given.tuning), Counter()
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as file:
        swaps = [s for s in csv.DictReader(file, delimiter="\t") if s["document"] in english]
    print("language     broken precision    recall    alarms unaligned")
    by_language = itemgetter("language")
    for language, own in groupby(sorted(swaps, key=by_language), by_language):
        faithful = articles(folder, language, given.tuning)
        report(language, counts := measured(english, faithful, [*own], language, model))
        total += counts
    return int(report("all", total) < TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
