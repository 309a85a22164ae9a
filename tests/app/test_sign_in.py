"""Second factors, limits on failures, and the idle time-out."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from allauth.mfa.models import Authenticator
from django.core.cache import cache
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from reviewapp.accounts import limits
from reviewapp.accounts.models import User
from reviewapp.audit.models import Entry
from tests.signing_in import SessionClock, an_operator, code_for, enrol, is_in, script_of, signed_in
from tests.world import PASSWORD, Person, World

pytestmark = pytest.mark.usefixtures("site")

REQUIREMENT = "/api/operator/second-factor/"


@pytest.fixture
def one_window(monkeypatch):
    monkeypatch.setattr(limits, "WINDOW_SECONDS", 10**10)


def logged():
    return list(Entry.objects.order_by("pk").values_list("action", flat=True))


def with_code(username, code):
    client = signed_in(username)
    assert not is_in(client)
    client.post("/sign-in/code/", {"code": code})
    return client


def require_second_factor():
    operator = an_operator()
    assert "your own" in operator.call("put", REQUIREMENT, {"required": True}, 409)["detail"]
    enrol(operator.client)
    operator.call("put", REQUIREMENT, {"required": True})
    return operator


def test_each_code_signs_in_once_and_no_secret_is_stored_in_clear(settings):
    reader = Person("reader")
    earlier = signed_in("reader")
    key, recovery = enrol(reader.client)
    assert (is_in(reader.client), is_in(earlier), len(recovery)) == (True, False, 10)
    assert recovery[0] not in reader.client.get("/account/second-factor/codes/").text
    assert key not in str(list(Authenticator.objects.values("data")))
    for code in (code_for(key), recovery[0]):
        assert [is_in(with_code("reader", code)) for _ in range(2)] == [True, False]
    assert {"second factor added", "recovery code used", "sign-in failed"} <= set(logged())

    settings.SECOND_FACTOR_KEY = "another site's"
    page = signed_in("reader").post("/sign-in/code/", {"code": code_for(key, 30)})
    assert "lost the key" in page.text


def test_changing_a_second_factor_needs_a_fresh_proof(monkeypatch):
    reader, clock = Person("reader"), SessionClock(monkeypatch)
    enrol(reader.client)
    clock.minutes = 11
    for change in ("remove/", "codes/new/"):
        asked = reader.client.get(f"/account/second-factor/{change}")
        assert asked.url.startswith("/account/confirm/")
    reader.client.post("/account/second-factor/remove/", format="multipart")
    assert Authenticator.objects.count() == 2
    reader.client.post(asked.url, {"password": PASSWORD}, format="multipart")
    for change in ("codes/new/", "remove/"):
        reader.client.post(f"/account/second-factor/{change}", format="multipart")
    assert logged()[-2:] == ["recovery codes renewed", "second factor removed"]
    assert not Authenticator.objects.exists()


def test_a_required_second_factor_holds_for_sessions_tokens_and_invitations():
    world = World(cases=0, readers=1)
    (reader,), link = world.readers, world.invite()
    old_script = script_of(reader)
    operator = require_second_factor()
    assert (is_in(reader.client), is_in(old_script)) == (False, False)
    reader.post("/api/account/tokens/", 403, name="another")
    assert world.coordinator.client.post(link).url == "/account/second-factor/"

    newcomer = Client()
    form = {"name": "New", "username": "new", "password": PASSWORD, "password_again": PASSWORD}
    newcomer.post(link, form)
    assert logged()[-4:] == ["account created", "invitation used", "joined", "signed in"]
    assert not is_in(newcomer)
    enrol(newcomer)
    assert is_in(newcomer)

    enrol(reader.client)
    assert (is_in(old_script), is_in(script_of(reader))) == (False, True)
    assert b"Suspended" in reader.get("/account/")
    operator.call("put", REQUIREMENT, {"required": False})
    assert is_in(old_script)


def test_the_log_has_sign_ins_and_failures_but_never_what_was_typed():
    reader = Person("reader").user
    signed_in("my secret typed in the wrong box")
    signed_in("Reader", "wrong")
    signed_in("reader").post("/sign-out/")
    assert list(Entry.objects.order_by("pk").values_list("actor_id", "action", "details"))[1:] == [
        (None, "sign-in failed", {"account": None, "step": "password"}),
        (None, "sign-in failed", {"account": reader.pk, "step": "password"}),
        (reader.pk, "signed in", {"method": "password"}),
        (reader.pk, "signed out", {}),
    ]


def test_five_failures_lock_one_account_and_no_other():
    key, _ = enrol(Person("careful").client)
    Person("forgetful"), Person("colleague")
    for _ in range(5):
        signed_in("forgetful", "wrong")
        with_code("careful", "wrong")
    assert not is_in(signed_in("forgetful"))
    assert not is_in(with_code("careful", code_for(key)))
    assert is_in(signed_in("colleague"))


def test_a_used_code_is_claimed_by_one_of_many_threads():
    def claim(attempt):
        try:
            return cache.add(f"code-{attempt // 8}", True)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(claim, range(80))) == 10


def test_a_department_signs_in_from_one_address_but_guessing_from_it_stops(monkeypatch, one_window):
    monkeypatch.setattr(limits, "SIGN_INS", limits.Limit("sign-in", 12))
    hashed = Person("first").user.password
    User.objects.bulk_create(User(username=f"r{n}", password=hashed) for n in range(35))
    for n in range(11):  # past allauth's own limits, of 10 failures and 30 sign-ins a minute
        signed_in(f"r{n}", "a slip")
    assert all(is_in(signed_in(f"r{n}")) for n in range(35))
    signed_in("guess")
    assert not is_in(signed_in("first"))
    elsewhere = Client(REMOTE_ADDR="127.0.0.2")
    assert elsewhere.post("/sign-in/", {"login": "first", "password": PASSWORD}).status_code == 302


def test_bad_links_and_tokens_are_limited_and_good_ones_never(one_window):
    world = World(cases=0, readers=0)
    link, script = world.invite(), script_of(world.coordinator)
    guesses = [Client().get(f"/{('join', 'reset')[n % 2]}/{n}/") for n in range(62)]
    assert [each.status_code for each in guesses] == [404] * 60 + [429] * 2
    stale = Client(headers={"Authorization": "Bearer stale"})
    assert [stale.get("/api/account/").status_code for _ in range(61)] == [401] * 60 + [429]
    assert (Client().get(link).status_code, is_in(script)) == (200, True)


def test_input_keeps_a_session_for_a_day_and_polling_does_not(monkeypatch):
    reading, polling = Person("reading").client, Person("polling").client
    clock = SessionClock(monkeypatch)

    def after(minutes, client, idle_minutes):
        clock.minutes = minutes
        idle = {"Idle-Seconds": str(60 * idle_minutes)}
        return client.get("/api/worklists/", headers=idle).status_code

    assert [after(minutes, polling, minutes) for minutes in (15, 29, 31)] == [200, 200, 401]
    assert logged()[-1] == "session timed out"
    assert after(31, polling, 0) == 401
    assert {after(minutes, reading, 1) for minutes in range(28, 720, 28)} == {200}
    assert after(721, reading, 0) == 401


def test_the_time_out_writes_once_a_minute_at_most(monkeypatch):
    reader, clock = Person("reader"), SessionClock(monkeypatch)
    with CaptureQueriesContext(connection) as queries:
        for second in range(0, 180, 5):
            clock.minutes = second / 60
            reader.get("/api/account/")
    assert sum(query["sql"].startswith(("UPDATE", "INSERT")) for query in queries) == 2


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("SEGJURY_IDLE_MINUTES", "half an hour", "whole number"),
        ("SEGJURY_OIDC_ISSUER", "http://sign-in.example.org", "https://"),
        ("SEGJURY_OIDC_ISSUER", "https://sign-in.example.org", "CLIENT_SECRET"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(variable, value, cause):
    program = [sys.executable, "-c", "import reviewapp.settings"]
    run = subprocess.run(program, env={**os.environ, variable: value}, capture_output=True)
    assert cause in run.stderr.decode().splitlines()[-1]
