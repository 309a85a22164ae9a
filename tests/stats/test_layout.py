from hypothesis import given

from reviewapp.stats import agreement
from reviewapp.stats.document import as_text
from reviewapp.stats.layout import agreement_table, reads_table, vote_tables
from tests.stats.studies import analysed, graded, row, studies


def test_a_vote_shows_its_share_denominator_and_interval():
    majority, at_least_one = vote_tables(analysed(graded("none major", *["major major"] * 3)))
    assert majority.columns == ("Outcome", "auto")
    assert majority.rows[0] == ("Clinically usable", "13% (0.5/4), CI 1–60%")
    assert at_least_one.rows[0] == ("Clinically usable", "25% (1/4), CI 5–70%")


def test_both_sets_of_reads_are_shown_only_when_they_differ():
    once = analysed([row(edits="none")])
    twice = analysed([row(edits="none"), row(edits="major", round=2)])
    assert [table.title for table in vote_tables(once)] == [
        "Votes by majority",
        "Votes by at least one reader",
    ]
    shares = {table.title: table.rows[0][1].split()[0] for table in vote_tables(twice)}
    assert shares["Votes by majority, one read per reader"] == "0%"
    assert shares["Votes by majority, all reads"] == "50%"
    assert reads_table(once).rows[2] == ("Reads assigned", "1")
    assert reads_table(twice).rows[2] == ("Reads assigned", "1", "2")


def test_reasons_and_notes_are_footnotes():
    rows = [row | {"together": 1} for row in graded("none none", "minor minor")]
    table = agreement_table(analysed(rows))
    assert table.rows[0][2:] == (
        "2",
        "100% (34–100%) [1]",
        "undefined [2]",
        "1.00 [3]",
    )
    assert table.note.endswith(
        f"{agreement.SAT_TOGETHER} [1] {agreement.BY_WILSON} [2] {agreement.ALL_ALIKE} "
        f"[3] {agreement.PERFECT} {agreement.OWN_INTERVALS}"
    )


def test_a_read_that_skips_a_source_is_counted():
    table = reads_table(analysed([row(edits="none"), row(source="manual")]))
    assert ("Answered for only some sources", "1") in table.rows


def test_no_answers_are_said_in_words():
    assert vote_tables(analysed([])) == []
    assert "no answers" in as_text(agreement_table(analysed([])))
    one_reader = agreement_table(analysed(graded("none", "major")))
    assert (one_reader.rows, "no case was answered by two" in one_reader.note) == ((), True)


@given(studies())
def test_every_row_fills_the_columns(rows):
    analysis = analysed(rows)
    for table in [reads_table(analysis), *vote_tables(analysis), agreement_table(analysis)]:
        assert all(len(cells) == len(table.columns) and all(cells) for cells in table.rows)
