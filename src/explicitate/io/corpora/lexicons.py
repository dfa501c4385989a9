"""A user's connectives with their senses: a DiMLex lexicon, a table or a word list."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from explicitate.core.errors import InputError
from explicitate.core.labels import pdtb_sense
from explicitate.core.messages import notify
from explicitate.core.senses import PDTB2, PDTB3, to_pdtb3
from explicitate.core.text import clean
from explicitate.io.decoding import decode
from explicitate.io.files import user_path
from explicitate.io.tables.formats import open_table

# Lexicons write senses in every way, and misspell them, but the last word is seldom wrong.
_BY_LAST_NAME = {
    re.sub(r"[\W_]", "", sense.rpartition(".")[2].lower()): to_pdtb3(sense)
    for sense in (*PDTB2, *PDTB3)
}


@dataclass(frozen=True)
class Entry:
    """One use of a connective. Several entries can have the same spelling."""

    #: In lower case, the canonical one first. Each is its parts, as in `("either", "or")`.
    spellings: tuple[tuple[str, ...], ...]
    #: How often it has each PDTB 3 sense. Empty where the lexicon gives none.
    senses: Mapping[str, float]
    suffix: bool = False


def read_lexicon(source: str | os.PathLike[str], encoding: str | None = None) -> list[Entry]:
    """Outside DiMLex, dots part a connective (`either ... or`), and a hyphen opens a suffix."""
    path = user_path(source)
    if not path.is_file():
        raise InputError(
            f"There is no list of connectives '{source}'. Give a word list (.txt), a table with "
            "the columns connective and sense, or a DiMLex lexicon (.xml)."
        )
    read = {".xml": _read_dimlex, ".txt": _read_words}.get(path.suffix.lower(), _read_table)
    if not (entries := [entry for entry in read(path, encoding) if entry.spellings]):
        raise InputError(f"{path} has no connectives. Write one on each line or row.")
    return entries


def lowered(connective: str) -> str:
    """The one spelling under which a connective is listed and classified."""
    return clean(connective).replace("İ", "i").lower()


def _parts(*written: str) -> tuple[str, ...]:
    return tuple(filter(None, map(lowered, re.split(r"\.{2,}|…", "…".join(written)))))


def _entry(written: str, senses: Mapping[str, float]) -> Entry:
    suffix = re.match(r"\s*-(\w.*)", written)
    parts = _parts(suffix[1] if suffix else written)
    return Entry((parts,) if parts else (), senses, bool(suffix))


def _read_words(path: Path, encoding: str | None) -> Iterator[Entry]:
    lines = decode(path.read_bytes(), encoding=encoding, name=str(path)).splitlines()
    if any("\t" in line.strip() for line in lines):
        return _read_table(path, encoding)
    return (_entry(line, {}) for line in lines if not line.startswith("```"))


def _read_table(path: Path, encoding: str | None) -> Iterator[Entry]:
    with open_table(path, required=["connective"], encoding=encoding) as table:
        columns = table.column("connective"), table.find("sense"), table.find("count")
        for row in table:
            word, label, count = (row.text(column).strip() if column else "" for column in columns)
            where, sense = table.where(row.line), pdtb_sense(label)
            if not word:
                raise InputError(f"{where} has no connective. Fill it in, or delete the row.")
            if not sense and (label or (count and columns[1])):
                raise InputError(
                    f"{where}: '{label:.80}' is not a PDTB sense. "
                    "Write it as, say, Contingency.Cause.Result."
                )
            yield _entry(word, {to_pdtb3(sense): _count(count, where)} if sense else {})


def _count(text: str, where: str) -> float:
    with suppress(ValueError):
        if 0 < (count := float(text or 1)) < math.inf:
            return count
    raise InputError(
        f"{where}: the count is '{text:.40}'. Write a number above 0, with no separator of "
        "thousands, or leave it empty for 1."
    )


def _read_dimlex(path: Path, encoding: str | None) -> Iterator[Entry]:
    try:
        root = ElementTree.parse(path, ElementTree.XMLParser(encoding=encoding)).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not XML ({error}). Give a DiMLex lexicon.") from error
    unknown = []
    for entry in root.iter("entry"):
        counted: Counter[str] = Counter()
        listed: Counter[str] = Counter()
        for use in (*entry.iter("pdtb3_relation"), *entry.iter("pdtb2_relation")):
            label, count = use.get("sense", "").strip(), use.get("freq", use.get("pdtb_freq", ""))
            if sense := _nearest_sense(label):
                counted[sense] += int(count) if count.isdecimal() else 0
                listed[sense] += 1
            elif label:
                unknown.append(label)
        orths = sorted(entry.iter("orth"), key=lambda orth: orth.get("canonical") != "1")
        written = [[part.text or "" for part in orth.iter("part")] for orth in orths]
        spellings = dict.fromkeys(_parts(*parts) for parts in written or [[entry.get("word", "")]])
        suffix = bool(orths) and orths[0].find("part[@type='suffixal']") is not None
        yield Entry(tuple(filter(None, spellings)), dict(+counted or listed), suffix)
    if names := ", ".join(dict.fromkeys(unknown)):
        notify(f"{path.name}: left out senses that are not the PDTB's: {names}.")


def _nearest_sense(label: str) -> str | None:
    """The sense whose name ends furthest to the right in `label`."""
    letters = re.sub(r"[\W_]", "", label.lower())
    found = [name for name in _BY_LAST_NAME if name in letters]
    best = max(found, key=lambda name: (letters.rfind(name) + len(name), len(name)), default="")
    return _BY_LAST_NAME.get(best)
