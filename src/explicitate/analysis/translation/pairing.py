"""Which document translates which, and which passages of the two correspond."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from explicitate.analysis.translation.sentences import Reader, align_sentences
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.core.text import Span, fold, trimmed

_LANGUAGE_ENDING = re.compile(r"[._ -][a-z]{2}(?:-[a-z]{2})?$")


@dataclass(frozen=True)
class Parallel:
    name: str
    source: Document
    target: Document


#: Sentences of the source, and those of the target that translate them. Either may be empty.
Passage = tuple[Sequence[Span], Sequence[Span]]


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


def passages(source: Document, target: Document, read: Reader) -> Iterator[Passage]:
    """Both texts from start to end. A memory's own units are kept, and aligned only within."""
    from_memory = all(d.segments and "unit" in d.segments[0].meta for d in (source, target))
    ours, theirs = (
        _units(d) if from_memory else {0: [s.span for s in d.sentences]} for d in (source, target)
    )
    for unit in sorted({*ours, *theirs}):
        one, other = ours.get(unit, []), theirs.get(unit, [])
        if from_memory and min(len(one), len(other)) <= 1:
            yield one, other
            continue
        texts = ([d.text[a:b] for a, b in spans] for d, spans in ((source, one), (target, other)))
        for i, j in align_sentences(next(texts), next(texts), read):
            yield one[i.start : i.stop], other[j.start : j.stop]


def _units(document: Document) -> dict[int, list[Span]]:
    """The segments of each unit, cut where a sentence starts inside them."""
    units: dict[int, list[Span]] = defaultdict(list)
    starts = [sentence.start for sentence in document.sentences][::-1]
    for segment in document.segments:
        cuts = [segment.start]
        while starts and starts[-1] < segment.end:
            cuts.append(max(starts.pop(), segment.start))
        pieces = (trimmed(document.text, a, b) for a, b in pairwise([*cuts, segment.end]))
        units[int(str(segment.meta["unit"]))] += filter(None, pieces)
    return units
