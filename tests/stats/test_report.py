import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfReader

from reviewapp.stats import study as s
from reviewapp.stats.ethics import protocol_pdf
from reviewapp.stats.protocol import Round
from reviewapp.stats.ratings import ratings_from_rows
from reviewapp.stats.report import build_report
from reviewapp.stats.sections import findings
from reviewapp.stats.sections.corrections import times_sentence
from reviewapp.stats.sections.readers import MAX_CASES
from reviewapp.stats.wording import percent
from tests.stats.examples import ct_study, mr_study
from tests.stats.studies import graded, studies

EMPTY = s.StudyData(ratings_from_rows([]))
MARKUP = '#panic("x") $\\frac{$ *_<b>'


def text_of(pdf):
    return " ".join(
        " ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages).split()
    )


def tables_of(report):
    blocks = (block for part in (*report.sections, *report.appendix) for block in part.blocks)
    return [block for block in blocks if block.kind == "table"]


def check(report):
    json.dumps(report.to_json(), allow_nan=False)
    assert not {"nan", "NaN", "None", "inf"} & set(report.to_text().replace("(", " ").split())
    for table in tables_of(report):
        assert all(len(cells) == len(table.columns) for _, cells in table.linked_rows)


@given(studies())
def test_any_ratings_make_a_report(rows):
    check(build_report(s.StudyData(ratings_from_rows(rows))))


MR = mr_study(4, ("R1", "R2"), "crossover")
PARTS = ("verdicts", "corrections", "geometry", "correction_geometry", "cohort")


@given(
    st.fixed_dictionaries(
        {p: st.lists(st.sampled_from(getattr(MR, p)), unique_by=id) for p in PARTS}
    )
)
def test_any_unfinished_study_makes_a_report(parts):
    check(build_report(replace(MR, **parts)))


def test_the_lead_is_the_protocols_primary_outcome():
    ct, mr = ct_study(), mr_study()
    assert build_report(ct).lead == (
        "By majority, readers preferred Network to Manual in 33 of 43 cases (77%; 95% CI 62–87%), "
        "leaving out 7 with no majority for either; this favours Network (sign test, p < 0.001)."
    )
    assert (
        "ready for surgical planning in 8 of 19 cases (42%; 95% CI 23–64%)" in build_report(mr).lead
    )
    timed = replace(mr, protocol=replace(mr.protocol, primary_round=2))
    assert "mean difference in measured minutes" in build_report(timed).lead
    alone = replace(ct, protocol=replace(ct.protocol, asks_preference=False))
    assert "clinically usable in 45 of 50 cases" in build_report(alone).lead


def test_no_other_outcome_stands_in_for_the_primary_one():
    ct, grades = ct_study(), ratings_from_rows(graded("none none"))
    panel = replace(ct.protocol, rounds=(Round(1, "panel"),))
    for study in (replace(ct, ratings=grades), replace(ct, protocol=panel), EMPTY):
        assert build_report(study).lead == findings.NO_RESULT
    assert "clinically usable in 1 of 1 case" in build_report(s.StudyData(grades)).lead


def test_what_weakens_a_study_is_said_beside_its_result():
    study = ct_study(10)
    guesses = [replace(guess, right=True) for guess in study.guesses]
    report = build_report(
        replace(study, protocol=replace(study.protocol, pilot=True), guesses=guesses)
    )
    for words in ("was not blind", "10 of the 50 planned", "from 19 cases on", "blind was partial"):
        assert words in " ".join(report.warnings)
    assert "blinded preference" not in report.to_text()
    assert build_report(ct_study()).warnings == ()


def words_of(report):
    return " ".join(report.to_text().split())


def timed_study(changed):
    """Time is primary. `changed` gives what becomes of each correction, or None to drop it."""
    study = mr_study(4)
    made = tuple(filter(None, map(changed, study.corrections)))
    return build_report(
        replace(study, protocol=replace(study.protocol, primary_round=2), corrections=made)
    )


def test_a_primary_time_counts_only_the_cases_with_a_pair():
    report = timed_study(lambda c: None if (c.case, c.position) == ("C001", 2) else c)
    assert report.lead.startswith("Over 3 cases")
    assert report.sections[1].title == "Correction times"
    flow = report.figures["flow"].description
    assert "No pair of measured times (n = 1). In the primary analysis (n = 3)" in flow
    assert any("practice cannot be told" in warning for warning in report.warnings)
    assert timed_study(lambda c: c if c.position == 1 else None).lead == findings.NO_PAIRED_TIMES


def test_self_reported_times_lead_only_with_a_warning_where_no_measured_pair_exists():
    def reported(made):
        measured = (made.case, made.position) == ("C001", 1)
        return made if measured else replace(made, minutes_self_reported=made.position)

    report = timed_study(reported)
    assert report.lead.startswith("Over 3 cases, the mean difference in self-reported minutes")
    assert "was 1.00 (no interval), as the cases" in report.lead
    assert "There is no interval where" in words_of(report)
    assert any("rests on self-reported" in warning for warning in report.warnings)


def test_a_primary_round_that_is_still_blind_is_not_called_unanswered():
    study = ct_study(4)
    conduct = s.Conduct(released_rounds=(2,), interim=True, blind_rounds=(1,))
    report = build_report(replace(study, ratings=EMPTY.ratings, conduct=conduct))
    assert report.lead == findings.WITHHELD
    assert report.figures["flow"].description.endswith("Cases included (n = 4).")
    assert "planned cases had" not in words_of(report)
    assert "It has 0" not in words_of(report)


def test_the_methods_define_the_clock_the_metrics_and_what_is_our_own():
    text = words_of(build_report(replace(MR, geometry=())))
    for words in ("first use of a tool", "five minutes without input", "HD95 is the larger"):
        assert words in text
    assert "SegJury’s own: it is unpublished" in words_of(build_report(ct_study(4)))


def test_rows_name_their_cases_and_a_large_study_shows_only_some():
    report = build_report(ct_study(150, 2))
    linked = [table for table in tables_of(report) if table.cases]
    assert [len(set(table.cases)) for table in linked] == [MAX_CASES] * 2
    assert all(case == cells[0] and case[0] == "C" for t in linked for case, cells in t.linked_rows)
    assert all("of 150" in table.note for table in linked)


def test_nearly_all_is_not_rounded_to_all():
    assert list(map(percent, [0.998, 1, 0.0004, 0, 0.125])) == ["99.8", "100", "0.04", "0", "13"]


@pytest.mark.parametrize(
    "study", [ct_study(12, arms=(MARKUP, "Ручной")), MR, EMPTY], ids=["CT", "MR", "empty"]
)
def test_the_pdf_holds_the_whole_report_and_names_are_never_markup(study):
    report = build_report(study)
    text = text_of(report.to_pdf()).replace(" ", "")
    titles = [part.title for part in (*tables_of(report), *report.figures.values())]
    for words in (report.lead, *report.warnings, *titles):
        assert words.replace(" ", "") in text


def test_figures_are_drawn_alike_from_several_threads():
    figure = build_report(mr_study()).figures["times"]
    with ThreadPoolExecutor(3) as pool:
        first, second, svg = pool.map(figure.render, ["png", "png", "svg"])
    picture = Image.open(io.BytesIO(first))
    assert (round(picture.info["dpi"][0]), picture.width, first == second) == (300, 2010, True)
    assert b"<svg" in svg


def test_the_protocol_tells_an_ethics_board_what_it_needs():
    text = text_of(protocol_pdf(replace(ct_study(1).protocol, name=MARKUP)))
    for words in (MARKUP, "prefer Network to Manual", "from 57 cases on", "Who sees what"):
        assert words in text


def test_a_p_value_too_small_for_a_float_is_still_a_difference():
    corrections = tuple(
        s.Correction(f"c{case}", "ann", arm, position, minutes_from_first_change=minutes)
        for case in range(2500)
        for position, (arm, minutes) in enumerate([("auto", 1), ("manual", 2 + case / 1000)], 1)
    )
    results = build_report(replace(EMPTY, corrections=corrections)).results
    assert results.times[0].paired[0].p == 0
    assert times_sentence(results.times[0], results.arms).endswith("Wilcoxon’s test, p < 0.001.")
