"""Stops, lines and paragraphs, whatever a line break means: a wrap, a sentence or a paragraph."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median

from explicitate.core.text import DIRECTION_MARKS, Span, trimmed

_SPACED_STOPS = ".!?…؟۔।॥։።။។"
_WIDE_STOPS = "。！？｡"
# A quotation mark, a bracket or a footnote's number. French and tokenised text leave a space.
_CLOSER = r"[\"'“”‘’«»)\]*_]|\[\d{1,3}\]|\s[»”)](?!\S)"
# Nor is a stop undone by marks of direction, or by emoji.
_EMOJI = r" ?[\u2600-\u27bf\u2b50\U0001f000-\U0001faff\ufe0f\u200d]++(?!\S)"
_STOP = re.compile(
    rf"[{_WIDE_STOPS}][{_WIDE_STOPS}!?”’」』）)》]*+"
    rf"|(?<=[\u3040-\u9fff])[!?]++[”’」』）)》]*+"
    rf"|(?<![{_SPACED_STOPS}])[{_SPACED_STOPS}]++(?:{_CLOSER}|[{DIRECTION_MARKS}]|{_EMOJI})*+"
    r"(?=\s|$)"
)
_LETTER = re.compile(r"[^\W_]")
# How far around a stop its meaning is looked for, which keeps the time linear.
_CONTEXT = 40

_LINE = re.compile(r"([^\n\r\v\f\x85\u2028\u2029]*)(?:\r\n|.|$)", re.DOTALL)
_BULLET = re.compile(r"[-*•–] ")
# A text is hard-wrapped if at least this share of its line breaks fall inside a sentence.
_WRAPPED_SHARE = 1 / 3
# A line of such a length is no heading, even if a capital follows it.
_USUAL_WIDTHS = range(60, 121)
# It has one sentence a line if at least this share of its lines hold only one.
_SENTENCE_SHARE = 3 / 4


class Lines:
    """The stretches of a text that no sentence runs out of. A blank line ends a paragraph.

    A text with no stops has one a line, unless it is wrapped.
    """

    def __init__(self, text: str) -> None:
        self._blocks = blocks = list(_blocks(text))
        self._stopless = not has_stop(text)
        self._width = width = _wrap_width(text, blocks)
        if not self._stopless or (width and _is_even(blocks, width)):
            self._blocks = [list(_unwrapped(text, block, width)) for block in blocks]
        self.spans = [line for block in self._blocks for line in block]

    def paragraphs(self, sentences: Iterable[list[Span]]) -> list[list[Span]]:
        """From the sentences of each line to those of each paragraph."""
        each = iter(sentences)
        split = [[next(each) for _ in block] for block in self._blocks]
        single = [len(line) == 1 for block in split if len(block) > 1 for line in block]
        if self._stopless or (not self._width and sum(single) >= _SENTENCE_SHARE * len(single)):
            return [[sentence for line in block for sentence in line] for block in split]
        return [line for block in split for line in block]


def has_stop(text: str) -> bool:
    return _STOP.search(text) is not None


def ends_with_stop(text: str, span: Span) -> bool:
    start, end = span
    return any(stop.end() == end for stop in _STOP.finditer(text, max(start, end - _CONTEXT), end))


def _first_letter(text: str, start: int, end: int) -> str:
    """The first letter or digit near `start`, past any quotes and dashes; or an empty string."""
    letter = _LETTER.search(text, start, min(end, start + _CONTEXT))
    return letter[0] if letter else ""


def _is_small(letter: str) -> bool:
    """Whether a sentence would begin with another form of the letter; never so in Georgian."""
    return letter.title() != letter


def split_at_stops(text: str, language: str) -> list[list[Span]]:
    """The sentences of each paragraph, for a corpus that marks none and is not to be parsed."""
    from sentencex import segment

    def sentences(start: int, end: int) -> list[Span]:
        cuts = [start]
        for stop in _STOP.finditer(text, start, end):
            # On a whole text, sentencex never splits a quotation, and takes quadratic time.
            word = text[max(start, stop.start() - _CONTEXT) : stop.end()].split()[-1]
            after = text[stop.end() : min(end, stop.end() + _CONTEXT)].split()[:1]
            shortened = stop[0] == "." and len(segment(language, " ".join([word, *after]))) == 1
            following = _first_letter(text, stop.end(), end)
            if following and not _is_small(following) and not shortened:
                cuts.append(stop.end())
        return [span for part in pairwise([*cuts, end]) if (span := trimmed(text, *part))]

    lines = Lines(text)
    return lines.paragraphs(sentences(*line) for line in lines.spans)


def _is_even(blocks: list[list[Span]], width: float) -> bool:
    """Whether several lines are all about as long, as only wrapping makes them."""
    lengths = [end - start for block in blocks for start, end in block[:-1]]
    return len(lengths) > 2 and all(abs(length - width) < width / 4 for length in lengths)


def _blocks(text: str) -> Iterator[list[Span]]:
    """The runs of lines that are not blank."""
    block: list[Span] = []
    for line in _LINE.finditer(text):
        if span := trimmed(text, *line.span(1)):
            block.append(span)
        elif block:
            yield block
            block = []


def _wrap_width(text: str, blocks: list[list[Span]]) -> float | None:
    """The usual length of a wrapped line, or None if the text is not hard-wrapped."""
    lengths = [
        line[1] - line[0]
        for block in blocks
        for line, following in pairwise(block)
        if not ends_with_stop(text, line)
        and not _are_items(text, line, following)
        and (line[1] - line[0] in _USUAL_WIDTHS or not _first_letter(text, *following).isupper())
    ]
    breaks = sum(len(block) - 1 for block in blocks)
    return median(lengths) if lengths and len(lengths) >= _WRAPPED_SHARE * breaks else None


def _are_items(text: str, *lines: Span) -> bool:
    return all(_BULLET.match(text, start) for start, _ in lines)


def _unwrapped(text: str, block: list[Span], width: float | None) -> Iterator[Span]:
    """The lines of `block`, with those joined that wrapping has parted."""
    start = block[0][0]
    for line, following in pairwise(block):
        cut_short = not ends_with_stop(text, line) and _is_small(_first_letter(text, *following))
        # In wrapped text, a line of under half the width is a heading or a paragraph's last.
        full = width is not None and line[1] - line[0] >= width / 2
        if _are_items(text, (start, line[1]), following) or not (cut_short or full):
            yield start, line[1]
            start = following[0]
    yield start, block[-1][1]
