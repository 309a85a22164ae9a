import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # The longest files go first, so that no process is left to end the run alone.
    items.sort(key=lambda item: item.path.parent.name not in ("faults", "site"))
    for item in items:
        if "site" in item.fixturenames:
            item.add_marker("database")


def skip_or_fail(reason):
    """What a laptop may lack, CI must have."""
    if os.environ.get("SEGJURY_TEST_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder that holds `data/` (real scans) and `oracles/` (published answers)."""
    if not os.environ.get("SEGJURY_TEST_DATA"):
        pytest.skip("SEGJURY_TEST_DATA does not name the folder of real scans and oracles")
    return Path(os.environ["SEGJURY_TEST_DATA"]).resolve(strict=True)


@pytest.fixture(scope="module")
def browser():
    """Chromium as on a hospital desktop: no GPU and no WebGL."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        skip_or_fail("Chromium is not on the PATH")
    flags = ["--disable-gpu", "--disable-3d-apis", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def site(transactional_db, settings):
    """An empty database and an empty home folder."""
    from django.core.cache import cache

    yield
    cache.clear()
    shutil.rmtree(settings.HOME / "files", ignore_errors=True)
    shutil.rmtree(settings.HOME / "staging/imports", ignore_errors=True)
    for staged in settings.HOME.glob("staging/*.*"):
        staged.unlink()


@pytest.fixture
def tools_run_at_once(monkeypatch):
    """The web request plays the interactive worker too."""
    from reviewapp.corrections import tools
    from reviewapp.jobs import leases

    wait = tools._wait_for
    monkeypatch.setattr(tools, "_wait_for", lambda job: (leases.run(job.pk), wait(job)))
