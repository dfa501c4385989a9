"""A DISRPT `.rels` file row by row, and the sentences in which a row's two units stand."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from explicitate.core import labels
from explicitate.core.documents import Document
from explicitate.core.relations import Gap, Pair
from explicitate.core.spans import Spans, hull
from explicitate.core.text import Span
from explicitate.io.corpora.detokenise import detokenise, is_tokenised
from explicitate.io.corpora.records import Record, records
from explicitate.io.corpora.tokenised import Written, joined, places, written

UNIT_COLUMNS = ("doc", "unit1_txt", "unit2_txt")

_FILE_NAME = re.compile(r"([a-z]{3})\.\w+\..+")
_GAP = "<*>"
_FIRSTS = re.compile(r"(?<![-\d])\d{1,9}")
# Up to four words: no longer than a connective.
_LEAD_IN = re.compile(r"[\W\d]*+((?:\S{1,15}(?: |$)){1,4})")


@dataclass(frozen=True)
class Passage:
    """The sentences of a row as one text, and the spans of the two units in it."""

    document: Document
    units: Sequence[Spans]

    def lead_in(self, unit: int) -> str:
        """The few words before a unit that neither holds, such as a connective left out of it."""
        start = self.units[unit][0][0]
        earlier = [sentence.start for sentence in self.document.sentences]
        earlier += [end for _, end in self.units[1 - unit]]
        opening = max(place for place in earlier if place <= start)
        words = _LEAD_IN.fullmatch(self.document.text[opening:start])
        return words[1] if words else ""

    def gap(self, pair: Pair, led: Sequence[int]) -> Gap:
        """The pair in its sentences. The units in `led`, counted from 0, get their lead-ins."""
        first, second = (self.lead_in(unit) if unit in led else "" for unit in (0, 1))
        start, end = hull([*self.units[0], *self.units[1]])
        around = self.document.text[: start - len(first)], self.document.text[end:]
        before, after = (text.strip() if any(map(str.isalnum, text)) else "" for text in around)
        return Gap(first + pair[0], second + pair[1], before, after, self.document.language)


@dataclass(frozen=True)
class Rels:
    path: Path
    #: Every row, with the number of its line.
    rows: Sequence[tuple[int, Record]]
    language: str | None

    @cached_property
    def labels(self) -> list[str]:
        return [row.get("label", "") for _, row in self.rows]

    def pair(self, row: Record) -> Pair:
        """The two units as people write them, without the marks of gaps."""
        first, second = _units(row)
        if self._tokenised_units:
            return detokenise(first, self.language), detokenise(second, self.language)
        return first, second

    def passage(self, row: Record) -> Passage:
        """Where the row's sentences do not hold its units, the units alone."""
        sentences = _sentences(row)
        units = [_find(row, unit, sentences) for unit in (1, 2)]
        if not all(units):
            alone = [Written(text, [(0, len(text))]) for text in self.pair(row)]
            both = joined(row["doc"], alone, self.language)
            return Passage(both.document, [(span,) for span in both.tokens])
        words = [sentence.split() for sentence in sentences]
        plain = [
            written(each, self.language) if self._tokenised else Written(text, places(each, text))
            for each, text in zip(words, sentences)
        ]
        whole = joined(row["doc"], plain, self.language)
        starts = [word.start() for word in re.finditer(r"\S+", " ".join(sentences))]

        def moved(offset: int) -> int:
            word = bisect_right(starts, offset) - 1
            return min(whole.tokens[word][0] + offset - starts[word], whole.tokens[word][1])

        return Passage(whole.document, [tuple((moved(a), moved(b)) for a, b in u) for u in units])

    def lines(self, answers: Sequence[str]) -> Iterator[str]:
        """The file with other labels. The task's scorer takes them from the last column."""
        columns = [name for name in self.rows[0][1] if name not in ("", "label")]
        yield "\t".join([*columns, "label"])
        for (_, row), answer in zip(self.rows, answers, strict=True):
            yield "\t".join([*(row[name] for name in columns), answer])

    @cached_property
    def _tokenised_units(self) -> bool:
        return is_tokenised(" ".join(unit for _, row in self.rows for unit in _units(row)))

    @cached_property
    def _tokenised(self) -> bool:
        return is_tokenised(" ".join(row.get("unit1_sent", "") for _, row in self.rows))


def read_rels(file: Path, encoding: str | None, required: Sequence[str] = UNIT_COLUMNS) -> Rels:
    return Rels(file, [*records(file, encoding, required, quoted=False)], language_in_name(file))


def language_in_name(file: Path) -> str | None:
    """`en` for `eng.pdtb.gum_dev.rels`."""
    named = _FILE_NAME.fullmatch(file.name.lower())
    return labels.language_code(named[1]) if named else None


def token_numbers(row: Record, column: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", row.get(column, ""))]


def _units(row: Record) -> list[str]:
    units = (row.get(f"u{n}_raw") or row[f"unit{n}_txt"] for n in (1, 2))
    return [unit.replace(f" {_GAP} ", " ").strip() for unit in units]


def _sentences(row: Record) -> list[str]:
    """Those of the two units. What they share is there once."""
    first, second = (" ".join(row.get(f"unit{n}_sent", "").split()) for n in (1, 2))
    one, other = token_numbers(row, "s1_toks"), token_numbers(row, "s2_toks")
    if first == second and one == other:
        return [first]
    if one and other and other[0] <= one[-1]:
        rest = second.split()[one[-1] - other[0] + 1 :]
        return [second if other[0] <= one[0] and other[-1] > one[-1] else " ".join([first, *rest])]
    return [first, second]


def _find(row: Record, unit: int, sentences: Sequence[str]) -> Spans:
    """The pieces of a unit in the sentences. Token numbers tell apart words that are repeated."""
    text, own = " ".join(sentences), sentences[min(unit, len(sentences)) - 1]
    done = len(text) - len(own) if unit == 2 else 0
    opening = token_numbers(row, f"s{min(unit, len(sentences))}_toks")[:1] or [0]
    starts = [word.start() + done for word in re.finditer(r"\S+", own)]
    firsts = [int(n) - opening[0] for n in _FIRSTS.findall(row.get(f"unit{unit}_toks", ""))]
    spans: list[Span] = []
    for number, piece in enumerate(row[f"unit{unit}_txt"].split(_GAP)):
        piece = " ".join(piece.split())
        first = firsts[number] if number < len(firsts) else -1
        expected = 0 <= first < len(starts) and text.startswith(piece, starts[first])
        start = starts[first] if expected else text.find(piece, done)
        if start < 0 or not piece:
            return ()
        spans.append((start, done := start + len(piece)))
    return tuple(sorted(spans))
