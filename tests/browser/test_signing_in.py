"""Second factors, single sign-on, resets and the idle time-out, as people meet them."""

import shutil
import subprocess
from pathlib import Path

import pytest
from allauth.socialaccount.models import SocialAccount
from playwright.sync_api import expect

from reviewapp.accounts.models import User
from reviewapp.corrections.models import Event
from tests.browser.conftest import press, shown, sign_in, submit, violations
from tests.browser.test_corrections import accepted, dab, ready
from tests.browser.test_nothing_is_lost import ANSWERS, WHOLE_CASE, submitted
from tests.conftest import skip_or_fail
from tests.server import free_port
from tests.signing_in import SessionClock, an_operator, code_for, enrol
from tests.world import PASSWORD, Person, World

HERE = Path(__file__).parent
PROVIDER = "the hospital"


def signed_in_as(page, name):
    expect(page.get_by_role("banner").get_by_role("link", name=name, exact=True)).to_be_visible()


def set_up_second_factor(page):
    expect(page.get_by_role("img", name="QR code").locator("svg")).to_be_visible()
    key = page.get_by_label("Or type this key").input_value()
    page.get_by_label("Code", exact=True).fill(code_for(key))
    submit(page, "Set up")
    expect(page.locator("#codes code")).to_have_count(10)
    page.get_by_role("link", name="Continue").click()
    return key


def test_an_operator_requires_a_second_factor_and_resets_a_reader(page_of, visit):
    operator, reader = an_operator("it"), Person("reader")
    enrol(reader.client)
    page = page_of(operator)
    page.goto("/account/second-factor/")
    assert violations(page) == []
    set_up_second_factor(page)
    page.get_by_role("link", name="Operator").click()
    page.get_by_role("link", name="Accounts").click()
    submit(page, "Require it of everyone")
    page.get_by_role("button", name="Reset").click()
    link = page.get_by_label("Reset for Reader").input_value()
    assert violations(page) == []

    theirs = visit(link)
    for label in ("Password", "Password again"):
        theirs.get_by_label(label, exact=True).fill(PASSWORD)
    submit(theirs, "Save and sign in")
    key = set_up_second_factor(theirs)
    expect(theirs.get_by_role("heading", name="Your cases")).to_be_visible()
    submit(theirs, "Sign out")
    sign_in(theirs, "reader")
    theirs.get_by_label("Code").fill(code_for(key))
    submit(theirs, "Sign in")
    signed_in_as(theirs, "Reader")


@pytest.fixture
def provider(drained_server, settings):
    if not (shutil.which("node") and (HERE.parents[1] / "node_modules/oidc-provider").exists()):
        skip_or_fail("oidc-provider is not installed: run npm ci")
    port, callback = free_port(), f"{drained_server.url}/sign-in/provider/callback/"
    app = {
        "provider_id": settings.OIDC_ID,
        "client_id": "segjury",
        "secret": "a test secret",
        "settings": {"server_url": f"http://127.0.0.1:{port}", "oauth_pkce_enabled": True},
    }
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
    settings.OIDC_NAME = PROVIDER
    command = ["node", HERE / "oidc-provider.js", str(port), callback]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "listening\n" in process.stdout
            yield process
        finally:
            process.terminate()


def through_provider(page, login=None):
    """Without a login, the provider remembers this browser."""
    page.get_by_role("button", name=PROVIDER).click()
    if login:
        page.locator("[name=login]").fill(login)
        page.locator("[name=password]").fill("any")
        page.get_by_role("button", name="Sign-in").click()
        page.get_by_role("button", name="Continue").click()


def test_single_sign_on_links_by_invitation_or_by_choice_and_never_by_address(provider, visit):
    world = World(cases=0, readers=0)
    namesake = Person("one", email="one@example.org")
    address = provider.args[-1].removesuffix("sign-in/provider/callback/")
    page = visit(address)
    through_provider(page, "one")
    expect(page.get_by_text("You have no account here")).to_be_visible()

    page.goto(world.invite().removeprefix("http://testserver"))
    through_provider(page)
    expect(page.get_by_text("You have been recognised")).to_be_visible()
    submit(page, "Create account and join")
    expect(page.get_by_text("already exists")).to_be_visible()
    page.get_by_label("User name").fill("first")
    submit(page, "Create account and join")
    expect(page.get_by_text("is being prepared")).to_be_visible()
    assert not User.objects.get(username="first").has_usable_password()

    page.goto("/account/second-factor/")
    key = set_up_second_factor(page)
    submit(page, "Sign out")
    through_provider(page)
    page.get_by_label("Code").fill(code_for(key))
    submit(page, "Sign in")
    signed_in_as(page, "Reader one")

    other = visit(address + "account/")
    sign_in(other, namesake.user.username)
    through_provider(other, "two")
    expect(other.get_by_text(f"is linked to {PROVIDER}")).to_be_visible()
    submit(other, "Sign out")
    through_provider(other)
    signed_in_as(other, "One")
    linked = SocialAccount.objects.values_list("uid", "user__username")
    assert dict(linked) == {"one": "first", "two": "one"}

    provider.terminate()
    provider.wait()
    submit(other, "Sign out")
    through_provider(other)
    expect(other.get_by_text("cannot be reached")).to_be_visible()


@pytest.fixture
def wait(monkeypatch):
    """Lets minutes pass in the page and on the server, until the page next asks who it is."""
    clock = SessionClock(monkeypatch)

    def let_pass(page, minutes, reading=False):
        with page.expect_response("**/api/account/"):
            page.clock.fast_forward(minutes * 60_000)
        clock.minutes += minutes
        if reading:
            page.mouse.move(300 + clock.minutes, 300)
        with page.expect_response("**/api/account/"):
            page.clock.fast_forward(61_000)
        clock.minutes += 1

    return let_pass


def time_out_and_return(page, username, wait):
    for _ in range(2):
        wait(page, 17)
    cover = page.get_by_role("dialog", name="Signed out")
    expect(cover).to_be_visible()
    expect(page.get_by_role("main")).to_have_css("opacity", "0")
    with page.context.expect_page() as opened:
        cover.get_by_role("link").click()
    sign_in(opened.value, username)
    expect(opened.value.get_by_text("You are signed in")).to_be_visible()
    opened.value.close()
    expect(cover).to_be_hidden()


def test_reading_keeps_a_session_and_a_time_out_loses_no_draft(site, page_of, wait):
    (reader,) = World(cases=1).open().readers
    page = page_of(reader)
    page.clock.install()
    page.get_by_role("link", name="Start reading").click()
    shown(page)
    for _ in range(3):
        wait(page, 20, reading=True)
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.route("**/changes/", lambda route: route.abort())  # so that only this page has them
    press(page, *WHOLE_CASE)
    time_out_and_return(page, reader.user.username, wait)
    page.unroute("**/changes/")
    with page.expect_response("**/answers/"):
        page.get_by_role("button", name="Submit and next").click()
    assert submitted() == [ANSWERS]


def test_the_editors_heartbeat_keeps_no_session_and_a_time_out_loses_no_edit(site, page_of, wait):
    (reader,) = World(cases=1).only_corrections().open().readers
    page = page_of(reader)
    page.clock.install()
    page.get_by_role("link", name="Start correcting").click()
    dab(ready(page))
    time_out_and_return(page, reader.user.username, wait)
    page.locator("#resume").click()
    _, after, before = accepted(page)
    assert (after & ~before).any()
    assert Event.objects.filter(kind="away").exists()
