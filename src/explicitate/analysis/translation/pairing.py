"""Which document translates which, and which passages of the two correspond."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from explicitate.analysis.translation.sentences import LEAST_ALIGNED, Reader, align_sentences
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.core.text import Span, fold, trimmed

_LANGUAGE_ENDING = re.compile(r"[._ -][a-z]{2}(?:-[a-z]{2})?$")
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# A unit with no more pairs of sentences than this is not taken apart.
_PLAINLY_ONE = 3
_START = attrgetter("start")


@dataclass(frozen=True)
class Parallel:
    name: str
    source: Document
    target: Document


#: Sentences of the source, and those of the target that translate them. Either may be empty.
Passage = tuple[Sequence[Span], Sequence[Span]]
Numbered = dict[int, list[Span]]


def by_name(sources: Sequence[Document], targets: Sequence[Document]) -> list[Parallel]:
    """Names match in any letter case, and failing that without an ending such as `_de`."""
    if len(sources) == len(targets) == 1:
        return [Parallel(sources[0].id, sources[0], targets[0])]
    for side in (sources, targets):
        if twice := [name for name, n in Counter(d.id for d in side).items() if n > 1]:
            raise InputError(f"Two documents on one side are named '{twice[0]:.80}'. Rename one.")
    named: dict[str, list[Document]] = defaultdict(list)
    for source in sources:
        for name in _names(source):
            named[name].append(source)
    pairs, alone = [], []
    for target in targets:
        found = (named[name] for name in _names(target) if len(named.get(name, ())) == 1)
        if match := next(found, None):
            pairs.append(Parallel(match[0].id, match[0], target))
        else:
            alone.append(target.id)
    used = {pair.name for pair in pairs}
    alone = [source.id for source in sources if source.id not in used] + alone
    if not pairs:
        raise InputError(
            f"No original has a translation of the same name: there are {', '.join(alone[:1])} "
            f"and {', '.join(alone[-1:])}, for example. Give each pair of files one name."
        )
    if alone:
        shown = ", ".join(alone[:10] + ["..."] * (len(alone) > 10))
        notify(f"{len(alone):,} documents have no partner of the same name: {shown}")
    return pairs


def _names(document: Document) -> list[str]:
    name = fold(document.id)
    stems = dict.fromkeys((name, _LANGUAGE_ENDING.sub("", name)))
    return [f"exactly {document.id}", f"folded {name}", *(f"stem {stem}" for stem in stems)]


def in_memories(documents: Iterable[Document]) -> list[Parallel]:
    """A translation memory gives its source, and then a document for each other language."""
    pairs, source = [], None
    for document in documents:
        if (side := document.meta.get("side")) == "source":
            source = document
        elif side == "target" and source:
            pairs.append(Parallel(source.id.rpartition(".")[0] or source.id, source, document))
        else:
            raise InputError(
                f"'{document.id:.80}' is not from a translation memory (.tmx). "
                "Give the originals, and then their translations."
            )
    if not pairs:
        raise InputError("There is only one language. Give a memory that has translations.")
    return pairs


def passages(pair: Parallel, read: Reader, *, by_line: bool = False) -> list[Passage]:
    """Both texts from start to end. A memory's units, and lines that match, are aligned within."""
    documents = pair.source, pair.target

    def aligned(*sides: Sequence[Span]) -> list[Passage]:
        ours, theirs = ([d.text[a:b] for a, b in side] for d, side in zip(documents, sides))
        beads = align_sentences(ours, theirs, read)
        return [(sides[0][i.start : i.stop], sides[1][j.start : j.stop]) for i, j in beads]

    def within(unit: Passage) -> list[Passage]:
        one, other = map(_sentences_in, documents, unit)
        found = aligned(one, other) if len(one) * len(other) > _PLAINLY_ONE else []
        return found if any(map(all, found)) else [(one, other)]

    lines = [_lines(document.text) for document in documents]
    if all(d.segments and "unit" in d.segments[0].meta for d in documents):
        return [passage for unit in _by_number(*map(_units, documents)) for passage in within(unit)]
    if by_line:
        if not _have_as_many_lines(pair):
            raise InputError(
                f"'{pair.name:.80}' has {max(lines[0], default=0):,} lines, and '"
                f"{pair.target.id:.80}' has {max(lines[1], default=0):,}. Give each segment a "
                f"line, if need be an empty one, or leave out {option('sentence_per_line', True)}."
            )
        return _by_number(*lines)
    spans = [[span for [span] in side.values()] for side in lines]
    if _have_as_many_lines(pair) and all(map(_are_segments, documents, spans)):
        found = [passage for unit in aligned(*spans) for passage in within(unit)]
    else:
        found = aligned(*([sentence.span for sentence in d.sentences] for d in documents))
    sizes = [(sum(len(p[n]) for p in found if all(p)), len(documents[n].sentences)) for n in (0, 1)]
    if any(paired >= LEAST_ALIGNED * size > 0 for paired, size in sizes):
        return found
    notify(
        f"'{pair.target.id:.80}' does not seem to be a translation of '{pair.name:.80}', so their "
        "relations count as omitted and added. If they do match line by line, add "
        f"{option('sentence_per_line', True)}."
    )
    return [*((one, ()) for one, _ in found if one), *(((), other) for _, other in found if other)]


def _by_number(ours: Numbered, theirs: Numbered) -> list[Passage]:
    return [(ours.get(n, ()), theirs.get(n, ())) for n in sorted({*ours, *theirs})]


def _units(document: Document) -> Numbered:
    units: Numbered = defaultdict(list)
    for segment in document.segments:
        units[int(str(segment.meta["unit"]))].append(segment.span)
    return units


def _lines(text: str) -> Numbered:
    """Those that are not blank."""
    spans = (trimmed(text, *line.span()) for line in LINE.finditer(text))
    return {number: [span] for number, span in enumerate(spans, 1) if span}


def _have_as_many_lines(pair: Parallel) -> bool:
    """The last lines may be blank by accident, or because a system has given no output."""
    ours, theirs = (
        {len(LINE.findall(text)) for text in (d.text, d.text.rstrip())}
        for d in (pair.source, pair.target)
    )
    return not ours.isdisjoint(theirs)


def _are_segments(document: Document, lines: Sequence[Span]) -> bool:
    """Unlike wrapped lines, most begin a sentence."""
    starts = {sentence.start for sentence in document.sentences}
    return len(lines) > 1 and sum(start in starts for start, _ in lines) >= 0.8 * len(lines)


def _sentences_in(document: Document, spans: Sequence[Span]) -> list[Span]:
    """The spans, cut where a sentence starts inside them."""
    pieces = []
    for start, end in spans:
        first, last = (bisect_left(document.sentences, at, key=_START) for at in (start, end))
        cuts = [start, *map(_START, document.sentences[first:last]), end]
        pieces += [piece for part in pairwise(cuts) if (piece := trimmed(document.text, *part))]
    return pieces
