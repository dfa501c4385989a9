"""A text with its sentences and relations, and how they are shown beside it and marked in HTML."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from html import escape
from itertools import chain, groupby
from typing import Any

from explicitate.core.relations import Prediction, Relation
from explicitate.core.senses import CLASSES
from explicitate.core.spans import Sentence, Spans, hull
from explicitate.core.tabular import Tabular
from explicitate.core.text import TOKEN, Mended, Span

SentenceRows = list[tuple[Sentence, list[Relation]]]

_ANSWER = (
    *("type", "senses", "connectives", "connective_spans"),
    *("arg1", "arg2", "arg1_spans", "arg2_spans", "arg2_first"),
)
_MORE_COLUMNS = ("existence", "checked", "connective_spans", "arg1_spans", "arg2_spans")


@dataclass(frozen=True)
class Document(Tabular):
    """A text, and relations whose spans point into it.

    `meta` holds the user's own fields. `model` names the model that found the relations, and
    `made_by` says whether by `parse` or by `annotate`. Both keep sentences that are given.
    `segments` are the source's own units, such as a subtitle's cues, in order; the sentences take
    their `meta`. `word_count` is the number of words that a stored result states.
    """

    id: str
    text: str
    relations: tuple[Relation, ...] = ()
    language: str | None = None
    sentences: tuple[Sentence, ...] = field(default=(), repr=False)
    meta: Mapping[str, object] = field(default_factory=dict, hash=False)
    model: str | None = None
    made_by: str | None = field(default=None, repr=False)
    segments: tuple[Sentence, ...] = field(default=(), repr=False)
    word_count: int | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.segments:
            object.__setattr__(self, "sentences", tuple(map(self._placed, self.sentences)))

    def _placed(self, sentence: Sentence) -> Sentence:
        first = bisect_right(self.segments, sentence.start, key=lambda segment: segment.end)
        last = bisect_left(self.segments, sentence.end, key=lambda segment: segment.start) - 1
        if sentence.meta or last < first:
            return sentence
        ending = {name: time for name, time in self.segments[last].meta.items() if name == "end"}
        return replace(sentence, meta={**self.segments[first].meta, **ending})

    @property
    def words(self) -> int:
        """The number of words and numbers. In Chinese and Japanese each character counts."""
        if self.word_count is not None:
            return self.word_count
        return sum(token[0][0].isalnum() for token in TOKEN.finditer(Mended(self.text).text))

    def _records(self) -> Iterator[Mapping[str, object]]:
        taken = set(self._columns())
        meta = {f"meta_{name}" if name in taken else name: v for name, v in self.meta.items()}
        for r in self.relations:
            yield r._record() | {name: getattr(r, name) for name in _MORE_COLUMNS} | meta

    def _columns(self) -> list[str]:
        return [*Relation("", "")._record(), *_MORE_COLUMNS]

    def _repr_html_(self) -> str:
        return notebook_html(self)


class Documents(Iterator[Document], Tabular):
    """Documents that are made as they are asked for, once. `to_pandas` takes all that are left."""

    def __init__(self, documents: Iterator[Document]) -> None:
        self._documents = documents

    def __next__(self) -> Document:
        return next(self._documents)

    def _records(self) -> Iterator[Mapping[str, object]]:
        return (record for document in self for record in document._records())

    def _columns(self) -> list[str]:
        return Document("", "")._columns()

    def _repr_html_(self) -> str:
        return (
            "Documents to come. Loop over them, or use <code>list</code> or <code>to_pandas</code>."
        )


def by_sentence(document: Document) -> SentenceRows:
    sentences = document.sentences or (Sentence(0, len(document.text), language=document.language),)
    starts = [sentence.start for sentence in sentences]
    found: list[list[Relation]] = [[] for _ in sentences]
    for relation in sorted(document.relations, key=anchor):
        found[max(bisect_right(starts, anchor(relation)) - 1, 0)].append(relation)
    return list(zip(sentences, found))


def sentence_at(document: Document, offset: int) -> Sentence:
    after = bisect_right(document.sentences, offset, key=lambda sentence: sentence.start)
    return document.sentences[max(after - 1, 0)]


def paragraphs_of(document: Document) -> list[list[Sentence]]:
    return [list(run) for _, run in groupby(document.sentences, lambda s: s.paragraph)]


def corrected(relation: Relation, **changes: Any) -> Relation:
    """The relation as a person has changed or confirmed it. `predicted` gives the model's back."""
    prediction = relation.prediction
    if answer := predicted(relation):
        prediction = prediction or Prediction("ok")
        labels = {name: getattr(answer, name) for name in _ANSWER}
        prediction = replace(prediction, details={**prediction.details, "answer": labels})
    changed = replace(relation, **changes, prediction=prediction, checked=True)
    if changed.type in ("EntRel", "NoRel"):
        changed = replace(changed, senses=())
    if changed.connective_spans:
        outdated = changed.type in ("Implicit", "EntRel", "NoRel")
    else:  # The connective is one that was suggested for the model's sense.
        outdated = (changed.type, changed.senses) != (relation.type, relation.senses)
    if outdated:
        changed = replace(changed, connectives=changes.get("connectives", ()), connective_spans=())
    return changed


def predicted(relation: Relation) -> Relation | None:
    """The relation with the model's own labels, or None if a person added it."""
    if not relation.checked:
        return relation
    answer: Any = relation.prediction.details.get("answer") if relation.prediction else None
    if answer is None and relation.confidence is None:
        return None
    return replace(relation, **(answer or {}), checked=False)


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


def notebook_html(document: Document) -> str:
    rows = by_sentence(document)
    more = f"<p>The first {_SHOWN} of {len(rows):,} sentences. <code>to_pandas()</code> gives all."
    shown = "".join(document_html(document, rows[:_SHOWN])) + more * (len(rows) > _SHOWN)
    # The last two classes keep a notebook from reading "$5 or $6" as a formula.
    classes = "discourse tex2jax_ignore mathjax_ignore"
    return f'<style>{STYLE}</style><div class="{classes}">{shown}</div>'


def document_html(document: Document, rows: SentenceRows) -> Iterator[str]:
    """These `rows` of the document, for an element of the class `discourse`."""
    about = escape(" · ".join(filter(None, (document.language, document.model))))
    yield f"<h2><bdi>{escape(document.id)}</bdi> <small>{about}</small></h2>"
    text, language = document.text, document.language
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
