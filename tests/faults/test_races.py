"""Two requests at once. The first is stopped at its worst moment while the second runs."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import copy, deepcopy
from functools import partial

import pytest
from django.db import connection

from reviewapp.allocation.models import Assignment, Block
from reviewapp.audit.models import Entry
from reviewapp.corrections.models import Correction
from reviewapp.reading.models import Answer, Draft, Submission
from reviewapp.studies.models import Study
from tests.server import eventually
from tests.world import Person, World, rating

pytestmark = pytest.mark.usefixtures("site")

SQLITE_WAIT_S = 0.4


def race(first, second, *, before):
    """Both results. `first` is held before its first statement that matches, till `second` ends
    or has to wait for a lock."""
    held, go_on, began = threading.Event(), threading.Event(), []

    def hold(execute, sql, *rest):
        if re.match(before, sql) and not held.is_set():
            held.set()
            assert go_on.wait(60)
        return execute(sql, *rest)

    def note(execute, sql, *rest):
        began.append(time.monotonic())
        try:
            return execute(sql, *rest)
        finally:
            began.clear()

    def is_waiting():
        if connection.vendor == "sqlite":  # it has no way to ask
            return any(time.monotonic() - at > SQLITE_WAIT_S for at in began[:])
        with connection.cursor() as cursor:
            waiting = "wait_event_type = 'Lock' AND datname = current_database()"
            return cursor.execute(f"SELECT 1 FROM pg_stat_activity WHERE {waiting}").fetchone()

    with ThreadPoolExecutor(2) as pool:
        early = pool.submit(on_own_connection, first, hold)
        try:
            eventually(lambda: held.is_set() or early.done())
            assert held.is_set(), early.result()
            late = pool.submit(on_own_connection, second, note)
            eventually(lambda: late.done() or is_waiting())
        finally:
            go_on.set()
    return early.result(), late.result()


def on_own_connection(request, wrapper):
    try:
        with connection.execute_wrapper(wrapper):
            return request()
    finally:
        connection.close()


def in_another_tab(person):
    twin = copy(person)
    twin.client = type(person.client)()
    twin.client.cookies = deepcopy(person.client.cookies)
    return twin


def logged(*actions):
    entries = Entry.objects.filter(action__in=actions).order_by("pk")
    return list(entries.values_list("action", flat=True))


@pytest.fixture
def reading():
    world = World(cases=1).open()
    (reader,) = world.readers
    (url,) = reader.urls()
    reader.post(url + "open/")
    return world, reader, url


@pytest.mark.parametrize("keys", [("same", "same"), ("one tab", "another")], ids=" and ".join)
def test_a_double_submit_is_stored_once(reading, keys):
    _, reader, url = reading
    tabs = [
        partial(tab.post, url + "answers/", values=rating(url), key=key.replace(" ", "-"))
        for tab, key in zip((reader, in_another_tab(reader)), keys, strict=True)
    ]
    receipts = race(*tabs, before='UPDATE "reading_draft"')
    assert receipts == ({"version": 1, "late": False},) * 2
    assert (Submission.objects.count(), Answer.objects.count()) == (1, len(rating(url)))
    assert logged("answered") == ["answered"]


def test_two_tabs_that_save_the_draft_at_once_both_count(reading):
    _, reader, url = reading

    def save(tab, writer, index):
        edit = {"field": "flags.A", "base": None, "value": [index]}
        change = {"writer": writer, "number": 1, "edits": [edit], "active_ms": index}
        return partial(tab.post, url + "changes/", changes=[change])

    race(save(reader, "a", 3), save(in_another_tab(reader), "b", 5), before='UPDATE "reading_draft')
    assert Draft.objects.values_list("values", "active_ms").get() == ({"flags.A": [3, 5]}, 8)


def test_an_answer_that_has_begun_is_stored_before_the_study_is_unblinded(reading):
    world, reader, url = reading
    answer = partial(reader.post, url + "answers/", values=rating(url))
    receipt, _ = race(answer, world.unblind, before='UPDATE "reading_draft"')
    assert not receipt["late"]
    assert Submission.objects.get().at < Study.objects.get().unblinded_at
    assert logged("answered", "study unblinded") == ["answered", "study unblinded"]


def test_an_answer_that_meets_unblinding_under_way_is_kept_as_late(reading):
    world, reader, url = reading
    answer = partial(reader.post, url + "answers/", values=rating(url))
    _, receipt = race(world.unblind, answer, before='UPDATE "studies_study"')
    assert (receipt["late"], Submission.objects.get().late) == (True, True)
    assert not Assignment.objects.get().answered


def test_a_correction_that_meets_unblinding_under_way_is_kept_as_late():
    world = World(cases=1).only_corrections().open()
    (reader,) = world.readers
    url = f"/api/readings/{reader.get('/api/worklists/')[0]['entries'][0]['token']}/"
    sitting = reader.post(url + "sittings/")["sitting"]
    accept = partial(reader.post, url + "accept/", sitting=sitting, at_ms=0)
    race(world.unblind, accept, before='UPDATE "studies_study"')
    assert Correction.objects.get().late


def test_two_coordinators_opening_at_once_draw_one_allocation():
    world = World(cases=2, readers=2)
    colleague = Person("colleague", coordinator=True)
    colleague.post(world.invite(role="coordinator"), 302)
    too_late = partial(colleague.refused, world.url + "open/")
    _, refusal = race(world.open, too_late, before='INSERT INTO "jobs_job"')
    assert refusal == "The study has opened, so this is fixed."
    assert (Block.objects.count(), Assignment.objects.count()) == (2, 4)
    assert logged("study opened", "block drawn") == ["study opened", "block drawn", "block drawn"]
