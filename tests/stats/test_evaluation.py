import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from reviewapp.stats.evaluation import METRICS, TESTED, Case, Evaluation, Masks, paired_t
from reviewapp.stats.evaluation_report import box_plots, tables


def evaluation(cases, **by_model):
    scores = {
        Masks(model, False, border): {
            case.name: dict.fromkeys(METRICS, value)
            for case, value in zip(cases, values, strict=True)
        }
        for model, values in by_model.items()
        for border in (0, 5)
    }
    return Evaluation(cases, scores, {("a", "b"): scores[Masks("a")]})


def case(name, patient="", group="", modality="CT"):
    return Case(name, modality, group, patient or name, ())


@given(st.integers(0, 2**32 - 1), st.integers(2, 60), st.floats(-0.1, 0.1))
def test_the_t_test_equals_scipys(seed, count, gain):
    first, second = np.random.default_rng(seed).normal([[0.9 + gain], [0.9]], 0.02, (2, count))
    assert paired_t(first - second) == pytest.approx(stats.ttest_rel(first, second).pvalue)


def test_there_is_no_p_without_variation():
    assert paired_t(np.array([0.1])) is paired_t(np.array([0.1, 0.1, 0.1])) is None


def test_a_patient_counts_once_and_an_undefined_value_not_at_all():
    cases = [case("1", "P"), case("2", "P"), case("3", "P"), *map(case, "4567")]
    found = evaluation(
        cases, a=[0.9, 0.8, 0.7, 0.95, 0.91, 0.85, None], b=[0.6, 0.7, 0.8, 0.9, 0.92, 0.7, 0.1]
    )
    expected = stats.ttest_rel([0.8, 0.95, 0.91, 0.85], [0.7, 0.9, 0.92, 0.7])
    test = found.tests["models"][0]
    assert (test.test, test.reference, test.cases, test.patients) == ("a", "b", 6, 4)
    assert test.p == pytest.approx(expected.pvalue)
    assert (test.difference.low, test.difference.high) == pytest.approx(
        expected.confidence_interval()
    )
    assert test.p_holm == pytest.approx(multipletests([test.p] * len(TESTED), method="holm")[1][0])


def test_a_grids_models_are_told_apart_in_a_legend():
    names = [f"mr-grid_first-channels-16_loss-{loss}" for loss in ("dice", "tversky-19")]
    found = evaluation([case("1")], a=[0.9], **{name: [0.9] for name in names})
    grid = Evaluation(found.cases, {m: s for m, s in found.scores.items() if m.model != "a"}, {})
    assert dict(box_plots(grid))["group All"].arms == ["dice", "tversky 19"]


def test_the_tables_by_hand():
    cases = [
        case("1", group="HCC"),
        case("2", group="hcc "),
        case("3", group="HCC", modality="MR"),
        case("4"),
    ]
    found = evaluation(cases, a=[0.9, 0.8, 0.7, 0.6], b=[0.5, None, None, 0.5])
    by_title = {table.title: table.rows for table in tables(found)}
    assert by_title["Mean ± SD of each model"][0][:3] == ("a", "4", "0.7500 ± 0.1291")
    assert [row[:4] for row in by_title["By group"][2:]] == [
        ("HCC, CT", "2", "a", "0.8500 (0.8000, 0.9000)"),
        ("HCC, CT", "2", "b", "0.5000 (0.5000, 0.5000) (1 undefined)"),
        ("HCC, MR", "1", "a", "0.7000 (0.7000, 0.7000)"),
        ("HCC, MR", "1", "b", "undefined"),
    ]
