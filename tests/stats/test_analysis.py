"""The analysis against a naive computation that shares no code with it."""

import json
from itertools import combinations, product
from statistics import mean

import pytest
from hypothesis import given
from statsmodels.stats.proportion import proportion_confint

from reviewapp.stats.agreement import HEADLINE
from tests.stats.studies import analysed, graded, pick, row, studies

ANSWERS = {
    "preferred": lambda r: r["preferred"],
    "usable": lambda r: r["edits"] and r["edits"] != "major",
    "no_edits": lambda r: r["edits"] and r["edits"] == "none",
    "minor": lambda r: r["edits"] and r["edits"] == "minor",
    "major": lambda r: r["edits"] and r["edits"] == "major",
    "ready": lambda r: r["ready"],
}


def read_sets(rows):
    def chosen(r):
        if r["primary"] is not None:
            return r["primary"]
        same = [o for o in rows if (o["case"], o["reader"]) == (r["case"], r["reader"])]
        return r["round"] == max(o["round"] for o in same)

    return {"all": rows, "one_per_reader": list(filter(chosen, rows))}


def answers_by_case(rows, source, answer):
    rows = [r for r in rows if r["source"] == source and answer(r) is not None]
    return [[answer(r) for r in rows if r["case"] == case] for case in {r["case"] for r in rows}]


@given(studies())
def test_votes_equal_a_naive_count(rows):
    expected = {}
    for reads, subset in read_sets(rows).items():
        for outcome, source in product(ANSWERS, {r["source"] for r in rows}):
            if shares := [mean(a) for a in answers_by_case(subset, source, ANSWERS[outcome])]:
                majority = sum(s > 0.5 for s in shares) + shares.count(0.5) / 2
                expected[reads, "majority", outcome, source] = majority, len(shares)
                expected[reads, "at_least_one", outcome, source] = (
                    sum(s > 0 for s in shares),
                    len(shares),
                )
    votes = analysed(rows).votes
    assert {(v.reads, v.rule, v.outcome, v.source): (v.count, v.cases) for v in votes} == expected
    for v in votes[::5]:
        interval = proportion_confint(v.count, v.cases, method="wilson")
        assert (v.low, v.high) == pytest.approx(interval)


@given(studies())
def test_read_counts_equal_a_naive_count(rows):
    analysis = analysed(rows)
    for name, subset in read_sets(rows).items():
        reads = {}
        for r in subset:
            reads.setdefault((r["case"], r["reader"], r["round"]), []).append(r)
        blank = [rs[0] for rs in reads.values() if rs[0]["preferred"] is rs[0]["edits"] is None]
        counts = pick(analysis.reads, reads=name)
        assert (counts.total, counts.answered) == (len(reads), len(reads) - len(blank))
        assert counts.unreadable == sum(r["unreadable"] for r in blank)
        assert counts.missing == sum(not r["unreadable"] for r in blank)
        assert counts.no_preference == sum(
            all(r["preferred"] == 0 for r in rs) for rs in reads.values()
        )


@given(studies())
def test_agreement_equals_a_count_of_pairs(rows):
    analysis = analysed(rows)
    json.dumps(analysis.to_json(), allow_nan=False)
    answers = ANSWERS | {"edits": lambda r: r["edits"]}
    for entry in analysis.agreement:
        if entry.statistic not in HEADLINE:
            continue
        single = read_sets(rows)["one_per_reader"]
        cases = answers_by_case(single, entry.source, answers[entry.outcome])
        pairs = [mean(a == b for a, b in combinations(c, 2)) for c in cases if len(c) > 1]
        scale = ["none", "minor", "major"] if entry.outcome == "edits" else [0, 1]
        shares = [mean(c.count(category) / len(c) for c in cases) for category in scale]
        chance = {
            "percent_agreement": 0,
            "fleiss_kappa": sum(p * p for p in shares),
            "gwet_ac1": sum(p * (1 - p) for p in shares) / (len(scale) - 1),
        }[entry.statistic]
        value = (mean(pairs) - chance) / (1 - chance) if pairs and chance < 1 else None
        assert (entry.value, entry.cases) == (pytest.approx(value), len(pairs))
        assert entry.reason if entry.low is None else entry.low <= entry.value <= entry.high


def test_a_missing_read_is_not_a_no():
    votes = analysed(graded("none . .", "major minor .", ". . .")).votes
    usable = pick(votes, reads="all", rule="majority", outcome="usable")
    assert (usable.count, usable.cases) == (1.5, 2)
    assert {vote.outcome for vote in votes} == {"usable", "no_edits", "minor", "major"}


@pytest.mark.parametrize("rows", [[], [row(), row(source="manual")]])
def test_no_answers_give_an_empty_result(rows):
    result = analysed(rows).to_json()
    assert result["votes"] == result["agreement"] == []
    assert [counts["missing"] for counts in result["reads"]] == [len(rows) // 2] * 2


@given(studies())
def test_votes_by_group_and_reader_are_the_votes_of_that_part(rows):
    analysis, single = analysed(rows), read_sets(rows)["one_per_reader"]
    for column, votes in [("group", analysis.votes_by_group), ("reader", analysis.votes_by_reader)]:
        expected = {}
        for part, outcome, source in product({r[column] for r in rows}, ANSWERS, analysis.sources):
            subset = [r for r in single if r[column] == part]
            if shares := [mean(a) for a in answers_by_case(subset, source, ANSWERS[outcome])]:
                count = sum(s > 0.5 for s in shares) + shares.count(0.5) / 2
                expected[part, outcome, source] = count, len(shares)
        assert {(v.part, v.outcome, v.source): (v.count, v.cases) for v in votes} == expected


def majorities(rows, source, outcome):
    found = {}
    for r in read_sets(rows)["one_per_reader"]:
        if r["source"] == source and (answer := ANSWERS[outcome](r)) is not None:
            found.setdefault(r["case"], []).append(answer)
    return {case: mean(answers) > 0.5 for case, answers in found.items()}


@given(studies())
def test_paired_counts_equal_a_naive_count(rows):
    analysis = analysed(rows)
    expected = {}
    for outcome, (a, b) in product(
        ["preferred", "usable", "ready"], combinations(analysis.sources, 2)
    ):
        first, second = majorities(rows, a, outcome), majorities(rows, b, outcome)
        if pairs := [(first[case], second[case]) for case in first if case in second]:
            expected[outcome, a, b] = len(pairs), pairs.count((1, 0)), pairs.count((0, 1))
    assert expected == {
        **{
            ("preferred", c.test, c.reference): (c.cases, c.for_test, c.for_reference)
            for c in analysis.preference
        },
        **{
            (c.outcome, c.test, c.reference): (c.cases, c.only_test, c.only_reference)
            for c in analysis.paired
        },
    }


def test_the_first_slot_is_counted_among_reads_with_a_preference():
    chosen = ["A", "a", "B", None]
    rows = [
        row(case, source=source, slot=slot, preferred=slot == (choice or "").upper())
        for case, choice in enumerate(chosen)
        for source, slot in zip(("auto", "manual"), "AB" if case % 2 else "BA", strict=True)
    ]
    check = analysed(rows).first_slot
    assert (check.hits, check.answers, check.chance) == (2, 3, 0.5)
