"""Check that reading raw text takes time linear in its size, for usual and for awkward texts.

The model answers at once, so what is timed is splitting, finding connectives and exporting.
"""

import argparse
import sys
import time

from explicitate.core.relations import prediction_from
from explicitate.io.results.destination import export_bytes
from explicitate.models.base import Model
from explicitate.models.parser.rules.annotating import annotate

GROWTH = 10
#: The most that a character may cost in the larger text, as a multiple of its cost in the smaller.
TARGET = 2.0

PROSE = "Dr. Lee left at dawn. The road was icy. However, the bus came on time. "
TEXTS = {
    "paragraphs": ("en", PROSE + "\r\n\r\n"),
    "one line": ("en", PROSE),
    "hard-wrapped": ("en", PROSE.replace("was ", "was\n")),
    "Chinese": ("zh", "路上结了冰。但是车准时到了。"),
    "no list of abbreviations": ("fi", "Tie oli jäässä. Bussi tuli ajoissa. "),
    "only abbreviations": ("lt", "pvz. A. "),
    "one word": ("en", "a"),
    "only stops": ("en", "."),
    "stops and quotes": ("en", '."'),
    "unclosed brackets": ("en", "Go. (a ["),
    "only spaces": ("en", " "),
}


class Instant(Model):
    name = fingerprint = "instant"
    senses = ("Expansion.Conjunction",)

    def _label(self, gaps, cache):
        pairs = [gap.pair for gap in gaps]
        return [prediction_from({self.senses[0]: 1.0}, truncated=False)] * len(pairs)


def seconds(text, language):
    start = time.process_time()
    documents = [annotate(Instant(), text, language=language)]
    for name in ("text", "jsonl", "html", "rels", "csv", "pdtb", "conll"):
        export_bytes(documents, name)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=20_000, help="characters of the smaller text")
    size = parser.parse_args().size
    worst = 0.0
    print(f"{'text':26}{size:>12,}{size * GROWTH:>12,}  cost of a character")
    for name, (language, unit) in TEXTS.items():
        seconds(unit, language)
        small, large = (
            seconds(f"Go. A{unit * (n // len(unit))}x. Go.", language)
            for n in (size, size * GROWTH)
        )
        ratio = large / small / GROWTH
        worst = max(worst, ratio)
        print(f"{name:26}{small:11.3f}s{large:11.3f}s  x{ratio:.2f}")
    print(f"Worst: x{worst:.2f}; the target is at most x{TARGET}.")
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
