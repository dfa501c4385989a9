"""Which relations are wanted, and the names under which they are counted."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from explicitate.core.errors import InputError, located_at
from explicitate.core.labels import MARKED_TYPES, relation_type
from explicitate.core.messages import option
from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES, at_level, depth, is_under
from explicitate.core.text import Mended, clean, fold
from explicitate.io.results.columns import Inventory

Names = str | Iterable[str] | None
#: A part for each aspect that is counted, as in `("Explicit", "Contingency")`.
Label = tuple[str, ...]
#: Some documents, by their value in each field that groups them.
Group = tuple[str, ...]

#: What can be counted. The levels of a sense are `class`, `level2` and `sense`.
ASPECTS = ("type", "class", "level2", "sense", "connective")
_LEVELS = {"class": 1, "level2": 2, "sense": 9}
_NOT_WRITTEN = "(none)"

_APOSTROPHES = str.maketrans("’‘ʼ´`′", "''''''")
_ELLIPSIS, _PAUSE = re.compile(r"\.{2,}"), re.compile("[,;:、،]")
# Greek capitals drop their accents; Arabic, Persian and Hebrew mostly leave out vowels and joiners.
_OPTIONAL_MARKS = re.compile(
    "(?<=[α-ω])[\u0300-\u036f]+|[\u05b0-\u05c7\u0640\u064b-\u0655\u0670\u200c-\u200f]"
)
_ALIKE = str.maketrans({"ي": "ی", "ك": "ک", "\u0327": "\u0326"})  # And Romanian ş for ș.
# The words that only the neighbouring sounds, or the subject's person, make into several. Only a
# last word has its neighbour outside the connective: `du coup` has no other form.
_VARIANTS = {
    "fr": {r"(\w*)qu'?": r"\1que", "s'?": "si", "n'?": "ne", "(?:d'?|du|des)$": "de", "aux?$": "à"},
    "it": {"ed": "e", "od": "o", "ad$": "a", "d'?": "di", "s'?": "se", "anch'?": "anche"},
    "es": {"e": "y", "u|ó": "o", "del$": "de"},
    "pt": {"d[oa]s?$": "de"},
    "ca": {"(?:d'?|dels?)$": "de"},
    "pl": {"(a|aże|że|gdy|jak)by(?:m|ś|śmy|ście)": r"\1by"},
    "cs": {"(a|kdy)by(?:ch|s|chom|ste)": r"\1by"},
    "uk": {"й": "і"},
    "ko": {"-?으?(면|니까|며|면서|므로|려고|나)": r"-\1", "-?[아어여]?(서|도)": r"-어\1"},
    "ja": {"(?:す?る|し?た?|の)(ため|とき|ことで|ながら)に?は?": r"\1"},
    # A, I and D are the vowels and the consonant that follow the stem's. A connective that is one
    # suffix often comes with some of its verb, V.
    "tr": {
        "V?y?ArAk": "-arak",
        "V?y?Ip": "-ıp",
        "(?!boyunca|uyarınca)V?y?IncA": "-ınca",
        "V?y?ken": "-ken",
        "(?:y?|V?[rz]|mA)sA(?:m|n|k|nIz|lAr)?": "-sa",
        "V?mAdAn": "-madan",
        "V?mAk": "-mak",
        "mAsI": "-ması",
        "mAsInA": "-masına",
        "V?DIkçA": "-dıkça",
        "DIktAn": "-dıktan",
        "D(?:Iğ(?:Im|In|I|ImIz|InIz)|IklArI)": "-dığı",
        "V?(?:D?I?ğ(?:Im|In|ImIz|InIz)|DIklArIn)dA": "-dığında",
        "(?:^|(?<=-sa ))dA": "da",
    },
}


class Kind(NamedTuple):
    """All that counting knows of a relation."""

    type: str
    sense: str | None = None
    connective: str | None = None
    language: str | None = None


def names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else [*map(str, given or ())]


def kind_of(relation: Relation, language: str | None) -> Kind:
    """It has the first sense, and only a written connective. `language` is the document's."""
    written = relation.connective if relation.type in MARKED_TYPES else None
    return Kind(relation.type, relation.sense, written, relation.language or language)


def label_at(relation_type: str, sense: str | None, level: int) -> str:
    """A relation that has no sense, such as EntRel, goes by its type at every level."""
    return at_level(sense, level) if sense else relation_type


@lru_cache(maxsize=2**16)
def normal_connective(written: str, language: str | None = None) -> str:
    """The form under which a connective is listed: `parce que` for `Parce qu’`."""
    text = unicodedata.normalize("NFKC", clean(Mended(written).text.translate(_APOSTROPHES)))
    text = text.replace("İ", "i").replace("I", "ı" if language in ("tr", "az") else "i").lower()
    text = " ".join(_PAUSE.sub(" ", _ELLIPSIS.sub(" … ", text)).split())
    for pattern, form in _variants(language):
        text = pattern.sub(form, text)
    return text or written


@lru_cache(maxsize=2**16)
def connective_key(written: str, language: str | None = None) -> str:
    """Equal for all spellings of a connective, also those that lose letters, such as ΟΜΩΣ."""
    letters = unicodedata.normalize("NFD", fold(normal_connective(written, language)))
    return _OPTIONAL_MARKS.sub("", letters).translate(_ALIKE).replace(" …", "")


@cache
def _variants(language: str | None) -> list[tuple[re.Pattern[str], str]]:
    found = _VARIANTS.get(language or "", {})
    if language == "tr":
        vowels = str.maketrans({"A": "[ae]", "I": "[ıiuü]", "D": "[dt]", "V": r"(?:^\w+)"})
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
        self.has = lru_cache(maxsize=None)(self._has)

    def __str__(self) -> str:
        lists = self.types, self.senses, self.connectives
        return ", ".join(" or ".join(each) for each in lists if each)

    def senses_above(self, sense: str | None) -> list[str]:
        """Those of the wanted senses that take this one in."""
        return [each for each in self.senses if is_under((sense or "").casefold(), each.casefold())]

    def _has(self, kind: Kind) -> bool:
        keys = (connective_key(connective, kind.language) for connective in self.connectives)
        return (
            (not self.types or kind.type in self.types)
            and (not self.senses or bool(self.senses_above(kind.sense)))
            and (not self.connectives or key_of(kind) in keys)
        )


def key_of(kind: Kind) -> str:
    return connective_key(kind.connective or "", kind.language)


def aspect_named(name: str) -> str | None:
    plain = "".join(filter(str.isalnum, fold(name)))
    plain = {"level1": "class", "level3": "sense"}.get(plain, plain)
    return plain if plain in ASPECTS else None


def aspects_of(given: Sequence[str]) -> list[str]:
    if unknown := [name for name in given if not aspect_named(name)]:
        raise InputError(f"{option('of', unknown[0])} is not one of {', '.join(ASPECTS)}.")
    return list(dict.fromkeys(filter(None, map(aspect_named, given))))


class Labels:
    """The labels to report, in order, among them those that might have been found but were not.

    `kinds` says how often each kind of relation occurs.
    """

    def __init__(self, kinds: Mapping[Kind, int], of: Sequence[str], selection: Selection) -> None:
        self.of, self.selection, self._spellings = of, selection, _spellings(kinds)
        found = filter(selection.has, kinds)
        self.all = sorted({*map(self._label, chain(found, self._expected(kinds)))}, key=_order)
        self.names = [" ".join(dict.fromkeys(label)) for label in self.all]
        self._places = {label: place for place, label in enumerate(self.all)}

    def _expected(self, kinds: Iterable[Kind]) -> Iterator[Kind]:
        of, wanted = list(self.of), self.selection
        if of == ["type"]:
            senseless = () if wanted.senses or wanted.connectives else ("EntRel",)
            yield from map(Kind, wanted.types or ("Explicit", "Implicit", "AltLex", *senseless))
        elif of == ["connective"]:
            for written in wanted.connectives:
                if not any(map(Selection(wanted.types, wanted.senses, written).has, kinds)):
                    yield Kind("Explicit", None, written)
        elif {*of} <= {"type", "class"}:
            is_pdtb = all(at_level(kind.sense, 1) in CLASSES for kind in kinds if kind.sense)
            types = {*(wanted.types or ("Explicit", "Implicit", "AltLex"))} - {"EntRel", "NoRel"}
            for type, sense in product(types, wanted.senses or (CLASSES if is_pdtb else ())):
                yield Kind(type, sense)

    def _label(self, kind: Kind) -> Label:
        written = "NoRel" if kind.type == "NoRel" else _NOT_WRITTEN
        if kind.connective:
            written = self._spellings.get(key_of(kind)) or normal_connective(kind.connective)
        parts = {"type": kind.type, "connective": written}
        return tuple(parts.get(aspect) or self._sense(kind, _LEVELS[aspect]) for aspect in self.of)

    def _sense(self, kind: Kind, level: int) -> str:
        """A row of causes alone is never called Contingency."""
        wanted = min(self.selection.senses_above(kind.sense), key=depth, default="")
        return wanted if depth(wanted) > level else label_at(kind.type, kind.sense, level)

    def marks(self, kinds: Sequence[Kind]) -> Any:
        """A row for each kind and a column for each label, with a 1 where the kind has it."""
        rows = [row for row, kind in enumerate(kinds) if self.selection.has(kind)]
        columns = [self._places[self._label(kinds[row])] for row in rows]
        shape = len(kinds), len(self.all)
        return sparse.csr_array((np.ones(len(rows), int), (rows, columns)), shape)

    def cut_at(self, sense: str) -> str:
        """As much of a sense as these labels tell apart."""
        return at_level(sense, max(_LEVELS.get(aspect, 1) for aspect in self.of))


def _spellings(kinds: Mapping[Kind, int]) -> dict[str, str]:
    """By its key, each connective's commonest normal form. Capitals may lack their accents."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, count in kinds.items():
        if kind.connective:
            form = normal_connective(kind.connective, kind.language)
            uses[key_of(kind)][form] += 0 if kind.connective.isupper() else count
    return {key: max(sorted(forms), key=forms.__getitem__) for key, forms in uses.items()}


def _order(label: Label) -> list[tuple[int, str]]:
    ranks = {"Explicit": -3, "Implicit": -2, "AltLex": -1, "EntRel": 1, "NoRel": 2}
    return [(ranks.get(part, 0), part) for part in label]
