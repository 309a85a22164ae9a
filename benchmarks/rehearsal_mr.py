"""The MR study, done in Chromium as its people would do it.

    SEGJURY_TEST_DATA=DIR python -m benchmarks.rehearsal_mr [--keep FOLDER]

The verdicts and corrections are scripted, and are no clinical result. The report and the exports
are checked against the script's own record, and the corrected masks then train a tiny network.
"""

import shutil
import subprocess
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import pypdf
from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks.browsing import (
    HOUR_MS,
    PATIENCE_MS,
    download,
    follow,
    join,
    sign_in,
    step,
    submit,
    visit,
)
from benchmarks.measuring import FOLDER
from benchmarks.rehearsal_checks import Exports, all_checks, upright
from benchmarks.rehearsal_clinicians import Experts, Repair, correct, meet
from tests.server import SEGJURY, Server, environment, running

NAME = "MR rehearsal (scripted answers, no clinical result)"
DOWNLOADS = {
    "Report (PDF)": "report.pdf",
    "Panel verdicts as CSV": "panel.csv",
    "Correction times as CSV": "times.csv",
    "Geometry as CSV": "geometry.csv",
    "Case folders (ZIP)": "cases.zip",
}
TINY = ("preprocessing.shape=[32, 32, 32]", "network.first_channels=2", "training.epochs=1")


def prepare(browser: Browser, server: Server, cases: Path, folder: Path) -> None:
    count = len(list(cases.iterdir()))
    page = join(visit(browser, server.printed(r"http\S+/join/\S+")[0]), "Coordinator")
    follow(page, "New study")
    page.get_by_label("Name, which readers see").fill(NAME)
    page.get_by_label("Surgical planning panel").check()
    page.get_by_label("Then time corrections").check()
    submit(page, "Create study")
    follow(page, "Add cases")
    with step(f"Import {count} cases"):
        page.get_by_label("Choose a folder").set_input_files(cases)
        expect(page.get_by_role("combobox", name="manual in")).to_have_value("reference")
        page.get_by_role("button", name=f"Import {count} case").click(timeout=HOUR_MS)
        page.get_by_role("link", name="Save the list").wait_for(timeout=HOUR_MS)
    download(page, "Save the list", folder / "linking-list.csv")
    page.get_by_label("I have saved it").check()
    submit(page, "Finish")
    follow(page, "People")
    page.get_by_label("Their name").fill("Corrector")
    page.get_by_role("button", name="Make a link").click()
    join(
        visit(browser, page.get_by_label("Corrector", exact=True).input_value()), "Corrector"
    ).close()
    with step("The network and the level set"):
        follow(page, "Overview")
        page.get_by_text(f"{count} of {count} ready").wait_for(timeout=HOUR_MS)
    page.close()


def shorten_washout(page: Page) -> None:
    follow(page, NAME)
    follow(page, "Protocol")
    page.get_by_text("Change round 2").click()
    form = page.locator("details[open]").first
    form.get_by_label("Washout, in days").fill("0.0007")
    form.get_by_label("Reason").fill("A rehearsal cannot wait five weeks")
    submit(page, "Save round")


def correct_all(coordinator: Page, page: Page, experts: Experts) -> list[Repair]:
    repairs: list[Repair] = []
    with step("Correct one arm of each case"):
        correct(page, experts, repairs)
    expect(page.get_by_text("Your next case opens on")).to_be_visible()
    if len(repairs) != len(experts):
        raise SystemExit("The washout did not hold the second arm back.")
    with step("Cut the washout to a minute, and correct the other arm"):
        shorten_washout(coordinator)
        while len(repairs) < 2 * len(experts):
            page.reload()
            correct(page, experts, repairs)
    submit(page, "Finish this round")
    return repairs


def report(page: Page, folder: Path) -> dict[str, str]:
    """Unblinds and downloads. Returns the text of the results page and of the PDF."""
    with step("Unblind, and measure the masks that are left"):
        follow(page, "Overview")
        follow(page, "Unblind…")
        expect(page.get_by_text("No reader has work left")).to_be_visible()
        page.get_by_label("I understand").check()
        submit(page, "Unblind")
        expect(page.get_by_text("still being measured")).to_be_hidden(timeout=HOUR_MS)
        page.reload()
    for link, name in DOWNLOADS.items():
        with step(link):
            download(page, link, folder / name)
    with zipfile.ZipFile(folder / "cases.zip") as archive:
        archive.extractall(folder / "cases")
    pdf = " ".join(sheet.extract_text() for sheet in pypdf.PdfReader(folder / "report.pdf").pages)
    return {"the results page": page.locator("main").inner_text(), "the PDF": pdf}


def trains(folder: Path) -> bool:
    """By the manual's command, with a tiny network for the default model."""
    command = [SEGJURY, "train", folder / "cases", "-o", folder / "model", "--recipe", "mr-unet16"]
    command += ["--reference", "* corrected by *", "--vote", *(f"--set={each}" for each in TINY)]
    with step("Train for one tiny epoch on the corrected masks"):
        subprocess.run(command, env=environment(folder / "home"), check=False)
    return (folder / "model/weights.safetensors").exists()


def rehearse(browser: Browser, cases: Path, folder: Path) -> bool:
    experts = {case.name: upright(case / "manual.nii.gz") for case in cases.iterdir()}
    if not (folder / "prepared").exists():
        with running("serve", home=folder / "preparing") as server:
            prepare(browser, server, cases, folder)
        (folder / "preparing").rename(folder / "prepared")
    run = folder / "run"
    shutil.rmtree(run, ignore_errors=True)
    with running("serve", home=shutil.copytree(folder / "prepared", run / "home")) as server:
        page = sign_in(visit(browser, server.url), "Coordinator")
        follow(page, NAME)
        submit(page, "Open the study")
        with step(f"The panel’s meeting: {len(experts)} cases"):
            follow(page, "Run the panel")
            sights = meet(page, experts)
        repairs = correct_all(page, sign_in(visit(browser, server.url), "Corrector"), experts)
        texts = report(page, run)
    exports = Exports(run, folder / "linking-list.csv", texts)
    passed = []
    for what, outcomes in all_checks(exports, experts, sights, repairs):
        print(f"{sum(outcomes)} of {len(outcomes)} {what}")
        passed.append(bool(outcomes) and all(outcomes))
    return trains(run) and all(passed)


@click.command(help=__doc__)
@click.option("--data", type=FOLDER, envvar="SEGJURY_TEST_DATA", required=True)
@click.option("--keep", type=FOLDER, help="For the report, and a prepared site to use again.")
def main(data: Path, keep: Path | None) -> None:
    print("The answers are scripted. Nothing here is a clinical result.")
    expect.set_options(timeout=PATIENCE_MS)
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        if not rehearse(browser, data / "data/mr", (keep or Path(scratch)).resolve()):
            raise SystemExit("A check failed.")


if __name__ == "__main__":
    main()
