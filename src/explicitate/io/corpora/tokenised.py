"""Tokenised text as people write it, so that no model learns from the spaces, and its tokens."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.text import Span
from explicitate.io.documents.prose import strung_together

_SPACED_STOP = re.compile(r" [,.，。](?!\S)")
_ATTACHED_STOP = re.compile(r"[^ .][,.](?!\S)|[^ ][，。]")

_STRAY_COMMAS = re.compile(r"[,，、] ?(?:[,，、]|(?=[.。](?!\w)))")

_CLOSING = re.compile(r"[,.;:!?…)\]}”’»]+")
_OPENING = frozenset("([{“‘„«¿¡")

_WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_THAI = "\u0e01-\u0e4e"
_UNWRITTEN_SPACE = re.compile(rf" (?:(?<=[{_WIDE}] )|(?=[{_WIDE}])|(?<=[{_THAI}] )(?=[{_THAI}]))")

_CONTRACTED = {"de": "d", "em": "n", "por": "pel", "a": "a"}

# The spaces inside a word or a number: `do n't`, `gon na`, `up - to`, `$ 5`, `chama -se`.
_JOINS = {
    "en": re.compile(
        r" (?:(?=(?:n['’]t|['’](?:s|re|m|ve|ll|d))\b)"
        r"|(?=na\b)(?<=\b(?:gon|wan) )|(?=ta\b)(?<=\bgot )"
        r"|(?=[-/] \w)(?<=\w )|(?<=\w [-/] )(?=\w)"
        r"|(?=– \d|%)(?<=\d )|(?=\d)(?:(?<=\d – )|(?<=[$€£#] )))",
        re.IGNORECASE,
    ),
    "pt": re.compile(r"#? (?=-\w)"),
}

_LONGEST_WORD = 100


def is_tokenised(text: str) -> bool:
    """Whether most commas and full stops stand between spaces."""
    return len(_SPACED_STOP.findall(text)) > len(_ATTACHED_STOP.findall(text))


def detokenise(text: str, language: str | None) -> str:
    text = "".join(_spaced(text.split())).strip()
    if language == "pt":
        text = re.sub(r"\b(de|em|por|a)_ ?(\w*)", _contract, text)
    if language in _JOINS:
        text = _JOINS[language].sub("", text)
    return _UNWRITTEN_SPACE.sub("", text)


def _contract(words: re.Match[str]) -> str:
    preposition, rest = words.groups()
    return re.sub("^aa", "à", _CONTRACTED[preposition] + rest) if rest else preposition


def _spaced(tokens: list[str]) -> Iterator[str]:
    """Each token, after a space unless it clings to the token before."""
    open_quotes: set[str] = set()
    to_come = {quote: tokens.count(quote) for quote in "\"'"}
    after_opening = False
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""]):
        if token.isalnum():
            closes = opens = False
        elif token in to_come:
            to_come[token] -= 1
            closes = token in open_quotes or _closes_unopened(before, token, after, to_come[token])
            opens = not closes
            (open_quotes.add if opens else open_quotes.discard)(token)
        else:
            # The mark that opens an English quotation closes a German one.
            closes = bool(_CLOSING.fullmatch(token)) or (token == "“" and "„" in open_quotes)
            opens = token in _OPENING and not closes
            if token == "„":
                open_quotes.add(token)
        yield token if closes or after_opening else f" {token}"
        after_opening = opens


def _closes_unopened(before: str, quote: str, after: str, to_come: int) -> bool:
    """Whether a straight quote is a possessive, or ends a quotation begun before the text."""
    if before in ("", ":", "("):
        return False
    if after in ("", ",", ".", ";", ":", "?", "!", ")"):
        return True
    if to_come % 2:
        return False
    return (
        before in (".", "?", "!")
        or (before == "," and after.islower())
        or (quote == "'" and before.endswith("s"))
    )


def without_stray_commas(argument: str) -> str:
    """An argument rid of the commas that set off its connective, as in `However, it ...`."""
    return _STRAY_COMMAS.sub("", argument).lstrip(",，、;:； ")


@dataclass(frozen=True)
class PlainSentence:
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


def plain_sentence(words: Sequence[str], language: str | None, original: str = "") -> PlainSentence:
    """`original` is the file's own text of the sentence, which may be tokenised too."""
    spaced, original = " ".join(" ".join(words).split()), " ".join(original.split())
    if original == spaced or original.replace(" ", "") != spaced.replace(" ", ""):
        original = detokenise(spaced, language or "en")
    return PlainSentence(original, word_spans(words, original))


def word_spans(words: Iterable[str], text: str) -> list[Span]:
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


def as_document(name: str, sentences: Sequence[PlainSentence], language: str | None) -> Tokenised:
    text, placed = strung_together((s.opens_paragraph, s.text or "_", {}) for s in sentences)
    tokens = [
        (start + place.start, end + place.start)
        for sentence, place in zip(sentences, placed)
        for start, end in sentence.tokens
    ]
    return Tokenised(Document(name, text, language=language, sentences=placed), tokens)
