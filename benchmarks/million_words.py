"""Check that `parse` takes time in proportion to an archive, and no more memory for a larger one.

python benchmarks/million_words.py TEXT [--model small] [--words 1000000] [--format jsonl]
"""

import argparse
import json
import re
import tempfile
from itertools import cycle, islice
from pathlib import Path

from against_predict import MEMORY_GROWTH, conclude, run_measured

GROWTH, WORDS_A_DOCUMENT, MOST_COST = 10, 2000, 1.1


def measured(text, words, options):
    """The seconds and the peak megabytes of the whole command. The text repeats as needed."""
    stream = cycle(re.findall(r"\S+\s*", text))
    with tempfile.TemporaryDirectory() as folder:
        with (archive := Path(folder, "archive.jsonl")).open("w") as file:
            for number in range(words // WORDS_A_DOCUMENT):
                document = "".join(islice(stream, WORDS_A_DOCUMENT))
                print(json.dumps({"id": number, "text": document}), file=file)
        flags = ["-qo", Path(folder, f"parsed.{options.format}"), "--model", options.model]
        return run_measured("parse", archive, *flags)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--model", default="small")
    parser.add_argument("--words", type=int, default=1_000_000)
    parser.add_argument("--format", default="jsonl")
    options = parser.parse_args()
    text = options.text.read_text("utf-8")
    # The first run prepares the model.
    sizes = WORDS_A_DOCUMENT, options.words // GROWTH, options.words
    _, (short, little), (long, much) = (measured(text, words, options) for words in sizes)
    print(f"{options.words:,} words: {long:.0f} seconds, {much:.0f} MB")
    conclude(
        (f"time, to that of a tenth: {long / short:.1f}", long < MOST_COST * GROWTH * short),
        (f"peak memory, to that of a tenth: {much / little:.2f}", much < MEMORY_GROWTH * little),
    )


if __name__ == "__main__":
    main()
