"""The connectives that a language model chooses among: a named list, or a user's."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.io.corpora.lexicons import read_lexicon
from explicitate.models.explicitation.connectives import (
    Connectives,
    paper_connectives,
    pdtb_connectives,
    with_purpose,
)

MAX_CONNECTIVES = 1000

_NAMED = {"paper": paper_connectives, "paper+purpose": with_purpose, "pdtb": pdtb_connectives}


@dataclass(frozen=True)
class Lexicon:
    name: str
    connectives: Connectives
    language: str | None = None


def choose_lexicon(source: str | os.PathLike[str], encoding: str | None = None) -> Lexicon:
    """A word that is listed with no sense gets those that it has in PDTB 2, if any."""
    if (name := str(source).lower()) in _NAMED:
        return Lexicon(name, _NAMED[name](), "en")
    if not (path := Path(source).expanduser()).is_file():
        raise InputError(
            f"There is no list of connectives '{source}'. Give {', '.join(_NAMED)}, or a file: "
            "a word list (.txt), a table, or a DiMLex lexicon (.xml)."
        )
    senses: dict[str, Counter[str]] = defaultdict(Counter)
    left_out = defaultdict(list)
    for entry in read_lexicon(path, encoding):
        word = " ... ".join(entry.spellings[0])
        if entry.suffix or len(entry.spellings[0]) > 1:
            left_out["that are suffixes or in several parts"].append(word)
        elif not entry.senses and path.suffix.lower() == ".xml":
            left_out["with no PDTB sense"].append(word)
        else:
            senses[word].update(entry.senses)
    for reason, words in left_out.items():
        notify(f"{path.name}: left out entries {reason}: {', '.join(dict.fromkeys(words))}.")
    if not 2 <= len(senses) <= MAX_CONNECTIVES:
        raise InputError(
            f"{path} has {len(senses)} usable connectives. "
            f"Give from 2 to {MAX_CONNECTIVES:,} for the language model to choose among."
        )
    known = pdtb_connectives()
    return Lexicon(path.name, {word: dict(senses[word]) or known.get(word, {}) for word in senses})
