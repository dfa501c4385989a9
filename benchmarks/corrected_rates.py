"""Do the intervals of `count` cover the gold rates of GDTB, and do its tests keep their level?

python benchmarks/corrected_rates.py [--split test] [--rows 200] [--studies 200] [--parsed FILE]

The model parses the split's raw texts. Each study draws as many documents from them, with
replacement, and checks a `sample`. The gold relations stand in for the person: a row gets the sense
of the gold relation with its arguments or its connective, or else NoRel, and the other gold
relations are entered as missed. The rate to cover is the gold one of the whole split.

For the tests, the gold documents are dealt at random into groups, so any difference is chance.
Exits with 1 if a kind of corrected interval covers under 90%, or a test rejects over 8%.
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
from statistics import fmean

import pandas
from scipy import stats

import explicitate as ex
from explicitate.analysis.sampling import stretches
from explicitate.core.documents import anchor
from explicitate.core.senses import CLASSES
from explicitate.evaluation import parser_scoring
from explicitate.evaluation.parser_scoring import gold_documents

COUNTED = ("Explicit", "Implicit", "AltLex", "EntRel")


CAUSES = {"type": "Explicit", "sense": "Contingency.Cause"}
TESTS = ("p", "share_p", "explicit_share_p")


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
        correction = true.level2 or true.type
        cells[relation.id] = {"type": true.type, "correction": correction, "missed": "none"}
    owners, spans = zip(*stretches(parsed))
    for number in sorted({*range(len(theirs))} - {*paired.values()}):
        true = gold.relations[number]
        owner = owners[bisect_right([start for start, _ in spans], anchor(true)) - 1]
        cells[owner.id]["missed"] += f"; {true.type} {true.level2 or ''}"
    return cells


def rates(documents, **how):
    rows = [row for of in ("class", "type") for row in ex.count(documents, of=of, **how)]
    return {row["label"]: row for row in rows if row["label"] != "NoRel"}


def causes(documents, **how):
    [row] = ex.count(documents, **CAUSES, **how)
    return {"Explicit Cause": row}


def drawn_from(documents, size, chance):
    drawn = chance.choices(documents, k=size)
    return [replace(document, id=f"{n} {document.id}") for n, document in enumerate(drawn)]


def study(parsed, typed, size, seed):
    """Each way to a rate, with the rows that it gives."""
    corpus = drawn_from(parsed, len(parsed), random.Random(seed))

    def checked(**strata):
        rows = ex.sample(corpus, size, seed=seed, **strata)
        cells = [row | typed[row["document"].split()[1]][row["relation"]] for row in rows]
        return {"checked": pandas.DataFrame(cells), "seed": seed}

    plain, by_strata = checked(), checked(**CAUSES)
    yield "uncorrected", rates(corpus) | causes(corpus)
    yield "plain sample", rates(corpus, **plain) | causes(corpus, **plain)
    yield "half are causes", rates(corpus, **by_strata) | causes(corpus, **by_strata)


def coverage(parsed, gold, given):
    typed = {ours.id: answers(ours, theirs) for ours, theirs in zip(parsed, gold)}
    found, covered = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for seed in range(given.studies):
        for way, rows in study(parsed, typed, given.rows, seed):
            for label, row in rows.items():
                found[way][label].append(row)
    print("Per 1,000 words gold", *(f"{way}: mean, width, covers" for way in found), sep=" | ")
    for label, true in (rates(gold) | causes(gold)).items():
        line = f"{label:15}{(rate := true['per_1000']):5.1f}"
        for way, rows in found.items():
            ends = [(row["per_1000_low"], row["per_1000_high"]) for row in rows[label]]
            covered[way].append(fmean(low <= rate <= high for low, high in ends))
            best, width = fmean(r["per_1000"] for r in rows[label]), fmean(b - a for a, b in ends)
            line += f" | {best:{len(way) + 6}.1f} {width:6.1f} {covered[way][-1]:7.1%}"
        print(line)
    print("Covered:", ", ".join(f"{way} {fmean(each):.1%}" for way, each in covered.items()))
    return min(fmean(each) for way, each in covered.items() if way != "uncorrected")


def false_findings(gold, given):
    worst = 0
    print("\nGroups, documents in each | p < 0.05 in", ", ".join(TESTS), "| by the plain G²")
    for groups, size in ((2, 4), (2, 12), (5, 12)):
        rows = []
        for seed in range(given.studies):
            drawn = drawn_from(gold, groups * size, random.Random(seed))
            corpus = [replace(d, meta={"part": n % groups}) for n, d in enumerate(drawn)]
            rows += [*ex.count(corpus, by="part", seed=seed)][: len(CLASSES)]
        found = [
            fmean(row[name] is not None and row[name] < 0.05 for row in rows) for name in TESTS
        ]
        plain = fmean(stats.chi2.sf(row["log_likelihood"] or 0, groups - 1) < 0.05 for row in rows)
        print(f"{groups}, {size:2} |", *(f"{share:5.1%}" for share in found), f"| {plain:5.1%}")
        worst = max(worst, *found)
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("EXPLICITATE_DATA"))
    parser.add_argument("--model", default="base")
    parser.add_argument("--parsed", type=Path, help="keeps the split's parse for the next run")
    parser.add_argument("--split", default="test")
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--studies", type=int, default=200)
    given = parser.parse_args()
    warnings.simplefilter("ignore", ex.Notice)
    gold = [
        replace(d, relations=tuple(r for r in d.relations if r.type in COUNTED), language="en")
        for d in gold_documents(ex.read_corpus(given.data / "gdtb"), given.split)
    ]
    if given.parsed and given.parsed.exists():
        parsed = list(ex.read_documents(given.parsed))
    else:
        parsed = list(ex.load(given.model).parse_many(replace(d, relations=()) for d in gold))
        if given.parsed:
            ex.write_documents(parsed, given.parsed)
    # Words and sentences are counted once, rather than in every study.
    parsed = [replace(document, word_count=document.words) for document in parsed]
    gold = [replace(ours, relations=theirs.relations) for ours, theirs in zip(parsed, gold)]
    relations = sum(len(document.relations) for document in parsed)
    print(f"{parsed[0].model}, {len(gold)} documents, {relations:,} relations found")
    covered, rejected = coverage(parsed, gold, given), false_findings(gold, given)
    return int(covered < 0.9 or rejected > 0.08)


if __name__ == "__main__":
    sys.exit(main())
