"""The shifts from English to six languages in TED-MDB: from raw text, and from its gold relations.

python benchmarks/translation_shifts.py

TED-MDB is a test set, so nothing may be chosen by these figures. Both rows of a language use our
own alignment of sentences and relations; only the relations differ. A shift from raw text is
confirmed if the gold relations give the same shift in the same two passages.
"""

import argparse
import os
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import explicitate as ex
from explicitate.analysis.results import corpus_documents

SHIFTS = ("explicitated", "implicitated")


def line(name, row):
    rates = [row[n] for n in ("explicitation", "implicitation")]
    rates.append(row["sense_shifted"] / row["aligned"])
    low, high = row["difference_low"], row["difference_high"]
    return (
        f"{name:12}{row['aligned']:8}{row['unaligned']:10}"
        + "".join(f"{rate:14.1%}" for rate in rates)
        + f"  {row['difference']:+.1%} [{low:+.1%}, {high:+.1%}], p {row['p']:.3f}"
    )


def places(comparison, shift):
    """The last words of the two passages, which do not depend on how far Arg1 reaches."""
    rows = (row for row in comparison if row["shift"] == shift)
    return Counter((r["direction"], r["source_text"][-25:], r["target_text"][-25:]) for r in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("EXPLICITATE_DATA"))
    parser.add_argument("--model", default="base")
    given = parser.parse_args()
    warnings.simplefilter("ignore", ex.Notice)
    model = ex.load(given.model)
    gold = list(corpus_documents(ex.read_corpus(given.data / "ted-mdb")))
    parsed = list(model.parse_many(replace(document, relations=()) for document in gold))
    # Both get the same sentences, so that they are aligned alike.
    gold = [replace(ours, sentences=theirs.sentences) for ours, theirs in zip(gold, parsed)]
    found = {}
    for name, documents in (("gold", gold), ("raw", parsed)):
        english = [d for d in documents if d.language == "en"]
        found[name] = ex.compare(english, [d for d in documents if d.language != "en"], model=model)
    print(f"{model.version:12} aligned unaligned  explicitated  implicitated sense-shifted")
    lines = [
        line(f"{row['direction']} {name}", row)
        for name, comparison in found.items()
        for row in comparison.summary
        if row["sense"] == "All"
    ]
    print(*sorted(lines), sep="\n")
    for shift in SHIFTS:
        true, ours = (places(found[name], shift) for name in ("gold", "raw"))
        both = (true & ours).total()
        print(f"{shift}: {true.total()} gold, {ours.total()} from raw text, {both} confirmed")


if __name__ == "__main__":
    main()
