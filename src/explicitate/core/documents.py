"""A text with its sentences and relations."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from html import escape
from itertools import groupby
from typing import Any

from explicitate.core.display import SentenceRows, anchor, marked_html, notebook_html
from explicitate.core.relations import Prediction, Relation
from explicitate.core.spans import Sentence
from explicitate.core.tabular import Tabular
from explicitate.core.text import TOKEN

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
        return sum(token[0][0].isalnum() for token in TOKEN.finditer(self.text))

    def _records(self) -> Iterator[Mapping[str, object]]:
        taken = set(self._columns())
        meta = {f"meta_{name}" if name in taken else name: v for name, v in self.meta.items()}
        for r in self.relations:
            yield r._record() | {name: getattr(r, name) for name in _MORE_COLUMNS} | meta

    def _columns(self) -> list[str]:
        return [*Relation("", "")._record(), *_MORE_COLUMNS]

    def _repr_html_(self) -> str:
        return notebook_html(by_sentence(self), partial(document_html, self))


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


def document_html(document: Document, rows: SentenceRows) -> Iterator[str]:
    """These `rows` of the document, for an element of the class `discourse`."""
    about = escape(" · ".join(filter(None, (document.language, document.model))))
    yield f"<h2><bdi>{escape(document.id)}</bdi> <small>{about}</small></h2>"
    yield from marked_html(document.text, document.language, rows)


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
