"""Which relations are wanted, and the names under which they are counted."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from explicitate.core.errors import located_at
from explicitate.core.labels import MARKED_TYPES, relation_type
from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES, at_level, is_under
from explicitate.core.text import clean, fold
from explicitate.io.results.corrections import Inventory

Names = str | Iterable[str] | None

#: All that counting knows of a relation: its type, its first sense and its written connective.
Kind = tuple[str, str | None, str | None]

_APOSTROPHES = str.maketrans("’‘ʼ´`′", "''''''")
_BETWEEN_PARTS = re.compile(r"\.{2,}|[,;:、،]")
# Greek capitals drop their accents; Arabic, Persian and Hebrew mostly leave out vowels and joiners.
_OPTIONAL_MARKS = re.compile(
    "(?<=[α-ω])[\u0300-\u036f]+|[\u05b0-\u05c7\u0640\u064b-\u0655\u0670\u200c-\u200f]"
)
_ALIKE = str.maketrans({"ي": "ی", "ك": "ک", "\u0327": "\u0326"})  # And Romanian ş for ș.
# The words that only the neighbouring sounds, or the subject's person, make into several.
_VARIANTS = {
    "fr": {"(\\w*)qu'": r"\1que", "s'": "si", "d'|du|des": "de", "n'": "ne", "aux?": "à"},
    "it": {"ed": "e", "od": "o", "ad": "a", "d'": "di", "s'": "se", "anch'": "anche"},
    "es": {"e": "y", "u|ó": "o", "del": "de"},
    "pt": {"d[oa]s?": "de"},
    "ca": {"d'|dels?": "de"},
    "pl": {"(a|aże|że|gdy|jak)by(?:m|ś|śmy|ście)": r"\1by"},
    "cs": {"(a|kdy)by(?:ch|s|chom|ste)": r"\1by"},
    "uk": {"й": "і"},
    "ko": {"-?으?(면|니까|며|면서|므로|려고|나)": r"-\1", "-?[아어여]?(서|도)": r"-어\1"},
    # A, I and D are the vowels and the consonant that follow the stem's.
    "tr": {
        "y?ArAk": "-arak",
        "y?Ip": "-ıp",
        "y?IncA": "-ınca",
        "y?ken": "-ken",
        "y?sA(?:m|n|k|nIz|lAr)?": "-sa",
        "mAdAn": "-madan",
        "mAk": "-mak",
        "mAsI": "-ması",
        "mAsInA": "-masına",
        "DIkçA": "-dıkça",
        "DIktAn": "-dıktan",
        "D(?:Iğ(?:Im|In|I|ImIz|InIz)|IklArI)": "-dığı",
        "D(?:Iğ(?:Im|In|ImIz|InIz)|IklArIn)dA": "-dığında",
        "dA": "da",
    },
}


def names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else [*map(str, given or ())]


def kind_of(relation: Relation) -> Kind:
    written = relation.connective if relation.type in MARKED_TYPES else None
    return relation.type, relation.sense, written


def label_at(relation_type: str, sense: str | None, level: int) -> str:
    """A relation that has no sense, such as EntRel, goes by its type at every level."""
    return at_level(sense, level) if sense else relation_type


@lru_cache(maxsize=4096)
def normal_connective(written: str, language: str | None = None) -> str:
    """The form under which a connective is listed: `parce que` for `Parce qu’`."""
    text = unicodedata.normalize("NFKC", clean(written.translate(_APOSTROPHES)))
    text = text.replace("İ", "i").replace("I", "ı" if language in ("tr", "az") else "i").lower()
    text = " ".join(_BETWEEN_PARTS.sub(" ", text).split())
    for pattern, form in _variants(language):
        text = pattern.sub(form, text)
    return text or written


@lru_cache(maxsize=4096)
def connective_key(written: str, language: str | None = None) -> str:
    """Equal for all spellings of a connective, also those that lose letters, such as ΟΜΩΣ."""
    letters = unicodedata.normalize("NFD", fold(normal_connective(written, language)))
    return _OPTIONAL_MARKS.sub("", letters).translate(_ALIKE)


@cache
def _variants(language: str | None) -> list[tuple[re.Pattern[str], str]]:
    found = _VARIANTS.get(language or "", {})
    if language == "tr":
        vowels = str.maketrans({"A": "[ae]", "I": "[ıiuü]", "D": "[dt]"})
        # A suffix may be the first part, or the last, as in `eğer -sa`.
        found = {f"-?{ways.translate(vowels)}": form for ways, form in found.items()}
    return [(re.compile(rf"(?<!\S)(?:{ways})(?!\S)"), form) for ways, form in found.items()]


def known_sense(name: str) -> str:
    """A PDTB sense however it is typed, or else a label of the user's own. A slip is an error."""
    return Inventory([*CLASSES, name, name]).sense(name)


class Selection:
    """A relation is wanted if it has one of the types, of the senses and of the connectives."""

    def __init__(self, types: Names = None, senses: Names = None, connectives: Names = None):
        with located_at("Among the types"):
            self.types = list(dict.fromkeys(map(relation_type, names(types))))
        self.senses = [known_sense(name.strip()) for name in names(senses)]
        self.connectives = [name.strip() for name in names(connectives) if name.strip()]
        self._plain = set(map(connective_key, self.connectives))
        self.has = lru_cache(maxsize=None)(self._has)

    def _has(self, kind: Kind) -> bool:
        type, sense, connective = kind
        under = (is_under((sense or "").casefold(), each.casefold()) for each in self.senses)
        return (
            (not self.types or type in self.types)
            and (not self.senses or any(under))
            and (not self._plain or connective_key(connective or "") in self._plain)
        )
