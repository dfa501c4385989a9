"""Aligning the sentences of a text with those of its translation.

Sentences correspond as far as their lengths fit and their words find like ones on the other side.
Dynamic programming finds the best way through both texts.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, product

import numpy as np

from explicitate.core.text import Span
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.prepared import WORDS, prepared_words
from explicitate.encoders.vocabulary import open_vocabulary
from explicitate.models.folder import DEFAULT_MODEL, find_folder
from explicitate.models.gap.model import Parts

# A longer "sentence" is known by its beginning, which keeps the time linear.
_LONGEST = 1_500
_ROWS_FOR_MEAN = 5_000


@dataclass(frozen=True)
class Words:
    """A unit vector for each word or part of one, with its place in the text."""

    vectors: Array
    places: Sequence[Span]


#: From a sentence to its words, of which there is at least one.
Reader = Callable[[str], Words]


def word_reader(model: object = None) -> Reader:
    """By the word embeddings of a gap model's encoder, or else of the default model's."""
    spec = getattr(getattr(model, "_encoder", None), "spec", None)
    spec = spec or Parts.of(find_folder(DEFAULT_MODEL)).spec
    folder = prepared_words(spec)
    vocabulary = open_vocabulary(folder / spec.vocabulary)
    table = np.asarray(np.load(folder / WORDS, mmap_mode="r"))
    mean = table[:: max(len(table) // _ROWS_FOR_MEAN, 1)].mean(axis=0, dtype=np.float32)

    def read(text: str) -> Words:
        ids, places = vocabulary.placed(text[:_LONGEST].encode(errors="replace").decode())
        return Words(unit(table[ids or [vocabulary.comma]] - mean), places or [(0, 0)])

    return read


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))


#: The numbers of some source sentences, and of those that translate them. Either may be empty.
Bead = tuple[range, range]

# What each shape costs. These settings were chosen with benchmarks/alignment.py --tuning.
_SHAPES = {(1, 1): 0.0, (1, 0): 3.0, (0, 1): 3.0, (2, 1): 3.0, (1, 2): 3.0}
_SHAPES |= {(3, 1): 6.0, (1, 3): 6.0, (2, 2): 7.0}
_WORD_WEIGHT, _LENGTH_WEIGHT, _LENGTH_VARIANCE = 1.5, 3.0, 20.0
# How like a word the likest of an unrelated sentence is. In a short text it stands in for three.
_CHANCE = 0.28
# Longer texts are first cut in two where a run of sentences clearly corresponds.
_MOST_PAIRS, _RUN, _CANDIDATES = 80 * 80, 5, 30


def align_sentences(source: Sequence[str], target: Sequence[str], read: Reader) -> list[Bead]:
    """Every sentence of either text is in one bead, and the beads are in order."""
    beads: list[Bead] = []
    for ours, theirs in _sections(source, target, read):
        texts = source[ours.start : ours.stop], target[theirs.start : theirs.stop]
        i, j = ours.start, theirs.start
        for a, b in _best_path(*texts, read):
            beads.append((range(i, i + a), range(j, j + b)))
            i, j = i + a, j + b
    return beads


def _sections(source: Sequence[str], target: Sequence[str], read: Reader) -> Iterator[Bead]:
    waiting = [(range(len(source)), range(len(target)))]
    if len(source) * len(target) > _MOST_PAIRS:
        gists = [_gists(sentences, read) for sentences in (source, target)]
    while waiting:
        ours, theirs = waiting.pop()
        if len(ours) * len(theirs) <= _MOST_PAIRS or min(len(ours), len(theirs)) <= _RUN:
            yield ours, theirs
        else:
            i, j = _anchor(gists[0][ours.start : ours.stop], gists[1][theirs.start : theirs.stop])
            waiting += [(ours[i:], theirs[j:]), (ours[:i], theirs[:j])]


def _gists(sentences: Sequence[str], read: Reader) -> Array:
    """A vector for each sentence, less what all sentences of its language share."""
    means = np.array([read(sentence).vectors.mean(axis=0) for sentence in sentences])
    return unit(means - means.mean(axis=0))


def _anchor(source: Array, target: Array) -> tuple[int, int]:
    """The middle of the likest two runs of sentences, near the middle of the source."""
    first = max(len(source) // 2 - _CANDIDATES, 0)
    alike = source[first : first + 2 * _CANDIDATES] @ target.T
    rows, columns = (size - _RUN + 1 for size in alike.shape)
    runs = np.sum([alike[k : k + rows, k : k + columns] for k in range(_RUN)], axis=0)
    # Where a text repeats itself, the likeliest place is at the same share of the way.
    along = (first + np.arange(rows)[:, None]) / len(source) - np.arange(columns) / len(target)
    i, j = np.unravel_index((runs - abs(along)).argmax(), runs.shape)
    return first + int(i) + _RUN // 2, int(j) + _RUN // 2


def _best_path(source: Sequence[str], target: Sequence[str], read: Reader) -> list[tuple[int, int]]:
    if not (source and target):
        return [(1, 0)] * len(source) + [(0, 1)] * len(target)
    scores = {shape: grid.tolist() for shape, grid in _scores(source, target, read).items()}
    best = {(0, 0): (0.0, (0, 0))}
    for i, j in product(range(len(source) + 1), range(len(target) + 1)):
        if i or j:
            best[i, j] = max(
                (best[i - a, j - b][0] + grid[i - a][j - b], (a, b))
                for (a, b), grid in scores.items()
                if a <= i and b <= j
            )
    path, i, j = [], len(source), len(target)
    while i or j:
        path.append(best[i, j][1])
        i, j = i - path[-1][0], j - path[-1][1]
    return path[::-1]


def _scores(
    source: Sequence[str], target: Sequence[str], read: Reader
) -> dict[tuple[int, int], Array]:
    """For each shape, the score of the bead that starts at any two sentences."""
    if len(source) < len(target):  # Only the words of the shorter text are held in memory.
        return {(a, b): grid.T for (b, a), grid in _scores(target, source, read).items()}
    forth, back = _nearest(source, target, read)
    lengths = [np.array([len(sentence) + 1.0 for sentence in side]) for side in (source, target)]
    lengths = [side * math.sqrt(sum(lengths[0]) * sum(lengths[1])) / sum(side) for side in lengths]
    scores = {}
    for (a, b), cost in _SHAPES.items():
        if not (a and b):
            scores[a, b] = np.full((len(source) + 1, len(target) + 1), -cost)
        elif a <= len(source) and b <= len(target):
            found = _runs(forth[b], a).sum(axis=-1) + _runs(back[a], b).sum(axis=-1).T
            ours, theirs = _runs(lengths[0], a).sum(-1)[:, None], _runs(lengths[1], b).sum(-1)
            misfit = (ours - theirs) ** 2 / ((ours + theirs) / 2 * _LENGTH_VARIANCE)
            scores[a, b] = _WORD_WEIGHT * found - _LENGTH_WEIGHT * np.log1p(misfit) - cost
    return scores


def _nearest(source: Sequence[str], target: Sequence[str], read: Reader) -> list[dict[int, Array]]:
    theirs = [read(sentence).vectors for sentence in target]
    others, starts = np.concatenate(theirs), [0, *accumulate(map(len, theirs[:-1]))]
    forth, back = [], []
    for sentence in source:
        alike = (others @ read(sentence).vectors.T).clip(0)
        forth.append(np.maximum.reduceat(alike, starts))
        back.append(alike.max(axis=1))
    firsts = [0, *accumulate(part.shape[1] for part in forth[:-1])]
    return [_found(np.concatenate(forth, axis=1), firsts), _found(np.array(back), starts)]


def _found(nearest: Array, firsts: Sequence[int]) -> dict[int, Array]:
    """How much better than by chance each sentence's words are found in 1, 2 or 3 other ones.

    `nearest` has a row for each of the other sentences, and a column for each word.
    """
    found = {}
    for size in range(1, min(len(nearest), 3) + 1):
        best = _runs(nearest, size).max(axis=-1)
        chance = (best.sum(axis=0) + 3 * _CHANCE) / (len(best) + 3)
        found[size] = np.add.reduceat(best - chance, firsts, axis=1).T
    return found


def _runs(values: Array, size: int) -> Array:
    """Every run of `size` rows, along a new last axis."""
    return np.lib.stride_tricks.sliding_window_view(values, size, axis=0)
