"""The Potsdam Commentary Corpus, from its table of relations.

The table has no offsets and no whole texts. So a document's text is its `Full text` excerpts, one
a line, and the spans are found in them.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from explicitate.core import labels
from explicitate.core.relations import Relation
from explicitate.core.spans import Spans, starts_before
from explicitate.io.corpora.annotation_files import Record, records
from explicitate.io.corpora.corpus import Collector, Corpus, located
from explicitate.io.corpora.tokenised import detokenise, without_stray_commas

COLUMNS = (
    "file",
    "relation id",
    "pdtb3 sense",
    "type",
    "connective",
    "external argument",
    "internal argument",
    "full text",
)


def read_pcc(name: str, files: Sequence[Path], encoding: str | None) -> Corpus:
    collector, texts = Collector(), defaultdict[str, str](str)
    for file in files:
        for number, row in records(file, encoding, COLUMNS):
            document = row["file"].removesuffix(".xml")
            with located(file, number):
                collector.add(_relation(row, document, len(texts[document])))
            texts[document] += row["full text"] + "\n"
    collector.texts = {document: text[:-1] for document, text in texts.items()}
    return collector.corpus("pcc", "pcc")


def _relation(row: Record, document: str, offset: int) -> Relation:
    kind, senses = labels.type_and_senses(labels.relation_type(row["type"]), [row["pdtb3 sense"]])
    free = f" {row['full text']} "
    arg1, rest = _claim(row["external argument"], free, offset)
    arg2, rest = _claim(row["internal argument"], rest, offset)
    # An AltLex is part of its argument; a connective is not.
    connective, _ = _claim(row["connective"], rest if kind == "Explicit" else free, offset)
    return Relation(
        _written(row["external argument"]),
        _written(row["internal argument"]),
        kind,
        senses,
        labels.connectives(row["connective"]),
        id=f"{document}:{row['relation id']}",
        document=document,
        language="de",
        arg1_spans=arg1,
        arg2_spans=arg2,
        connective_spans=connective,
        arg2_first=starts_before(arg2, arg1),
    )


def _written(argument: str) -> str:
    # The corpus joins the parts of a number or a name, as in `30_000`.
    return without_stray_commas(detokenise(argument, "de")).replace("_", " ")


def _claim(part: str, free: str, offset: int) -> tuple[Spans, str]:
    """Find the words of `part` in `free`, longest run first, and blank them out there."""
    words, spans = part.split(), []
    while words:
        count = _longest_run(words, free)
        if run := " ".join(words[:count]):
            start = offset + free.index(f" {run} ")
            spans.append((start, start + len(run)))
            free = free.replace(f" {run} ", " " * (len(run) + 2), 1)
        words = words[count or 1 :]
    return tuple(sorted(spans)), free


def _longest_run(words: list[str], text: str) -> int:
    """How many of the first words stand together in `text`."""
    counts = range(1, len(words) + 1)
    return bisect_left(counts, True, key=lambda count: f" {' '.join(words[:count])} " not in text)
