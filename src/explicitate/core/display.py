"""How relations are shown beside their sentences, and marked in the text as HTML."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import timedelta
from html import escape
from itertools import chain

from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES
from explicitate.core.spans import Sentence, Spans, hull
from explicitate.core.text import Span

SentenceRows = list[tuple[Sentence, list[Relation]]]

STYLE = """.discourse {
* { --fill: #e2e2e2; --line: #8a8a8a; }
h2, p, details { overflow-wrap: anywhere; }
h2 { margin-top: 2.5rem; }
h2 small, .source { font-size: .8rem; font-weight: normal; opacity: .75; }
.row { display: grid; grid-template-columns: 3fr 2fr; gap: 0 2rem; align-items: start; padding:
  .3rem 0; }
.row.opening { border-top: 1px solid #8885; margin-top: .6rem; padding-top: .8rem; }
.row p { margin: 0; line-height: calc(1.7em + var(--lanes) * 5px); padding-bottom:
  calc(var(--lanes) * 3px); }
.source { grid-column: 1 / -1; }
.arg1, .arg2 { padding-bottom: calc(var(--lane, 0) * 5px); }
.arg1 { border-bottom: 2px dotted var(--line); }
.arg2 { border-bottom: 2px solid var(--line); }
mark, summary, .key, .number { background: var(--fill); color: #111; border-radius: .3em; }
mark { font-weight: 600; }
.number { font-size: .65em; padding: 0 .3em; margin-inline: .2em; user-select: none; unicode-bidi:
  isolate; }
.key, summary { padding: .15em .5em; }
.key, details { font-size: .8rem; }
details { margin-top: .25rem; }
summary { cursor: pointer; }
.doubtful { outline: 1px dashed CanvasText; outline-offset: -1px; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem .6rem; margin: .3rem .5rem;
  }
dt { font-weight: 600; }
dd { margin: 0; }
.Comparison { --fill: #ffd0b8; --line: #dd6b2f; }
.Contingency { --fill: #c4e0ff; --line: #3585dc; }
.Expansion { --fill: #cdeec6; --line: #3f9c3a; }
.Temporal { --fill: #ecd3f7; --line: #ac5bd0; }
@media (max-width: 45rem) { .row { grid-template-columns: 1fr; } }
}"""

_SHOWN = 30
_DOUBTFUL = 0.5
# More lines under a word could not be told apart. A relation beyond them has only its label.
_LANES = 6
_RIGHT_TO_LEFT = ("ar", "ckb", "dv", "fa", "he", "ps", "sd", "syr", "ug", "ur", "yi")


def anchor(relation: Relation) -> int:
    """Where a relation is shown: at its connective, or else where its later argument starts."""
    if relation.connective_spans:
        return relation.connective_spans[0][0]
    return max(relation.arg1_spans[0][0], relation.arg2_spans[0][0])


def arguments(relation: Relation, text: str) -> Iterator[tuple[str, str]]:
    """Each argument's name and words, in the order of the text."""
    named: list[tuple[Spans, str]] = [(relation.arg1_spans, "Arg1"), (relation.arg2_spans, "Arg2")]
    for spans, name in sorted(named):
        yield name, " … ".join(text[start:end] for start, end in spans)


def heading(sentence: Sentence) -> str:
    """When a sentence is spoken and by whom, where its source says so."""
    seconds, speaker = sentence.meta.get("start"), str(sentence.meta.get("speaker") or "")
    if not isinstance(seconds, int | float) or not 0 <= seconds < 1e9:
        return speaker
    return f"{timedelta(seconds=int(seconds))} {speaker}".strip()


def certainty(relation: Relation, style: str) -> str:
    if relation.checked:
        return "checked"
    return "" if relation.confidence is None else format(relation.confidence, style)


def notebook_html(rows: SentenceRows, html_of: Callable[[SentenceRows], Iterator[str]]) -> str:
    more = f"<p>The first {_SHOWN} of {len(rows):,} sentences. <code>to_pandas()</code> gives all."
    shown = "".join(html_of(rows[:_SHOWN])) + more * (len(rows) > _SHOWN)
    # The last two classes keep a notebook from reading "$5 or $6" as a formula.
    classes = "discourse tex2jax_ignore mathjax_ignore"
    return f'<style>{STYLE}</style><div class="{classes}">{shown}</div>'


def marked_html(text: str, language: str | None, rows: SentenceRows) -> Iterator[str]:
    marked, number, paragraph = _MarkedText(text, rows), 0, None
    for sentence, relations in rows:
        yield f'<div class="row{" opening" * (sentence.paragraph != paragraph)}">'
        paragraph = sentence.paragraph
        written_in = _language(sentence.language or language)
        if source := heading(sentence):
            yield f'<bdi class="source">{escape(source)}</bdi>'
        lanes = f'style="--lanes:{marked.lanes(sentence)}"'
        yield f"<p {written_in} {lanes}>{marked.html(sentence)}</p><div>"
        for relation in relations:
            yield _label(relation, number := number + 1, text, written_in)
        yield "</div></div>"


class _MarkedText:
    """The text cut wherever a span starts or ends, since elements cannot overlap as spans do."""

    def __init__(self, text: str, rows: SentenceRows) -> None:
        relations = [relation for _, found in rows for relation in found]
        spans = [
            span for r in relations for span in (*r.arg1_spans, *r.arg2_spans, *r.connective_spans)
        ]
        self._text = text
        self._cuts = sorted({*chain(*spans), *chain(*(sentence for sentence, _ in rows))})
        self._lines: dict[int, dict[int, str]] = defaultdict(dict)
        self._marks: dict[int, str] = {}
        self._before: dict[int, str] = defaultdict(str)
        self._after: dict[int, str] = defaultdict(str)
        for number, relation in enumerate(relations, 1):
            self._number(relation, number)
        # The shortest relations get the lines nearest to the words.
        for relation in sorted(relations, key=lambda r: len(self._pieces(_extent(r)))):
            self._underline(relation)

    def _pieces(self, span: Span) -> range:
        return range(bisect_left(self._cuts, span[0]), bisect_left(self._cuts, span[1]))

    def _number(self, relation: Relation, number: int) -> None:
        badge, start = f'<sup class="number {_colour(relation)}">{number}</sup>', anchor(relation)
        pieces = [piece for span in relation.connective_spans for piece in self._pieces(span)]
        self._marks |= dict.fromkeys(pieces, _colour(relation))
        if pieces and self._text[start - 1 : start].isalpha():  # A suffix stays with its word.
            self._after[self._pieces(relation.connective_spans[0]).stop - 1] += badge
        else:
            self._before[bisect_left(self._cuts, start)] += badge

    def _underline(self, relation: Relation) -> None:
        whole = self._pieces(_extent(relation))
        free = (n for n in range(_LANES) if not any(n in self._lines[piece] for piece in whole))
        if (lane := next(free, None)) is None:
            return
        for piece in whole:
            self._lines[piece][lane] = ""
        for name, spans in (("arg1", relation.arg1_spans), ("arg2", relation.arg2_spans)):
            for piece in chain(*map(self._pieces, spans)):
                self._lines[piece][lane] = f"{name} {_colour(relation)}"

    def lanes(self, sentence: Sentence) -> int:
        return max(
            (n + 1 for piece in self._pieces(sentence.span) for n in self._lines[piece]), default=0
        )

    def html(self, sentence: Sentence) -> str:
        return "".join(map(self._piece, self._pieces(sentence.span)))

    def _piece(self, piece: int) -> str:
        html = escape(self._text[self._cuts[piece] : self._cuts[piece + 1]])
        if piece in self._marks:
            html = f'<mark class="{self._marks[piece]}">{html}</mark>'
        html = self._before[piece] + html + self._after[piece]
        for lane, kind in self._lines[piece].items():
            if kind:
                html = f'<span class="{kind}" style="--lane:{lane}">{html}</span>'
        return html


def _extent(relation: Relation) -> Span:
    return hull((*relation.arg1_spans, *relation.arg2_spans))


def _colour(relation: Relation) -> str:
    return relation.level1 if relation.level1 in CLASSES else ""


def _language(language: str | None) -> str:
    """A sentence that opens with a foreign name still runs as its language does."""
    direction = "rtl" if language in _RIGHT_TO_LEFT else "auto"
    return f'lang="{escape(language or "")}" dir="{direction}"'


def _label(relation: Relation, number: int, text: str, language: str) -> str:
    parts = [escape(relation.type), escape(relation.sense or "")]
    if relation.connective:
        tag = "b" if relation.connective_spans else "i"
        parts.append(f'<{tag} dir="auto">{escape(relation.connective)}</{tag}>')
    parts.append(certainty(relation, ".0%"))
    is_doubtful = not relation.checked and (relation.confidence or 1) < _DOUBTFUL
    words = (
        f"<dt>{name}</dt><dd {language}>{escape(x)}</dd>" for name, x in arguments(relation, text)
    )
    return (
        f'<details><summary class="{_colour(relation)}{" doubtful" * is_doubtful}">'
        f"<b>{number}</b> {' · '.join(filter(None, parts))}</summary>"
        f"<dl>{''.join(words)}</dl></details>"
    )
