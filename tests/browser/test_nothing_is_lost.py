"""Each way in which an answer could be lost or doubled."""

import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from reviewapp.reading.models import Draft, Submission
from tests.browser.conftest import press, shown, sign_in
from tests.server import eventually
from tests.world import World

WHOLE_CASE = ("a", "1", "1", "3", "2")
ANSWERS = {
    "preferred": "A",
    "edits.A": "none",
    "ready.A": "yes",
    "edits.B": "major",
    "ready.B": "no",
}


@pytest.fixture
def world(site):
    return World(cases=2).open()


@pytest.fixture
def page(world, page_of):
    page = page_of(world.readers[0])
    page.get_by_role("link", name="Start reading").click()
    shown(page)
    return page


def submitted():
    return [
        {
            f"{answer.question.key}.{answer.slot}".removesuffix(".None"): answer.value
            for answer in submission.answers.all()
        }
        for submission in Submission.objects.order_by("pk")
    ]


def checked(page, field):
    return page.locator(f"[name='{field}']:checked")


def slice_label(page):
    return page.get_by_text(re.compile(r"Slice \d+ of 16")).first


def test_a_reload_keeps_the_answers_the_last_keystroke_and_the_slice(page):
    expect(slice_label(page)).to_contain_text("Slice 9")
    press(page, "b", "ArrowUp", "ArrowUp", "Shift+A", "m")
    page.keyboard.type("Half a thou")
    page.reload()
    shown(page)
    expect(checked(page, "preferred")).to_have_value("B")
    expect(page.get_by_label("Comment")).to_have_value("Half a thou")
    expect(page.get_by_text("1 slice flagged")).to_be_visible()
    expect(slice_label(page)).to_contain_text("Slice 11")


def test_a_submit_without_a_connection_waits_for_it(page):
    first = shown(page)
    page.context.set_offline(True)
    press(page, *WHOLE_CASE, "Enter", "Enter")
    expect(page.get_by_text("No connection to the server")).to_be_visible()
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    page.context.set_offline(False)
    shown(page, other_than=first)
    expect(page.get_by_text("No connection to the server")).to_be_hidden()
    assert submitted() == [ANSWERS]


def test_a_tab_closed_without_a_connection_is_sent_at_the_next_visit(page):
    context = page.context
    context.set_offline(True)
    press(page, *WHOLE_CASE)
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    page.close()
    assert Draft.objects.get().values == {}
    context.set_offline(False)
    context.new_page().goto("/")
    eventually(lambda: Draft.objects.get().values == ANSWERS, 30)


def test_replies_that_get_lost_record_nothing_twice(page):
    first, dropped = shown(page), set()

    def drop_first_reply(route):
        if route.request.url in dropped:
            return route.continue_()
        dropped.add(route.request.url)
        route.fetch()
        return route.abort()

    page.route(re.compile("/(changes|answers)/$"), drop_first_reply)
    page.get_by_label("Comment").fill("Once")
    press(page, "Escape", *WHOLE_CASE, "Enter")
    shown(page, other_than=first)
    assert len(dropped) >= 2
    assert submitted() == [{**ANSWERS, "comment": "Once"}]


def test_an_expired_sign_in_loses_nothing(world, page):
    first = shown(page)
    Session.objects.all().delete()
    press(page, *WHOLE_CASE, "Enter")
    page.get_by_role("link", name="Sign in again").click()
    sign_in(page, world.readers[0].user.username)
    assert shown(page) == first
    expect(checked(page, "edits.B")).to_have_value("major")
    press(page, "Enter")
    shown(page, other_than=first)
    assert submitted() == [ANSWERS]


def test_two_tabs_merge_and_submit_once(page):
    first = shown(page)
    other = page.context.new_page()
    other.goto(page.url)
    shown(other)
    press(page, *WHOLE_CASE, "Shift+B")
    eventually(lambda: "flags.B" in Draft.objects.get().values, 30)
    other.get_by_label("Comment").fill("From the other tab")
    expect(checked(other, "edits.B")).to_have_value("major")
    other.get_by_role("button", name="Submit and next").click()
    shown(other, other_than=first)
    while shown(page) == first:  # the first press may only bring the other tab's comment in
        press(page, "Enter")
        page.wait_for_timeout(500)
    assert submitted() == [{**ANSWERS, "flags.B": [8], "comment": "From the other tab"}]


def test_an_answer_after_unblinding_is_stored_and_called_late(world, page):
    press(page, *WHOLE_CASE)
    world.unblind()
    press(page, "Enter")
    expect(page.get_by_text("stored and marked late")).to_be_visible()
    assert submitted() == [ANSWERS]
    assert Submission.objects.get().late


def test_arrow_keys_after_a_click_scroll_and_leave_the_answer_alone(page):
    page.get_by_role("radio", name="A", exact=True).click()
    expect(page.locator("input:focus")).to_have_count(0)
    press(page, "ArrowDown")
    expect(slice_label(page)).to_contain_text("Slice 8")
    expect(checked(page, "preferred")).to_have_value("A")


def test_a_whole_round_by_keyboard_with_a_skip_a_pin_and_an_amendment(page):
    first = shown(page)
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Flip between the contours")
    press(page, "Escape", "Enter")
    expect(page.get_by_text("Answer the marked questions first")).to_be_visible()
    press(page, "s")
    second = shown(page, other_than=first)
    press(page, "x")
    page.keyboard.type("Motion")
    press(page, "Control+Enter")
    assert shown(page, other_than=second) == first
    press(page, *WHOLE_CASE, "p", "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Pin on slice 9")
    press(page, "l", "Tab", "Tab")
    page.keyboard.type("Heart")
    press(page, "Enter", "Enter")
    expect(page.get_by_text("2 of 2 answered")).to_be_visible()
    page.locator(".cases a").first.press("Enter")
    shown(page)
    press(page, "b")
    expect(page.get_by_text("Changed, not submitted")).to_be_visible()
    press(page, "Enter")
    expect(page.get_by_text("2 of 2 answered")).to_be_visible()
    pins = [{"point": [30, 20, 8], "reason": "leak", "contour": None, "text": "Heart"}]
    assert submitted() == [
        {"unreadable": "Motion"},
        {**ANSWERS, "pins": pins},
        {**ANSWERS, "pins": pins, "preferred": "B"},
    ]


def test_on_a_scale_the_key_is_the_value(page_of):
    world = World(cases=1)
    world.post("questions/", text="Quality", kind="scale", scope="case", low=0, high=4)
    page = page_of(world.open().readers[0])
    page.get_by_role("link", name="Start reading").click()
    shown(page)
    press(page, "a", "1")
    expect(checked(page, "q1_quality")).to_have_value("1")
