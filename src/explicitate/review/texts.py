"""A document as a review and back, and its corrections carried to the text's next state."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import fields, replace
from itertools import takewhile
from operator import eq
from typing import Any

from explicitate.core.documents import Document, corrected, predicted
from explicitate.core.errors import InputError
from explicitate.core.relations import Relation
from explicitate.core.spans import starts_before, text_of
from explicitate.core.text import Span
from explicitate.io.results.schema import document_from_record, document_record, relation_record
from explicitate.io.tables.table import unique_names, without_surrogates
from explicitate.review.store import Item, Labels, Review, added_id

MAX_CHARACTERS = 1_000_000


def review_of(document: Document) -> Review:
    """A result comes with its relations and corrections. Any other document is still due."""
    if len(document.text) > MAX_CHARACTERS:
        raise InputError(
            f"{document.id:.80} has {len(document.text):,} characters, and the page takes "
            f"{MAX_CHARACTERS:,} in a text. Split it into several."
        )
    ids = unique_names([without_surrogates(relation.id) for relation in document.relations])
    items = [
        Item(
            id,
            relation_record(answer, document.text) if (answer := predicted(relation)) else None,
            labels_of(relation) if relation.checked else None,
        )
        for id, relation in zip(ids, document.relations)
    ]
    head = document_record(replace(document, relations=()))
    return Review(document.id, "text", head, items, due=not document.made_by)


def labels_of(relation: Relation) -> Labels:
    return Labels(*(getattr(relation, field.name) for field in fields(Labels)))


def model_answers(review: Review) -> tuple[Document, dict[str, Relation]]:
    """The document as the model left it, and its relations by the ids of their items."""
    found = {item.id: item.found | {"id": item.id} for item in review.items if item.found}
    record = review.head | {"id": review.name, "relations": [*found.values()]}
    document = document_from_record(record)
    return document, dict(zip(found, document.relations))


def document_of(review: Review) -> Document:
    document, answers = model_answers(review)
    kept = [item for item in review.items if not item.deleted and (item.found or item.labels)]
    relations = [
        _as_checked(item, item.labels, answers.get(item.id), document)
        if item.labels
        else answers[item.id]
        for item in kept
    ]
    if not all(item.found for item in kept):
        relations.sort(key=lambda relation: max(relation.arg1_spans[0], relation.arg2_spans[0]))
    return replace(document, relations=tuple(relations))


def _as_checked(
    item: Item, labels: Labels, answer: Relation | None, document: Document
) -> Relation:
    if answer is None:
        after = bisect_right(document.sentences, labels.arg2_spans[0][0], key=lambda s: s.start)
        language = document.sentences[after - 1].language if after else document.language
        answer = Relation("", "", id=item.id, document=document.id, language=language, checked=True)
    return replace(
        corrected(answer),
        **vars(labels),
        arg1=text_of(document.text, labels.arg1_spans),
        arg2=text_of(document.text, labels.arg2_spans),
        arg2_first=starts_before(labels.arg2_spans, labels.arg1_spans),
    )


def check_labels(labels: Labels, review: Review) -> None:
    inside = all(0 <= start <= end <= len(review.head["text"]) for start, end in labels.spans)
    if not (labels.type and labels.arg1_spans and labels.arg2_spans and inside):
        raise InputError("A relation needs a type, and two arguments that lie in the text.")


_SPANS = ("arg1_spans", "arg2_spans", "connective_spans")


class _Edit:
    """Two versions of a text, compared without their white space."""

    def __init__(self, old: Document, new: Document) -> None:
        self._sentences = old.sentences
        self._old_at, self._new_at = (
            [letter.start() for letter in re.finditer(r"\S", each.text)] for each in (old, new)
        )
        self._old, self._new = ("".join(each.text.split()) for each in (old, new))
        self._same_start = _same_start(self._old, self._new)
        self._same_end = _same_start(self._old[::-1], self._new[::-1])
        self._last_shift = 0
        kept = {"".join(sentence.text.split()) for sentence in new.sentences}
        shared = sum("".join(sentence.text.split()) in kept for sentence in old.sentences)
        self.is_slight = 2 * shared >= len(old.sentences) > 0

    def moved(self, labels: Labels, *, whole_sentences: bool) -> Labels | None:
        """The labels with their spans in the new text, if what they stretch over is there."""
        start, end = min(labels.spans)[0], max(end for _, end in labels.spans)
        if whole_sentences:
            first = bisect_right(self._sentences, start, key=lambda sentence: sentence.end)
            last = bisect_left(self._sentences, end, key=lambda sentence: sentence.start)
            if first < last:
                start = min(start, self._sentences[first].start)
                end = max(end, self._sentences[last - 1].end)
        if (shift := self._shift(*self._letters((start, end)))) is None:
            return None

        def move(spans: tuple[Span, ...]) -> tuple[Span, ...]:
            letters = (span for span in map(self._letters, spans) if span[0] < span[1])
            return tuple(
                (self._new_at[a + shift], self._new_at[b + shift - 1] + 1) for a, b in letters
            )

        changes: dict[str, Any] = {name: move(getattr(labels, name)) for name in _SPANS}
        moved = replace(labels, **changes)
        return moved if moved.arg1_spans and moved.arg2_spans else None

    def _letters(self, span: Span) -> Span:
        return bisect_left(self._old_at, span[0]), bisect_left(self._old_at, span[1])

    def _shift(self, start: int, end: int) -> int | None:
        """A passage that recurs is taken where it has moved most like the one before it."""
        if end <= self._same_start:
            return 0
        if start >= len(self._old) - self._same_end:
            return len(self._new) - len(self._old)
        passage, expected = self._old[start:end], max(0, start + self._last_shift)
        # A copy of the passage in the unchanged start or end is not this one.
        low = max(0, self._same_start - len(passage) + 1)
        high = len(self._new) - self._same_end + len(passage) - 1
        places = (
            self._new.find(passage, max(low, expected), high),
            self._new.rfind(passage, low, min(high, expected + len(passage))),
        )
        if max(places) < 0:
            return None
        nearest = min((at for at in places if at >= 0), key=lambda at: abs(at - expected))
        self._last_shift = nearest - start
        return self._last_shift


def carry(old: Review, new: Review) -> tuple[list[Item], int, bool]:
    """The new text's items that change, how many corrections are left, and if most text stayed.

    A correction takes the place of the model's relation with the same spans, or else of the one
    at the same connective or gap.
    """
    (old_text, old_answers), (new_text, new_answers) = model_answers(old), model_answers(new)
    edit = _Edit(old_text, new_text)
    free = {item.id: item for item in new.items if item.found and not (item.labels or item.deleted)}
    by_spans = {_place(labels_of(new_answers[id])): id for id in free}
    by_anchor: dict[object, list[str]] = {}
    for id in free:
        by_anchor.setdefault(_anchor(labels_of(new_answers[id])), []).append(id)

    carried, left = [], 0
    for item in old.items:
        if not (item.labels or item.deleted) or (item.deleted and not item.found):
            continue
        answer = labels_of(old_answers[item.id]) if item.found else None
        versions = [labels for labels in (item.labels, answer) if labels]
        moved = [edit.moved(labels, whole_sentences=True) for labels in versions]
        is_unchanged = moved[0] is not None
        if not is_unchanged:  # Its sentence has changed, but the model may find it as it was.
            moved = [edit.moved(labels, whole_sentences=False) for labels in versions]
        ids = [by_spans.get(_place(labels)) for labels in reversed(moved) if labels]
        if is_unchanged and item.found and not item.deleted:
            ids += [id for labels in moved if labels for id in by_anchor.get(_anchor(labels), ())]
        match = next((free.pop(id) for id in ids if id in free), None) if moved[0] else None
        labels = moved[0] if item.labels else None
        if match:
            carried.append(replace(match, labels=labels, deleted=item.deleted))
        elif is_unchanged and not item.deleted:
            carried.append(Item(added_id(), labels=labels))
        elif not is_unchanged:
            left += 1
    return carried, left, edit.is_slight


def _same_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _place(labels: Labels) -> object:
    return labels.arg1_spans, labels.arg2_spans, labels.connective_spans


def _anchor(labels: Labels) -> object:
    return labels.connective_spans[:1] or max(labels.arg1_spans[0], labels.arg2_spans[0])[0]
