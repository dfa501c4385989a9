"""One token a line, for CQPweb and Sketch Engine.

The columns are the word; the type and sense of the relations that stand at it; and its parts in
relations, each with the relation's id. A relation stands at every word of its connective or, where
it has none, at the first word of its later argument. These three are feature sets.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from itertools import groupby

from explicitate.core.documents import Document, anchor, by_sentence
from explicitate.core.text import TOKEN, Span
from explicitate.io.tables.table import as_text, unique_names


def vertical_lines(documents: Iterable[Document]) -> Iterator[str]:
    for number, document in enumerate(documents, 1):
        # CQPweb wants an id of letters, digits and underscores that no other text has.
        own = {"id": f"t{number}", "document": document.id, "language": document.language}
        handles = (_handle(str(name)) for name in document.meta)
        names = unique_names([f"meta_{name}" if name in own else name for name in handles])
        yield _opening("text", own | dict(zip(names, document.meta.values())))
        spans = [token.span() for token in TOKEN.finditer(document.text)]
        lines, starts = _token_lines(document, spans), [start for start, _ in spans]
        sentences = [sentence for sentence, _ in by_sentence(document)]
        firsts = [0, *(bisect_left(starts, sentence.start) for sentence in sentences[1:])]
        numbered = enumerate(zip(sentences, firsts, [*firsts[1:], len(spans)]), 1)
        for _, paragraph in groupby(numbered, lambda each: each[1][0].paragraph):
            yield "<p>"
            for place, (_, first, last) in paragraph:
                yield from (_opening("s", {"n": place}), *lines[first:last], "</s>")
            yield "</p>"
        yield "</text>"


def _token_lines(document: Document, tokens: list[Span]) -> list[str]:
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]

    def within(spans: Iterable[Span]) -> list[int]:
        return [n for a, b in spans for n in range(bisect_right(ends, a), bisect_left(starts, b))]

    cells: dict[tuple[int, int], list[str]] = defaultdict(list)
    for r in document.relations:
        for token in within(r.connective_spans) or [bisect_right(ends, anchor(r))]:
            cells[token, 0].append(r.type)
            cells[token, 1].append(r.sense or r.type)
        parts = {"conn": r.connective_spans, "arg1": r.arg1_spans, "arg2": r.arg2_spans}
        for part, spans in parts.items():
            for token in within(spans):
                cells[token, 2].append(f"{part}:{r.id}")
    columns = (
        [document.text[slice(*span)], *(_as_set(cells.get((token, c), ())) for c in range(3))]
        for token, span in enumerate(tokens)
    )
    return ["\t".join(_escaped(cell, quote=False) for cell in line) for line in columns]


def _as_set(values: Iterable[str]) -> str:
    """`|a|b|`, and `|` for none: `cwb-encode` drops a feature set that lacks its outer bars."""
    return "".join(f"|{value.replace('|', '/')}" for value in dict.fromkeys(values)) + "|"


def _opening(element: str, facts: Mapping[str, object]) -> str:
    pairs = (f' {name}="{_escaped(as_text(value), quote=True)}"' for name, value in facts.items())
    return f"<{element}{''.join(pairs)}>"


def _escaped(text: str, *, quote: bool) -> str:
    line = escape(re.sub(r"[\s\x00-\x1f]+", " ", text), quote=False)
    return line.replace('"', "&quot;") if quote else line


def _handle(name: str) -> str:
    """An attribute's name, in the few characters that the Corpus Workbench allows."""
    letters = unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()
    handle = re.sub(r"\W+", "_", letters).strip("_") or name.encode(errors="replace").hex()
    return handle if handle[:1].isalpha() else f"meta_{handle}"
