"""Rules that mend the edges of the connectives which were chosen."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from explicitate.core.documents import Document, sentence_at
from explicitate.core.senses import at_level
from explicitate.core.spans import Spans, hull, words_without
from explicitate.core.text import TOKEN, fold
from explicitate.models.parser.decoding import Candidate
from explicitate.models.parser.lexicon import suffix_start

# Turkish converbs, as `fold` spells them. The encoder's tokens often cut across them.
_CONVERB = re.compile(
    r"(?<=\w\w)(y?(arak|erek|[iuü]p|[iuü]nc[ae]|ken)|m[ae]d[ae]n|m[ae]ksizin|[dt][iuü]kç[ae]"
    r"|[dt][iuü]ğ[iuü]\w{1,3}d[ae]n?|s[ae](ydi)?(m|n|k|niz|l[ae]r)?)$"
)


def is_lookalike(text: str, found: Candidate) -> bool:
    """The connective "however" follows its Arg1. Before it, it is that of "however hard"."""
    word = TOKEN.match(text, found.anchor)
    return bool(word and fold(word[0]) == "however" and found.anchor < found.arg1[0][0])


def with_whole_suffix(document: Document, found: Candidate) -> Candidate:
    """A connective that begins inside a Turkish verb is its suffix. The stem is the clause's."""
    text, (start, end) = document.text, found.connective[-1]
    if found.listed or sentence_at(document, start).language != "tr":
        return found
    first = start
    while first and (text[first - 1].isalpha() or unicodedata.combining(text[first - 1])):
        first -= 1
    word = TOKEN.match(text, first, end)
    if first == start or not word or not (suffix := _CONVERB.search(fold(word[0]))):
        return found
    edge = suffix_start(word, suffix[0])

    def moved(spans: Spans) -> Spans:
        return tuple((a, edge if b == start and a < edge else b) for a, b in spans)

    connective = *found.connective[:-1], (edge, end)
    return _with_connective(
        text, replace(found, arg1=moved(found.arg1), arg2=moved(found.arg2)), connective
    )


def counted_once(text: str, chosen: Iterable[Candidate]) -> list[Candidate]:
    """Two connectives that say the same of the same clauses are one, as in "and so"."""
    by_seam: dict[tuple[int, int], list[Candidate]] = defaultdict(list)
    for found in sorted(chosen, key=lambda each: each.anchor):
        earlier = by_seam[found.seam]
        if earlier and (parts := _as_one(text, earlier[-1], found)):
            found = _with_connective(
                text, max(earlier.pop(), found, key=lambda c: c.likelihood), parts
            )
        earlier.append(found)
    return [found for each in by_seam.values() for found in each]


def _as_one(text: str, one: Candidate, other: Candidate) -> Spans:
    """They stand side by side, or one in each clause, as "zwar … aber" do."""
    both = one, other
    if any(c.listed or c.types["AltLex"] > c.types["Explicit"] or c.connective[1:] for c in both):
        return ()
    senses = [max(c.senses, key=c.senses.__getitem__, default="") for c in both]
    [first], [second] = one.connective, other.connective
    if not text[first[1] : second[0]].strip():
        return (hull([first, second]),) * (len({at_level(sense, 2) for sense in senses}) == 1)
    apart = first[0] < one.seam[0] <= second[0]
    return (first, second) * (apart and len({at_level(sense, 1) for sense in senses}) == 1)


def _with_connective(text: str, found: Candidate, connective: Spans) -> Candidate:
    arg1, arg2 = (words_without(text, spans, connective) for spans in (found.arg1, found.arg2))
    mended = replace(found, anchor=connective[0][0], arg1=arg1, arg2=arg2, connective=connective)
    return mended if arg1 and arg2 else found
