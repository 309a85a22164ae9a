import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.conftest import skip_or_fail
from tests.world import PASSWORD

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
expect.set_options(timeout=30_000)


@pytest.fixture
def visit(browser):
    """Opens a browser of its own at an address. Any script error fails the test."""
    contexts, errors = [], []

    def open_page(address, **options):
        size = {"width": 1366, "height": 768}
        context = browser.new_context(base_url=address, **{"viewport": size, **options})
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and errors.append(line))
        context.on("dialog", lambda dialog: dialog.accept())
        contexts.append(context)
        page = context.new_page()
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def drained_server(site, live_server):
    """Lets the closed browsers' last requests end before the database is emptied under them."""
    yield live_server
    for thread in threading.enumerate():
        if "process_request_thread" in thread.name:
            thread.join(10)


@pytest.fixture
def page_of(drained_server, visit):
    """A browser in which one of a `World`'s people has signed in."""

    def open_page(person, **options):
        page = visit(drained_server.url, **options)
        sign_in(page, person.user.username)
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page

    return open_page


def sign_in(page, username):
    page.get_by_label("User name").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def shown(page, other_than=None):
    """Wait until a case is on screen, and return its address in the API."""
    page.wait_for_selector(f"body[data-shown]:not([data-shown='{token_of(other_than)}'])")
    return f"/api/readings/{page.locator('body').get_attribute('data-shown')}/"


def token_of(url):
    return url.split("/")[3] if url else ""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def submit(page, button):
    """Click a button whose form ends in a new page."""
    target = page.get_by_role("button", name=button, exact=True)
    target.wait_for()
    page.wait_for_load_state()
    with page.expect_event("load"):  # a change of history also counts as a navigation
        target.click()


def pick(page, label, paths):
    """Unlike a person, Playwright can choose files before the page shows."""
    page.get_by_label(label).wait_for(state="attached")
    page.wait_for_load_state()
    page.get_by_label(label).set_input_files(paths)


def violations(page):
    if not AXE.exists():
        skip_or_fail("axe-core is not installed: run npm ci")
    page.evaluate(AXE.read_text())
    tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
    found = page.evaluate("tags => axe.run({ runOnly: tags })", tags)["violations"]
    return [(page.url, each["id"], [node["html"] for node in each["nodes"]]) for each in found]
