"""Do the intervals of `count --checked` cover the gold rates of GDTB?

python benchmarks/corrected_rates.py [--split test] [--rows 200] [--studies 300]

The model parses the split's raw texts. Each study draws as many documents from them, with
replacement, and checks a `sample`. The gold relations stand in for the person: a row gets the class
of the gold relation with its arguments or its connective, or else NoRel, and the other gold
relations are entered as missed. The rate to cover is the gold one of the whole split.
Exits with 1 if the corrected intervals cover it in under 90% of all cases.
"""

import argparse
import os
import random
import sys
import warnings
from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

import pandas

import explicitate as ex
from explicitate.analysis.sampling import stretches
from explicitate.core.documents import anchor
from explicitate.core.senses import CLASSES
from explicitate.evaluation import parser_scoring
from explicitate.evaluation.parser_scoring import gold_documents

COUNTED = ("Explicit", "Implicit", "AltLex", "EntRel")


def answers(parsed, gold):
    """By a relation's id, the cells that a faultless person would type."""
    ours, theirs = (parser_scoring.places(gold.text, d.relations) for d in (parsed, gold))
    same = [
        *parser_scoring.same_arguments(ours, theirs),
        *parser_scoring.same_connective(ours, theirs),
    ]
    paired = parser_scoring.one_to_one(same)
    cells = {}
    for number, relation in enumerate(parsed.relations):
        true = gold.relations[paired[number]] if number in paired else ex.Relation("", "", "NoRel")
        correction = f"{true.type}; {true.level1}" if true.level1 else true.type
        cells[relation.id] = {"correction": correction, "missed": "none"}
    owners, spans = zip(*stretches(parsed))
    for number in sorted({*range(len(theirs))} - {*paired.values()}):
        true = gold.relations[number]
        owner = owners[bisect_right([start for start, _ in spans], anchor(true)) - 1]
        cells[owner.id]["missed"] += f"; {true.type} {true.level1 or ''}"
    return cells


def rates(documents, **how):
    counts = (ex.count(documents, of=of, **how) for of in ("class", "type"))
    return {row["label"]: row for rows in counts for row in rows}


def studies(parsed, typed, given):
    for seed in range(given.studies):
        drawn = random.Random(seed).choices(parsed, k=len(parsed))
        corpus = [replace(document, id=f"{n} {document.id}") for n, document in enumerate(drawn)]
        rows = ex.sample(corpus, given.rows, seed=seed)
        filled = [row | typed[row["document"].split()[1]][row["relation"]] for row in rows]
        yield "model", rates(corpus, seed=seed)
        yield "corrected", rates(corpus, seed=seed, checked=pandas.DataFrame(filled))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("EXPLICITATE_DATA"))
    parser.add_argument("--model", default="base")
    parser.add_argument("--annotate", action="store_true", help="in place of parse")
    parser.add_argument("--split", default="test")
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--studies", type=int, default=300)
    given = parser.parse_args()
    warnings.simplefilter("ignore", ex.Notice)
    gold = [
        replace(d, relations=tuple(r for r in d.relations if r.type in COUNTED))
        for d in gold_documents(ex.read_corpus(given.data / "gdtb"), given.split)
    ]
    model = ex.load(given.model)
    find = model.annotate_many if given.annotate else model.parse_many
    parsed = list(find(replace(d, relations=(), language="en") for d in gold))
    typed = {ours.id: answers(ours, theirs) for ours, theirs in zip(parsed, gold)}
    true, found, covered = rates(gold), defaultdict(list), []
    for kind, rows in studies(parsed, typed, given):
        for label, row in rows.items():
            found[kind, label].append(row)
    relations = sum(len(document.relations) for document in parsed)
    print(f"{model.version}, {len(gold)} documents, {relations:,} relations found")
    print(f"{'':12} gold | model, width, covers | corrected, width, covers")
    for label in (*CLASSES, *COUNTED):
        line = f"{label:12}{(rate := true[label]['per_1000']):5.1f}"
        for kind in ("model", "corrected"):
            ends = [(row["per_1000_low"], row["per_1000_high"]) for row in found[kind, label]]
            covers = mean(low <= rate <= high for low, high in ends)
            best = mean(row["per_1000"] for row in found[kind, label])
            line += f" | {best:5.1f} {mean(high - low for low, high in ends):5.1f} {covers:5.0%}"
        covered.append(covers)
        print(line)
    print(f"Corrected intervals cover {mean(covered):.1%}.")
    return int(mean(covered) < 0.9)


if __name__ == "__main__":
    sys.exit(main())
