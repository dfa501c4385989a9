"""What a model is shown of a corpus's relation: the pair as it is written, and its context."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from sentencex import segment

from explicitate.core.errors import InputError
from explicitate.core.labels import MARKED_TYPES
from explicitate.core.relations import Gap, Pair, Relation
from explicitate.core.spans import Spans, hull
from explicitate.core.text import UNSPACED, clean, fold, normalise_language
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.tokenised import detokenise, is_tokenised

# How many characters are searched for a neighbouring sentence.
_REACH = 600
_CLOSERS = r"\s.!?…。！？\"'”’»」)\]"
_ENDS_SENTENCE = re.compile(rf"(?:[.!?…。！？][{_CLOSERS}]*|\n\W*)\Z")
_AFTER_SENTENCE = re.compile(rf"[{_CLOSERS}]*?[.!?…。！？\n][\s.!?…。！？”’»」)\]]*")


def gaps_of(corpus: Corpus, relations: Iterable[Relation], *, context: bool) -> Iterator[Gap]:
    """Each pair in the order of the text, with its language and any connective that is written."""
    tokenised = cache(lambda document: is_tokenised(corpus.texts[document]))
    for r in relations:
        gap, language = corpus._passage(r), _code(r.language)
        text = corpus.texts.get(r.document) if r.arg1_spans and r.arg2_spans else None
        tidy: Callable[[str], str] = str.strip
        if text and tokenised(r.document) and corpus.format != "table":
            tidy = partial(detokenise, language=language)
        marker = r.connective_spans if r.type in MARKED_TYPES else ()
        if text and marker:
            first, second = (tidy(_joined(text, spans)) for spans in _with_marker(r))
            gap = replace(gap, arg1=first, arg2=second)
        elif r.type == "Explicit" and r.connective and gap.pair == r.pair:
            gap = Gap(*_with_connective(r, r.connective), gap.before, gap.after)
        if not context:
            gap = Gap(*gap.pair)
        # The text of PCC is excerpts, which need not follow one another.
        elif text and corpus.format != "pcc" and not (gap.before or gap.after):
            spans = r.arg1_spans + r.arg2_spans + marker
            gap = Gap(*gap.pair, *_neighbours(text, spans, language, tidy))
        yield replace(gap, language=language)


def _code(language: str | None) -> str | None:
    """A table may call its languages anything."""
    with suppress(InputError):
        return normalise_language(language) if language else None
    return None


def _with_marker(r: Relation) -> list[Spans]:
    """A connective belongs to Arg2, but each part of `if ... then` to the nearer argument."""
    spans = {2: [*r.arg2_spans], 1: [*r.arg1_spans]}
    for start, end in r.connective_spans:
        distances = {
            number: min(max(start - last, first - end, 0) for first, last in argument)
            for number, argument in ((2, r.arg2_spans), (1, r.arg1_spans))
        }
        by_place = len(r.connective_spans) > 1 or distances[1] == 0
        spans[min(distances, key=distances.__getitem__) if by_place else 2].append((start, end))
    return [tuple(sorted(spans[number])) for number in ((2, 1) if r.arg2_first else (1, 2))]


def _joined(text: str, spans: Spans) -> str:
    """The pieces, with what parts them if that is only punctuation, as in `However, it`."""
    written, reached = "", spans[0][0]
    for start, end in spans:
        between = text[reached:start]
        written += " " if any(map(str.isalnum, between)) else between
        written += text[max(start, reached) : end]
        reached = max(reached, end)
    return written


def _with_connective(r: Relation, connective: str) -> Pair:
    """Without offsets, a connective goes before Arg2, unless an argument has it already."""
    letter = rf"(?!{UNSPACED.pattern})\w"
    word = rf"(?<!{letter}){re.escape(fold(connective))}(?!{letter})"
    # A word as short as `and` is often in an argument by chance.
    find = re.search if len(connective) > 3 else re.match
    if find(word, fold(r.arg2)) or (len(connective) > 3 and re.match(word, fold(r.arg1))):
        return r.pair
    return replace(r, arg2=f"{connective} {r.arg2}").pair


def _neighbours(text: str, spans: Spans, language: str | None, tidy: Callable[[str], str]) -> Pair:
    """A sentence on each side, and the rest of one in which the pair begins or ends."""
    start, end = hull(spans)
    # `after` starts with the pair's last character, which may be its full stop.
    before, after = text[max(start - _REACH, 0) : start], text[end - 1 : end + _REACH]

    def sentences(part: str) -> list[str]:
        found = segment(language or "en", tidy(clean(part)))
        return [sentence.strip() for sentence in found if any(map(str.isalnum, sentence))]

    ending = _AFTER_SENTENCE.match(after) or _AFTER_SENTENCE.match(after, 1)
    earlier = sentences(before)[-1 if _ENDS_SENTENCE.search(before) else -2 :]
    later = sentences(after[ending.end() :])[:1] if ending else sentences(after[1:])[:2]
    return " ".join(earlier), " ".join(later)
