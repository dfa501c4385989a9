"""Each relation in its context, and the uses of a word that are no connective."""

import re
import sqlite3
import weakref
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import islice
from typing import IO

from explicitate.analysis.labels import Selection, connective_key, kind_of, normal_connective
from explicitate.analysis.results import with_sentences
from explicitate.analysis.rows import Record, Rows
from explicitate.core.documents import Document, anchor
from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.core.relations import Relation
from explicitate.core.senses import roles
from explicitate.core.text import UNSPACED, Mended, Span
from explicitate.io.tables.formats import FORMATS
from explicitate.io.tables.table import as_text, without_surrogates

#: The type of a line where the word that was asked for joins nothing.
OTHER_USE = "NoConnective"
COLUMNS: tuple[str, ...] = (
    *("document", "sentence", "start", "left", "node", "right", "type", "sense"),
    *("connective", "confidence", "relation", "arg1", "arg2", "arg1_role", "arg2_role"),
    *("speaker", "time"),
)
_ORDERS = {
    "text": "rowid",
    "left": 'backwards("left")',
    "right": 'forwards("right")',
    "connective": "connective IS NULL, connective_key",
    "type": "type",
    "sense": "sense IS NULL, sense",
    "confidence": "confidence IS NULL, confidence",
}
_WIDEST = 1000
_BREAKS = re.compile(r"[\t-\r\x1c-\x1f\x85\u2028\u2029]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LETTER = r"[\w\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0e7f]"
_WORDS, _PARTS = re.compile(f"{_LETTER}+"), re.compile(f"{_LETTER}+'?")
_ELIDED = re.compile(f"(?<!{_LETTER}){_LETTER}++['’]")
_WORD_END = f"(?:(?<=['’])|(?!{_LETTER}))"
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_STYLE = """<style>
.concordance {border-collapse: collapse; font: 15px/1.6 system-ui, sans-serif}
.concordance td, .concordance th {padding: 0 .4em; text-align: start; white-space: nowrap}
.concordance th {position: sticky; top: 0; background: Canvas; border-bottom: 1px solid}
.concordance tr:nth-child(even) {background: #8881}
.concordance .left {text-align: right} .concordance .right {text-align: left}
.concordance .node {text-align: center}
</style>"""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Concordance(Rows):
    """A row for each line. `node` is a written connective, and is empty at a gap."""

    _FORMATS = (*FORMATS, "html")

    def _write(self, file: IO[bytes], format: str, *, exact: bool = False) -> None:
        if format != "html":
            return super()._write(file, format, exact=exact)
        file.write(b'<!doctype html><html lang="en"><meta charset="utf-8">')
        file.write(b'<meta name="color-scheme" content="light dark"><title>Concordance</title>')
        return file.writelines(f"{line}\n".encode() for line in _html(self))

    def _repr_html_(self) -> str:
        lines = "".join(_html(islice(self, 100)))
        return lines + f"<p>The first 100 of {len(self):,} lines.</p>" * (len(self) > 100)


def concordance(
    documents: Iterable[Document], selection: Selection, sort: Sequence[str], width: int
) -> Concordance:
    """The lines wait, and are sorted, in a temporary database, as they may not fit in memory."""
    if unknown := [name for name in sort if name not in _ORDERS]:
        raise InputError(f"{option('sort', unknown[0])} is not one of {', '.join(_ORDERS)}.")
    if not 0 <= width <= _WIDEST:
        raise InputError(f"{option('width', width)} is not between 0 and {_WIDEST:,} characters.")
    store = sqlite3.connect("", check_same_thread=False)
    query = f"SELECT * FROM lines ORDER BY {', '.join(map(_ORDERS.__getitem__, [*sort, 'text']))}"

    def read() -> Iterator[Record]:
        for line in store.execute(query):
            yield dict(zip(columns, line))

    weakref.finalize(read, store.close)
    store.create_function("forwards", 1, lambda text: " ".join(_words(text)))
    store.create_function("backwards", 1, lambda text: " ".join(_words(text)[::-1]))
    stored, columns = [f"[{name}]" for name in (*COLUMNS, "connective_key")], COLUMNS[:-2]
    store.execute(f"CREATE TABLE lines ({', '.join(stored)})")
    for document in documents:
        if document.sentences and "start" in (document.sentences[0].meta or ()):
            columns = COLUMNS
        lines = _lines(with_sentences(document), selection, width)
        store.executemany(f"INSERT INTO lines VALUES ({', '.join('?' * len(stored))})", lines)
    store.commit()
    if not store.total_changes:
        notify("No relation is of the kind asked for.")
    return Concordance(columns=columns, _read=read, _size=store.total_changes)


def _words(text: str) -> list[str]:
    return _WORDS.findall(text.casefold())


def _uses(connectives: Sequence[str], text: str, language: str | None) -> Iterator[Span]:
    """Where the text has one of the connectives' spellings, whether it joins anything or not."""
    mended, spellings = Mended(text), defaultdict(list)
    for word in {*_WORDS.findall(mended.text), *_ELIDED.findall(mended.text)}:
        spellings[connective_key(word, language)].append(re.escape(word))
    ways = []
    for connective in sorted(connectives, key=len, reverse=True):
        words = _PARTS.findall(normal_connective(connective, language))
        found = [spellings[connective_key(word, language)] for word in words]
        if UNSPACED.match(connective):
            ways.append(re.escape(connective))
        elif found and all(found):
            each = (f"(?:{'|'.join(sorted(forms, key=len)[::-1])}){_WORD_END}" for forms in found)
            ways.append(f"(?<!{_LETTER})" + r"[\s,-]*".join(each))
    for use in re.finditer("|".join(ways), mended.text) if ways else ():
        yield mended.stored(use.span())


def _lines(document: Document, selection: Selection, width: int) -> Iterator[list[object]]:
    text, name = _BREAKS.sub(" ", document.text), without_surrogates(document.id)
    is_whole = not _SURROGATE.search(text)
    found: list[tuple[Span, Relation | None]] = []
    for relation in document.relations:
        kind = kind_of(relation, document.language)
        # A connective that is only suggested is looked for only where that is asked.
        if selection.has(
            kind._replace(connective=relation.connective) if selection.types else kind
        ):
            found.append(((relation.connective_spans or [(anchor(relation),) * 2])[0], relation))
    if selection.connectives and not (selection.types or selection.senses):
        taken = {at for r in document.relations for s in r.connective_spans for at in range(*s)}
        uses = _uses(selection.connectives, document.text, document.language)
        found += [(span, None) for span in uses if taken.isdisjoint(range(*span))]
    starts = [sentence.start for sentence in document.sentences]
    for (start, end), r in sorted(found, key=lambda each: each[0]):
        sentence = max(bisect_right(starts, start), 1)
        meta = document.sentences[sentence - 1].meta
        language = (r and r.language) or document.language
        left, node = text[max(start - width, 0) : start], text[start:end]
        line: list[object] = [name, sentence, start, left, node, text[end : end + width]]
        line += _about(r) if r else [OTHER_USE, None, node] + [None] * 6
        line += [as_text(meta.get("speaker")), as_text(meta.get("start"))] if meta else [None, None]
        line.append(connective_key((r.connective or "") if r else node, language))
        if not is_whole:
            line = [without_surrogates(cell) if isinstance(cell, str) else cell for cell in line]
        yield line


def _about(r: Relation) -> tuple[object, ...]:
    confidence = None if r.checked or r.confidence is None else round(r.confidence, 6)
    return r.type, r.sense, r.connective, confidence, r.id, r.arg1, r.arg2, *roles(r.sense)


def _html(rows: Iterable[Record]) -> Iterator[str]:
    yield f'{_STYLE}<table class="concordance tex2jax_ignore mathjax_ignore"><tr>'
    yield '<th>Document<th>Sentence<th colspan="3" class="node">In context<th>Type<th>Sense</tr>'
    for row in rows:
        text = {name: escape(as_text(cell)) for name, cell in row.items()}
        node = f"<b>{text['node']}</b>" if row["node"] else f"<i>[{text['connective']}]</i>"
        # In Arabic or Hebrew, what comes before the node stands to the right of it.
        context = row["left"] + row["right"]
        mirrored = 2 * len(_RIGHT_TO_LEFT.findall(context)) > sum(map(str.isalpha, context))
        left, right = (text["right"], text["left"]) if mirrored else (text["left"], text["right"])
        cell = f'<td dir="{"rtl" if mirrored else "ltr"}" class='
        yield (
            f"<tr><td><bdi>{text['document']}</bdi><td>{text['sentence']}"
            f'{cell}"left">{left}{cell}"node">{node}{cell}"right">{right}'
            f"<td>{text['type']}<td>{text['sense']}</tr>"
        )
    yield "</table>"
