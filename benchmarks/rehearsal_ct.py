"""The CT study at full size, done in Chromium as its people would do it.

    SEGJURY_TEST_DATA=DIR python -m benchmarks.rehearsal_ct [--keep FOLDER]

The answers are scripted, and are no clinical result. They are ratings that give the published
Table 3, each entered for the contour that has the right shape on the screen. The results page and
the PDF must then show that table.
"""

import csv
import re
import shutil
from collections import defaultdict
from itertools import zip_longest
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
from benchmarks.rehearsal_export import Patient, make_patients, write_export
from benchmarks.rehearsal_reader import Script, read_round
from tests.server import Server, running

NAME = "CT rehearsal (scripted answers, no clinical result)"
CASES, READERS = 50, ("First", "Second", "Third")
SOURCES = {"manual": "manual", "auto": "network"}
TITLE_PARTS = {
    "majority": "Votes by majority",
    "at_least_one": "Votes by at least one reader",
    "all": "all reads",
    "one_per_reader": "one read per reader",
}
ROWS = {
    "preferred": "Preferred",
    "usable": "Clinically usable",
    "minor": "Minor edits",
    "major": "Major edits",
}


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def prepare(browser: Browser, server: Server, folder: Path) -> None:
    page = join(visit(browser, server.printed(r"http\S+/join/\S+")[0]), "Coordinator")
    follow(page, "New study")
    page.get_by_label("Name, which readers see").fill(NAME)
    submit(page, "Create study")
    follow(page, "Add cases")
    with step("Upload, sort and check the export"):
        page.get_by_label("Choose a folder").set_input_files(folder / "export")
        confirm = page.get_by_role("button", name=f"Import {CASES} cases")
        expect(confirm).to_be_enabled(timeout=HOUR_MS)
    page.get_by_text("Groups, contour authors").click()
    page.get_by_label("Sheet of groups").set_input_files(folder / "groups.csv")
    expect(page.get_by_text(f"The sheet has {CASES} rows")).to_be_visible()
    with step("Add the cases"):
        confirm.click()
        page.get_by_role("link", name="Save the list").wait_for(timeout=HOUR_MS)
    download(page, "Save the list", folder / "linking-list.csv")
    page.get_by_label("I have saved it").check()
    submit(page, "Finish")
    with step("The network"):
        follow(page, "Overview")
        page.get_by_text(f"{CASES} of {CASES} ready").wait_for(timeout=HOUR_MS)
    page.close()


def plan_and_open(browser: Browser, page: Page) -> list[Page]:
    """Returns the readers' browsers."""
    follow(page, "People")
    readers = []
    for name in READERS:
        page.get_by_label("Their name").fill(name)
        page.get_by_role("button", name="Make a link").click()
        readers.append(
            join(visit(browser, page.get_by_label(name, exact=True).input_value()), name)
        )
    follow(page, "Protocol")
    page.get_by_text("Change round 1").click()
    page.locator("details[open]").get_by_label(READERS[0]).check()
    submit(page, "Save round")
    page.get_by_text("Add a round").click()
    form = page.locator("details[open]")
    form.get_by_label("Washout, in days").fill("0.0007")
    form.get_by_label("This round gives the primary result").check()
    submit(page, "Add round")
    follow(page, "Overview")
    expect(page.get_by_text("washout 1 minute")).to_be_visible()
    submit(page, "Open the study")
    return readers


def scripts_of(ratings: list[dict[str, str]]) -> dict[tuple[int, int], Script]:
    """By round and reader."""
    scripts: dict[tuple[int, int], Script] = defaultdict(lambda: defaultdict(dict))
    for row in ratings:
        number = int(row["case"].removeprefix("case"))
        scripts[int(row["round"]), int(row["reader"])][number][row["source"]] = row
    return scripts


def read(readers: list[Page], patients: list[Patient], ratings: list[dict[str, str]]) -> None:
    scripts = scripts_of(ratings)
    for number, pages in ((1, readers[:1]), (2, readers)):
        with step(f"Round {number}: {CASES * len(pages)} readings"):
            for page in pages:
                page.reload()
            turns = (read_round(p, patients, scripts[number, n]) for n, p in enumerate(pages, 1))
            for _ in zip_longest(*turns):
                pass


def report(page: Page, folder: Path) -> dict[str, str]:
    """Unblinds. Returns the text of the results page and of the PDF."""
    with step("Unblind, and show the results"):
        follow(page, "Unblind…")
        expect(page.get_by_text("No reader has work left")).to_be_visible()
        page.get_by_label("I understand").check()
        submit(page, "Unblind")
    with step("Measure the masks that are left"):
        expect(page.get_by_text("still being measured")).to_be_hidden(timeout=HOUR_MS)
    with step("The PDF"):
        download(page, "Report (PDF)", folder / "report.pdf")
    download(page, "Ratings as CSV", folder / "ratings.csv")
    sheets = pypdf.PdfReader(folder / "report.pdf").pages
    pdf = " ".join(sheet.extract_text() for sheet in sheets)
    return {"the results page": page.locator("main").inner_text(), "the PDF": pdf}


def cell_in(text: str, cell: dict[str, str]) -> tuple[float, str]:
    """A cell's count and denominator, found by its table's title, its row and its column."""
    title = f"{TITLE_PARTS[cell['rule']]}, {TITLE_PARTS[cell['reads']]}"
    table = " ".join(text.split()).partition(title)[2]
    columns = table.partition("Outcome")[2].split()[:2]
    counts = re.findall(r"\(([\d.]+)/(\d+)\)", table.partition(ROWS[cell["outcome"]])[2])
    count, cases = counts[columns.index(SOURCES[cell["source"]])]
    return float(count), cases


def rows_matched(ratings: list[dict[str, str]], patients: list[Patient], folder: Path) -> int:
    """Table 3 would not notice two cases swapped, so each exported rating is compared too."""
    links = read_csv(folder / "linking-list.csv")
    codes = {row["patient_id"]: row["case"] for row in links}
    names = {f"case{each.number:02}": (codes[each.id], each.group) for each in patients}
    exported = {
        (r["case"], r["group"], r["reader"], r["source"], r["round"], r["preferred"], r["edits"])
        for r in read_csv(folder / "ratings.csv")
    }
    return sum(
        (*names[r["case"]], f"R{r['reader']}", SOURCES[r["source"]], *rest) in exported
        for r in ratings
        for rest in [(r["round"], r["preferred"], r["edits"])]
    )


def rehearse(browser: Browser, data: Path, folder: Path) -> bool:
    patients = make_patients(data / "data/ct", CASES)
    ratings, expected = (
        read_csv(data / f"oracles/table3_{name}.csv") for name in ("ratings", "expected")
    )
    if not (folder / "prepared").exists():
        for stale in ("export", "preparing"):
            shutil.rmtree(folder / stale, ignore_errors=True)
        write_export(patients, folder / "export", folder / "groups.csv")
        with running("serve", home=folder / "preparing") as server:
            prepare(browser, server, folder)
        (folder / "preparing").rename(folder / "prepared")
    shutil.rmtree(folder / "read", ignore_errors=True)
    with running("serve", home=shutil.copytree(folder / "prepared", folder / "read")) as server:
        page = visit(browser, server.url)
        sign_in(page, "coordinator")
        follow(page, NAME)
        with step("Invite the readers, plan the rounds and open"):
            readers = plan_and_open(browser, page)
        read(readers, patients, ratings)
        texts = report(page, folder)
    scores = {
        f"cells of Table 3 match on {where}": (
            sum(cell_in(text, cell) == (float(cell["count"]), cell["cases"]) for cell in expected),
            len(expected),
        )
        for where, text in texts.items()
    }
    scores["exported ratings match"] = rows_matched(ratings, patients, folder), len(ratings)
    for what, (matched, total) in scores.items():
        print(f"{matched} of {total} {what}")
    return all(matched == total for matched, total in scores.values())


@click.command(help=__doc__)
@click.option("--data", type=FOLDER, envvar="SEGJURY_TEST_DATA", required=True)
@click.option("--keep", type=FOLDER, help="For the report, and a prepared site to use again.")
def main(data: Path, keep: Path | None) -> None:
    print("The answers are scripted. Nothing here is a clinical result.")
    expect.set_options(timeout=PATIENCE_MS)
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        if not rehearse(browser, data, (keep or Path(scratch)).resolve()):
            raise SystemExit("The results are not the published ones.")


if __name__ == "__main__":
    main()
