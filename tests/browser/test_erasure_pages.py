import json

from playwright.sync_api import expect

from reviewapp.studies.models import Study
from tests.browser.conftest import shown, submit, violations
from tests.world import World, run_jobs


def test_a_case_is_erased_from_a_reader_s_browser_too_and_its_study_is_put_away(page_of):
    world = World(cases=1).open()
    reader = page_of(world.readers[0])
    reader.goto(world.readers[0].urls()[0].replace("/api/readings/", "/read/"))
    shown(reader)
    reader.route("**/changes/", lambda route: route.abort())
    reader.get_by_label("Comment").fill("MARKER")
    reader.wait_for_function("() => JSON.stringify(localStorage).includes('MARKER')")
    unsent = {"url": world.readers[0].urls()[0] + "work/", "work": {"snapshot": "MARKER"}}
    reader.evaluate("text => localStorage['segjury.correction.a'] = text", json.dumps(unsent))

    page = page_of(world.coordinator)
    page.goto(f"/studies/{world.id}/cases/")
    page.get_by_label("Change C001").click()
    page.get_by_role("link", name="erase C001").click()
    page.get_by_label("Type C001").fill("C001")
    assert violations(page) == []
    submit(page, "Erase for good")
    expect(page.get_by_role("heading", name="C001 has been erased")).to_be_visible()

    reader.unroute("**/changes/")
    reader.goto("/")
    reader.wait_for_function("() => !JSON.stringify(localStorage).includes('MARKER')")

    world.unblind()
    run_jobs("measure")
    page.goto(f"/studies/{world.id}/")
    page.get_by_text("archiving and deletion").click()
    submit(page, "Archive the study")
    expect(page.get_by_role("button", name="Bring it back")).to_be_visible()
    page.get_by_text("Audit log and deletion").click()
    page.get_by_role("link", name="Delete the study").click()
    page.get_by_label("to confirm").fill("Study")
    submit(page, "Delete for good")
    assert not Study.objects.exists()
