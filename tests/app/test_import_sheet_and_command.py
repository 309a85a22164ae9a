import io
import signal

import pytest
from click.testing import CliRunner
from openpyxl import Workbook

from reviewapp.cases.models import Case, Mask
from reviewapp.cli.main import main
from reviewapp.imports import adding
from tests.importing import (
    BOTH,
    LIVER,
    SMALLER,
    Batch,
    as_files,
    folder,
    patient,
    send_sheet,
    write_files,
    zipped,
)
from tests.world import World, read_csv

pytestmark = pytest.mark.usefixtures("site")


@pytest.fixture
def world():
    return World(cases=0, readers=0)


def test_a_sheet_is_matched_before_the_import_and_after_it(world):
    batch = Batch(world, as_files("a", patient(1, BOTH, "007")) | folder("b", 2))
    send_sheet(
        world, batch.url, "List\nPatient ID;Group;Author\n007;Zirrhose ü;A\nb;HCC;\n".encode()
    )
    assert [row["group"] for row in batch.rows()] == ["Zirrhose ü", "HCC"]
    batch.finish()
    book, content = Workbook(), io.BytesIO()
    for row in [("Case", "patient_id", "group", "Author: large"), ("c2", None, None, "B")]:
        book.active.append(row)
    book.active.append((None, "007", "hcc"))
    book.active.append((None, 7, "Other"))
    book.save(content)
    assert send_sheet(world, world.url, content.getvalue()) == {"cases": 2, "unmatched_rows": [4]}
    assert [case["group"] for case in world.get("cases/")] == ["HCC", "HCC"]
    authors = Mask.objects.exclude(author="").values_list("case__number", "arm__name", "author")
    assert set(authors) == {(1, "small", "A"), (2, "large", "B")}
    for content, cause in [
        (b"case,group", "no row"),
        (b"name,group\nx,y", "no header"),
        (b"case,group\nC1,a\nC1,b", "rows 2 and 3"),
        (b"case,group\nC1,\xfc", "row 2: a cell holds unreadable"),
    ]:
        assert cause in send_sheet(world, world.url, content, 409)["detail"]


def test_the_command_leaves_its_folder_alone_and_adds_nothing_twice(
    world, tmp_path, monkeypatch, settings
):
    monkeypatch.setattr("reviewapp.cli.importing.prepare", lambda: None)
    files = as_files("a", patient(1, {"Liver": SMALLER, "Auto": LIVER}))
    files |= {"b.zip": zipped(folder("b", 2)), "c/image.nii.gz": b"Dear colleague"}
    root, links = write_files(tmp_path / "export", files), tmp_path / "links.csv"

    def run(*options):
        return CliRunner().invoke(main, ["import", "study", str(root), *map(str, options)])

    assert "is none of small, large" in run("--map", "Auto=huge").stderr
    assert "export/a/CT: new" in run("--dry-run").stderr
    assert not Case.objects.exists()
    first = run("--map", "auto=large", "--links", links)
    assert first.exit_code == 1
    assert first.stderr.count("export/c: not imported. Scan: this is not a NIfTI") == 1
    assert world.states() == {"C001": "ready", "C002": "ready"}
    listed = read_csv(links.read_bytes())
    assert [(row["case"], row["patient_id"]) for row in listed] == [("C001", "P1"), ("C002", "")]
    assert "needs a new file" in run("--links", links).stderr
    assert read_csv(run().stdout_bytes) == listed
    assert Case.objects.count() == 2
    left = {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}
    assert left == files
    assert not list(settings.HOME.glob("staging/imports/*"))


def test_a_terminated_command_writes_its_list_and_clears_staging(
    world, tmp_path, monkeypatch, settings
):
    def add_until_terminated(table, row, *rest, add=adding._add):
        if row.found.number == 2:
            assert callable(signal.getsignal(signal.SIGTERM))  # or the test run itself would end
            signal.raise_signal(signal.SIGTERM)
        add(table, row, *rest)

    monkeypatch.setattr("reviewapp.cli.importing.prepare", lambda: None)
    monkeypatch.setattr(adding, "_add", add_until_terminated)
    root = write_files(tmp_path / "export", folder("a", 1) | folder("b", 2) | folder("c", 3))
    result = CliRunner().invoke(main, ["import", "study", str(root)])
    assert result.exit_code
    assert [row["folder"] for row in read_csv(result.stdout_bytes.strip())] == ["export/a"]
    assert not list(settings.HOME.glob("staging/imports/*"))
