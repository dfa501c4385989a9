"""Sentences of a stretch of text, as spans of the untouched text."""

import re
import unicodedata
from collections.abc import Iterator

from sentencex import segment

from explicitate.documents.lexicon import fold, lexicon_of
from explicitate.relations import Span

_SPACED_STOPS = ".!?…؟۔।॥։።။។"
_WIDE_STOPS = "。！？｡"
_STOP = re.compile(
    rf"[{_WIDE_STOPS}][{_WIDE_STOPS}!?”’」』）)》]*+"
    rf"|(?<=[\u3040-\u9fff])[!?]++[”’」』）)》]*+"
    # French leaves a space before its closing guillemet.
    rf"|(?<![{_SPACED_STOPS}])[{_SPACED_STOPS}]++(?:[\"'“”‘’«»)\]*_]|\s»(?=\s))*+(?=\s|$)"
)
_BLANK = "\ufeff\u200b"
_VISIBLE = re.compile(rf"[^\s{_BLANK}]")
_LETTER = re.compile(r"[^\W_]")
_OPENERS = "\"'“„‘«»([" + _BLANK
# How far around a stop its meaning is looked for, which keeps the time linear.
_CONTEXT = 40


def trimmed(text: str, start: int, end: int) -> Span | None:
    """The span without the white space around it, or None if nothing is left."""
    first = _VISIBLE.search(text, start, end)
    if not first:
        return None
    while not _VISIBLE.match(text, end - 1):
        end -= 1
    return first.start(), end


def has_stop(text: str) -> bool:
    return _STOP.search(text) is not None


def ends_with_stop(text: str, span: Span) -> bool:
    start, end = span
    return any(stop.end() == end for stop in _STOP.finditer(text, max(start, end - _CONTEXT), end))


def first_letter(text: str, start: int, end: int) -> str:
    """The first letter or digit near `start`, past any quotes and dashes; or an empty string."""
    letter = _LETTER.search(text, start, min(end, start + _CONTEXT))
    return letter[0] if letter else ""


def split_sentences(text: str, span: Span, language: str | None) -> Iterator[Span]:
    """The sentences of `span`, which together hold all of it but the white space between them."""
    start, end = span
    cased = not text[start:end].islower()
    for stop in _STOP.finditer(text, start, end):
        following = first_letter(text, stop.end(), end)
        if not following or (cased and following.islower()):
            continue
        before = text[max(start, stop.start() - _CONTEXT) : stop.start()]
        after = text[stop.end() : min(end, stop.end() + _CONTEXT)]
        if not _LETTER.search(before) or (stop[0] == "." and _goes_on(before, after, language)):
            continue
        if sentence := trimmed(text, start, stop.end()):
            yield sentence
        start = stop.end()
    if sentence := trimmed(text, start, end):
        yield sentence


def _goes_on(before: str, after: str, language: str | None) -> bool:
    """Whether the full stop between these texts belongs to an abbreviation or a number."""
    if before[-1].isspace():
        return False
    lexicon = lexicon_of(language)
    words = [word.lstrip(_OPENERS) for word in unicodedata.normalize("NFC", before).split()]
    word = words[-1]
    if word.isdigit():
        # Alone it numbers an item of a list; with four digits it is a year.
        return len(words) == 1 or (lexicon.dotted_ordinals and len(word) < 4)
    last_two = "".join(words[-2:])
    if not lexicon.abbreviations.isdisjoint({fold(word), fold(last_two)}):
        return True
    if len(word) == 1 and word.isupper() and (word, language) != ("I", "en"):
        return True
    # sentencex sees one stop at a time: on a whole text it never splits inside quotation marks,
    # and its time is quadratic on Chinese.
    phrase = f"{' '.join(words[-2:])}. {after.split()[0].lstrip(_OPENERS)}"
    return len(segment(language or "en", phrase)) == 1 and after.split()[0].lstrip(_OPENERS) != ""
