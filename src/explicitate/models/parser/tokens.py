"""A document as tokens, and the overlapping windows in which the encoder reads them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from explicitate.core.spans import is_wordlike
from explicitate.core.text import Span
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.vocabulary import Vocabulary

# A window answers for its core, and reads about a sentence before that and a few words after.
_CORE = 256
_LEAST_BEFORE, _MOST_BEFORE = 16, 96
_AFTER_A_STOP, _AFTER_A_CUT = 16, 48

_WORD, _LONGEST_ACRONYM = re.compile(r"[^\W\d_]+"), 6
_CHUNK = 20_000
_STOP = re.compile(r"[.!?…。．！？؟۔।॥։።။។\u037e][\"'“”’«»)\]」』）]{0,3}")
_UNSEEN = re.compile("[\xad\u2060\ufeff]")
_AS_SPACE = re.compile("[\\s\x00-\x1f\x7f\u200b\ud800-\udfff]")


@dataclass(frozen=True)
class Tokens:
    """A token's span has no white space, so it can be empty."""

    ids: Array
    starts: Array
    ends: Array
    #: Whether each token holds a letter or a digit.
    wordlike: Array
    #: The tokens that begin a line, and so a sentence.
    forced: Array
    #: Those that begin a line or follow a stop: the good places to end a window.
    pauses: Array

    def at(self, offset: int) -> int:
        """The token that holds the character, or else the next one."""
        return int(np.searchsorted(self.ends, offset, side="right"))


@dataclass(frozen=True)
class Window:
    first: int
    core: range
    end: int

    def row(self, tokens: Tokens, vocabulary: Vocabulary) -> Array:
        """What the encoder reads. Token `first` is at place 1."""
        return np.r_[vocabulary.start, tokens.ids[self.first : self.end], vocabulary.end]


def tokenise(text: str, lines: Sequence[Span], vocabulary: Vocabulary) -> Tokens:
    """Only a line that ends with no stop, such as a heading, is marked off for the encoder."""
    parts, forced, count = [np.empty((0, 4), np.int32)], [], 0
    for start, end in lines:
        rows = [_rows(text, chunk, vocabulary) for chunk in _chunks(text, start, end)]
        if end != lines[-1][1] and not _STOP.search(text, max(start, end - 4), end):
            rows.append(np.array([(vocabulary.end, end, end, False)], np.int32))
        forced.append(count)
        count += sum(map(len, rows))
        parts += rows
    ids, starts, ends, wordlike = np.concatenate(parts).T
    stops = np.searchsorted(ends, [stop.end() for stop in _STOP.finditer(text)], side="right")
    firsts = np.array(forced, int)
    return Tokens(ids, starts, ends, wordlike > 0, firsts, np.union1d(firsts, stops))


def _chunks(text: str, start: int, end: int) -> Iterator[Span]:
    while start < end:
        stop = min(start + _CHUNK, end)
        if stop < end and (space := text.rfind(" ", start + 1, stop)) > 0:
            stop = space
        yield start, stop
        start = stop


def _rows(text: str, chunk: Span, vocabulary: Vocabulary) -> Array:
    unseen = [found.start() - chunk[0] for found in _UNSEEN.finditer(text, *chunk)]
    places = np.delete(np.arange(chunk[0], chunk[1] + 1), unseen)
    seen = _in_sentence_case(_AS_SPACE.sub(" ", _UNSEEN.sub("", text[slice(*chunk)])))
    ids, spans = vocabulary.placed(seen)
    starts, ends = np.array(spans, int).reshape(-1, 2).T
    letters = np.frombuffer(seen.encode("utf-32-le"), "<u4")
    visible = np.flatnonzero(letters != ord(" "))
    first, after = np.searchsorted(visible, [starts, ends])
    shown, empty = np.append(places[visible], 0), first == after
    kinds, kind_of = np.unique(letters, return_inverse=True)
    wordlike = np.append(0, np.array([is_wordlike(chr(kind)) for kind in kinds])[kind_of].cumsum())
    bounds = np.where(empty, places[ends], [shown[first], shown[after - 1] + 1])
    return np.array([ids, *bounds, wordlike[ends] > wordlike[starts]], np.int32).T


def _in_sentence_case(text: str) -> str:
    """Words in capitals, which the encoder reads badly, as they are usually written."""
    parts, done = [], 0
    for in_capitals, words in groupby(_WORD.finditer(text), lambda word: word[0].isupper()):
        run = [*words] if in_capitals else []
        if sum(len(word[0]) for word in run) > _LONGEST_ACRONYM:
            dotless = "İ" in text[run[0].start() : run[-1].end()]
            for word in run:
                before = text[done : word.start()]
                opens = _STOP.search(before[-4:]) or not (done or _WORD.search(before))
                kept = bool(opens) or (word[0] == "I" and not dotless)
                rest = word[0][kept:].replace("İ", "i").replace("I", "ı" if dotless else "i")
                parts += [before, word[0][:kept], rest.lower()]
                done = word.end()
    return "".join([*parts, text[done:]])


def windows(tokens: Tokens, start: int = 0, end: int | None = None) -> Iterator[Window]:
    """Windows whose cores part the tokens from `start` to `end` among them."""
    count = len(tokens.ids)
    end = count if end is None else end
    while start < end:
        stop, after = start + _CORE, _AFTER_A_CUT
        if stop + _AFTER_A_CUT >= end:
            stop, after = end, 0
        elif (pause := _last_pause(tokens, stop)) > start + _CORE // 2:
            stop, after = pause, _AFTER_A_STOP
        first = max(_last_pause(tokens, start - _LEAST_BEFORE), start - _MOST_BEFORE)
        yield Window(first, range(start, stop), min(stop + after, count))
        start = stop


def _last_pause(tokens: Tokens, limit: int) -> int:
    found = np.searchsorted(tokens.pauses, limit, side="right")
    return int(tokens.pauses[found - 1]) if found else 0
