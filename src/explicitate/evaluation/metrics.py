"""Scores as functions of counts, in percent, with bootstrap intervals and the paired test.

Decisions are boolean arrays of relations by labels, so one label a relation and independent
yes-or-no answers share every formula. Leading axes, such as resamples or runs, are kept.

Relations with the same outcome are interchangeable, so a resample is one draw over the distinct
outcomes, and its cost does not grow with the corpus.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from explicitate.evaluation.scores import Difference, Estimate

Flags = NDArray[np.bool_]
Numbers = NDArray[np.float64]

# The second-to-last axis of counts.
HITS, PREDICTED, GOLD = range(3)

RESAMPLES = 10_000
Metric = Callable[[Numbers], Numbers]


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


def estimate(metric: Metric, parts: Sequence[Flags], seed: int) -> Estimate:
    """The mean of `metric` over the parts' outcomes, each part being resampled on its own."""
    generator = np.random.default_rng(seed)
    values, resampled = [], []
    for kinds, sizes in map(_distinct, parts):
        drawn = generator.multinomial(sizes.sum(), sizes / sizes.sum(), RESAMPLES)
        values.append(metric(_total(sizes, kinds)))
        resampled.append(metric(_total(drawn, kinds)))
    low, high = np.percentile(np.mean(resampled, axis=0), [2.5, 97.5])
    return Estimate(float(np.mean(values)), float(low), float(high))


def paired_test(
    metric: Metric, first: Sequence[Flags], second: Sequence[Flags], seed: int
) -> Difference:
    """`first` minus `second`: two systems' outcomes on the same relations, part by part.

    The interval is a paired bootstrap's. The p-value is two-sided, by approximate randomisation.
    """

    def lead(counts: Numbers) -> Numbers:
        return metric(counts[..., 0, :, :]) - metric(counts[..., 1, :, :])

    parts = [np.stack(both, axis=1) for both in zip(first, second, strict=True)]
    observed = estimate(lead, parts, seed)
    generator = np.random.default_rng(seed)
    leads = []
    for kinds, sizes in map(_distinct, parts):
        swapped = generator.binomial(sizes, 0.5, (RESAMPLES, len(sizes)))
        leads.append(lead(_total(sizes - swapped, kinds) + _total(swapped, kinds[:, ::-1])))
    # The margin keeps rounding from breaking a tie.
    as_large = np.sum(np.abs(np.mean(leads, axis=0)) >= abs(observed.value) - 1e-9)
    p_value = float(as_large + 1) / (RESAMPLES + 1)
    return Difference(observed.value, observed.low, observed.high, p_value)


def _distinct(outcomes: Flags) -> tuple[Flags, NDArray[np.intp]]:
    packed = np.packbits(outcomes.reshape(len(outcomes), -1), axis=1)
    _, first, sizes = np.unique(packed, axis=0, return_index=True, return_counts=True)
    return outcomes[first], sizes


def _total(sizes: NDArray[np.integer], kinds: Flags) -> Numbers:
    return np.tensordot(sizes.astype(float), kinds, axes=1)
