from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from reviewapp.allocation.models import Assignment
from reviewapp.reading import answers
from reviewapp.reading.drafts import merge
from reviewapp.reading.models import Submission
from tests.inference.display.decoding import decode_mask, sections
from tests.world import RADII_MM, SHAPE, World, ball, letters, rating

PIN = {"point": [30, 20, 8], "reason": "leak", "contour": "A", "text": "=into the heart"}


@pytest.fixture
def world(site):
    return World(cases=2).open()


@pytest.fixture
def reader(world):
    return world.readers[0]


@pytest.fixture
def url(reader):
    reader.post(reader.urls()[0] + "open/")
    return reader.urls()[0]


def change(writer, number, edits=(), **more):
    listed = [dict(zip(("field", "base", "value"), edit, strict=True)) for edit in edits]
    return {"writer": writer, "number": number, "edits": listed, **more}


def test_an_amendment_is_a_new_version_and_a_repeat_is_not(world, reader, url):
    first, second = rating(url, "small"), rating(url, "large", small="major")
    assert reader.answer(url, first, key="one")["version"] == 1
    assert reader.answer(url, first)["version"] == 1
    assert reader.answer(url, second, key="two")["version"] == 2
    assert reader.answer(url, first, key="one")["version"] == 1  # a retry that arrives late
    assert [each.answers.count() for each in Submission.objects.all()] == [5, 5]
    world.unblind()
    answered = [(r["source"], r["preferred"], r["edits"]) for r in world.table() if r["edits"]]
    assert answered == [("small", "0", "major"), ("large", "1", "none")]


def test_submitting_twice_at_once_records_once(reader, url):
    assignment, values = Assignment.objects.get(token=url.split("/")[3]), rating(url)

    def submit(_):
        mine = Assignment.objects.get(pk=assignment.pk)
        version = answers.submit(assignment=mine, user=reader.user, values=values).version
        connection.close()
        return version

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(submit, range(4))) == [1] * 4
    assert Submission.objects.count() == 1


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"edits.B": None}, "Still to answer: Edits needed (B)"),
        ({"edits.A": "huge"}, "edits.A: Choose one of: none, minor, major."),
        ({"preferred": "C"}, "preferred: Choose one of: A, B, none."),
        ({"edits.C": "none"}, "no such question"),
        ({"flags.A": [16]}, "less than or equal to 15"),
        ({"comment": "a\0b"}, "Null characters"),
        ({"pins": [{**PIN, "point": [48, 0, 0]}]}, "outside the scan"),
        ({"pins": [{**PIN, "contour": "C"}]}, "Choose one of: A, B."),
        ({"pins": [None]}, "may not be null"),
    ],
)
def test_a_bad_answer_is_refused_with_its_cause(reader, url, wrong, cause):
    assert cause in reader.post(url + "answers/", 400, values=rating(url) | wrong)["detail"]
    assert not Submission.objects.exists()


def test_two_tabs_and_a_repeated_request_merge_into_one_draft(world, reader, url):
    first = change(
        "one", 1, [("flags.A", None, [3]), ("comment", None, "From one")], active_ms=1500
    )
    second = change("two", 1, [("flags.A", None, [5]), ("comment", None, "From two")])
    third = change("two", 2, [("pins", None, [PIN])], slices_seen=[7, 8], position=[1, 2, 3])
    for changes in ([first], [third, second], [first], [second]):
        values = reader.post(url + "changes/", changes=changes)["values"]
    assert values == {"flags.A": [3, 5], "comment": "From one\nFrom two", "pins": [PIN]}
    assert reader.get(url)["position"] == [1, 2, 3]
    reader.answer(url, values | rating(url))
    world.unblind()
    (row,) = [r for r in world.table(query="?free_text=true") if r["slot"] == "A" and r["edits"]]
    assert (row["reading_seconds"], row["slices_seen"], row["flagged_slices"]) == ("1.5", "2", "2")
    assert row["pin_comments"] == "slice 9, leak: =into the heart"


slices = st.sets(st.integers(0, 9)).map(lambda chosen: sorted(chosen) or None)


@given(slices, slices, slices)
def test_merging_flags_keeps_both_tabs_additions_and_removals(stored, base, value):
    was, old, new = (set(each or ()) for each in (stored, base, value))
    assert (merge("slices", stored, base, value) or []) == sorted((was - (old - new)) | (new - old))


@given(st.text(max_size=5), st.text("abc", min_size=1), st.text("xyz", min_size=1))
def test_merging_texts_loses_neither_tab_s_typing(base, one, two):
    merged = merge("text", base + one, base or None, base + two)
    assert one in merged
    assert two in merged


def test_an_unreadable_case_needs_only_its_reason_and_counts_for_neither_source(world, reader, url):
    reader.post(url + "answers/", 400, values={"unreadable": "  "})
    reader.answer(url, {"unreadable": "Wrong phase", "preferred": "A"})
    world.unblind()
    assert {(row["unreadable"], row["preferred"]) for row in world.table()} == {
        ("1", ""),
        ("0", ""),
    }
    counts = world.get("results/")["reads"][0]
    assert (counts["answered"], counts["unreadable"], counts["missing"]) == (0, 1, 1)


def test_finishing_needs_everything_submitted_and_is_final(reader, url):
    reader.answer(url)
    reader.post(url + "changes/", changes=[change("one", 1, [("comment", None, "Later")])])
    assert reader.entries()[0]["state"] == "changed"
    assert "not submitted" in reader.refused(url + "finish/", leave_unanswered=True)
    reader.answer(url, rating(url) | {"comment": "Later"})
    assert "unanswered cases: 1" in reader.refused(url + "finish/")
    reader.post(url + "finish/", leave_unanswered=True)
    assert reader.entries() == []
    for path in ("", "scan/0/", "contours/"):
        reader.get(url + path, 409)
    assert "finished" in reader.refused(url + "answers/", values=rating(url, "small"))
    assert reader.post(url + "changes/", changes=[])["values"] is None


def test_an_answer_after_unblinding_is_stored_as_late_and_left_out(world, reader, url):
    unopened = reader.urls()[1]
    reader.answer(url, rating(url, "small"))
    assert "round 1: 1 of 2 cases unanswered" in world.refused("unblind/")
    world.unblind()
    assert reader.post(url + "answers/", values=rating(url, "large")) == {
        "version": 2,
        "late": True,
    }
    reader.post(unopened + "answers/", 409, values=rating(unopened))
    reader.get(url + "contours/", 409)
    assert [row["source"] for row in world.table() if row["preferred"] == "1"] == ["small"]
    assert "unblinded" in world.refused("unblind/", confirm=True)


def test_added_questions_are_asked_and_exported(site):
    world = World(cases=1)
    world.post("questions/", text="Confidence", kind="scale", scope="contour", low=0, high=3)
    world.post("questions/", text="Phase", kind="choice", scope="case", choices=["early", "late"])
    world.post("questions/", text="Artefacts?", kind="yes_no", scope="case")
    world.post("questions/", text="Why", kind="text", scope="contour", required=False)
    assert "2 to 11" in world.refused("questions/", text="x", kind="choice", scope="case")
    (reader,) = world.open().readers
    assert "fixed" in world.refused("questions/", text="More", kind="text", scope="case")
    (url,) = reader.urls()
    small, large = letters(url)["small"], letters(url)["large"]
    added = {f"q1_confidence.{small}": 0, f"q1_confidence.{large}": "3", f"q4_why.{small}": "=1+1"}
    reader.answer(url, rating(url) | added | {"q2_phase": "late", "q3_artefacts": False})
    world.unblind()
    rows = world.table()
    assert [row["q1_confidence"] for row in rows] == ["0", "3"]
    assert (rows[0]["q2_phase"], rows[0]["q3_artefacts"]) == ("late", "0")
    assert not {"q4_why", "comment"} & set(rows[0])
    assert world.table(query="?free_text=true")[0]["q4_why"] == "'=1+1"


def test_each_slot_carries_the_mask_that_the_allocation_records(reader):
    for url in reader.urls():
        arms = {letter: arm for arm, letter in letters(url).items()}
        sent = sections(reader.get(url + "contours/")[4:])
        for slot, mask in zip(reader.get(url)["slots"], sent, strict=False):
            assert (decode_mask(mask, SHAPE) == ball(RADII_MM[arms[slot["letter"]]])).all()
