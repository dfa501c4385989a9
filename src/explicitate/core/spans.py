"""Stretches of a text, such as sentences, and arithmetic on them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from explicitate.core.errors import InputError
from explicitate.core.relations import Gap, Pair, Relation
from explicitate.core.text import Span

Spans = tuple[Span, ...]

_STOPS = re.compile(r"[.!?…。！？؟۔।]*")
_CLOSERS = {")": "(", "]": "[", "”": "“", "“": "„", "»": "«", "）": "（", "」": "「", "》": "《"}


@dataclass(frozen=True)
class Sentence:
    """A stretch of a document's text, which unpacks as `start, end`.

    Paragraphs count from 0. `meta` is what the source says of it, such as a subtitle's speaker.
    """

    start: int
    end: int
    text: str = ""
    paragraph: int = 0
    language: str | None = None
    meta: Mapping[str, object] = field(default_factory=dict, hash=False, repr=False)

    @property
    def span(self) -> Span:
        return self.start, self.end

    def __iter__(self) -> Iterator[int]:
        return iter(self.span)


def is_wordlike(character: str) -> bool:
    """Whether it is a letter, a digit, or an accent or vowel sign."""
    return unicodedata.category(character)[0] in "LNM"


def hull(spans: Iterable[Span]) -> Span:
    starts, ends = zip(*spans)
    return min(starts), max(ends)


def without(spans: Iterable[Span], cuts: Iterable[Span]) -> Spans:
    left = list(spans)
    for cut_start, cut_end in cuts:
        parts = [((start, min(end, cut_start)), (max(start, cut_end), end)) for start, end in left]
        left = [(start, end) for two in parts for start, end in two if start < end]
    return tuple(left)


def to_words(text: str, span: Span) -> Span | None:
    """The span from its first word to its last, with a quotation or bracket that it opens."""
    start, end = span
    while start < end and not is_wordlike(text[start]):
        start += 1
    while start < end and not is_wordlike(text[end - 1]):
        end -= 1
    if start == end:
        return None
    if start and unicodedata.category(text[start - 1]) == "Sc":
        start -= 1
    inside, before, after = text[start:end], text[max(start - 1, 0) : start], text[end : end + 1]
    if inside.count('"') % 2:
        return (start, end + 1) if after == '"' else (start - (before == '"'), end)
    opened = after in _CLOSERS and inside.count(_CLOSERS[after]) > inside.count(after)
    closed = any(before == o and inside.count(c) > inside.count(o) for c, o in _CLOSERS.items())
    return start - closed, end + (opened or after == "%")


def words_without(text: str, spans: Iterable[Span], cuts: Iterable[Span]) -> Spans:
    """What the cuts leave of the spans, each piece from its first word to its last."""
    return tuple(filter(None, (to_words(text, piece) for piece in without(spans, cuts))))


def as_written(text: str, relation: Relation) -> Pair:
    """The arguments in the order of the text, with the connective left where it stands."""
    joined: list[Span] = []
    for start, end in sorted({*relation.arg2_spans, *relation.connective_spans}):
        if joined and not any(map(is_wordlike, text[joined[-1][1] : start])):
            last = joined.pop()
            start, end = last[0], max(last[1], end)
        joined.append((start, end))
    arg1, arg2 = (_with_stop(text, spans) for spans in (relation.arg1_spans, joined))
    return (arg2, arg1) if relation.arg2_first else (arg1, arg2)


def in_context(text: str, relation: Relation) -> Gap:
    """What `parse` shows a model that reads context, and so what its corrections must teach."""
    start, end = hull([*relation.arg1_spans, *relation.arg2_spans, *relation.connective_spans])
    before, after = text[max(start - 300, 0) : start], text[end : end + 200]
    return Gap(*as_written(text, relation), before, after.lstrip(".!?。"), relation.language)


def _with_stop(text: str, spans: Sequence[Span]) -> str:
    stop = _STOPS.match(text, spans[-1][1], spans[-1][1] + 3)
    return text_of(text, spans) + (stop[0] if stop else "")


_SPAN = re.compile(r"\s*(\d{1,12})\.\.(\d{1,12})\s*")


def parse_spans(written: str) -> Spans:
    """`4..9;12..20` as pairs of offsets, in the order of the text."""
    spans = []
    for piece in filter(str.strip, written.split(";")):
        span = _SPAN.fullmatch(piece)
        if not span or int(span[1]) > int(span[2]):
            raise InputError(f"'{written[:40]}' is not a span list such as 4..9;12..20.")
        spans.append((int(span[1]), int(span[2])))
    return tuple(sorted(spans))


def starts_before(one: Spans, other: Spans) -> bool:
    return bool(one and other) and one[0] < other[0]


def text_of(text: str, spans: Iterable[Span]) -> str:
    return " ".join(text[start:end] for start, end in spans)


def span_list(spans: Spans) -> str:
    return ";".join(f"{start}..{end}" for start, end in spans)
