"""What the rehearsals do in a browser, as a person would."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page

PASSWORD = "a long test password"
PATIENCE_MS, HOUR_MS = 180_000, 3_600_000


@contextmanager
def step(name: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    print(f"{time.monotonic() - started:7.1f} s  {name}", flush=True)


def visit(browser: Browser, address: str) -> Page:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(PATIENCE_MS)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(address)
    return page


def follow(page: Page, link: str) -> None:
    page.get_by_role("link", name=link, exact=True).click()
    page.wait_for_load_state()


def submit(page: Page, button: str) -> None:
    """For a button whose form ends in a new page."""
    target = page.get_by_role("button", name=button, exact=True)
    target.wait_for()
    page.wait_for_load_state()  # Playwright, unlike a person, can click before the page shows
    with page.expect_navigation():
        target.click()


def download(page: Page, link: str, path: Path) -> None:
    with page.expect_download() as started:
        page.get_by_role("link", name=link, exact=True).click()
    started.value.save_as(path)


def join(page: Page, name: str) -> Page:
    page.get_by_label("Your name").fill(name)
    page.get_by_label("User name").fill(name.lower())
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    submit(page, "Create account and join")
    return page


def sign_in(page: Page, name: str) -> Page:
    page.get_by_label("User name").fill(name.lower())
    page.get_by_label("Password").fill(PASSWORD)
    submit(page, "Sign in")
    return page
