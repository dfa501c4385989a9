"""DISRPT's `.conllu` and `.tok` files, whose last column tags the words of connectives."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from explicitate.core.errors import InputError
from explicitate.io.corpora.rels import language_in_name
from explicitate.io.corpora.tokenised import Tokenised, Written, joined, written
from explicitate.io.decoding import decode

_COLUMNS = 10
_TAG = re.compile(r"(?:Conn|Seg)=([BI])-conn|Conn=O", re.IGNORECASE)
_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:[ _]id\s*=\s*(.*))?")
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")

_TAGS = {"B": "Conn=B-conn", "I": "Conn=I-conn", "O": "Conn=O"}
_TAGS_UNTIL_2023 = {"B": "Seg=B-Conn", "I": "Seg=I-Conn", "O": ""}


@dataclass
class _Sentence:
    """`forms` are as written. `owners` has, for each word, the number of the form that holds it."""

    original: str = ""
    forms: list[str] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)

    def written(self, language: str | None) -> Written:
        plain = written(self.forms, language, self.original)
        return replace(plain, tokens=[plain.tokens[owner] for owner in self.owners])


@dataclass(frozen=True)
class Word:
    line: int
    form: str
    #: B begins a connective, I goes on with one, and O is outside. None where there is no tag.
    tag: str | None


@dataclass(frozen=True)
class Tagged:
    path: Path
    words: Sequence[Word]
    language: str | None
    _lines: Sequence[str]
    _documents: Sequence[tuple[str, Sequence[_Sentence]]]

    @property
    def labels(self) -> list[str]:
        return [word.tag or "O" for word in self.words]

    def documents(self) -> Iterator[Tokenised]:
        """Those of a `.tok` file have no sentences."""
        for name, sentences in self._documents:
            whole = joined(name, [s.written(self.language) for s in sentences], self.language)
            if self.path.suffix.lower() == ".tok":
                whole = replace(whole, document=replace(whole.document, sentences=()))
            yield whole

    def lines(self, tags: Iterable[str]) -> Iterator[str]:
        """The file with a tag for each word, in the spelling that it has already."""
        old = any("Seg=B-Conn" in line for line in self._lines)
        by_line = {word.line: tag for word, tag in zip(self.words, tags, strict=True)}
        for number, line in enumerate(self._lines, 1):
            if tag := by_line.get(number):
                rest, _, last = line.rpartition("\t")
                kept = [x for x in last.split("|") if x != "_" and not _TAG.fullmatch(x)]
                kept.append((_TAGS_UNTIL_2023 if old else _TAGS)[tag])
                line = f"{rest}\t{'|'.join(filter(None, kept)) or '_'}"
            yield line


def read_tagged(file: Path, encoding: str | None) -> Tagged:
    text = decode(file.read_bytes(), encoding=encoding, name=str(file))
    lines = [line.rstrip(" \t") for line in re.split("\r\n?|\n", text.removesuffix("\n"))]
    documents = [(file.stem, [_Sentence()])]
    words, covered = [], 0
    for number, line in enumerate(lines, 1):
        sentences = documents[-1][1]
        if not line:
            sentences.append(_Sentence())
        elif opening := _NEW_DOCUMENT.fullmatch(line):
            documents.append((opening[1] or f"{file.stem}:{number}", [_Sentence()]))
        elif original := _TEXT.fullmatch(line):
            sentences[-1].original = original[1]
        elif not line.startswith("#"):
            place, form, *_, last = _cells(line, f"{file}, line {number}")
            if contraction := _RANGE.fullmatch(place):
                sentences[-1].forms.append(form)
                covered = int(contraction[2]) - int(contraction[1]) + 1
            elif "-" not in place and "." not in place:
                if covered <= 0 or not sentences[-1].forms:
                    sentences[-1].forms.append(form)
                sentences[-1].owners.append(len(sentences[-1].forms) - 1)
                covered -= 1
                tag = _TAG.search(last)
                words.append(Word(number, form, tag and (tag[1] or "O").upper()))
    filled = [(name, own) for name, run in documents if (own := [s for s in run if s.owners])]
    return Tagged(file, words, language_in_name(file), lines, filled)


def _cells(line: str, where: str) -> list[str]:
    if len(cells := line.split("\t")) != _COLUMNS:
        raise InputError(
            f"{where}: found {len(cells)} fields where a word has {_COLUMNS}, with tabs between "
            "them. Write _ for one that is empty."
        )
    return cells
