"""Intervals, tests and corrections in which the document, not the relation, is the unit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse, special

from explicitate.core.messages import notify

Array = Any

RESAMPLES = 2000
# More documents than this are dealt at random into so many bundles, which are resampled instead.
_BUNDLES = 1000
_ENOUGH_DOCUMENTS = 6
# An interval that reaches beyond so many doublings has no end.
_FARTHEST_RATIO = 30.0


def remark_if_few(sizes: Iterable[int]) -> None:
    """`sizes` are the numbers of documents that intervals rest on."""
    if few := [size for size in sizes if 1 < size < _ENOUGH_DOCUMENTS]:
        notify(f"An interval from only {min(few)} documents is rough, and may be too narrow.")


def ratio(above: Array, below: Array) -> Array:
    """Undefined where there is nothing to divide by."""
    return above / np.where(np.asarray(below) == 0, np.nan, below)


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


def change(
    said: Array,
    true: Array,
    counts: Array,
    rows: int,
    random: np.random.Generator,
    missed: Array = None,
    worth: float = 1,
) -> tuple[Array, Array]:
    """What to add to a model's `counts` of so many unchecked `rows`, and draws of it.

    `said`, `true` and `missed` have a row for each randomly checked one, and a column for each
    label. A label's count loses the relations that have it wrongly, and gains those that lack it
    wrongly and those that were missed: prediction-powered inference, stratified by the prediction.
    Each row counts as `worth` of one, which is less for rows that are borrowed from other texts.
    """
    said, true = sparse.csr_array(said), sparse.csr_array(true)
    # The first weights give the estimate. The others give its draws, and are shared by all
    # labels, since one label's loss is another's gain.
    weights = random.gamma(worth, size=(1 + RESAMPLES, said.shape[0]))
    weights[0] = worth
    checked, with_label = weights.sum(axis=1, keepdims=True), weights @ said
    right = weights @ (said * true)

    def prior() -> Array:  # Jeffreys's, so that a check that met no error leaves a doubt.
        return np.vstack([np.zeros(said.shape[1]), random.gamma(0.5, size=right[1:].shape)])

    def share(errors: Array, among: Array) -> Array:
        feared = prior()
        return np.nan_to_num(ratio(errors + feared, among + feared + prior())).clip(0, 1)

    lost = share(with_label - right, with_label)
    gained = share(weights @ true - right, checked - with_label)
    added = np.zeros_like(right)
    if missed is not None:
        added = (weights @ missed + prior()) / np.maximum(checked, 1)
    best = (rows - counts) * gained[0] + rows * added[0] - counts * lost[0]
    drawn = random.binomial(rows - counts, gained[1:]) + random.poisson(rows * added[1:])
    return best, drawn - random.binomial(counts, lost[1:])


@dataclass(frozen=True)
class Sums:
    """Columns summed over documents. Index it to take some columns.

    `drawn` has the sums of draws of the documents, and `doubted` what a correction's draws make
    of `best`.
    """

    best: Array
    drawn: Array
    doubted: Array
    documents: int

    def __getitem__(self, columns: slice | Sequence[int]) -> "Sums":
        drawn, doubted = self.drawn[:, columns], self.doubted[:, columns]
        return Sums(self.best[columns], drawn, doubted, self.documents)

    def __add__(self, other: "Sums") -> "Sums":
        best, drawn = self.best + other.best, self.drawn + other.drawn
        return Sums(best, drawn, self.doubted + other.doubted, self.documents)

    def corrected(self, changes: Iterable[tuple[Array, Array]], rows: "Sums") -> "Sums":
        """With each stratum's `change`. A draw that has more `rows` is changed more."""
        scale = np.nan_to_num(ratio(rows.drawn, rows.best))
        each = (Sums(best, best * scale, draws, self.documents) for best, draws in changes)
        return sum(each, self)


def summed(values: Array, random: np.random.Generator) -> Sums:
    """`values` has a row for each document."""
    best, documents = values.sum(axis=0), values.shape[0]
    drawn = resampled_sums(values, random) if documents > 1 else best[None]
    return Sums(best, drawn, best[None], documents)


@dataclass(frozen=True)
class Rate:
    """Counts against a whole: the amount of text or, for a share, the relations they are among.

    `effect` is the design effect: how many times more the counts vary between documents than
    those of independent relations would. It is taken to be 1 at least, and `doubt` is what a
    correction adds to it. Intervals and tests divide counts and wholes by the two together.
    """

    count: Array
    whole: Array
    effect: Array
    doubt: Array
    documents: int
    is_share: bool

    def with_interval(self) -> tuple[Array, Array, Array]:
        """Korn and Graubard's: the exact Poisson or binomial interval of the effective counts."""
        best = ratio(self.count, self.whole)
        if self.documents < 2:
            return best, best * np.nan, best * np.nan
        widening = (special.stdtrit(self.documents - 1, 0.975) / special.ndtri(0.975)) ** 2
        effect = np.maximum(self.effect * widening, 1) + self.doubt
        count, whole = self.count / effect, self.whole / effect
        if self.is_share:
            low = np.where(best == 0, 0, special.betaincinv(count, whole - count + 1, 0.025))
            high = np.where(best == 1, 1, special.betaincinv(count + 1, whole - count, 0.975))
        else:
            low = np.where(best == 0, 0, ratio(special.gammaincinv(count, 0.025), whole))
            high = ratio(special.gammaincinv(count + 1, 0.975), whole)
        return best, low, high


def rate(counts: Sums, wholes: Sums, *, is_share: bool = False) -> Rate:
    count, whole = np.broadcast_arrays(counts.best.clip(0), wholes.best.clip(0))
    documents = counts.documents

    def effect(above: Array, below: Array) -> Array:
        if len(above) < 2:
            return np.zeros(len(count))
        drawn = np.ma.masked_invalid(ratio(above, below).clip(0, 1 if is_share else None))
        usual = drawn.mean(axis=0)
        return (whole * drawn.var(axis=0) / (usual * (1 - usual) if is_share else usual)).filled(0)

    between = effect(counts.drawn, wholes.drawn) * documents / max(documents - 1, 1)
    doubt = effect(counts.doubted, wholes.doubted)
    count = np.minimum(count, whole) if is_share else count
    return Rate(count, whole, between, doubt, documents, is_share)


def difference(ours: Sequence[Array], theirs: Sequence[Array]) -> tuple[Array, Array, Array]:
    """Of two rates, each with the ends of its interval, by Newcombe's method."""
    (a, a_low, a_high), (b, b_low, b_high) = ours, theirs
    return a - b, a - b - np.hypot(a - a_low, b_high - b), a - b + np.hypot(a_high - a, b - b_low)


def log_likelihood(counts: Array, wholes: Array) -> Array:
    """Rayson and Garside's G² for each column, with a row for each group."""
    expected = wholes * ratio(counts.sum(axis=0), wholes.sum(axis=0))
    return (2 * special.rel_entr(counts, expected).sum(axis=0)).clip(0)


def p_alike(groups: Sequence[Rate]) -> Array:
    """For each column, the p-value of one rate in all groups.

    It is G² of the effective counts, which is Rao and Scott's correction. The design effects are
    estimated from documents, so it has the degrees of freedom of Welch's analysis of variance.
    """
    counts, wholes, effects = np.stack([(g.count, g.whole, g.effect) for g in groups], axis=1)
    # A group that has few relations cannot show how much they bunch.
    effects = np.maximum(effects, 1)
    effects = np.fmax(effects, ratio((effects * counts).sum(axis=0), counts.sum(axis=0)))
    effects += [group.doubt for group in groups]
    counts, wholes = counts * (wholes > 0) / effects, wholes / effects
    g2 = log_likelihood(counts, wholes)
    if groups[0].is_share:
        g2 += log_likelihood(wholes - counts, wholes)
    size = (wholes > 0).sum(axis=0)
    freedom = np.array([[group.documents - 1] for group in groups])
    welch = ((wholes > 0) * (1 - ratio(wholes, wholes.sum(axis=0))) ** 2 / freedom).sum(axis=0)
    f = ratio(g2, size - 1 + 2 * (size - 2) * welch / (size + 1))
    return np.where(size > 1, special.fdtrc(size - 1, ratio(size**2 - 1, 3 * welch), f), np.nan)


def log_ratio(ours: Rate, theirs: Rate) -> tuple[Array, Array, Array]:
    """Hardie's: the binary logarithm of the ratio of two rates, with a half in place of zero.

    Its interval holds the ratios that `p_alike` does not reject, so the two always agree.
    """
    rates = [ratio(np.maximum(group.count, 0.5), group.whole) for group in (ours, theirs)]
    best = np.where(ours.count + theirs.count > 0, np.log2(rates[0] / rates[1]), np.nan)
    if min(ours.documents, theirs.documents) < 2:
        return best, best * np.nan, best * np.nan

    def end(side: int) -> Array:
        inside, step = best, _FARTHEST_RATIO
        while (step := step / 2) > 1e-7:
            tried = inside + side * step
            p = p_alike([replace(ours, whole=ours.whole * 2**tried), theirs])
            inside = np.where(p >= 0.05, tried, inside)
        return np.where(abs(inside - best) > _FARTHEST_RATIO - 1, side * np.inf, inside)

    return best, end(-1), end(1)


def paired_p(differences: Array) -> float:
    """The p-value of no difference, from each document's, by flipping their signs at random."""
    from scipy import stats

    if len(found := np.asarray(differences, float)[np.flatnonzero(differences)]) < 2:
        return 1.0 if len(differences) > 1 else np.nan
    how = {"permutation_type": "samples", "batch": 500, "rng": 0}
    return float(stats.permutation_test([found], np.sum, **how).pvalue)


def dispersion(counts: Array, words: Array) -> Array:
    """Gries's DP of each column: 0 if it is spread as the words are, and near 1 if bunched."""
    found, totals = sparse.coo_array(counts), counts.sum(axis=0)
    # Both sets of shares sum to 1, so half the differences are those where a document has more.
    shares = ratio(found.data, totals[found.col])
    excess = (shares - ratio(words, words.sum())[found.row]).clip(0)
    return np.where(totals > 0, np.bincount(found.col, excess, len(totals)), np.nan)


def mcnemar(one_way: int, other_way: int) -> float:
    """The two-sided p-value of McNemar's exact test."""
    changed = one_way + other_way
    return min(2 * float(special.bdtr(min(one_way, other_way), changed, 0.5)), 1.0)
