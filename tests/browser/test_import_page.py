"""The import page, from a broken upload to the search for a patient."""

import numpy as np
from playwright.sync_api import expect

from reviewapp.imports.models import Import
from tests.browser.conftest import pick, submit, violations
from tests.importing import LIVER, SMALLER, as_files, filled, patient, stored, work, write_files
from tests.world import World, case_files, read_csv, run_jobs


def upload_through_two_breaks(page, folder):
    offsets, down = [], [True]

    def connection(route):
        offsets.append(int(route.request.url.rpartition("=")[2]))
        if offsets[-1] and down[0]:
            route.abort()
        else:
            route.continue_()

    page.route("**/bytes/*", connection)
    pick(page, "Choose a folder", folder)
    expect(page.get_by_role("status")).to_contain_text("The connection is lost")
    assert 0 < page.get_by_label("Upload").evaluate("bar => bar.position") < 1
    page.reload()
    expect(page.get_by_text("An upload has reached 256.0")).to_be_visible()
    assert violations(page) == []
    pick(page, "Choose a folder", folder)
    expect(page.get_by_role("status")).to_contain_text("The connection is lost")
    down[0] = False
    expect(page.get_by_role("heading", name="Sorting the files")).to_be_visible()
    assert offsets.count(0) == 1
    page.unroute_all()


def test_an_export_is_imported_through_a_broken_upload(page_of, tmp_path):
    files = as_files("<i>one", patient(1, {"Liver": SMALLER, "<b>Auto": LIVER}))
    files |= as_files("two", patient(2, {"Leber": LIVER, "LIVER_old": SMALLER, "<b>Auto": LIVER}))
    folder = write_files(tmp_path / "export", {"0 notes.txt": bytes(250_000), **files})
    world = World(cases=0, readers=0)
    page = page_of(world.coordinator)
    page.goto(f"/studies/{world.id}/import/")
    upload_through_two_breaks(page, folder)
    work()

    expect(page.get_by_text("2 to import, 2 with warnings")).to_be_visible()
    expect(page.get_by_text("export/<i>one/CT")).to_be_visible()
    expect(page.get_by_text("1 file: not a scan or a mask")).to_be_visible()
    page.get_by_label("<b>Auto in 2 cases").select_option("large")
    work()
    expect(page.get_by_text("The arms small and large are identical")).to_be_visible()
    page.get_by_label("Change row 2").click()
    page.locator("details[open] [data-name=LIVER_old]").select_option("small")
    work()
    expect(page.get_by_text("2 to import.")).to_be_visible()
    expect(page.get_by_alt_text("A slice of row 2")).to_have_js_property("naturalWidth", 288)
    page.get_by_text("Groups, contour authors").click()
    sheet = {"name": "groups.csv", "mimeType": "text/csv", "buffer": b"patient,group\nP2,HCC"}
    page.get_by_label("Sheet of groups").set_input_files(sheet)
    expect(page.get_by_text("Group HCC")).to_be_visible()
    assert violations(page) == []
    submit(page, "Import 2 cases")
    work()

    with page.expect_download() as download:
        page.get_by_role("link", name="Save the list").click()
    assert [row["patient_id"] for row in read_csv(download.value.path().read_bytes())] == [
        "P1",
        "P2",
    ]
    assert violations(page) == []
    page.get_by_label("I have saved it").check()
    submit(page, "Finish")
    page.get_by_text("Find a patient").click()
    page.get_by_label("Patient ID").fill("P2")
    page.keyboard.press("Enter")
    expect(page.locator("output").first).to_have_text("C002")
    assert np.array_equal(stored(2, "small"), filled(SMALLER))
    assert not Import.objects.exists()


def test_a_case_is_mended_with_one_file_of_any_name(page_of):
    world, files = World(cases=0, readers=0), case_files(1)
    mask = {
        "name": "Patient 1.2.nii.gz",
        "mimeType": "application/gzip",
        "buffer": files.pop("small.nii.gz"),
    }
    world.upload(files)
    page = page_of(world.coordinator)
    page.goto(f"/studies/{world.id}/cases/")
    page.get_by_label("Fix C001").click()
    page.get_by_label("File for small").set_input_files(mask)
    with page.expect_response("**/files/"):
        page.get_by_role("button", name="Upload").click()
    run_jobs()
    assert world.states() == {"C001": "ready"}


def test_a_dropped_folder_is_read_to_its_last_file_and_can_be_discarded(page_of, tmp_path):
    notes = {f"notes/{number}.txt": b"x" for number in range(120)}
    folder = write_files(tmp_path / "export", as_files("one", patient(1, {"Liver": LIVER})) | notes)
    world = World(cases=0, readers=0)
    page = page_of(world.coordinator)
    page.goto(f"/studies/{world.id}/import/")
    mouse = page.context.new_cdp_session(page)
    held = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": held})
    work()
    expect(page.get_by_text("120 files: not a scan or a mask")).to_be_visible()
    expect(page.get_by_text("export/one/CT")).to_be_visible()
    submit(page, "Discard")
    assert not Import.objects.exists()
