"""Named splits of the Wall Street Journal's sections, and a seeded split by document."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace

from explicitate.corpora.corpus import Corpus


def seeded_splits(documents: Iterable[str]) -> dict[str, str]:
    """A tenth of the documents each for test and dev, the same on every machine."""
    shuffled = sorted(set(documents), key=lambda name: hashlib.sha256(name.encode()).digest())
    tenth = max(1, round(len(shuffled) / 10))
    return {
        document: "test" if rank < tenth else "dev" if rank < 2 * tenth else "train"
        for rank, document in enumerate(shuffled)
    }


def with_splits(corpus: Corpus, splits: Mapping[str, str]) -> Corpus:
    relations = tuple(replace(r, split=splits.get(r.document)) for r in corpus.relations)
    return replace(corpus, relations=relations)
