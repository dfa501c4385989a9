"""Text as the models and the exports see it: cleaned, cut into words, and its language named."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate

from explicitate.core.errors import InputError

Span = tuple[int, int]

#: The most characters that one document may have.
MAX_CHARACTERS = 50 * 2**20

# Control characters, lone surrogates and marks that have no width.
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")
#: The unseen marks of right-to-left text, to stand inside a pattern's brackets.
DIRECTION_MARKS = r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_VISIBLE = re.compile(rf"[^\s\ufeff\u200b{DIRECTION_MARKS}]")

#: A character of Thai, Khmer, Chinese or their like, which do not show where a word ends.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff]")

_CHINESE = "\u3040-\u9fff"
# Accents and vowel signs, which `\w` leaves out: Latin, Hebrew, Arabic, and Indic to Thai.
_MARKS = "\xad\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0e7f"
_PART = rf"(?:[^\W_{_CHINESE}]|[{_MARKS}])++"
#: A word with its accents, hyphens and apostrophes; else one character, such as a Chinese one.
TOKEN = re.compile(rf"{_PART}(?:[-‑'’]{_PART})*|\S")

_ALIKE = str.maketrans("ıё’‑，、", "iе'-,,", "\xad")

# What typesetting leaves inside a word. In Thai or Khmer, a zero-width space parts two words.
_WORD_BREAK = re.compile(
    r"\xad(?:[ \t]*\r?\n[ \t]*(?=\w))?|\u2060|(?<![\u0e00-\u109f\u1780-\u17ff])\u200b"
    r"|(?<=[^\W\d_]{2})[-\u2010][ \t]*\r?\n[ \t]*(?=([^\W\d_]+))"
)
# Before these, a hyphen stands for a word's second half, as in "Ein- und Ausgang".
_CONJUNCTION = re.compile("and|or|und|oder|bzw|sowie|en|of|och|og|eller|ja|tai|és|vagy", re.I)

# Sorting a run of accents takes quadratic time, and no script stacks more than a few.
_LONGEST_RUN = 64


def composed(text: str) -> str:
    """Unicode's form NFC, in linear time."""
    if text.isascii() or len(text) <= _LONGEST_RUN:
        return unicodedata.normalize("NFC", text)
    parts, start, run = [], 0, 0
    for place, character in enumerate(text):
        # A few Tibetan signs are no accents themselves, but come apart into two.
        accent = unicodedata.combining(character) or character in "\u0f73\u0f75\u0f81"
        run = run + 1 if accent else 0
        if run > _LONGEST_RUN:
            parts.append(text[start:place])
            start, run = place, 1
    return "".join(unicodedata.normalize("NFC", part) for part in [*parts, text[start:]])


def clean(text: str) -> str:
    """Text as models see it: composed accents, single spaces, nothing invisible."""
    return " ".join(composed(_NOT_TEXT.sub("", text)).split())


def fold(word: str) -> str:
    """One spelling for every letter case and accent form. Turkish İ, I, ı and i all become i."""
    return composed(word).casefold().replace("i\u0307", "i").translate(_ALIKE)


def trimmed(text: str, start: int, end: int) -> Span | None:
    """The span without the white space around it, or None if nothing is left."""
    first = _VISIBLE.search(text, start, end)
    if not first:
        return None
    while not _VISIBLE.match(text, end - 1):
        end -= 1
    return first.start(), end


def normalise_language(language: str) -> str:
    """`de` for any of de, DE, de-DE, de_AT, deu, ger, German and Deutsch."""
    if not isinstance(language, str):
        raise InputError(f"The language is {language!r:.40}. Give a code such as en, lt or tr.")
    return _code_of(language)


@lru_cache(maxsize=256)
def _code_of(language: str) -> str:
    import langcodes

    written = language.strip()[:100]
    with suppress(LookupError, ValueError):
        # A name is found by its start, so a list of names would pass for its first.
        is_name = not (langcodes.tag_is_valid(written) or re.search("[-_,;/+&]", written))
        found = langcodes.find(written) if is_name else langcodes.get(written)
        # A private tag, such as x-mine, is valid but names no language.
        if found.is_valid() and (code := found.prefer_macrolanguage().language or "").isalpha():
            return str(code)
    raise InputError(f"Unknown language '{language[:40]}'. Give a code such as en, lt or tr.")


def is_broken_word(first: str, second: str) -> bool:
    """Whether a hyphen at a line's end, between these letters, only breaks a word."""
    if _CONJUNCTION.fullmatch(second):
        return False
    return not second[0].isupper() or (first[-2:].isupper() and second[:2].isupper())


class Mended:
    """A text with its broken words whole again, and the way between its offsets and the stored."""

    def __init__(self, stored: str) -> None:
        cuts = [
            found.span()
            for found in _WORD_BREAK.finditer(stored)
            if not found[1] or is_broken_word(stored[found.start() - 2 : found.start()], found[1])
        ]
        self._starts, self._ends = [start for start, _ in cuts], [end for _, end in cuts]
        self._lost = [0, *accumulate(end - start for start, end in cuts)]
        self._places = [start - lost for start, lost in zip(self._starts, self._lost)]
        kept = zip([0, *self._ends], [*self._starts, len(stored)])
        self.text = "".join(stored[start:end] for start, end in kept)

    def offset(self, stored: int) -> int:
        passed = bisect_right(self._ends, stored)
        return min([stored, *self._starts[passed : passed + 1]]) - self._lost[passed]

    def stored(self, span: Span) -> Span:
        before, inside = bisect_right(self._places, span[0]), bisect_left(self._places, span[1])
        return span[0] + self._lost[before], span[1] + self._lost[inside]
