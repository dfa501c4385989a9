"""A document as a review and back, and its corrections carried to the text's next state."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from difflib import SequenceMatcher
from functools import partial
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from explicitate.core.documents import Document, corrected, predicted, sentence_at
from explicitate.core.errors import InputError
from explicitate.core.relations import Relation
from explicitate.core.spans import Sentence, Spans, hull, starts_before, text_of
from explicitate.core.text import Span
from explicitate.io.results.schema import document_from_record, document_record, relation_record
from explicitate.io.tables.table import as_json, unique_names, without_surrogates
from explicitate.review.store import Change, Item, Labels, Review, Verdict

MAX_CHARACTERS = 1_000_000

# Of two versions of an argument: the letters that mending a typo takes out and puts in, difflib's
# ratio where one is still the other reworded, and how many letters are compared.
_TYPO, _ALIKE, _COMPARED = 2, 0.6, 1000


def review_of(document: Document) -> Review:
    """A result comes with its relations and corrections. Any other document is still due."""
    if len(document.text) > MAX_CHARACTERS:
        raise InputError(
            f"{document.id:.80} has {len(document.text):,} characters, and the page takes "
            f"{MAX_CHARACTERS:,} in a text. Split it into several."
        )
    ids = unique_names([without_surrogates(relation.id) for relation in document.relations])
    items = [_item_of(id, relation, document) for id, relation in zip(ids, document.relations)]
    head = document_record(replace(document, relations=()))
    stated = None if document.made_by else document.language
    return Review(document.id, "text", head, items, stated, due=not document.made_by)


def _item_of(id: str, relation: Relation, document: Document) -> Item:
    answer = predicted(replace(relation, notes={}))
    return Item(
        id,
        relation_record(answer, document.text) if answer else None,
        labels_of(relation) if relation.checked else None,
        notes=as_json(dict(relation.notes)) or None,
    )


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
        replace(_as_it_stands(item, answers, document), notes=item.notes or {}) for item in kept
    ]
    if not all(item.found for item in kept):
        relations.sort(key=lambda relation: max(relation.arg1_spans[0], relation.arg2_spans[0]))
    return replace(document, relations=tuple(relations))


def _as_it_stands(item: Item, answers: Mapping[str, Relation], document: Document) -> Relation:
    if not (labels := item.labels):
        return answers[item.id]
    if not (answer := answers.get(item.id)):
        start = labels.arg2_spans[0][0]
        language = (sentence_at(document, start) if document.sentences else document).language
        answer = Relation("", "", id=item.id, document=document.id, language=language, checked=True)
    return replace(
        corrected(answer),
        **vars(labels),
        arg1=text_of(document.text, labels.arg1_spans),
        arg2=text_of(document.text, labels.arg2_spans),
        arg2_first=starts_before(labels.arg2_spans, labels.arg1_spans),
    )


def edited(review: Review, text: str | None, language: str | None) -> Review:
    """What is to be labelled next. A text that is unchanged keeps its sentences."""
    document, _ = model_answers(replace(review, items=[]))
    if text not in (None, document.text):
        segments = _Differences(document, text).moved_segments()
        document = Document(review.name, text, meta=document.meta, segments=segments)
    if language or review.language:
        spoken = tuple(replace(each, language=language) for each in document.sentences)
        document = replace(document, language=language, sentences=spoken)
    return replace(review_of(replace(document, made_by=None)), language=language)


def with_meta(review: Review, other: Review) -> Review:
    """With the user's own fields of another copy of the document, which outrank its own."""
    return replace(review, head=review.head | {"meta": review.head["meta"] | other.head["meta"]})


def check_labels(labels: Labels, review: Review) -> None:
    inside = all(0 <= start <= end <= len(review.head["text"]) for start, end in labels.spans)
    if not (labels.type and labels.arg1_spans and labels.arg2_spans and inside):
        raise InputError("A relation needs a type, and two arguments that lie in the text.")


class _Differences:
    """A text and its edit, compared without their white space."""

    def __init__(self, old: Document, new: str) -> None:
        self._sentences, self._segments = old.sentences, old.segments
        self._old_at, self._new_at = (
            [letter.start() for letter in re.finditer(r"\S", text)] for text in (old.text, new)
        )
        self._old, self._new = ("".join(text.split()) for text in (old.text, new))
        self._same_start = _same_start(self._old, self._new)
        self._same_end = _same_start(self._old[::-1], self._new[::-1])
        self._last_shift = 0

    def moved(self, labels: Labels, *, whole_sentences: bool) -> Labels | None:
        """The labels with their spans in the new text, if what they stretch over is there."""
        stretch = hull(labels.spans)
        shift = self._shift(_with_sentences(stretch, self._sentences if whole_sentences else ()))
        if shift is None:
            return None
        moved = _Place(*(self._shifted(spans, shift) for spans in _place(labels)))
        return replace(labels, **moved._asdict()) if moved.arg1_spans and moved.arg2_spans else None

    def moved_segments(self) -> tuple[Sentence, ...]:
        """Those that are unchanged, such as a subtitle's cues with their times."""
        moved = [
            replace(segment, start=start, end=end)
            for segment in self._segments
            if (shift := self._shift(segment.span)) is not None
            for start, end in self._shifted([segment.span], shift)
        ]
        return tuple(sorted(moved, key=lambda segment: segment.start))

    def _letters(self, span: Span) -> Span:
        return bisect_left(self._old_at, span[0]), bisect_left(self._old_at, span[1])

    def _shifted(self, spans: Iterable[Span], shift: int) -> tuple[Span, ...]:
        letters = (span for span in map(self._letters, spans) if span[0] < span[1])
        return tuple((self._new_at[a + shift], self._new_at[b + shift - 1] + 1) for a, b in letters)

    def _shift(self, span: Span) -> int | None:
        """A passage that recurs is taken where it has moved most like the one before it."""
        start, end = self._letters(span)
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


class Carrier:
    """Says what a change to one state of a text means in another. Each relation takes one."""

    def __init__(self, old: Review, new: Review) -> None:
        (document, self._answers), (self._new, self._free) = model_answers(old), model_answers(new)
        self._differences = _Differences(document, self._new.text)
        self._taken_ids = {*self._answers, *self._free}
        self._old_arguments = {arg for answer in self._answers.values() for arg in answer.pair}
        self._old_words = Counter(map(_words, self._answers.values()))
        # The new relations by spans and by words; those drawn anew also by anchor, and by argument.
        self._index: dict[object, list[str]] = defaultdict(list)
        for id, answer in self._free.items():
            keys: list[object] = [_place(answer), _words(answer)]
            if _words(answer) not in self._old_words:
                keys += [_anchor(answer, self._new), *_halves(answer)]
            for key in keys:
                self._index[key].append(id)

    def is_unchanged(self, id: str, change: Change) -> bool:
        """Whether the sentences of a relation are still there as they were."""
        labels = change.labels or (id in self._answers and labels_of(self._answers[id]))
        return bool(labels and self._differences.moved(labels, whole_sentences=True))

    def carried(self, id: str, change: Change) -> tuple[str, Change] | None:
        """The id and the change in the new state, or None if it has no place there."""
        old = self._answers.get(id)
        match = next((each for each in self._matches(id, change) if each in self._free), "")

        def moved(labels: Labels | None) -> Labels | None:
            if not labels or (exactly := self._moved(labels)):
                return labels and exactly
            if match and old and _place(labels) == _place(old):
                return replace(labels, **_place(self._free[match])._asdict())
            return None

        seen = tuple(Verdict(moved(each.labels), each.deleted) for each in change.seen)
        carried = replace(change, labels=moved(change.labels), seen=seen)
        if match and (carried.labels or change.deleted or not change.labels):
            del self._free[match]
            return match, carried
        if carried.labels and self.is_unchanged(id, change) and not (old and change.deleted):
            # The model does not find it, so it is the person's own relation.
            start = (old or carried.labels).arg2_spans[0][0]
            return f"added-{id}-{start}" if id in self._taken_ids else id, carried
        return None

    def _moved(self, labels: Labels) -> Labels | None:
        move = partial(self._differences.moved, labels)
        return move(whole_sentences=True) or move(whole_sentences=False)

    def _matches(self, id: str, change: Change) -> Iterator[str]:
        """Those with the same spans, at the same connective or gap, or with nearly its words."""
        old = self._answers.get(id)
        versions = [labels for labels in (old and labels_of(old), change.labels) if labels]
        for moved in filter(None, map(self._moved, versions)):
            yield from self._index[_place(moved)]
            # A person may add a second relation at a gap, but a connective has only one.
            if old or moved.connective_spans:
                yield from self._index[_anchor(moved, self._new)]
        if old and self._old_words[_words(old)] == 1:
            yield from self._index[_words(old)]
        if old and not self.is_unchanged(id, change):
            for other in (each for half in _halves(old) for each in self._index[half]):
                if other in self._free and self._is_rewritten(old, self._free[other], change):
                    yield other

    def _is_rewritten(self, old: Relation, new: Relation, change: Change) -> bool:
        """They share an argument. A label outlasts a typo in the other, and a deletion more."""
        was, now = (old.arg1, new.arg1) if old.arg2 == new.arg2 else (old.arg2, new.arg2)
        both = SequenceMatcher(None, was[:_COMPARED], now[:_COMPARED], autojunk=False)
        if change.deleted:
            return bool(old.connective_spans) or was in now or now in was or both.ratio() >= _ALIKE
        shared = sum(block.size for block in both.get_matching_blocks())
        return len(was) + len(now) - 2 * shared <= _TYPO and now not in self._old_arguments


def second_arguments(review: Review, ids: Sequence[str]) -> list[str]:
    items = [item for item in review.items if item.id in ids]
    document, answers = model_answers(replace(review, items=items))
    return [text_of(document.text, (i.labels or answers[i.id]).arg2_spans) for i in items]


class _Place(NamedTuple):
    arg1_spans: Spans
    arg2_spans: Spans
    connective_spans: Spans


def _place(labels: Labels | Relation) -> _Place:
    return _Place(labels.arg1_spans, labels.arg2_spans, labels.connective_spans)


def _words(answer: Relation) -> tuple[str | None, str, str]:
    return answer.connective if answer.connective_spans else None, answer.arg1, answer.arg2


def _halves(answer: Relation) -> tuple[object, object]:
    connective, arg1, arg2 = _words(answer)
    return (connective, None, arg2), (connective, arg1, None)


def _anchor(labels: Labels | Relation, document: Document) -> tuple[int, bool]:
    """Where the connective starts, or else the gap ends, and which of the two it is."""
    if labels.connective_spans:
        return labels.connective_spans[0][0], True
    earlier, later = sorted((labels.arg1_spans[0][0], labels.arg2_spans[0][0]))
    sentence, _ = _with_sentences((later, later + 1), document.sentences)
    return sentence if earlier < sentence else later, False


def _with_sentences(span: Span, sentences: Sequence[Sentence]) -> Span:
    first = bisect_right(sentences, span[0], key=lambda sentence: sentence.end)
    last = bisect_left(sentences, span[1], key=lambda sentence: sentence.start)
    return hull([span, sentences[first].span, sentences[last - 1].span]) if first < last else span


def _same_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
