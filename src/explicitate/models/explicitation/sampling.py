"""Seeded samples of a corpus's implicit relations."""

import hashlib
import json
from collections.abc import Sequence

from explicitate.corpora.corpus import Corpus
from explicitate.errors import InputError
from explicitate.models.base import clean
from explicitate.relations import Pair, Relation


def clean_pair(relation: Relation) -> Pair:
    arg1, arg2 = relation.pair
    return clean(arg1), clean(arg2)


def sample(relations: Sequence[Relation], size: int | None, seed: int) -> list[Relation]:
    """A larger sample holds every smaller one, so raising `size` wastes nothing that is cached."""
    if size is None or size >= len(relations):
        return list(relations)

    def lot(relation: Relation) -> bytes:
        return hashlib.sha256(json.dumps([seed, *clean_pair(relation)]).encode()).digest()

    return sorted(relations, key=lot)[:size]


def refuse_test_corpus(corpus: Corpus) -> None:
    if corpus.test_only:
        raise InputError(f"{corpus.name} is for testing only. Learn from another corpus.")


def training_pairs(corpus: Corpus, size: int, seed: int) -> list[Pair]:
    """The text, without its labels, of implicit relations outside the dev and test splits."""
    refuse_test_corpus(corpus)
    relations = [r for r in corpus.select() if r.split in (None, "train") and all(clean_pair(r))]
    if not relations:
        raise InputError(
            f"{corpus.name} has no implicit relations outside its dev and test splits. "
            "Estimate the prior on a corpus that has some."
        )
    return [clean_pair(relation) for relation in sample(relations, size, seed)]
