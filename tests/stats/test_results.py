"""What a study adds to its ratings: the panel, times, geometry and guesses."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from reviewapp.stats import study as s
from reviewapp.stats import times
from reviewapp.stats.protocol import Comparison, Protocol, Round
from reviewapp.stats.ratings import ratings_from_rows
from reviewapp.stats.results import results_of
from tests.stats.examples import LEVEL_SET, ct_study, mr_study
from tests.stats.studies import pick


def results(protocol=None, **parts):
    return results_of(s.StudyData(ratings_from_rows([]), protocol, **parts))


def minutes(study, arm, who="R1"):
    made = [c for c in study.corrections if (c.arm, c.corrector) == (arm, who)]
    return np.array([c.minutes_from_first_change for c in made])


def test_a_repeat_round_is_not_averaged_into_a_primary_time():
    made = [s.Correction("c", "R1", "a", 1, round, 10 * round) for round in (1, 2)]
    rounds = (Round(1, tasks=("correct",)), Round(2, tasks=("correct",)))
    (timed,) = results(Protocol("Study", rounds=rounds, primary_round=2), corrections=made).times
    assert timed.by_case == {"a": {"c": 20}}


def test_a_panels_missing_case_is_no_verdict_and_cannot_agree_is_not_ready():
    given = {
        "a": ["yes", "yes", "cannot_agree", "missing"],
        "b": ["no", "yes", "yes", "unreadable"],
    }
    verdicts = [s.PanelVerdict(f"c{n}", arm, v) for arm in given for n, v in enumerate(given[arm])]
    protocol = Protocol("Study", "panel", comparison=Comparison("B", "A", 0.1))
    (found,) = results(protocol, verdicts=verdicts).panel
    assert [(a.ready.count, a.ready.cases, a.missing, a.unreadable) for a in found.arms] == [
        (2, 3, 1, 0),
        (2, 3, 0, 1),
    ]
    (paired,) = found.paired
    assert (paired.test, paired.both, paired.only_test, paired.only_reference, paired.split) == (
        "b",
        1,
        1,
        1,
        1,
    )
    assert paired.non_inferior is False


def test_the_margin_is_for_the_planned_pair_and_holm_for_all_three():
    analysis = results_of(ct_study(arms=("Network", "Manual", "Atlas"))).analysis
    assert [(c.test, c.reference, c.margin) for c in analysis.paired] == [
        ("network", "manual", 0.1),
        ("network", "atlas", None),
        ("manual", "atlas", None),
    ]
    smallest = min(analysis.preference, key=lambda c: c.p)
    assert smallest.p_holm == pytest.approx(3 * smallest.p)


def test_paired_times_equal_scipys_and_a_fixed_order_is_confounded():
    study = mr_study()
    found = results_of(study).times[0]
    test, reference = minutes(study, LEVEL_SET), minutes(study, "network")
    (paired,) = found.paired
    assert paired.p == pytest.approx(stats.wilcoxon(test, reference).pvalue)
    assert paired.difference.value == pytest.approx(np.mean(test - reference))
    assert pick(found.arms, arm="network").summary.median == pytest.approx(np.median(reference))
    assert (found.order[0].order, found.order[0].reason) == (None, times.CONFOUNDED)


def test_the_order_effect_is_the_crossovers_two_sample_t_interval():
    study = mr_study(order="crossover")
    gaps = minutes(study, LEVEL_SET) - minutes(study, "network")
    (effect,) = results_of(study).times[0].order
    second, first = gaps[::2] / 2, gaps[1::2] / 2
    for found, other in [(effect.order, first), (effect.adjusted, -first)]:
        assert (found.low, found.high) == pytest.approx(
            stats.ttest_ind(second, other).confidence_interval()
        )


def test_correctors_in_opposite_orders_separate_practice_from_the_arm():
    made = [
        s.Correction(f"c{case}", who, arm, position, 1, case + 20 + 3 * (arm == "a") - 2 * position)
        for case in range(4)
        for who, order in [("x", "ab"), ("y", "ba"), ("z", "ba")]
        for position, arm in enumerate(order, 1)
    ]
    (effect,) = results(corrections=made).times[0].order
    assert (effect.order.value, effect.adjusted.value) == pytest.approx((-2, 3))


def test_times_pair_within_a_corrector_and_a_clock_and_zero_is_a_time():
    made = [
        s.Correction("c1", "x", "a", 1, minutes_from_first_change=0),
        s.Correction("c1", "x", "b", 2, minutes_from_first_change=4),
        s.Correction("c1", "y", "b", 1, minutes_from_first_change=40),
        s.Correction("c2", "x", "a", 1, minutes_from_first_change=5),
        s.Correction("c2", "x", "b", 2, minutes_from_first_change=1, minutes_self_reported=90),
    ]
    measured, reported = results(corrections=made).times
    (paired,) = measured.paired
    assert (paired.cases, paired.difference.value, paired.ratio, measured.zeros) == (1, -4, None, 1)
    assert [arm.summary.mean for arm in (*measured.arms, *reported.arms)] == [2.5, 22, 90]


def test_the_icc_changes_form_when_a_time_is_missing():
    study = mr_study(correctors=("R1", "R2", "R3"))
    found = results_of(replace(study, corrections=study.corrections[1:])).times[0].reliability
    assert [(r.cases, r.form) for r in found] == [(19, "ICC(1,1)"), (19, "ICC(2,1)")]
    made = [c for c in study.corrections[1:] if c.arm == "network"]
    cases = [
        [np.log1p(c.minutes_from_first_change) for c in made if c.case == case]
        for case in {c.case for c in made}
    ]
    f, size = stats.f_oneway(*cases).statistic, (56 - (18 * 9 + 4) / 56) / 18
    assert found[0].icc.value == pytest.approx((f - 1) / (f + size - 1))


def test_an_undefined_metric_is_counted_and_left_out():
    rows = [s.Geometry(f"c{n}", "a", {"hd95_mm": mm}) for n, mm in enumerate([2, None, 4, np.nan])]
    ((found,),) = (each.metrics for each in results(geometry=rows).geometry)
    assert (found.summary.mean, found.summary.cases, found.undefined) == (3, 2, 2)


def test_a_metric_is_set_against_the_same_cases_time():
    study = mr_study()
    dice = [row.metrics["dice"] for row in study.geometry if row.arm == "network"]
    found = results_of(replace(study, geometry=study.geometry[::-1])).predictions
    rho = pick(found, arm="network", metric="dice", target="time").correlation.value
    assert rho == pytest.approx(stats.spearmanr(dice, minutes(study, "network")).statistic)


def test_a_case_counts_once_however_many_readers_answer():
    guesses = [s.Guess("c1", reader, True) for reader in "xyz"] + [s.Guess("c2", "x", False)]
    replies = [
        s.Reply(guess.case, guess.reader, "yes" if guess.right else "no") for guess in guesses
    ]
    question = s.AddedQuestion("Whole?", ("yes", "no"), (*replies, s.Reply("c3", "x", None)))
    found = results(guesses=guesses, questions=[question])
    (asked,) = found.questions
    assert (found.machine_guessed.hits, asked.options[0].answers, asked.unanswered) == (3, 3, 1)
    assert [(f.share.count, f.share.cases) for f in (found.machine_guessed, *asked.options)] == [
        (1, 2)
    ] * 3
