"""Bootstrap intervals and the paired test.

Relations with the same outcome are interchangeable, so a resample is one draw over the distinct
outcomes, and its cost does not grow with the corpus.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from explicitate.evaluation.metrics import Flags, Numbers
from explicitate.evaluation.results import Difference, Estimate

RESAMPLES = 10_000

Metric = Callable[[Numbers], Numbers]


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
