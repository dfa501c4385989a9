"""Aligning the sentences of a text with those of its translation.

Sentences correspond as far as their lengths fit and their words find like ones on the other side.
Dynamic programming finds the best way through both texts. Unrelated texts are left unaligned.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, islice, product

import numpy as np

from explicitate.core.text import Span
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.choosing import NAMED
from explicitate.encoders.prepared import WORDS, prepared_words
from explicitate.encoders.spec import DEBERTA_PIECES, SENTENCEPIECE, EncoderSpec
from explicitate.encoders.vocabulary import open_vocabulary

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


def word_reader(spec: EncoderSpec) -> Reader:
    """By the encoder's word embeddings, which need no pass through it."""
    if spec.vocabulary == DEBERTA_PIECES:  # Its pieces are too short to find their translations.
        spec = replace(NAMED["base"], vocabulary=SENTENCEPIECE)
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
Shape = tuple[int, int]

# These settings were chosen with benchmarks/alignment.py --tuning. First, what each shape costs.
_SHAPES = {(1, 1): -1.0, (2, 1): 3.0, (1, 2): 3.0, (3, 1): 8.0, (1, 3): 8.0, (2, 2): 8.0}
# An omission is dear to begin and cheap to go on with, as a preface or a cut is one decision.
_FIRST_OMITTED, _NEXT_OMITTED = 4.0, 0.5
_WORD_WEIGHT, _LENGTH_WEIGHT, _LENGTH_VARIANCE = 2.0, 3.0, 20.0
# How like a word the likest of an unrelated sentence is, and by how much a translation beats that.
_CHANCE, _MARGIN = 0.45, 0.015
# In a translation, at least this share of the sentences are aligned with their likest ones.
LEAST_ALIGNED = 1 / 3
# So many beads in a row without that are no translation either, as with a note on each side.
_UNRELATED_RUN = 3
# Longer texts are first cut in two where a run of sentences clearly corresponds.
_MOST_PAIRS, _RUN, _CANDIDATES = 80 * 80, 5, 60


def align_sentences(source: Sequence[str], target: Sequence[str], read: Reader) -> list[Bead]:
    """Every sentence of either text is in one bead, and the beads are in order."""
    beads: list[Bead] = []
    for ours, theirs in _sections(source, target, read):
        texts = source[ours.start : ours.stop], target[theirs.start : theirs.stop]
        for i, j in _aligned(*texts, read):
            beads.append((ours[i.start : i.stop], theirs[j.start : j.stop]))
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
    """The middle of the likest two runs of sentences. Any part of either text may be cut."""
    if len(source) > len(target):
        return _anchor(target, source)[::-1]
    rows = np.unique(np.linspace(0, len(source) - _RUN, _CANDIDATES).astype(int))
    columns = np.arange(len(target) - _RUN + 1)
    runs = sum(source[rows + k] @ target[k : k + len(columns)].T for k in range(_RUN))
    # Where a text repeats itself, the likeliest place is at the same share of the way.
    along = rows[:, None] / len(source)
    astray = abs(along - columns / len(target)) + abs(along - 0.5)
    i, j = np.unravel_index((runs - astray / 2).argmax(), astray.shape)
    return int(rows[i]) + _RUN // 2, int(j) + _RUN // 2


def _aligned(source: Sequence[str], target: Sequence[str], read: Reader) -> list[Bead]:
    whole = range(len(source)), range(len(target))
    if not all(whole):
        return _apart(*whole)
    words, paired = _word_scores(source, target, read), [whole]
    lengths = [np.array([len(sentence) + 1.0 for sentence in side]) for side in (source, target)]
    for _ in range(2):  # What is omitted falsifies the first ratio of the two languages' lengths.
        sizes = [sum(lengths[side][bead[side]].sum() for bead in paired) for side in (0, 1)]
        scaled = [side * math.sqrt(math.prod(sizes)) / size for side, size in zip(lengths, sizes)]
        beads = _best_path(_scores(words, *scaled), len(source), len(target))
        paired = [bead for bead in beads if all(bead)] or [whole]
    # A path through unrelated sentences seldom passes a sentence's likest one.
    likest = dict(zip(beads, _with_likest(beads, words[1, 1])))
    if sum(likest.values()) < 2 * LEAST_ALIGNED * min(map(len, whole)):
        return _apart(*whole)
    runs = ([*run] for _, run in groupby(beads, lambda bead: likest[bead] > 0))
    return [
        part
        for run in runs
        for bead in run
        for part in ([bead] if likest[bead] or len(run) < _UNRELATED_RUN else _apart(*bead))
    ]


def _apart(ours: range, theirs: range) -> list[Bead]:
    """Each sentence as a bead of its own."""
    alone = [(ours[n : n + 1], theirs[:0]) for n in range(len(ours))]
    return alone + [(ours[:0], theirs[n : n + 1]) for n in range(len(theirs))]


def _with_likest(beads: Sequence[Bead], alike: Array) -> Iterator[int]:
    """How many of each bead's sentences have in it their likest one, or one nearly as like."""
    ours, theirs = (best - abs(best) / 10 for best in (alike.max(axis=1), alike.max(axis=0)))
    for i, j in beads:
        own = alike[i][:, j]
        yield (own >= ours[i][:, None]).any(axis=1).sum() + (own >= theirs[j]).any(axis=0).sum()


def _best_path(scores: dict[Shape, Array], rows: int, columns: int) -> list[Bead]:
    grids = {shape: grid.tolist() for shape, grid in scores.items()}
    # The best way to each place, and the best that ends in an omission: a score and a last step.
    best = {(0, 0): (0.0, (0, 0))}
    omitting: dict[tuple[int, int, int], tuple[float, Shape]] = {}
    for i, j in islice(product(range(rows + 1), range(columns + 1)), 1, None):
        ways = [
            (best[i - a, j - b][0] + grid[i - a][j - b], (a, b))
            for (a, b), grid in grids.items()
            if a <= i and b <= j
        ]
        for a, b in ((1, 0), (0, 1)):
            if before := best.get((i - a, j - b)):
                score, (down, across) = omitting.get((i - a, j - b, a), (-math.inf, (0, 0)))
                longer = score - _NEXT_OMITTED, (down + a, across + b)
                omitting[i, j, a] = max(longer, (before[0] - _FIRST_OMITTED, (a, b)))
                ways.append(omitting[i, j, a])
        best[i, j] = max(ways)
    path: list[Bead] = []
    i, j = rows, columns
    while i or j:
        a, b = best[i, j][1]
        bead, i, j = (range(i - a, i), range(j - b, j)), i - a, j - b
        path += [bead] if a and b else reversed(_apart(*bead))
    return path[::-1]


def _scores(words: dict[Shape, Array], source: Array, target: Array) -> dict[Shape, Array]:
    """For each shape, the score of the bead that starts at any two sentences of these lengths."""
    scores = {}
    for (a, b), found in words.items():
        ours, theirs = _runs(source, a).sum(-1)[:, None], _runs(target, b).sum(-1)
        misfit = (ours - theirs) ** 2 / ((ours + theirs) / 2 * _LENGTH_VARIANCE)
        scores[a, b] = _WORD_WEIGHT * found - _LENGTH_WEIGHT * np.log1p(misfit) - _SHAPES[a, b]
    return scores


def _word_scores(source: Sequence[str], target: Sequence[str], read: Reader) -> dict[Shape, Array]:
    if len(source) < len(target):  # Only the words of the shorter text are held in memory.
        return {(a, b): grid.T for (b, a), grid in _word_scores(target, source, read).items()}
    forth, back = _nearest(source, target, read)
    return {
        (a, b): _runs(forth[b], a).sum(axis=-1) + _runs(back[a], b).sum(axis=-1).T
        for a, b in _SHAPES
        if a <= len(source) and b <= len(target)
    }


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
        # The root keeps a shared name from outweighing all the translated words.
        best = np.sqrt(_runs(nearest, size).max(axis=-1))
        chance = (best.sum(axis=0) + _CHANCE) / (len(best) + 1)
        found[size] = np.add.reduceat(best - chance - _MARGIN, firsts, axis=1).T
    return found


def _runs(values: Array, size: int) -> Array:
    """Every run of `size` rows, along a new last axis."""
    return np.lib.stride_tricks.sliding_window_view(values, size, axis=0)
