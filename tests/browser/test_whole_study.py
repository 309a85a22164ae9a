"""A blinded preference study on a real server, done only as its users would do it."""

import io

import numpy as np
from PIL import Image, ImageColor
from playwright.sync_api import expect
from scipy.ndimage import binary_erosion

from inference.formats import write_volume
from inference.phantom import make_phantom
from inference.volume import Volume
from tests.browser.conftest import pick, shown, submit
from tests.server import running
from tests.world import PASSWORD, read_csv

MANUAL, AUTO = "manual", "automatic"
# What each reader thinks of every case: the source they prefer, and each source's grade.
OPINIONS = {
    "R1": (AUTO, {MANUAL: "Major", AUTO: "None"}),
    "R2": (AUTO, {MANUAL: "Major", AUTO: "Minor"}),
    "R3": (None, {MANUAL: "Minor", AUTO: "Minor"}),
}


def write_cases(root):
    """The manual contour is far too small, so a reader can tell it by its shape."""
    for seed in (1, 2):
        phantom = make_phantom(seed)
        core = binary_erosion(phantom.liver.array, np.ones((3, 3, 1)), iterations=12)
        (root / f"patient {seed}").mkdir(parents=True)
        write_volume(phantom.image, root / f"patient {seed}/image.nii.gz")
        write_volume(Volume(core, phantom.liver.affine), root / f"patient {seed}/Manual.nii.gz")
    (root / "patient 3").mkdir()
    (root / "patient 3/image.nii.gz").write_text("Not a scan")
    return root


def create_account(page, username):
    page.get_by_label("Your name").fill(username.title())
    page.get_by_label("User name").fill(username)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    submit(page, "Create account and join")
    return page


def set_up(page, cases):
    page.get_by_role("link", name="New study").click()
    page.get_by_label("Name, which readers see").fill("Liver <i>contours</i>")
    second_arm = page.locator("[data-item=arms]").nth(1)
    second_arm.get_by_label("Name").fill(AUTO)
    second_arm.get_by_label("Masks come from").select_option("level_set")
    submit(page, "Create study")
    page.get_by_role("link", name="Add cases").click()
    pick(page, "Choose a folder", cases)
    expect(page.get_by_text("Scan: this is not a NIfTI")).to_be_visible(timeout=240_000)
    page.get_by_role("button", name="Import 2 cases").click(timeout=240_000)
    with page.expect_download(timeout=240_000) as download:
        page.get_by_role("link", name="Save the list").click(timeout=240_000)
    first = read_csv(download.value.path().read_bytes())[0]
    assert (first["case"], first["folder"]) == ("C001", "cases/patient 1")
    page.get_by_label("I have saved it").check()
    submit(page, "Finish")


def invite(page, names):
    page.get_by_role("link", name="People").click()
    for name in names:
        page.get_by_label("Their name").fill(name)
        page.get_by_role("button", name="Make a link").click()
        yield page.get_by_label(name, exact=True).input_value()


def sources_by_shape(page, url):
    """The longer outline in the axial view is the automatic one."""
    page.get_by_role("button", name="Axial", exact=True).first.click()
    page.wait_for_timeout(200)
    pixels = np.asarray(Image.open(io.BytesIO(page.locator("#viewer").screenshot())).convert("RGB"))
    lengths = {
        slot["letter"]: (
            abs(pixels - np.array(ImageColor.getrgb(slot["colour"]))).max(2) < 50
        ).sum()
        for slot in page.request.get(url).json()["slots"]
    }
    return dict(zip((MANUAL, AUTO), sorted(lengths, key=lengths.get), strict=True))


def read_all(page, prefers, grades):
    page.get_by_role("link", name="Start reading").click()
    url = None
    for _ in range(2):
        url = shown(page, other_than=url)
        letters = sources_by_shape(page, url)
        page.get_by_role("radio", name=letters.get(prefers, "No preference"), exact=True).check()
        for source, letter in letters.items():
            contour = page.get_by_role("group", name=f"Contour {letter}")
            contour.get_by_role("radio", name=grades[source]).check()
            ready = "No" if grades[source] == "Major" else "Yes"
            contour.get_by_role("radio", name=ready, exact=True).check()
        page.get_by_label("Comment").fill("=seen, “twice”")
        page.get_by_role("button", name="Submit and next").click()
    expect(page.get_by_text("2 of 2 answered")).to_be_visible()
    submit(page, "Finish this round")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()


def test_the_export_gives_the_votes_that_were_clicked(visit, tmp_path):
    with running("serve", home=tmp_path / "home") as server:
        coordinator = create_account(visit(server.printed(r"http\S+/join/\S+")[0]), "coordinator")
        set_up(coordinator, write_cases(tmp_path / "cases"))
        links = list(invite(coordinator, ["First", "Second", "Third"]))
        readers = [create_account(visit(link), f"reader{n}") for n, link in enumerate(links)]
        coordinator.get_by_role("link", name="Overview").click()
        expect(coordinator.get_by_role("heading", level=1)).to_have_text("Liver <i>contours</i>")
        expect(coordinator.get_by_text("2 of 2 ready")).to_be_visible(timeout=240_000)
        submit(coordinator, "Open the study")

        for reader, opinion in zip(readers, OPINIONS.values(), strict=True):
            read_all(reader, *opinion)

        coordinator.get_by_role("link", name="Unblind…").click()
        expect(coordinator.get_by_text("No reader has work left")).to_be_visible()
        coordinator.get_by_label("I understand").check()
        submit(coordinator, "Unblind")
        majority = coordinator.get_by_role("table", name="Votes by majority").first
        for outcome, cells in (("Preferred", ["(2/2)", "(0/2)"]), ("Major", ["(0/2)", "(2/2)"])):
            row = majority.get_by_role("row").filter(has_text=outcome)
            expect(row.get_by_role("cell")).to_contain_text(cells)
        with coordinator.expect_download() as download:
            coordinator.get_by_role("link", name="with comments").first.click()
        rows = read_csv(download.value.path().read_bytes())
        assert "Traceback" not in server.log.read_text()

    assert len(rows) == 12
    for row in rows:
        prefers, grades = OPINIONS[row["reader"]]
        assert row["preferred"] == str(int(row["source"] == prefers))
        assert row["edits"] == grades[row["source"]].lower()
        assert row["ready"] == str(int(row["edits"] != "major"))
        assert row["comment"] == "'=seen, “twice”"
        assert float(row["reading_seconds"]) > 0
