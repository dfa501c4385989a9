"""Where the connectives of a user's lexicon stand in a text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from explicitate.core.spans import Spans
from explicitate.core.text import TOKEN, UNSPACED, fold

if TYPE_CHECKING:
    from explicitate.io.corpora.lexicons import Entry

_Phrase = tuple[str, ...]

# How many words on the next part of a connective is looked for.
_REACH = 40
_STOPS = frozenset(".!?。！？")
_ELIDED = re.compile(r"\b(\w+)['’](?!\w)")
# Where spaces do not part words, an entry can begin and end at any character.
_CHARACTER = rf"{UNSPACED.pattern}|[^\W_]+?(?={UNSPACED.pattern})"


@dataclass(frozen=True)
class Listed:
    """An occurrence, which may or may not be used as a connective."""

    spans: Spans
    senses: tuple[str, ...]


class Lexicon:
    def __init__(self, entries: Sequence["Entry"]) -> None:
        written = " ".join(part for e in entries for parts in e.spellings for part in parts)
        # For `parce qu'` to be found in `parce qu'il`, its last word ends at the apostrophe.
        elided = [rf"(?i:{word})(?=['’])" for word in set(_ELIDED.findall(written))]
        self._token = re.compile("|".join([*elided, _CHARACTER, TOKEN.pattern]))
        senses: dict[tuple[_Phrase, ...], list[str]] = defaultdict(list)
        self._suffixes: dict[str, list[str]] = defaultdict(list)
        for entry in entries:
            for parts in entry.spellings:
                if entry.suffix:
                    self._suffixes[fold(parts[0])] += entry.senses
                else:
                    phrases = tuple(tuple(self._token.findall(fold(part))) for part in parts)
                    senses[phrases] += entry.senses
        self._by_first_word = defaultdict(list)
        for phrases in sorted(filter(all, senses), key=lambda each: -sum(map(len, each))):
            self._by_first_word[phrases[0][0]].append((phrases, tuple(senses[phrases])))

    def occurrences(self, text: str) -> dict[int, Listed]:
        """The longest that begins at each offset."""
        tokens = list(self._token.finditer(text))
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
            if (suffix := word[-length:]) in self._suffixes:
                span = suffix_start(tokens[place], suffix), end
                yield Listed((span,), tuple(self._suffixes[suffix]))


def suffix_start(word: re.Match[str], suffix: str) -> int:
    """Where a suffix of the folded word begins in the text, which may be longer or shorter."""
    starts = reversed(range(*word.span()))
    return next(at for at in starts if fold(word.string[at : word.end()]).endswith(suffix))


def _find(phrase: _Phrase, words: Sequence[str], starts: range) -> int | None:
    for start in starts:
        if words[start] in _STOPS:
            break
        if tuple(words[start : start + len(phrase)]) == phrase:
            return start
    return None
