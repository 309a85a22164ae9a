from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import betabinom, t
from statsmodels.stats import inter_rater

from reviewapp.stats import agreement, coefficients
from reviewapp.stats.coefficients import Tally
from tests.stats.studies import analysed, graded, pick

GRADES = ["none", "minor", "major"]


@given(st.data(), st.integers(2, 6))
def test_kappa_equals_statsmodels_where_no_read_is_missing(data, readers):
    case = st.lists(st.sampled_from(["none", "minor", "major"]), min_size=readers, max_size=readers)
    cases = data.draw(st.lists(case, min_size=2, max_size=15))
    table, used = inter_rater.aggregate_raters(cases)
    assume(len(used) > 1)
    entries = analysed(graded(*map(" ".join, cases))).agreement
    kappa = pick(entries, outcome="edits", statistic="fleiss_kappa")
    assert kappa.value == pytest.approx(inter_rater.fleiss_kappa(table))


def usable(statistic, *cases):
    return pick(analysed(graded(*cases)).agreement, outcome="usable", statistic=statistic)


@pytest.mark.parametrize(
    ("statistic", "cases", "value", "reason"),
    [
        ("gwet_ac1", ["none .", ". major"], None, agreement.NO_PAIRS),
        ("fleiss_kappa", ["none none", "minor none"], None, agreement.ALL_ALIKE),
        ("krippendorff_alpha", ["none none", "none none", "major ."], None, agreement.ALL_ALIKE),
        ("percent_agreement", ["none major", "none ."], 0, agreement.ONE_CASE),
    ],
)
def test_what_cannot_be_given_says_why(statistic, cases, value, reason):
    entry = usable(statistic, *cases)
    assert (entry.value, entry.low, entry.high, entry.reason) == (value, None, None, reason)


def test_a_low_kappa_is_excused_only_where_answers_are_nearly_all_alike():
    lopsided = usable("fleiss_kappa", *["none none"] * 18, *["none major"] * 2)
    split = usable("fleiss_kappa", *["none none", "major major", "none major", "none major"] * 5)
    sound = usable("fleiss_kappa", *["none none"] * 16, *["major major"] * 3, "none major")
    assert max(lopsided.value, split.value) <= 0
    assert (lopsided.note, split.note, sound.note) == (agreement.NEARLY_ALIKE, None, None)


@pytest.mark.parametrize("round_together", [1, 2])
def test_sitting_together_is_noted_for_the_round_that_is_compared(round_together):
    rows = [
        row | {"round": round, "primary": round == 1, "together": round == round_together}
        for row in graded("none major")
        for round in (1, 2)
    ]
    assert (agreement.SAT_TOGETHER in analysed(rows).agreement_notes) == (round_together == 1)


def test_perfect_agreement_has_an_interval_that_narrows_with_the_cases():
    few, many = (usable("fleiss_kappa", *["none none", "major major"] * n) for n in (10, 100))
    assert (few.value, few.high) == (1, 1)
    assert 0 < few.low < many.low < 1


def test_the_interval_adds_unanimous_and_split_cases():
    found = usable("percent_agreement", *["none none"] * 20, *["none major"] * 7)
    share = (20 + 1.5) / (27 + 3)
    half = t.ppf(0.975, 26) * (share * (1 - share) / 29) ** 0.5
    assert (found.low, found.high) == pytest.approx((share - half, share + half))


def test_kappas_interval_covers_where_one_answer_is_rare():
    """50 cases, three readers, prevalence 0.9 and kappa 0.4, in a beta-binomial population."""
    splits = np.array([[3, 0], [2, 1], [1, 2], [0, 3]], float)
    chances = betabinom.pmf(range(4), 3, 0.9 * 1.5, 0.1 * 1.5)
    studies = np.random.default_rng(0).multinomial(50, chances, 4000).astype(float)
    value, low, high = agreement.bounded("fleiss_kappa", Tally(splits, studies))
    assert 0.92 <= np.mean(((low <= 0.4) & (high >= 0.4))[np.isfinite(value)]) <= 0.99


def test_regimes_that_fall_short_are_flagged():
    common = ["none none none"] * 44
    rare = usable("fleiss_kappa", *common, *["none none major"] * 6)
    sound = usable("fleiss_kappa", *common, *["major major major"] * 5, "none none none")
    assert (rare.caution, sound.caution) == (agreement.RARE_ANSWER, None)


grade_pairs = st.lists(st.tuples(*[st.sampled_from([*GRADES, "."])] * 2), min_size=4, max_size=25)


@given(grade_pairs)
def test_cohens_kappa_equals_statsmodels_between_readers_and_between_rounds(cases):
    table = np.array([[cases.count((a, b)) for b in GRADES] for a in GRADES])
    assume(table.sum() > table.diagonal().max())
    rows = graded(*map(" ".join, cases))
    twice = [r | {"reader": "ann", "round": int(r["reader"][1]) + 1} for r in rows]
    for entries in (analysed(rows).pairwise_agreement, analysed(twice).within_reader_agreement):
        for statistic, weights in zip(agreement.COHEN, [None, "linear", "quadratic"], strict=True):
            found = pick(entries, outcome="edits", statistic=statistic)
            expected = inter_rater.cohens_kappa(table, wt=weights, return_results=False)
            assert (found.value, found.cases) == (pytest.approx(expected), table.sum())


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=4), min_size=3, max_size=12))
def test_alpha_equals_a_count_of_pairs(cases):
    units = [case for case in cases if len(case) > 1]
    pooled = [answer for unit in units for answer in unit]
    assume(len(set(pooled)) > 1)

    def disagreement(answers):
        return sum(a != b for a, b in permutations(answers, 2)) / (len(answers) - 1)

    splits = np.array([np.bincount(case, minlength=3) for case in cases], float)
    found = coefficients.krippendorff_alpha(Tally(splits, np.ones(len(cases)))).value
    assert found == pytest.approx(1 - sum(map(disagreement, units)) / disagreement(pooled))
