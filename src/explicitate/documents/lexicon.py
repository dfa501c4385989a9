"""What is known of a language's words: its connectives and abbreviations, from `lexicon.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from explicitate.senses import PDTB3

Phrase = tuple[str, ...]

_UNSPACED = "\u3040-\u9fff"
# Accents and vowel signs, which `\w` leaves out: Latin, Hebrew, Arabic, and Indic to Thai.
_MARKS = "\xad\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0e7f"
_PART = rf"(?:[^\W_{_UNSPACED}]|[{_MARKS}])++"
#: A word with its accents, hyphens and apostrophes; else one character, such as a Chinese one.
TOKEN = re.compile(rf"{_PART}(?:[-‑'’]{_PART})*|\S")

_ALIKE = str.maketrans("ıё’‑，、", "iе'-,,", "\xad")
_BY_LAST_PART = {sense.rpartition(".")[2]: sense for sense in PDTB3}


@dataclass(frozen=True)
class Lexicon:
    """The head of `lexicon.toml` explains the fields."""

    senses: Mapping[Phrase, tuple[str, ...]]
    ambiguous: frozenset[Phrase]
    medial: frozenset[Phrase]
    abbreviations: frozenset[str]
    before_numbers: frozenset[str]
    dotted_ordinals: bool


def fold(word: str) -> str:
    """One spelling for every letter case and accent form. Turkish İ, I, ı and i all become i."""
    composed = unicodedata.normalize("NFC", word)
    return composed.casefold().replace("i\u0307", "i").translate(_ALIKE)


@cache
def entries() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def lexicon_of(language: str | None) -> Lexicon:
    """The lexicon of a language code; an empty one for a language that has none."""
    entry = entries().get(language or "", {})
    senses = {
        phrase: tuple(_BY_LAST_PART[name] for name in names.split())
        for names, listed in {**entry.get("senses", {}), "": entry.get("never", "")}.items()
        for phrase in _phrases(listed)
    }
    return Lexicon(
        senses,
        ambiguous=_phrases(entry.get("ambiguous", "")),
        medial=_phrases(entry.get("medial", "")),
        abbreviations=frozenset(
            fold(word) if word.islower() else word
            for word in entry.get("abbreviations", "").split()
        ),
        before_numbers=frozenset(fold(entry.get("before_numbers", "")).split()),
        dotted_ordinals=entry.get("dotted_ordinals", False),
    )


def _phrases(listed: str) -> frozenset[Phrase]:
    return frozenset(tuple(TOKEN.findall(fold(item))) for item in listed.split(",") if item.strip())
