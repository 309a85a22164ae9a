import csv
import json
from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import t
from statsmodels.stats import inter_rater

from reviewapp.stats import agreement, coefficients
from reviewapp.stats.intervals import wilson
from tests.stats.studies import analysed, graded, pick


def tally_of(path):
    rows = list(csv.DictReader(path.read_text().splitlines()))
    counts = Counter((row["case"], row["rating"]) for row in rows)
    scale = sorted({row["rating"] for row in rows})
    cases = {row["case"] for row in rows}
    return Counter(tuple(counts[case, rating] for rating in scale) for case in cases)


def wilson_of(path):
    ratings = [int(row["rating"]) for row in csv.DictReader(path.read_text().splitlines())]
    return wilson(sum(ratings), len(ratings))


def one_category(path, index):
    merged = Counter()
    for split, cases in tally_of(path).items():
        merged[sum(split) - split[index], split[index]] += cases
    return coefficients.fleiss_kappa(merged).value


OURS = {
    "fleiss_kappa": lambda path: coefficients.fleiss_kappa(tally_of(path)).value,
    "fleiss_kappa_missing": lambda path: coefficients.fleiss_kappa(tally_of(path)).value,
    "fleiss_kappa_missing_se": lambda p: coefficients.fleiss_kappa(tally_of(p)).standard_error,
    "ac1": lambda path: coefficients.gwet_ac1(tally_of(path)).value,
    "ac1_se": lambda path: coefficients.gwet_ac1(tally_of(path)).standard_error,
    "wilson95_low": lambda path: wilson_of(path)[0],
    "wilson95_high": lambda path: wilson_of(path)[1],
    **{f"fleiss_kappa_category_{i + 1}": lambda p, i=i: one_category(p, i) for i in range(5)},
}


@pytest.mark.parametrize("statistic", OURS)
def test_published_values(shared, statistic):
    folder = shared / "oracles" / "agreement"
    oracles = json.loads((folder / "expected.json").read_text())["oracles"]
    wanted = [oracle for oracle in oracles if oracle["statistic"] == statistic]
    assert wanted
    for oracle in wanted:
        found = OURS[statistic](folder / oracle["file"])
        assert found == pytest.approx(oracle["value"], abs=oracle["tolerance"]), oracle["file"]


def test_the_interval_is_students_on_the_published_standard_error(shared):
    tally = tally_of(shared / "oracles" / "agreement" / "gwet_4raters.csv")
    ac1 = pick(agreement.agreement("edits", "auto", tally), statistic="gwet_ac1")
    # Value and standard error from the README of Gwet's irrCAC; the table has 12 cases.
    assert ac1.low == pytest.approx(0.77544 - t.ppf(0.975, 11) * 0.14295, abs=1e-4)
    assert ac1.high == 1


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
        ("gwet_ac1", ["none none", "minor none"], 1, agreement.PERFECT),
        ("fleiss_kappa", ["none none", "major major", "none ."], 1, agreement.PERFECT),
        ("percent_agreement", ["none major", "none ."], 0, agreement.ONE_CASE),
        ("fleiss_kappa", ["none major", "major none"], -1, agreement.NO_SPREAD),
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
