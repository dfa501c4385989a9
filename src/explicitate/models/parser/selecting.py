"""Which of a parser's candidates become the relations of a document."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from explicitate.core.documents import Document, sentence_at
from explicitate.core.spans import hull, words_without
from explicitate.core.text import Span
from explicitate.models.parser.decoding import Candidate
from explicitate.models.parser.edges import counted_once, is_lookalike, with_whole_suffix
from explicitate.models.parser.lines import ends_with_stop, has_stop

#: A candidate, and the type that it gets.
Chosen = tuple[Candidate, str]

_NONE_KEPT = 0.5


def every_relation(
    document: Document,
    candidates: Sequence[Candidate],
    thresholds: Mapping[str, float],
    *,
    listed_only: bool = False,
) -> Iterator[Chosen]:
    sizes = _paragraph_sizes(document)

    def in_one_paragraph(candidate: Candidate) -> bool:
        """The PDTB's rule, but for the one-sentence paragraphs that newspapers write."""
        ends = sorted([hull(candidate.arg1), hull(candidate.arg2)])
        one, other = (sentence_at(document, at).paragraph for at in (ends[0][1] - 1, ends[1][0]))
        return one == other or sizes[one] == sizes[other] == 1

    headings = _headings(document)
    chosen = _connectives(document, candidates, thresholds, headings, listed_only=listed_only)
    bridged = {candidate.seam for candidate in chosen}
    linked = {
        sentence_at(document, c.anchor).start
        for c in chosen
        if c.arg1[0][0] < sentence_at(document, c.anchor).start
    }
    gaps = (
        _unbridged(c)
        if c.opens_sentence and sentence_at(document, c.anchor).start not in linked
        else c
        for c in candidates
        if not c.connective
    )
    likely = _likely(document, gaps, thresholds, headings)
    for candidate in sorted(likely, key=lambda each: -each.likelihood):
        if candidate.seam not in bridged and in_one_paragraph(candidate):
            bridged.add(candidate.seam)
            chosen.append(candidate)
    return ((c, _type(c, thresholds)) for c in sorted(chosen, key=lambda each: each.anchor))


def with_weaker(
    document: Document,
    candidates: Sequence[Candidate],
    thresholds: Mapping[str, float],
    least: float,
    weak_only: bool,
) -> Iterator[Chosen]:
    """Every relation, and after them the other candidates down to `least`, which may be rivals."""
    sure = list(every_relation(document, candidates, thresholds))
    yield from () if weak_only else sure
    known = {(found.anchor, found.kind) for found, _ in sure}
    taken = {offset for found, _ in sure for span in found.connective for offset in range(*span)}
    for found in candidates:
        is_new = (found.anchor, found.kind) not in known and found.anchor not in taken
        if is_new and found.arg1 and found.likelihood >= least:
            yield replace(found, weak=True), _type(found, thresholds)


def between_sentences(
    document: Document, candidates: Sequence[Candidate], thresholds: Mapping[str, float]
) -> Iterator[Chosen]:
    """One for each two adjacent sentences of a paragraph, which are its arguments."""
    by_start = defaultdict(list)
    marked = _connectives(document, candidates, thresholds, _headings(document))
    for found in sorted(marked, key=lambda c: c.anchor):
        for part in found.connective:
            by_start[sentence_at(document, part[0]).start].append(
                replace(found, connective=(part,))
            )
    for gap in candidates:
        if gap.opens_sentence:
            by_start[sentence_at(document, gap.anchor).start].append(gap)
    for first, second in pairwise(document.sentences):
        if first.paragraph != second.paragraph:
            continue
        links = [
            c
            for c in by_start[second.start]
            if c.connective and c.arg1[0][0] < second.start and c.connective[0][1] <= second.end
        ]
        gaps = [c for c in by_start[second.start] if not c.connective]
        found = next(iter([*links, *map(_unbridged, gaps)]), None) or Candidate(
            second.start, {"NoRel": 1}, {}
        )
        unrelated = not links and found.types.get("NoRel", 0) >= max(found.likelihood, 0.3)
        found = replace(found, arg1=(first.span,), arg2=(second.span,))
        yield found, "NoRel" if unrelated else _type(found, thresholds)


def _connectives(
    document: Document,
    candidates: Sequence[Candidate],
    thresholds: Mapping[str, float],
    headings: Sequence[Span],
    *,
    listed_only: bool = False,
) -> list[Candidate]:
    """The marked relations. Of two that share a word, the likelier one stays."""
    marked = _likely(document, (c for c in candidates if c.connective), thresholds, headings)
    marked = [c for c in marked if not is_lookalike(document.text, c)]
    marked = [c for c in marked if c.listed or not listed_only or _type(c, thresholds) == "AltLex"]
    taken = {offset for c in marked for span in c.connective[1:] for offset in range(*span)}
    chosen = []
    for candidate in sorted(marked, key=lambda each: (not each.listed, -each.likelihood)):
        if taken.isdisjoint(own := range(*candidate.connective[0])):
            taken.update(own)
            chosen.append(with_whole_suffix(document, candidate))
    return counted_once(document.text, chosen)


def _likely(
    document: Document,
    candidates: Iterable[Candidate],
    thresholds: Mapping[str, float],
    headings: Sequence[Span],
) -> list[Candidate]:
    sure = (c for c in candidates if c.listed or c.likelihood >= thresholds[c.kind])
    return [c for each in sure if (c := _apart_from(headings, each, document.text)).arg1]


def _unbridged(gap: Candidate) -> Candidate:
    """The PDTB relates two sentences that no connective joins, unless they are NoRel.

    So `none`, which there mostly stands for a connective, lowers the confidence but cannot win.
    """
    types = {**gap.types, "none": _NONE_KEPT * min(gap.types.get("none", 0), gap.likelihood)}
    return replace(gap, types={kind: p / sum(types.values()) for kind, p in types.items()})


def _paragraph_sizes(document: Document) -> Counter[int]:
    return Counter(sentence.paragraph for sentence in document.sentences)


def _headings(document: Document) -> list[Span]:
    """Where sentences have stops, a paragraph of one without: a heading, a cell or some code."""
    text, sizes = document.text, _paragraph_sizes(document)
    return [
        sentence.span
        for sentence in (document.sentences if has_stop(text) else ())
        if sizes[sentence.paragraph] == 1 and sentence.language != "th"
        if not ends_with_stop(text, sentence.span)
    ]


def _apart_from(headings: Sequence[Span], found: Candidate, text: str) -> Candidate:
    """A relation stays inside its heading, or else outside all. It may lose both arguments."""
    if not (headings and found.arg1):
        return found
    start, end = hull([*found.arg1, *found.arg2, (found.anchor, found.anchor + 1)])
    first = bisect_right(headings, start, key=lambda span: span[1])
    cuts = headings[first : bisect_right(headings, end, key=lambda span: span[0])]
    if own := next((cut for cut in cuts if cut[0] <= found.anchor < cut[1]), None):
        cuts = [(0, own[0]), (own[1], len(text))]
    arg1, arg2 = (words_without(text, spans, cuts) for spans in (found.arg1, found.arg2))
    return replace(found, arg1=arg1 if arg2 else (), arg2=arg2)


def _type(candidate: Candidate, thresholds: Mapping[str, float]) -> str:
    types = candidate.types
    if candidate.connective:
        return "Explicit" if types["Explicit"] >= types["AltLex"] else "AltLex"
    entity = types["EntRel"] >= thresholds["EntRel share"] * candidate.likelihood
    return "EntRel" if entity else "Implicit"
