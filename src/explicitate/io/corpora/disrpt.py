"""The files of the DISRPT shared tasks, 2021 to 2025.

A `.rels` file counts tokens rather than characters and names no connective, so its relations have
neither spans nor connectives. `.conllu` and `.tok` files tag the words of connectives.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from explicitate.core import labels
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Gap, Pair, Relation
from explicitate.core.spans import Spans, hull
from explicitate.core.text import Span
from explicitate.io.corpora.annotation_files import Record, existing, records, walk
from explicitate.io.corpora.annotator import ted_language
from explicitate.io.corpora.corpus import Collector, Corpus, located
from explicitate.io.corpora.splits import split_in_name
from explicitate.io.corpora.tokenised import (
    PlainSentence,
    Tokenised,
    as_document,
    detokenise,
    is_tokenised,
    plain_sentence,
    word_spans,
)
from explicitate.io.decoding import decode
from explicitate.io.tables.table import Row, Table

UNIT_COLUMNS = ("doc", "unit1_txt", "unit2_txt")

_FILE_NAME = re.compile(r"([a-z]{3})\.\w+\..+")
_GAP = "<*>"
_FIRSTS = re.compile(r"(?<![-\d])\d{1,9}")
# Up to four words: no longer than a connective.
_LEAD_IN = re.compile(r"[\W\d]*+((?:\S{1,15}(?: |$)){1,4})")

COLUMNS = (*UNIT_COLUMNS, "orig_label", "label")
_WORD_FIELDS = 10
_TAG = re.compile(r"(?:Conn|Seg)=([BI])-conn|Conn=O", re.IGNORECASE)
_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:[ _]id\s*=\s*(.*))?")
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")
_TAGS = {"B": "Conn=B-conn", "I": "Conn=I-conn", "O": "Conn=O"}
_TAGS_UNTIL_2023 = {"B": "Seg=B-Conn", "I": "Seg=I-Conn", "O": ""}
_DISRPT_SUFFIXES = (".rels", ".conllu", ".tok")


@dataclass(frozen=True)
class Passage:
    """The sentences of a row as one text, and the spans of the two units in it."""

    document: Document
    units: Sequence[Spans]

    def lead_in(self, unit: int) -> str:
        """The few words before a unit that neither holds, such as a connective left out of it."""
        start = self.units[unit][0][0]
        earlier = [sentence.start for sentence in self.document.sentences]
        earlier += [end for _, end in self.units[1 - unit]]
        opening = max(place for place in earlier if place <= start)
        words = _LEAD_IN.fullmatch(self.document.text[opening:start])
        return words[1] if words else ""

    def gap(self, pair: Pair, led: Sequence[int]) -> Gap:
        """The pair in its sentences. The units in `led`, counted from 0, get their lead-ins."""
        first, second = (self.lead_in(unit) if unit in led else "" for unit in (0, 1))
        start, end = hull([*self.units[0], *self.units[1]])
        around = self.document.text[: start - len(first)], self.document.text[end:]
        before, after = (text.strip() if any(map(str.isalnum, text)) else "" for text in around)
        return Gap(first + pair[0], second + pair[1], before, after, self.document.language)


@dataclass(frozen=True)
class Rels:
    path: Path
    #: Every row, with the number of its line.
    rows: Sequence[tuple[int, Record]]
    language: str | None

    @cached_property
    def labels(self) -> list[str]:
        return [row.get("label", "") for _, row in self.rows]

    def pair(self, row: Record) -> Pair:
        """The two units as people write them, without the marks of gaps."""
        first, second = _units(row)
        if self._tokenised_units:
            return detokenise(first, self.language), detokenise(second, self.language)
        return first, second

    def passage(self, row: Record) -> Passage:
        """Where the row's sentences do not hold its units, the units alone."""
        sentences = _sentences(row)
        units = [_find(row, unit, sentences) for unit in (1, 2)]
        if not all(units):
            alone = [PlainSentence(text, [(0, len(text))]) for text in self.pair(row)]
            both = as_document(row["doc"], alone, self.language)
            return Passage(both.document, [(span,) for span in both.tokens])
        plain = [
            plain_sentence(text.split(), self.language)
            if self._tokenised
            else PlainSentence(text, word_spans(text.split(), text))
            for text in sentences
        ]
        whole = as_document(row["doc"], plain, self.language)
        starts = [word.start() for word in re.finditer(r"\S+", " ".join(sentences))]

        def moved(offset: int) -> int:
            word = bisect_right(starts, offset) - 1
            return min(whole.tokens[word][0] + offset - starts[word], whole.tokens[word][1])

        return Passage(whole.document, [tuple((moved(a), moved(b)) for a, b in u) for u in units])

    def lines(self, answers: Sequence[str]) -> Iterator[str]:
        """The file with other labels. The task's scorer takes them from the last column."""
        columns = [name for name in self.rows[0][1] if name not in ("", "label")]
        yield "\t".join([*columns, "label"])
        for (_, row), answer in zip(self.rows, answers, strict=True):
            yield "\t".join([*(row[name] for name in columns), answer])

    @cached_property
    def _tokenised_units(self) -> bool:
        return is_tokenised(" ".join(unit for _, row in self.rows for unit in _units(row)))

    @cached_property
    def _tokenised(self) -> bool:
        return is_tokenised(" ".join(row.get("unit1_sent", "") for _, row in self.rows))


def read_rels(file: Path, encoding: str | None, required: Sequence[str] = UNIT_COLUMNS) -> Rels:
    return Rels(file, [*records(file, encoding, required, quoted=False)], _language_in_name(file))


def _language_in_name(file: Path) -> str | None:
    """`en` for `eng.pdtb.gum_dev.rels`."""
    named = _FILE_NAME.fullmatch(file.name.lower())
    return labels.language_code(named[1]) if named else None


def _token_numbers(row: Record, column: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", row.get(column, ""))]


def _units(row: Record) -> list[str]:
    units = (row.get(f"u{n}_raw") or row[f"unit{n}_txt"] for n in (1, 2))
    return [unit.replace(f" {_GAP} ", " ").strip() for unit in units]


def _sentences(row: Record) -> list[str]:
    """Those of the two units. What they share is there once."""
    first, second = (" ".join(row.get(f"unit{n}_sent", "").split()) for n in (1, 2))
    one, other = _token_numbers(row, "s1_toks"), _token_numbers(row, "s2_toks")
    if first == second and one == other:
        return [first]
    if one and other and other[0] <= one[-1]:
        rest = second.split()[one[-1] - other[0] + 1 :]
        return [second if other[0] <= one[0] and other[-1] > one[-1] else " ".join([first, *rest])]
    return [first, second]


def _find(row: Record, unit: int, sentences: Sequence[str]) -> Spans:
    """The pieces of a unit in the sentences. Token numbers tell apart words that are repeated."""
    text, own = " ".join(sentences), sentences[min(unit, len(sentences)) - 1]
    done = len(text) - len(own) if unit == 2 else 0
    opening = _token_numbers(row, f"s{min(unit, len(sentences))}_toks")[:1] or [0]
    starts = [word.start() + done for word in re.finditer(r"\S+", own)]
    firsts = [int(n) - opening[0] for n in _FIRSTS.findall(row.get(f"unit{unit}_toks", ""))]
    spans: list[Span] = []
    for number, piece in enumerate(row[f"unit{unit}_txt"].split(_GAP)):
        piece = " ".join(piece.split())
        first = firsts[number] if number < len(firsts) else -1
        expected = 0 <= first < len(starts) and text.startswith(piece, starts[first])
        start = starts[first] if expected else text.find(piece, done)
        if start < 0 or not piece:
            return ()
        spans.append((start, done := start + len(piece)))
    return tuple(sorted(spans))


def read_disrpt(name: str, files: Sequence[Path], encoding: str | None) -> Corpus:
    collector = Collector()
    for file in files:
        _collect(collector, read_rels(file, encoding, COLUMNS))
    test_only = any(ted_language(relation.document) for relation in collector.relations)
    return collector.corpus(name, "disrpt", test_only=test_only)


def _collect(collector: Collector, rels: Rels) -> None:
    split = split_in_name(rels.path.name.rpartition("_")[2])
    # Other frameworks, such as RST, keep the shared task's own label.
    pdtb = labels.mostly_pdtb([row["orig_label"].partition(";")[0] for _, row in rels.rows])
    ordered = pdtb and _dir_names_arg1(rels)
    for number, row in rels.rows:
        given = row["orig_label"].split(";") if pdtb else [row["label"].strip().lower()]
        with located(rels.path, number):
            kind, senses = labels.type_and_senses(_type(row), given, pdtb=pdtb)
        pair, arg2_first = rels.pair(row), ordered and _is_reversed(row)
        arg1, arg2 = reversed(pair) if arg2_first else pair
        relation = Relation(
            arg1,
            arg2,
            kind,
            senses,
            id=_id(number, row),
            document=row["doc"],
            language=rels.language,
            split=split,
            arg2_first=arg2_first,
        )
        led = [0 if arg2_first else 1] if pdtb and kind in ("Explicit", labels.UNTYPED) else []
        gap = rels.passage(row).gap(pair, led)
        collector.add(relation, Gap(*gap.pair, gap.before, gap.after))


def as_table(file: Path) -> Table:
    """A system's answers: the last column, with the ids that the corpus's relations have."""
    rels = read_rels(file, None, (*UNIT_COLUMNS, "label"))
    columns = ("id", "arg1", "arg2", "label")
    rows = [
        Row(line, dict(zip(columns, (_id(line, row), *rels.pair(row), row["label"]))))
        for line, row in rels.rows
    ]
    return Table(str(file), "tsv", columns, columns, rows.__iter__)


def _id(line: int, row: Record) -> str:
    return f"{row['doc']}:{line}"


def _dir_names_arg1(rels: Rels) -> bool:
    """In the PDTB's own files `dir` goes by the sense instead, so that a result is mostly `1>2`."""
    results = [row for _, row in rels.rows if row["orig_label"].strip().lower().endswith(".result")]
    return 2 * sum(row.get("dir") == "1>2" for row in results) <= len(results)


def _is_reversed(row: Record) -> bool:
    """GUM also has `1>2` where Arg1 comes first and encloses Arg2."""
    first, second = _token_numbers(row, "unit1_toks"), _token_numbers(row, "unit2_toks")
    return row.get("dir") == "1>2" and not (first and second and first[-1] > second[-1])


def _type(row: Record) -> str:
    written = row.get("rel_type", "").strip()
    return labels.UNTYPED if written.lower() in ("", "_", "none") else labels.relation_type(written)


@dataclass
class _Sentence:
    """`forms` are as written. `owners` has, for each word, the number of the form that holds it."""

    original: str = ""
    forms: list[str] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)

    def plain(self, language: str | None) -> PlainSentence:
        plain = plain_sentence(self.forms, language, self.original)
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
            whole = as_document(name, [s.plain(self.language) for s in sentences], self.language)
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
    return Tagged(file, words, _language_in_name(file), lines, filled)


def _cells(line: str, where: str) -> list[str]:
    if len(cells := line.split("\t")) != _WORD_FIELDS:
        raise InputError(
            f"{where}: found {len(cells)} fields where a word has {_WORD_FIELDS}, with tabs "
            "between them. Write _ for one that is empty."
        )
    return cells


def read_disrpt_file(file: Path, encoding: str | None) -> Rels | Tagged:
    return (read_rels if file.suffix.lower() == ".rels" else read_tagged)(file, encoding)


def disrpt_files(path: Path, split: str | None) -> list[Path]:
    """The file, or those of one split in a folder: by default the test files, if it has any."""
    files = walk(path) if existing(path).is_dir() else [path]
    splits = {
        file: split_in_name(file.name.rpartition("_")[2])
        for file in files
        if file.suffix.lower() in _DISRPT_SUFFIXES
    }
    if not splits:
        raise InputError(f"{path} is not DISRPT's. Give .rels, .conllu or .tok files.")
    split = (split or ("test" if "test" in splits.values() else "all")).lower()
    if chosen := [file for file, its in splits.items() if split in ("all", its)]:
        return chosen
    raise InputError(f"{path} has no file of the split '{split}'. Change {option('split')}.")
