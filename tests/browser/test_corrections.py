"""Timed correction in the real page: what is drawn is what is stored, whatever goes wrong."""

import re
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db.models import F
from playwright.sync_api import Error, expect

from inference import read_mask
from inference.editing.snapshots import decode_snapshot
from inference.volume import Volume
from reviewapp.corrections.models import Correction, Event, Sitting, WorkingMask
from tests.browser.conftest import press, shown, violations
from tests.server import eventually
from tests.world import AFFINE, RADII_MM, SHAPE, World, ball, letters, nifti, run_jobs


@pytest.fixture
def world(site, tools_run_at_once):
    return World(cases=1).only_corrections().open()


def ready(page):
    expect(page.get_by_role("group", name="Editing tools")).to_be_visible()
    return page


@pytest.fixture
def page(world, page_of):
    page = page_of(world.readers[0])
    page.get_by_role("link", name="Start correcting").click()
    return ready(page)


def choose(page, tool):
    button = page.get_by_role("group", name="Editing tools").get_by_role("button", name=tool)
    if button.first.get_attribute("aria-pressed") != "true":
        button.first.click()


def dab(page, down=0.1):
    """Paint outside the contour, near the axial view's edge."""
    choose(page, "Paint")
    box = page.locator("[data-view=axial] canvas").first.bounding_box()
    page.mouse.click(box["x"] + 0.08 * box["width"], box["y"] + (0.2 + down) * box["height"])


def saved():
    snapshot = WorkingMask.objects.get().snapshot
    return (
        None
        if snapshot is None
        else decode_snapshot(bytes(snapshot), Volume(ball(0), AFFINE)).array
    )


def added(page_url):
    (arm,) = letters(page_url)
    return 0 if saved() is None else int((saved() & ~ball(RADII_MM[arm])).sum())


def accepted(page):
    page.get_by_role("button", name="Accept", exact=True).click()
    expect(page.get_by_text("1 of 2 accepted")).to_be_visible()
    run_jobs()
    correction = Correction.objects.get()
    masks = correction.mask, correction.mask.parent
    return correction, *(read_mask(default_storage.path(m.voxel_file)).array for m in masks)


def test_a_reload_resumes_the_mask_and_a_server_tool_works_on_it(page):
    url = shown(page)
    dab(page)
    eventually(lambda: added(url))
    first = added(url)
    ready(page.reload() and page)
    assert violations(page) == []
    dab(page, 0.5)
    eventually(lambda: added(url) > first)
    choose(page, "Islands")
    press(page, "Enter")
    eventually(lambda: not added(url))
    press(page, "Control+z")
    correction, after, before = accepted(page)
    assert (after & ~before).sum() > first
    assert set(np.nonzero(after != before)[2]) == {8}
    assert 0 < correction.from_first_change_ms < correction.from_opening_ms
    expect(page.get_by_text("Your next case opens on")).to_be_visible()


def test_the_brush_keeps_its_size_in_the_next_case_but_not_its_range(
    site, tools_run_at_once, page_of
):
    page = page_of(World(cases=2).only_corrections().open().readers[0])
    page.get_by_role("link", name="Start correcting").click()
    first = shown(page)
    choose(ready(page), "Paint")
    diameter = page.get_by_role("spinbutton", name="Diameter in mm")
    diameter.fill("31")
    page.get_by_role("button", name="Within").click()
    page.get_by_role("button", name="Skip").click()
    shown(page, other_than=first)
    choose(ready(page), "Paint")
    expect(diameter).to_have_value("31")
    expect(page.get_by_role("button", name="Any")).to_have_attribute("aria-pressed", "true")


@pytest.mark.parametrize("failure", ["connection", "server"])
def test_work_waits_for_the_server_and_says_so(page, failure):
    url = shown(page)
    fail = {"connection": lambda route: route.abort(), "server": lambda r: r.fulfill(status=502)}
    page.route("**/work/", fail[failure])
    dab(page)
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    assert not added(url)
    page.unroute("**/work/")
    expect(page.get_by_text("Draft saved")).to_be_visible()
    assert added(url)


def test_a_tab_that_crashes_without_a_connection_loses_nothing(page):
    url, context, address = shown(page), page.context, page.url
    context.set_offline(True)
    dab(page)
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    with page.expect_event("crash"), pytest.raises(Error):
        page.goto("chrome://crash")
    page.close()
    context.set_offline(False)
    assert not added(url)
    again = context.new_page()
    again.goto(address)
    _, after, before = accepted(ready(again))
    assert (after & ~before).any()


def test_a_second_tab_gives_way_to_the_first(page):
    url = shown(page)
    other = page.context.new_page()
    other.route("**/work/", lambda route: route.abort())  # so that it hears of nothing
    other.goto(page.url)
    dab(ready(other), 0.5)
    dab(page)
    eventually(lambda: page.wait_for_timeout(50) or added(url))
    first = saved()
    other.unroute("**/work/")
    expect(other.get_by_text("changed in another tab")).to_be_visible()
    assert np.array_equal(accepted(page)[1], first)


def test_the_clock_under_a_controlled_time_with_a_wrong_date(world, page_of):
    page = page_of(world.readers[0])
    page.clock.install(time=0)
    page.get_by_role("link", name="Start correcting").click()
    ready(page)
    Sitting.objects.update(started_at=F("started_at") - timedelta(days=1))

    def work_for(minutes):
        for step in range(2 * minutes):
            page.clock.fast_forward(30_000)
            page.mouse.move(600 + step % 2, 20)

    work_for(2)
    dab(page)
    work_for(3)
    page.clock.set_system_time("2093-05-01")
    press(page, "p")
    expect(page.locator("[data-view=axial] canvas").first).to_be_hidden()
    page.clock.fast_forward("45:00")
    page.locator("#resume").click()
    page.clock.fast_forward("02:00")  # idle, but not yet away
    work_for(1)
    page.clock.fast_forward("08:00:00")
    expect(page.get_by_text("Nothing happened for 5 minutes")).to_be_visible()
    page.locator("#resume").click()
    correction, _, _ = accepted(page)
    times = correction.from_first_change_ms, correction.from_opening_ms, correction.active_ms
    # The test's own seconds run on beside the minutes that it skips.
    assert [ms // 30_000 / 2 for ms in times] == [6, 8, 5.5]


def test_work_from_another_program_is_uploaded_with_its_minutes(page, tmp_path):
    page.get_by_role("button", name="Use another program").click()
    assert violations(page) == []
    with page.expect_download() as download:
        page.get_by_role("link", name="the mask").click()
    assert re.fullmatch(r"\w{5}-mask.nii.gz", download.value.suggested_filename)
    page.get_by_label("Minutes").fill("17.5")
    for content in (b"Not a mask", nifti(ball(12))):
        (tmp_path / "mine.nii.gz").write_bytes(content)
        page.get_by_label("Corrected mask").set_input_files(tmp_path / "mine.nii.gz")
        page.get_by_role("button", name="Upload and accept").click()
        said = "The file cannot be used" if content == b"Not a mask" else "1 of 2 accepted"
        expect(page.get_by_text(said).first).to_be_visible()
    assert Correction.objects.get().self_reported_minutes == 17.5
    assert saved().shape == SHAPE
    assert np.array_equal(saved(), ball(12))


def test_a_case_excluded_in_mid_correction_says_so(world, page):
    world.post("cases/C001/exclusion/", reason="Consent withdrawn")
    expect(page.get_by_text("no longer one of yours")).to_be_visible()
    page.get_by_role("link", name="All cases").click()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


def test_seeds_start_the_clock_and_survive_a_reload(page):
    choose(page, "Seeds")
    box = page.locator("[data-view=axial] canvas").first.bounding_box()
    page.mouse.click(box["x"] + 0.08 * box["width"], box["y"] + 0.3 * box["height"])
    eventually(lambda: WorkingMask.objects.get().seeds)
    assert Event.objects.filter(kind="begin").exists()
    assert not Event.objects.filter(kind="change").exists()
    page.reload()
    choose(ready(page), "Seeds")
    press(page, "Enter")
    eventually(lambda: added(shown(page)))
