"""Results made by hand, and a person who fills in a workbook."""

import re
import zlib

import numpy as np
import openpyxl

from explicitate.analysis.translation.sentences import Words, unit
from tests.io.documents.samples import document

CAUSE, CONTRAST = "Contingency.Cause.Reason", "Comparison.Contrast"
AND, THEN = "Expansion.Conjunction", "Temporal.Asynchronous.Precedence"


def text_of(name, senses, **meta):
    """Sentences of five words, with an implicit relation of each sense between them."""
    lines = [f"This is {name} line n{n}x" for n in range(len(senses) + 1)]
    found = [("Implicit", sense, "", a, b) for sense, a, b in zip(senses, lines, lines[1:])]
    return document(name, ". ".join(lines) + ".", "en", *found, meta=meta)


def by_spelling(text):
    """A word's translation is the same word in capitals."""
    words = list(re.finditer(r"\w+", text)) or [re.match("", text)]
    seeds = (zlib.crc32(word[0].lower().encode()) for word in words)
    vectors = [np.random.default_rng(seed).normal(size=64) for seed in seeds]
    return Words(unit(np.array(vectors)), [word.span() for word in words])


def by_label(rows, **wanted):
    return {r["label"]: r for r in rows if all(r[name] == wanted[name] for name in wanted)}


def rows_of(path):
    header, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row)) for row in rows]


def fill(path, answer, to=None):
    """`answer` gives the cells to type into a row, from its number and its cells."""
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.rows
    names = [cell.value for cell in header]
    for number, row in enumerate(rows):
        for name, value in answer(number, {n: c.value for n, c in zip(names, row)}).items():
            row[names.index(name)].value = value
    book.save(to or path)
    return to or path
