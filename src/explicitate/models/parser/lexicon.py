"""Where the connectives of a user's lexicon stand in a text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from explicitate.core.spans import Spans
from explicitate.core.text import TOKEN, fold

if TYPE_CHECKING:
    from explicitate.io.corpora.lexicons import Entry

_Phrase = tuple[str, ...]

# How many words on the next part of a connective is looked for.
_REACH = 40
_STOPS = frozenset(".!?。！？")


@dataclass(frozen=True)
class Listed:
    """An occurrence, which may or may not be used as a connective."""

    spans: Spans
    senses: tuple[str, ...]


class Lexicon:
    def __init__(self, entries: Iterable["Entry"]) -> None:
        senses: dict[tuple[_Phrase, ...], list[str]] = defaultdict(list)
        self._suffixes: dict[str, tuple[str, ...]] = {}
        for entry in entries:
            for parts in entry.spellings:
                if entry.suffix:
                    self._suffixes[fold(parts[0])] = tuple(entry.senses)
                else:
                    senses[tuple(tuple(TOKEN.findall(fold(p))) for p in parts)] += entry.senses
        self._by_first_word = defaultdict(list)
        for phrases in sorted(filter(all, senses), key=lambda each: -sum(map(len, each))):
            self._by_first_word[phrases[0][0]].append((phrases, tuple(senses[phrases])))

    def occurrences(self, text: str) -> dict[int, Listed]:
        """The longest that begins at each offset."""
        tokens = list(TOKEN.finditer(text))
        words = [fold(token[0]) for token in tokens]
        found = (self._at(place, tokens, words) for place in range(len(tokens)))
        return {best.spans[0][0]: best for each in found if (best := next(each, None))}

    def _at(
        self, place: int, tokens: Sequence[re.Match[str]], words: Sequence[str]
    ) -> Iterator[Listed]:
        for phrases, senses in self._by_first_word.get(words[place], ()):
            spans, starts = [], range(place, place + 1)
            for phrase in phrases:
                if (first := _find(phrase, words, starts)) is None:
                    break
                end = first + len(phrase)
                spans.append((tokens[first].start(), tokens[end - 1].end()))
                starts = range(end, min(end + _REACH, len(words)))
            else:
                yield Listed(tuple(spans), senses)
        word, end = words[place], tokens[place].end()
        for length in range(min(len(word) - 2, 12), 0, -1):
            if word[-length:] in self._suffixes:
                yield Listed(((end - length, end),), self._suffixes[word[-length:]])


def _find(phrase: _Phrase, words: Sequence[str], starts: range) -> int | None:
    for start in starts:
        if words[start] in _STOPS:
            break
        if tuple(words[start : start + len(phrase)]) == phrase:
            return start
    return None
