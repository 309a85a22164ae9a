import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from reviewapp.audit.models import Entry
from tests.app.corrected import PIN, corrected_study
from tests.browser.conftest import submit, violations
from tests.world import World, run_jobs


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export figure").click()
    picture = Image.open(download.value.path())
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert picture.width == 2008
    return np.asarray(picture.convert("RGB")).astype(int)


def test_from_the_results_to_a_pin_and_a_figure(page_of):
    world = corrected_study(cases=1, left_undone=0)
    world.unblind()
    page = page_of(world.coordinator)
    page.goto(f"/studies/{world.id}/results/")
    run_jobs("measure")
    submit(page, "Reload the results")
    picture = page.get_by_role("img", name="Paired correction times")
    picture.scroll_into_view_if_needed()
    expect(picture).not_to_have_js_property("naturalWidth", 0)
    assert violations(page) == []

    page.get_by_role("link", name="C001").click()
    expect(page.get_by_text("Slice 9 of 16")).to_be_visible()
    page.get_by_role("button", name=PIN["text"]).click()
    expect(page.get_by_text("Slice 11 of 16")).to_be_visible()
    expect(page.get_by_text("Loading…")).to_have_count(0)
    assert violations(page) == []
    page.get_by_label("Pins").check()
    pixels = exported(page)[:-240]  # without the legend
    blue, orange = ((pixels == rgb).all(-1).any(0) for rgb in ((0, 192, 238), (255, 151, 33)))
    widths = [np.ptp(np.flatnonzero(columns)) for columns in (blue, orange)]
    assert widths[0] / widths[1] == pytest.approx(13 / 23, abs=0.02)  # in voxels, on that slice

    page.get_by_role("checkbox", name="small corrected by R1").check()
    page.get_by_role("checkbox", name="large", exact=True).uncheck()
    names = page.locator("[data-view=models] .viewer-letter")
    expect(names).to_have_text(["small", "small corrected by R1 (round 2)"])
    short, long = (name.bounding_box()["height"] for name in names.all())
    assert long == short  # a second line would lie over the model
    page.get_by_role("group", name="Layout").get_by_role("button", name="3D").click()
    expect(page.get_by_role("img", name="3D model, contour small corrected")).to_be_visible()
    expect(page.get_by_text("Loading…")).to_have_count(0)
    pixels = exported(page)
    before, after = map(np.sum, np.array_split(pixels[..., 0] > pixels[..., 1] + 20, 2, axis=1))
    assert after / before == pytest.approx((28 / 24) ** 2, rel=0.1)
    assert Entry.objects.filter(action="exported").count() == 2


def test_the_analysis_plan_shows_the_cases_needed_and_is_fixed_on_opening(page_of):
    world = World(cases=1)
    page = page_of(world.coordinator)
    page.goto(f"/studies/{world.id}/protocol/")
    page.get_by_label("Expected preference").fill("0.65")
    expect(page.get_by_text("Cases needed: 97,")).to_be_visible()
    page.get_by_label("Arm under test").select_option("small")
    submit(page, "Save analysis plan")
    saved = world.get()
    assert (saved["test_arm"], saved["expected_preference"]) == ("small", 0.65)
    world.open()
    page.reload()
    expect(page.get_by_label("Expected preference")).to_be_disabled()
    expect(page.get_by_text("Cases needed: 97,")).to_be_visible()


def test_a_case_opens_from_beside_the_result_and_from_under_the_grid(page_of):
    world = World(cases=2).open()
    world.readers[0].read_round()
    world.unblind()
    page = page_of(world.coordinator)
    page.goto(f"/studies/{world.id}/results/")
    page.get_by_label("Primary result").get_by_role("link", name="Open a case").click()
    expect(page.locator("#open-a-case").get_by_role("link", name="C001")).to_be_in_viewport()
    assert violations(page) == []
    page.get_by_role("navigation", name="column’s case").get_by_role("link", name="C002").click()
    expect(page.get_by_text("Slice 9 of 16")).to_be_visible()
    assert page.url.endswith("/cases/C002/")
