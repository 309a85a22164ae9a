"""Tests, intervals and planning, against SciPy, statsmodels or their definitions."""

from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import optimize, stats
from statsmodels.stats.multitest import multipletests

from reviewapp.stats import intervals, significance
from reviewapp.stats.planning import cases_needed

counts = st.integers(0, 40)


@given(counts, counts)
def test_the_sign_test_equals_scipys(first, second):
    expected = stats.binomtest(first, first + second).pvalue if first + second else None
    assert significance.sign_test(first, second) == pytest.approx(expected)


@pytest.mark.parametrize(("cases", "places", "method"), [(19, 9, "exact"), (300, 1, "asymptotic")])
def test_wilcoxon_equals_scipys(cases, places, method):
    differences = np.random.default_rng(cases).normal(0.1, 1, cases).round(places)
    expected = stats.wilcoxon(differences, method=method).pvalue
    assert significance.wilcoxon(differences) == pytest.approx(expected)


@given(st.lists(st.integers(-3, 4), min_size=1, max_size=9))
def test_wilcoxon_is_exact_with_ties_and_zeros(differences):
    kept = np.array([d for d in differences if d])
    ranks = stats.rankdata(abs(kept))
    sums = np.array(list(product([-1, 1], repeat=len(kept)))) @ ranks
    expected = np.mean(abs(sums) >= abs(np.sign(kept) @ ranks)) if len(kept) else None
    assert significance.wilcoxon(np.array(differences) / 10) == pytest.approx(expected)


@pytest.mark.parametrize("p_values", [[0.03], [0.04, 0.01, 0.03, 0.03], [0.6, None, 0.02]])
def test_holm_equals_statsmodels(p_values):
    adjusted = multipletests([1 if p is None else p for p in p_values], method="holm")[1]
    expected = [None if p is None else a for p, a in zip(p_values, adjusted, strict=True)]
    assert significance.holm(p_values) == pytest.approx(expected)


@given(counts, counts, counts)
def test_tangos_limits_are_where_the_score_test_just_rejects(first, second, alike):
    cases = first + second + alike
    assume(cases)
    found = intervals.tango(first, second, cases)
    assert -1 <= found.low <= found.value <= found.high <= 1
    for delta in {found.low, found.high} - {-1, 1}:

        def unlikelihood(p, delta=delta):
            return -stats.multinomial.logpmf(
                [first, second, alike], cases, [p + delta, p, 1 - 2 * p - delta]
            )

        bounds = max(0, -delta), (1 - delta) / 2
        p = optimize.minimize_scalar(unlikelihood, bounds=bounds, options={"xatol": 1e-10}).x
        score = (first - second - cases * delta) / (cases * (2 * p + delta * (1 - delta))) ** 0.5
        assert abs(score) == pytest.approx(1.959964, abs=1e-4)


def test_means_ratios_and_correlations_equal_scipys():
    first, second = np.random.default_rng(1).lognormal(2, 0.5, (2, 19)).round(0)
    difference = intervals.mean_interval(first - second)
    assert (difference.low, difference.high) == pytest.approx(
        stats.ttest_rel(first, second).confidence_interval()
    )
    ratio = intervals.ratio_interval(first, second)
    logs = stats.ttest_rel(np.log(first), np.log(second)).confidence_interval()
    assert (ratio.value, ratio.low, ratio.high) == pytest.approx(
        (stats.gmean(first / second), *np.exp(logs))
    )
    assert intervals.spearman(first, second).value == pytest.approx(
        stats.spearmanr(first, second).statistic
    )
    assert intervals.ratio_interval(first - first.min(), second) is None
    assert intervals.spearman(first, 0 * second) is None


def test_the_cases_needed_without_ties():
    assert [cases_needed(share) for share in (0.6, 0.65, 0.7)] == [210, 97, 54]


@pytest.mark.parametrize(("preference", "ties"), [(0.7, 0.2), (0.9, 0.5), (1, 0), (0.8, 0.01)])
def test_power_stays_at_80_percent_from_the_cases_needed(preference, ties):
    def power_of(decided):
        wins = np.arange(decided + 1)
        rejected = 2 * stats.binom.cdf(np.minimum(wins, decided - wins), decided, 0.5) <= 0.05
        return stats.binom.pmf(wins, decided, preference) @ rejected

    needed = cases_needed(preference, ties)
    decided = np.arange(needed + 30)
    powers = np.array([power_of(n) for n in decided])
    short, *enough = (stats.binom.pmf(decided, n, 1 - ties) @ powers for n in decided[needed - 1 :])
    assert short < 0.8 <= min(enough)


@pytest.mark.parametrize("arguments", [(0.5, 0), (60, 0), (0.7, 1), (0.7, -0.1), (np.nan, 0)])
def test_a_plan_that_cannot_be_made_is_refused(arguments):
    with pytest.raises(ValueError, match="must be from"):
        cases_needed(*arguments)
