"""The panel design, repeat rounds and the coordinator's forms, with axe on every page."""

from playwright.sync_api import expect

from tests.browser.conftest import pick, press, shown, submit, violations
from tests.importing import work, write_files
from tests.world import Person, World, case_files, letters, read_csv, run_jobs


def add_one_case(page, folder, seed):
    files = {f"scan 1.{seed}.{name}": content for name, content in case_files(seed).items()}
    write_files(folder, files)
    pick(page, "Choose files", [folder / name for name in files])
    work()
    submit(page, "Import 1 case")
    work()
    page.get_by_label("I have saved it").check()
    submit(page, "Finish")
    page.get_by_role("link", name="Import cases").click()


def start_meeting(page, *attendees):
    page.get_by_role("link", name="Start a meeting").click()
    for row, name in zip(page.locator("[data-item]").all(), attendees, strict=True):
        row.get_by_label("Name").fill(name)
    assert violations(page) == []
    submit(page, "Start the meeting")


def test_a_surgical_panel_from_its_template_to_its_verdicts(page_of, tmp_path):
    page = page_of(
        Person("coordinator", coordinator=True), viewport={"width": 1920, "height": 1080}
    )
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Name, which readers see").fill("Planning")
    page.get_by_label("Surgical planning panel").check()
    for row, name in zip(
        page.locator("[data-item]:visible").all(), ("small", "large"), strict=True
    ):
        row.get_by_label("Name").fill(name)
        row.get_by_label("Masks come from").select_option("uploaded")
    submit(page, "Create study")
    page.get_by_role("link", name="Add cases").click()
    for seed in (1, 2):
        add_one_case(page, tmp_path, seed)
    run_jobs()
    page.get_by_role("link", name="Overview").click()
    submit(page, "Open the study")
    page.get_by_role("link", name="Run the panel").click()

    for verdict in ("No", "Cannot agree"):
        start_meeting(page, "Radiologist", "Surgeon")
        url = shown(page)
        expect(page.get_by_role("button", name="3D", exact=True).first).to_have_attribute(
            "aria-pressed", "true"
        )
        expect(page.get_by_role("radio")).to_have_count(0)
        expect(page.get_by_text("Drag to turn the models")).to_be_visible()
        press(page, "?")
        expect(page.get_by_role("link", name="How to read cases")).to_be_visible()
        expect(page.get_by_text("Choose that contour")).to_have_count(0)
        press(page, "Escape")
        page.get_by_role("button", name="Next: slices").click()
        expect(page.get_by_role("button", name="Fill")).to_have_attribute("aria-pressed", "true")
        press(page, "Enter")
        for arm, choice in (("large", "Yes"), ("small", verdict)):
            contour = page.get_by_role("group", name=f"Contour {letters(url)[arm]}")
            contour.get_by_role("radio", name=choice, exact=True).check()
        assert violations(page) == []
        with page.expect_response("**/answers/"):
            page.get_by_role("button", name="Submit and next").click()
        if verdict == "No":
            shown(page, other_than=url)
            page.get_by_role("link", name="All cases").click()
        submit(page, "End the meeting")

    page.get_by_role("link", name="Planning").click()
    page.get_by_role("link", name="Unblind…").click()
    page.get_by_label("I understand").check()
    submit(page, "Unblind")
    expect(page.get_by_text("wrote for the panel").first).to_be_visible()
    with page.expect_download() as download:
        page.locator("a[href$='panel.csv']").click()
    rows = read_csv(download.value.path().read_bytes())
    assert sorted((row["meeting"], row["source"], row["verdict"]) for row in rows) == [
        ("1", "large", "yes"),
        ("1", "small", "no"),
        ("2", "large", "yes"),
        ("2", "small", "cannot_agree"),
    ]


def test_a_second_round_is_refused_during_its_washout(page_of):
    world = World(cases=1).open()
    (reader,) = world.readers
    reader.read_round()
    coordinator = page_of(world.coordinator)
    coordinator.goto(f"/studies/{world.id}/protocol/")
    coordinator.get_by_text("Add a round").click()
    submit(coordinator, "Add round")

    page = page_of(reader)
    expect(page.get_by_text("Your next case opens on")).to_be_visible()
    expect(page.get_by_role("link", name="Start reading")).to_have_count(0)
    page.goto(f"/read/{reader.entries(2)[0]['token']}/")
    expect(page.get_by_text("The washout for this case lasts until")).to_be_visible()
    expect(page.locator("canvas")).to_have_count(0)

    coordinator.get_by_text("Change round 2").click()
    form = coordinator.locator("details[open]")
    form.get_by_label("Washout, in days").fill("0")
    form.get_by_role("button", name="Save round").click()
    expect(form.get_by_role("alert")).to_contain_text("Give a reason")
    form.get_by_label("Reason").fill("Rehearsal")
    submit(coordinator, "Save round")
    page.reload()
    shown(page)


def test_the_preview_shows_added_questions_on_a_phantom(page_of):
    world = World(cases=0, readers=0, arms=("small", "large", "tiny"))
    page = page_of(world.coordinator)
    page.goto(f"/studies/{world.id}/protocol/")
    page.get_by_text("Add a question").click()
    page.get_by_label("Question", exact=True).fill("Dome <b>quality</b>")
    page.get_by_role("combobox", name="Answer").select_option("choice")
    page.get_by_label("Choices").fill("Sharp\n\nBlurred\n")
    submit(page, "Add question")
    page.get_by_label("Contouring standard").fill("Leave out the vena cava.")
    submit(page, "Save options")
    page.get_by_role("link", name="Preview what readers will see").click()
    expect(page.get_by_text("Making the phantom")).to_be_visible()
    run_jobs("preview")
    shown(page)
    expect(page.get_by_role("group", name="Dome <b>quality</b>")).to_have_count(3)
    expect(page.get_by_role("radio", name="Blurred")).to_have_count(3)
    expect(page.get_by_text("Leave out the vena cava.")).to_be_visible()


def test_a_case_can_be_answered_by_touch(page_of):
    world = World(cases=1).open()
    page = page_of(world.readers[0], has_touch=True, viewport={"width": 820, "height": 1180})
    page.get_by_role("link", name="Start reading").tap()
    shown(page)
    for radio in page.locator("[value=B], [value=minor], [value=yes]").all():
        radio.tap()
    page.get_by_role("button", name="Submit and next").tap()
    expect(page.get_by_text("1 of 1 answered")).to_be_visible()


def test_every_page_passes_axe(page_of, visit, live_server):
    def check(page, *paths):
        for path in paths:
            page.goto(path)
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            found.extend(violations(page))

    found = []
    world = World(cases=2)
    world.upload({"image.nii.gz": b"x"})
    run_jobs()
    study = f"/studies/{world.id}/"
    tabs = [study + tab for tab in ("", "protocol/", "cases/", "people/", "results/")]
    check(visit(live_server.url), "/sign-in/", world.invite().replace("http://testserver", ""))
    coordinator = page_of(world.coordinator)
    check(coordinator, "/", "/studies/new/", "/account/", "/account/password/", "/nothing", *tabs)
    world.post("cases/C003/exclusion/", reason="Not a scan")
    (reader,) = world.open().readers
    reader.answer(reader.urls()[0])
    page = page_of(reader)
    check(page, "/")
    page.get_by_role("link", name="Continue reading").click()
    shown(page)
    for keys in (["a", "Enter"], ["?"], ["Escape", "p", "Enter"]):
        press(page, *keys)
        found.extend(violations(page))
    check(coordinator, study, study + "unblind/")
    world.unblind()
    check(coordinator, study + "results/")
    assert found == []
