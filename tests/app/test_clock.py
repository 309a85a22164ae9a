"""The three times, from events whose answer can be worked out by hand."""

from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewapp.corrections.clock import Timeline, derive_times


def sitting(start, length, script):
    """In seconds. The script reads "open 0, change 10"."""
    events = [part.split() for part in script.split(",")]
    return Timeline(1000 * start, 1000 * length, [(1000 * int(at), kind) for kind, at in events])


def seconds(*sittings):
    return tuple(ms / 1000 for ms in astuple(derive_times(sittings)))


@pytest.mark.parametrize(
    ("script", "from_first_change", "from_opening", "active"),
    [
        ("open 2, change 12, accept 50", 38, 48, 48),
        ("open 0, begin 10, change 40, accept 50", 40, 50, 50),
        ("open 0, begin 10, accept 50", 0, 50, 50),
        ("open 0, change 10, away 20, resume 320, accept 330", 20, 30, 30),
        ("open 0, input 20, accept 30", 0, 30, 30),
        ("open 0, change 10, pause 20, input 30, resume 320, accept 330", 20, 30, 30),
        ("open 0, pause 5, resume 105, change 110, accept 120", 10, 20, 20),
        ("open 0, change 10, hide 20, show 220, accept 230", 220, 230, 30),
        ("open 0, change 10, wait 20, ready 120, accept 130", 120, 130, 30),
        ("open 0, change 10, input 70, input 131, accept 140", 130, 140, 79),
        ("open 0, change 10, accept 20, input 25", 10, 20, 20),
    ],
)
def test_one_sitting(script, from_first_change, from_opening, active):
    assert seconds(sitting(0, 400, script)) == (from_first_change, from_opening, active)


def test_the_time_between_sittings_does_not_count():
    monday = sitting(0, 40, "open 0, change 10, input 35")
    friday = sitting(345_600, 30, "open 5, accept 25")
    assert seconds(monday, friday) == seconds(friday, monday) == (50, 60, 60)


def test_an_idle_tab_does_not_run_the_clock_while_the_other_is_paused():
    idle = sitting(0, 300, "open 0")
    used = sitting(10, 290, "open 0, change 10, pause 20, resume 220, accept 230")
    assert seconds(idle, used) == (20, 40, 40)


def test_two_tabs_in_turn_count_each_moment_once():
    first = sitting(0, 100, "open 0, change 10, input 50, accept 60")
    assert seconds(first, sitting(20, 80, "open 0, input 10")) == (50, 60, 60)


kinds = st.sampled_from(["open", "pause", "resume", "hide", "show", "wait", "ready", "change"])
timelines = st.builds(
    Timeline,
    st.integers(0, 100_000),
    st.just(100_000),
    st.lists(st.tuples(st.integers(0, 100_000), kinds), max_size=12),
)


@given(st.lists(timelines, min_size=1, max_size=3), st.integers(0, 10**12))
def test_no_time_exceeds_the_sittings_span_or_depends_on_the_date(sittings, shift):
    times = derive_times(sittings)
    starts = [each.start_ms for each in sittings]
    assert max(times.from_first_change_ms, times.active_ms) <= times.from_opening_ms
    assert times.from_opening_ms <= max(starts) + 100_000 - min(starts)
    assert derive_times(each._replace(start_ms=each.start_ms + shift) for each in sittings) == times
