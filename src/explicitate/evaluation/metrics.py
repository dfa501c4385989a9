"""Scores as functions of counts, in percent.

Decisions are boolean arrays of relations by labels, so one label a relation and independent
yes-or-no answers share every formula. Leading axes, such as resamples or runs, are kept.
"""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Numbers = NDArray[np.float64]

# The second-to-last axis of counts.
HITS, PREDICTED, GOLD = range(3)


def outcomes(gold: Flags, predicted: Flags) -> Flags:
    """What each relation adds to the counts: shape (..., relations, 3, labels)."""
    return np.stack(np.broadcast_arrays(gold & predicted, predicted, gold), axis=-2)


def count(gold: Flags, predicted: Flags) -> Numbers:
    """Hits, predictions and gold relations for each label: shape (..., 3, labels)."""
    return outcomes(gold, predicted).sum(axis=-3, dtype=float)


def precision(counts: Numbers) -> Numbers:
    return _percent(counts[..., HITS, :], counts[..., PREDICTED, :])


def recall(counts: Numbers) -> Numbers:
    return _percent(counts[..., HITS, :], counts[..., GOLD, :])


def f1(counts: Numbers) -> Numbers:
    return _percent(2 * counts[..., HITS, :], counts[..., PREDICTED, :] + counts[..., GOLD, :])


def macro_f1(counts: Numbers) -> Numbers:
    """The mean F1 of the labels that occur in the gold."""
    return f1(counts).sum(axis=-1) / (counts[..., GOLD, :] > 0).sum(axis=-1)


def accuracy(counts: Numbers) -> Numbers:
    return _percent(counts[..., HITS, :].sum(axis=-1), counts[..., GOLD, :].sum(axis=-1))


def confusion_matrix(gold: Flags, predicted: Flags) -> NDArray[np.int64]:
    """Rows are gold labels and columns predicted ones."""
    return gold.T.astype(np.int64) @ predicted


def best_threshold(gold: Flags, scores: Numbers) -> float:
    """The cut for which `scores >= cut` has the highest F1 on one label's `gold`."""
    order = np.argsort(-scores)
    ranked, hits = scores[order], np.cumsum(gold[order])
    # Equal scores fall on the same side of any cut, so only the last of them is a candidate.
    last = np.flatnonzero(np.append(ranked[1:] < ranked[:-1], True))
    counts = np.stack([hits[last], last + 1, np.full(len(last), hits[-1])], dtype=float)
    return float(ranked[last[f1(counts).argmax()]])


def _percent(part: Numbers, whole: Numbers) -> Numbers:
    return 100 * part / np.where(whole > 0, whole, 1)
