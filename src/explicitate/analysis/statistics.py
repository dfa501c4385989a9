"""Intervals that resample documents, and the tests of corpus linguistics."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse, special

from explicitate.core.messages import notify

Array = Any

RESAMPLES = 2000
# More documents than this are dealt at random into so many bundles, which are resampled instead.
_BUNDLES = 1000
_ENOUGH_DOCUMENTS = 6
#: The largest mean with which a Poisson count is still 0 once in 40 times.
MOST_UNSEEN = 3.689


def remark_if_few(sizes: Iterable[int]) -> None:
    """`sizes` are the numbers of documents that intervals rest on."""
    if few := [size for size in sizes if 1 < size < _ENOUGH_DOCUMENTS]:
        notify(f"An interval from only {min(few)} documents is rough, and may be too narrow.")


def beside(matrix: Array, column: Array) -> Array:
    return sparse.hstack([matrix, column[:, None]], format="csr")


def resampled_sums(values: Array, random: np.random.Generator) -> Array:
    """The sums of the columns, for each of many draws of as many rows as there are."""
    size = values.shape[0]
    bundles = min(size, _BUNDLES)
    dealt = sparse.csr_array((np.ones(size), (random.permutation(size) % bundles, np.arange(size))))
    drawn = random.multinomial(bundles, np.full(bundles, 1 / bundles), RESAMPLES)
    return drawn @ (dealt @ sparse.csr_array(values)).toarray()


def interval(draws: Array, documents: int) -> Array:
    """The two ends of a 95% interval for each column. Of one document there is none.

    With few documents plain percentiles are too narrow, so they are widened as Student's t
    would be (the expanded percentile interval).
    """
    if documents < 2:
        return np.full((2, *draws.shape[1:]), np.nan)
    reach = np.sqrt(documents / (documents - 1)) * special.stdtrit(documents - 1, 0.975)
    ordered, defined = np.sort(draws, axis=0), (~np.isnan(draws)).sum(axis=0)
    places = np.rint(np.multiply.outer(special.ndtr([-reach, reach]), (defined - 1).clip(0)))
    return np.take_along_axis(ordered, places.astype(int), axis=0)


def ratio(above: Array, below: Array) -> Array:
    """Undefined where there is nothing to divide by."""
    return above / np.where(np.asarray(below) == 0, np.nan, below)


def log_likelihood(a: Array, b: Array, words_a: float, words_b: float) -> tuple[Array, Array]:
    """Rayson and Garside's G² of two counts, and its p-value."""
    rate = ratio(a + b, words_a + words_b)
    g2 = (2 * (special.rel_entr(a, rate * words_a) + special.rel_entr(b, rate * words_b))).clip(0)
    return g2, special.chdtrc(1, g2)


def log_ratio(a: Array, b: Array, words_a: Array, words_b: Array) -> Array:
    """Hardie's: the binary logarithm of the ratio of two rates, with a half in place of zero."""
    return np.log2(ratio(np.maximum(a, 0.5), words_a) / ratio(np.maximum(b, 0.5), words_b))


def dispersion(counts: Array, words: Array) -> Array:
    """Gries's DP of each column: 0 if it is spread as the words are, and near 1 if bunched."""
    found, totals = sparse.coo_array(counts), counts.sum(axis=0)
    # Both sets of shares sum to 1, so half the differences are those where a document has more.
    excess = (found.data / totals[found.col] - ratio(words, words.sum())[found.row]).clip(0)
    return np.where(totals > 0, np.bincount(found.col, excess, len(totals)), np.nan)


def mcnemar(one_way: int, other_way: int) -> float:
    """The two-sided p-value of McNemar's exact test."""
    changed = one_way + other_way
    return min(2 * float(special.bdtr(min(one_way, other_way), changed, 0.5)), 1.0)
