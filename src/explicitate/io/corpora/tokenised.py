"""Text that a shared task gives as tokens: as people write it, with the place of each token."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.text import Span
from explicitate.io.corpora.detokenise import detokenise
from explicitate.io.documents.prose import strung_together

_LONGEST_WORD = 100


@dataclass(frozen=True)
class Written:
    """One sentence. The words of a contraction, such as `de` and `o` in `do`, may share a span."""

    text: str
    tokens: Sequence[Span]
    opens_paragraph: bool = False


@dataclass(frozen=True)
class Tokenised:
    document: Document
    tokens: Sequence[Span]

    def touched_by(self, spans: Iterable[Span]) -> list[int]:
        """The numbers of the tokens, from 0, that lie in the spans wholly or in part."""
        runs = (
            range(
                bisect_right(self.tokens, start, key=lambda token: token[1]),
                bisect_left(self.tokens, end, key=lambda token: token[0]),
            )
            for start, end in spans
        )
        return sorted({number for run in runs for number in run})

    def spans_of(self, numbers: Iterable[int]) -> tuple[Span, ...]:
        """One for each run of tokens that follow one another."""
        spans = []
        for _, run in groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0]):
            own = [number for _, number in run]
            if own[0] < 0 or own[-1] >= len(self.tokens):
                raise InputError(
                    f"{self.document.id} has the tokens 0 to {len(self.tokens) - 1}, not "
                    f"{own[0]} to {own[-1]}. Check that the parses are those that the system read."
                )
            spans.append((self.tokens[own[0]][0], self.tokens[own[-1]][1]))
        return tuple(spans)


def written(words: Sequence[str], language: str | None, original: str = "") -> Written:
    """`original` is the file's own text of the sentence, which may be tokenised too."""
    spaced, original = " ".join(" ".join(words).split()), " ".join(original.split())
    if original == spaced or original.replace(" ", "") != spaced.replace(" ", ""):
        original = detokenise(spaced, language or "en")
    return Written(original, places(words, original))


def places(words: Iterable[str], text: str) -> list[Span]:
    """Each word's span in the text. One that is spelt otherwise gets the word in its place."""
    spans, done = [], 0
    for word in words:
        start = done + text.startswith(" ", done)
        if not text.startswith(word, start):
            end = start + len(text[start : start + _LONGEST_WORD].partition(" ")[0])
            if (found := text.find(word, start, end + 1 + len(word))) < 0:
                spans.append((start, end))
                continue
            start = found
        spans.append((start, done := start + len(word)))
    return spans


def joined(name: str, sentences: Sequence[Written], language: str | None) -> Tokenised:
    text, placed = strung_together((s.opens_paragraph, s.text or "_", {}) for s in sentences)
    tokens = [
        (start + place.start, end + place.start)
        for sentence, place in zip(sentences, placed)
        for start, end in sentence.tokens
    ]
    return Tokenised(Document(name, text, language=language, sentences=placed), tokens)
