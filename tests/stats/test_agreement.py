from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import betabinom, t
from statsmodels.stats import inter_rater
from statsmodels.stats.proportion import proportion_confint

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


@pytest.mark.parametrize("unpaired", [[], ["none ."]])
def test_perfect_agreement_has_wilsons_interval_or_none(unpaired):
    found = analysed(graded(*["none none", "major major"] * 10, *unpaired))
    entries = [e for e in (*found.agreement, *found.pairwise_agreement) if e.outcome == "edits"]
    assert {entry.statistic for entry in entries} == set(agreement.STATISTICS)
    for entry in entries:
        assert entry.value == pytest.approx(1)
        if entry.statistic == "percent_agreement":
            limits = proportion_confint(20, 20, method="wilson")
            assert (entry.low, entry.high) == pytest.approx(limits)
        else:
            assert (entry.low, entry.high, entry.reason) == (None, None, agreement.PERFECT)


def test_a_reader_who_never_varies_leaves_cohens_kappa_without_an_interval():
    entries = analysed(graded(*["none none", "none major"] * 10)).pairwise_agreement
    kappa = pick(entries, outcome="usable", statistic="cohen_kappa")
    assert (kappa.value, kappa.low, kappa.reason) == (pytest.approx(0), None, agreement.NO_SPREAD)


def test_the_interval_adds_unanimous_and_split_cases():
    found = usable("percent_agreement", *["none none"] * 20, *["none major"] * 7)
    share = (20 + 1.5) / (27 + 3)
    half = t.ppf(0.975, 26) * (share * (1 - share) / 29) ** 0.5
    assert (found.low, found.high) == pytest.approx((share - half, share + half))


@pytest.mark.parametrize("kappa", [0.02, 0.4, 0.9])
def test_kappas_interval_covers_where_one_answer_is_rare(kappa):
    """50 cases, three readers and prevalence 0.9, in a beta-binomial population."""
    splits = np.array([[3, 0], [2, 1], [1, 2], [0, 3]], float)
    chances = betabinom.pmf(range(4), 3, 0.9 * (1 / kappa - 1), 0.1 * (1 / kappa - 1))
    studies = np.random.default_rng(0).multinomial(50, chances, 4000).astype(float)
    tally = Tally(splits, studies)
    value, low, high = agreement.bounded("fleiss_kappa", tally)
    given = np.isfinite(value) & ~agreement.degenerate("fleiss_kappa", tally)
    assert 0.92 <= np.mean(((low <= kappa) & (high >= kappa))[given]) <= 0.99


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
