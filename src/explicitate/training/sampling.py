"""Which relations a method may learn from: seeded samples, and a part held out for dev."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from itertools import compress, count

from explicitate.core.errors import InputError
from explicitate.core.relations import Pair, Relation
from explicitate.core.text import clean
from explicitate.io.corpora.corpus import Corpus

FOLDS = 5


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


def shuffled(name: str, seed: int = 0) -> bytes:
    """A sort key that looks random, and is the same on every machine."""
    return hashlib.sha256(f"{seed} {name}".encode()).digest()


def refuse_test_corpus(corpus: Corpus) -> None:
    if corpus.test_only:
        raise InputError(
            f"{corpus.name} is for testing only: scores on it would mean nothing after learning "
            "from it. Learn from another corpus, and use this one with `evaluate`."
        )


def train_and_dev(corpus: Corpus, kind: str) -> tuple[list[Relation], list[Relation]]:
    """The relations of one type outside the test split. Without a dev split, fold 0 is dev."""
    refuse_test_corpus(corpus)
    relations = [r for r in corpus.select(types=[kind]) if r.split in (None, "train", "dev")]
    if not relations:
        raise InputError(
            f"{corpus.name} has no {kind.lower()} relations to train on outside its test split. "
            "`explicitate stats` shows what it has."
        )
    held = [relation.split == "dev" for relation in relations]
    if not any(held):
        held = [fold == 0 for fold in folds_of(relations)]
    return [r for r, dev in zip(relations, held) if not dev], list(compress(relations, held))


def folds_of(relations: Sequence[Relation], seed: int = 0) -> list[int]:
    """A fold for each relation, whatever their order. Copies of a pair always share one.

    Documents stay whole if there are many, and fold 0 and the rest then both have every class.
    Otherwise the pairs of each class are dealt out in turn.
    """
    pairs = [str(relation.pair) for relation in relations]
    class_of = dict(sorted(zip(pairs, (relation.level1 or "" for relation in relations))))
    classes = Counter(class_of.values())
    sizes = Counter(relation.document for relation in relations if relation.sense)
    if len(sizes) >= FOLDS and 2 * max(sizes.values()) <= sizes.total():
        folds = _by_document(pairs, [relation.document for relation in relations], seed)
        sides = {(r.level1, fold == 0) for r, fold in zip(relations, folds)}
        if all({(c, True), (c, False)} <= sides for c, n in classes.items() if c and n > 1):
            return folds
    # A class of one pair has to be learnt, so it stays out of fold 0.
    dealt = {name: count(int(size == 1)) for name, size in classes.items()}
    order = sorted(class_of, key=lambda pair: shuffled(pair, seed))
    fold_of = {pair: next(dealt[class_of[pair]]) % FOLDS for pair in order}
    return [fold_of[pair] for pair in pairs]


def _by_document(pairs: Sequence[str], documents: Sequence[str], seed: int) -> list[int]:
    # A document is named by its first pair, as a table's rows are named by their place in it.
    names = {document: pair for pair, document in sorted(zip(pairs, documents), reverse=True)}
    unit_of = dict(sorted((pair, names[document]) for pair, document in zip(pairs, documents)))
    order = sorted(set(unit_of.values()), key=lambda unit: shuffled(unit, seed))
    fold_of = {unit: rank % FOLDS for rank, unit in enumerate(order)}
    return [fold_of[unit_of[pair]] for pair in pairs]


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
