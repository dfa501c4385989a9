import numpy as np
import pytest
from scipy import sparse, stats

from explicitate.analysis import statistics


def rate(count, whole, effect=1, documents=10**6, is_share=False):
    return statistics.Rate(*np.array([[count], [whole], [effect], [0.0]]), documents, is_share)


def test_log_likelihood_is_the_g_test_of_counts():
    expected = stats.power_divergence([30, 10], [40 / 3, 80 / 3], lambda_="log-likelihood")
    wholes = np.array([1000, 2000])
    assert statistics.log_likelihood(np.array([30, 10]), wholes) == pytest.approx(expected[0])
    assert statistics.log_likelihood(np.array([5, 0]), wholes) == pytest.approx(10 * np.log(3))


def test_independent_relations_get_the_exact_intervals_and_the_g_test():
    exact = stats.binomtest(7, 20).proportion_ci()
    assert np.ravel(rate(7, 20, is_share=True).with_interval()) == pytest.approx(
        (0.35, *exact), 1e-4
    )
    assert np.ravel(rate(0, 1).with_interval()) == pytest.approx((0, 0, 3.689), 1e-3)
    table = [(30, 70), (45, 55), (20, 30)]
    expected = stats.chi2_contingency(table, lambda_="log-likelihood").pvalue
    shares = [rate(yes, yes + no, is_share=True) for yes, no in table]
    assert statistics.p_alike(shares) == pytest.approx(expected, 1e-3)


def test_log_ratio_counts_doublings_and_its_interval_agrees_with_the_test():
    assert statistics.log_ratio(rate(40, 1000), rate(10, 2000))[0] == 3
    best, low, high = statistics.log_ratio(rate(0, 100), rate(4, 100))
    assert (best, low, high < 0) == (-3, -np.inf, True)
    for count in range(20, 90, 5):
        groups = rate(count, 1000, 2, 8), rate(20, 1000, 1.5, 12)
        assert (statistics.log_ratio(*groups)[1] > 0) == (statistics.p_alike(groups) < 0.05)


@pytest.mark.parametrize("sizes", [(5, 5), (6, 40), (10, 10, 10, 10)])
def test_relations_that_bunch_in_documents_give_few_false_findings(sizes):
    random, rates = np.random.default_rng(0), []
    for size in sizes:
        words = random.integers(200, 2000, (size, 1))
        counts = random.poisson(words * random.gamma(4, 0.005, (size, 400)))
        sums = statistics.summed(np.hstack([counts, words]), random)
        rates.append(statistics.rate(sums[:-1], sums[-1:]))
    _, low, high = rates[-1].with_interval()
    assert np.mean((low <= 0.02) & (high >= 0.02)) > 0.9
    assert 0.01 < np.mean(statistics.p_alike(rates) < 0.05) < 0.09


def test_the_paired_test_flips_whole_documents():
    assert statistics.paired_p([3, 1, 2, 9, 1, 0]) == 2 / 2**5


def test_dispersion_is_half_the_differences_of_shares():
    counts = sparse.csr_array([[1, 9, 0], [1, 0, 0], [2, 1, 0]])
    found = statistics.dispersion(counts, np.array([25, 25, 50]))
    assert found == pytest.approx([0, (0.65 + 0.25 + 0.4) / 2, np.nan], nan_ok=True)


@pytest.mark.parametrize(("more", "less"), [(9, 1), (3, 3), (0, 7), (120, 150)])
def test_mcnemar_is_the_exact_binomial_test(more, less):
    assert statistics.mcnemar(more, less) == pytest.approx(
        stats.binomtest(more, more + less).pvalue
    )


def test_without_any_change_nothing_is_significant():
    assert statistics.mcnemar(0, 0) == 1


@pytest.mark.parametrize("documents", [12, 3000])
def test_the_interval_of_a_mean_is_students(documents):
    random = np.random.default_rng(0)
    values = np.column_stack([random.normal(10, 2, documents), np.ones(documents)])
    sums = statistics.resampled_sums(values, random)
    low, high = statistics.interval(sums[:, :1] / sums[:, 1:], documents)[:, 0]
    expected = stats.ttest_1samp(values[:, 0], 0).confidence_interval()
    assert (low, high) == pytest.approx(tuple(expected), abs=0.1 * (expected.high - expected.low))
