"""From the readout of one window to its sentence starts and candidate relations."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import mul
from typing import Any

import numpy as np

from explicitate.core.senses import Weights, within
from explicitate.core.spans import Spans, hull, is_wordlike, text_of, words_without
from explicitate.core.text import UNSPACED, Span
from explicitate.encoders.checkpoint import Array, softmax
from explicitate.models.parser import readout as layout
from explicitate.models.parser.lexicon import Listed
from explicitate.models.parser.readout import GAPS, MARKERS, Readout
from explicitate.models.parser.tokens import Tokens, Window

_EXPLICIT, _ALTLEX, _INSIDE, _SECOND = map(MARKERS.index, MARKERS[1:])
# A candidate less likely than this is not worth its arguments.
UNLIKELY = 0.2
_BEST_ENDS = 5
# From here on come the scripts that write a connective onto the next word.
_FIRST_JOINING = "\u0590"
# These stops have no other use, so a letter right after one begins a sentence.
_SURE_STOP = re.compile(r"(?:[。।]|(?<=[\u3040-\u9fff])．)(?=[^\W\d_])")
_ELIDED = re.compile(r"['’][\w\u0300-\u036f]+")

#: For each kind of candidate, the weights of its `signs`. Empty for a parser taken at its word.
Trust = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Candidate:
    """`types` are those of a marked relation if there is a `connective`, or else of a gap."""

    anchor: int
    types: Mapping[str, float]
    senses: Weights
    arg1: Spans = ()
    arg2: Spans = ()
    #: The log of the probability that the arguments have just these ends.
    aim: float = 0
    connective: Spans = ()
    #: Whether the connective is in the user's lexicon.
    listed: bool = False
    opens_sentence: bool = False
    #: Too unlikely to be reported, but asked for all the same.
    weak: bool = False

    @property
    def kind(self) -> str:
        return "marked" if self.connective else "gap"

    @property
    def likelihood(self) -> float:
        """The readout's probability, which the thresholds judge."""
        kinds = ("Explicit", "AltLex") if self.connective else ("Implicit", "EntRel")
        return sum(self.types.get(kind, 0) for kind in kinds)

    @property
    def signs(self) -> tuple[float, float, float]:
        """What tells how far its likelihood can be trusted."""
        return 1, math.log(max(1 - self.likelihood, 1e-3)), max(self.aim, -6)

    def existence(self, trust: Trust) -> float:
        """The probability that an annotator marks it."""
        doubt = -sum(map(mul, trust[self.kind], self.signs)) if trust else -math.inf
        return min(self.likelihood, 1) / (1 + math.exp(doubt))

    @property
    def seam(self) -> tuple[int, int]:
        """Where the two arguments end: relations with the same seam join the same things."""
        first, second = sorted([self.arg1[-1][1], self.arg2[-1][1]])
        return first, second


class Decoder:
    def __init__(
        self, text: str, tokens: Tokens, window: Window, readout: Readout, output: Array
    ) -> None:
        part = slice(window.first, window.end)
        self._text, self._parts, self._labels = text, readout.split(output[1:-1]), readout.senses
        self._starts, self._ends = tokens.starts[part].tolist(), tokens.ends[part].tolist()
        self._wordlike = tokens.wordlike[part]
        self._core = range(window.core.start - window.first, window.core.stop - window.first)
        self._markers, self._gaps = (
            softmax(self._parts[name].astype("f8")) for name in ("marker", "gap")
        )
        self._opens = self._parts["sentence"].argmax(axis=1) == 1
        for stop in _SURE_STOP.finditer(text, self._starts[0], self._ends[-1]):
            if (token := tokens.at(stop.end()) - window.first) < len(self._opens):
                self._opens[token] |= self._starts[token] == stop.end()
        self._forced = np.zeros_like(self._opens)
        lines = slice(*np.searchsorted(tokens.forced, [window.first, window.end]))
        self._forced[tokens.forced[lines] - window.first] = True
        self._sentences = np.cumsum(self._opens)
        keys = self._parts["keys"].T / np.float32(math.sqrt(layout.KEY))
        self._keys = keys.reshape(layout.POINTERS, layout.KEY, -1)
        self._word_edges: dict[tuple[int, int], int] = {}

    def sentence_starts(self) -> list[int]:
        starts = (t for t in self._core if self._opens[t] and self._starts[t] < self._ends[t])
        return [self._starts[token] for token in starts if not self._in_word(self._starts[token])]

    def candidates(self, listed: Mapping[int, Listed], least: float) -> Iterator[Candidate]:
        """`listed` is by first offset. A sentence's first word gets a gap, however unlikely."""
        taken, words = -1, np.flatnonzero(self._wordlike)
        firsts = np.searchsorted(words, np.flatnonzero(self._opens | self._forced))
        first_words = set(words[firsts[firsts < len(words)]].tolist())
        marks = self._markers[:, _EXPLICIT] + self._markers[:, _ALTLEX]
        likely = self._gaps[:, 1:3].sum(axis=1) >= least
        for token in (token for token in self._core if self._wordlike[token]):
            marked, is_gap = marks[token], likely[token] or token in first_words
            if not (listed or is_gap or marked >= least):
                continue
            offsets = range(self._starts[token], self._ends[token])
            entry = next((listed[offset] for offset in offsets if offset in listed), None)
            # Where the parser does not know a listed word, it must at least begin a clause.
            if entry and token > taken and max(2 * marked, 1 - self._gaps[token, 0]) >= UNLIKELY:
                yield self._from_list(token, entry, known=marked >= UNLIKELY / 2)
                taken = max(t for t, s in enumerate(self._starts) if s < entry.spans[0][1])
            elif marked >= least and token > taken:
                found = self._marked(token)
                if any(map(str.isalpha, text_of(self._text, found.connective))):
                    yield found
                taken = self._last_of_marker(token) if marked > 0.5 else taken
            if is_gap:
                yield replace(self._gap(token), opens_sentence=token in first_words)

    def _marked(self, token: int) -> Candidate:
        pointed = self._pointed("marked", token)
        spans = [self._marker_span(token)]
        second = int(pointed[-1].argmax())
        if (
            second > self._last_of_marker(token)
            and self._markers[second, [_EXPLICIT, _SECOND]].sum() > 0.3
        ):
            spans.append(self._marker_span(second))
        types = {kind: float(self._markers[token, MARKERS.index(kind)]) for kind in MARKERS[1:3]}
        # An AltLex stays a part of its argument.
        cuts = spans if types["Explicit"] >= types["AltLex"] else []
        arguments = self._arguments(pointed, cuts)
        return Candidate(spans[0][0], types, self._senses("marked", token), *arguments, (*spans,))

    def _from_list(self, token: int, entry: Listed, *, known: bool) -> Candidate:
        anchor = "marked" if known else "gap"
        likely = self._markers[token, 1:3].sum() if known else 1 - self._gaps[token, 0]
        arguments = self._arguments(self._pointed(anchor, token), entry.spans)
        types, senses = {"Explicit": float(likely), "AltLex": 0}, self._senses(anchor, token)
        senses = within(entry.senses, senses) if entry.senses else senses
        return Candidate(entry.spans[0][0], types, senses, *arguments, entry.spans, listed=True)

    def _gap(self, token: int) -> Candidate:
        types = dict(zip(GAPS, self._gaps[token].tolist()))
        arguments = self._arguments(self._pointed("gap", token), (), in_order=True)
        return Candidate(self._starts[token], types, self._senses("gap", token), *arguments)

    def _senses(self, anchor: str, token: int) -> Weights:
        odds = self._parts[f"{anchor} sense"][token].astype("f8")
        return dict(zip(self._labels, softmax(odds).tolist()))

    def _last_of_marker(self, token: int) -> int:
        """A connective that is in doubt leaves its later tokens in as much doubt."""
        last, begun = token, self._markers[token, [_EXPLICIT, _ALTLEX, _SECOND]].sum()
        for later in range(token + 1, len(self._starts)):
            if self._markers[later, _INSIDE] < max(begun / 2, 0.1):
                break
            last = later if self._wordlike[later] else last
        return last

    def _marker_span(self, token: int) -> Span:
        last = self._last_of_marker(token)
        whole = self._starts[token], self._ends[last]
        skip, drop = int(self._parts["skip"][token].argmax()), self._parts["drop"][last].argmax()
        edges = _letter_edges(self._text, *whole)
        start, end = edges[: skip + 1][-1], edges[-1 - int(drop) :][0]
        if start >= min(end, self._ends[token]):
            start, end = whole
        while not is_wordlike(self._text[start]) and start < end - 1:
            start += 1
        if self._text[end - 1] < _FIRST_JOINING:
            end = self._word_edge(end, 1)
        return start, _with_elision(self._text, start, end)

    def _pointed(self, anchor: str, token: int) -> Array:
        """For each pointer, the log-odds of every token."""
        queries = self._parts[f"{anchor} queries"][token].reshape(layout.POINTERS, -1)
        content, by_tokens = queries[:, None, : layout.KEY], queries[:, layout.KEY :]
        apart = self._sentences - self._sentences[token] + layout.SENTENCES_BACK
        odds = (content @ self._keys)[:, 0]
        odds += by_tokens.take(layout.BAND_OF[np.arange(-token, len(apart) - token)], axis=1)
        odds += by_tokens[:, layout.TOKEN_BANDS :].take(apart, axis=1, mode="clip")
        return np.where(self._wordlike, odds, -1e4)

    def _arguments(
        self, pointed: Array, cuts: Sequence[Span], *, in_order: bool = False
    ) -> tuple[Spans, Spans, float]:
        """The likeliest two that do not cross. One inside the other is cut out of it."""
        for tokens, aim in _likeliest_ends(pointed[:4], in_order):
            one, other = self._whole_words(*tokens[:2]), self._whole_words(*tokens[2:])
            outer = hull([one, other])
            apart = one[1] <= other[0] or other[1] <= one[0]
            if one == other or not (apart or outer in (one, other)):
                continue
            arg1 = words_without(self._text, [one], [*cuts, *[other] * (outer == one)])
            arg2 = words_without(self._text, [other], [*cuts, *[one] * (outer == other)])
            if arg1 and arg2 and not (in_order and arg2 < arg1):
                return arg1, arg2, aim
        return (), (), 0

    def _whole_words(self, first: int, last: int) -> Span:
        return self._word_edge(self._starts[first], -1), self._word_edge(self._ends[last], 1)

    def _in_word(self, offset: int) -> bool:
        around = self._text[max(offset - 1, 0) : offset + 1]
        return len(around) == 2 and all(map(is_wordlike, around)) and not UNSPACED.search(around)

    def _word_edge(self, offset: int, step: int) -> int:
        """Kept, since in a word that fills the window hundreds of pairs of arguments are tried."""
        if (offset, step) not in self._word_edges:
            limit = self._ends[-1] if step > 0 else self._starts[0]
            edges = (at for at in range(offset, limit, step) if not self._in_word(at))
            self._word_edges[offset, step] = next(edges, limit)
        return self._word_edges[offset, step]


def _likeliest_ends(pointed: Array, in_order: bool) -> Iterator[tuple[list[int], float]]:
    """The first and last token of Arg1 and of Arg2, with the log of their probability."""

    def allowed(a: Any, b: Any, c: Any, d: Any) -> Any:
        return (a <= b) & (c <= d) & ((a < c) | (not in_order))

    likely = softmax(pointed)
    # The best of each will mostly do, and ranking the others takes ten times as long.
    if allowed(*(tokens := pointed.argmax(axis=1).tolist())):
        yield tokens, sum(map(math.log, likely.max(axis=1).tolist()))
    best = np.argsort(-pointed, axis=1, kind="stable")[:, :_BEST_ENDS]
    odds = np.log(np.take_along_axis(likely, best, axis=1) + 1e-30)
    sums = np.where(allowed(*np.ix_(*best)), reduce(np.add.outer, odds), -np.inf)
    while (aim := float(sums.flat[choice := sums.argmax()])) > -np.inf:
        sums.flat[choice] = -np.inf
        yield [own[place] for own, place in zip(best, np.unravel_index(choice, sums.shape))], aim


def _letter_edges(text: str, start: int, end: int) -> list[int]:
    """The encoder reads an accented letter or a Korean syllable as one, however it is stored."""
    edges = [start]
    for offset in range(start + 1, end):
        if len(unicodedata.normalize("NFC", text[edges[-1] : offset + 1])) > 1:
            edges.append(offset)
    return [*edges, end]


def _with_elision(text: str, start: int, end: int) -> int:
    """The apostrophe belongs to `parce qu'`, and a lone `d'` is the start of `d'ailleurs`."""
    if not (elided := _ELIDED.match(text, end)):
        return end
    return elided.end() if text[start:end] in set("cdlCDL") else end + 1
