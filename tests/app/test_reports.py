import io
import json
import re
import zipfile
from dataclasses import asdict
from pathlib import Path

import openpyxl
import pydicom
import pytest
import trimesh
from click.testing import CliRunner
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pypdf import PdfReader
from scipy.ndimage import binary_erosion

from inference.formats import read_image, read_mask
from inference.metrics import compare
from inference.volume import Volume
from reviewapp.audit.models import Entry
from reviewapp.cases.models import Exposure, Mask
from reviewapp.cli.main import main
from reviewapp.jobs.services import enqueue
from reviewapp.reports.models import Measurement
from tests.app.corrected import CORRECTED, LESION, REFERENCE, corrected_study
from tests.importing import LIVER, SMALLER, Batch, as_files, patient
from tests.world import AFFINE, RADII_MM, World, ball, run_jobs, scan

pytestmark = pytest.mark.usefixtures("site")

ARMS = {arm: ball(RADII_MM[arm]) for arm in ("small", "large")}


def page(world, path=""):
    return world.coordinator.get(f"/studies/{world.id}/results/{path}").decode()


def text_of(pdf):
    return " ".join(" ".join(p.extract_text() for p in PdfReader(io.BytesIO(pdf)).pages).split())


def unpacked(world, name, folder):
    response = world.coordinator.client.get(world.url + name)
    with zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content))) as archive:
        archive.extractall(folder)
    return folder


def test_corrections_give_table_3_times_and_sizes_and_the_undone_one_is_missing():
    world = corrected_study(cases=2, left_undone=1)
    run_jobs("measure")
    world.unblind()
    times = world.table("times")
    assert sorted(row["accepted"] for row in times) == ["0", "1", "1", "1"]
    (undone,) = [row for row in times if row["accepted"] == "0"]
    assert (undone["position"], undone["minutes_from_first_change"]) == ("2", "")
    whole = next(row for row in times if row["case"] != undone["case"] and row["source"] == "small")
    assert (whole["minutes_from_first_change"], whole["minutes_from_opening"]) == ("18.0", "19.0")
    added = (CORRECTED["small"] & ~ARMS["small"]).sum() * 0.054
    assert float(whole["added_ml"]) == pytest.approx(added)

    geometry = world.table("geometry")
    rows = {
        (row["source"], row["against"], row["border"]): row
        for row in geometry
        if row["case"] == whole["case"]
    }
    one, other = CORRECTED.values()
    cube = [[[True] * 3] * 3] * 3
    expected = {("small", "correction", "0"): (other, one)}
    for arm, mask in ARMS.items():
        expected |= {
            (arm, "reference", "0"): (REFERENCE, mask),
            (arm, "reference", "3"): (REFERENCE, binary_erosion(mask, cube)),
            (arm, "reference", "5"): (REFERENCE, binary_erosion(mask, cube, 2)),
            (arm, "own", "0"): (CORRECTED[arm], mask),
            (arm, "union", "0"): (one | other, mask),
            (arm, "intersection", "0"): (one & other, mask),
        }
        covered = float(rows.pop((arm, "lesions", "0"))["lesion_coverage"])
        assert covered == pytest.approx((mask & LESION).sum() / LESION.sum())
    assert set(rows) == set(expected)
    for key, masks in expected.items():
        metrics = asdict(compare(*(Volume(mask, AFFINE) for mask in masks)))
        assert {name: float(rows[key][name]) for name in metrics} == pytest.approx(metrics), key
    partial = {row["against"] for row in geometry if row["case"] == undone["case"]}
    assert partial == {"reference", "lesions", "own"}

    results = world.get("results/")
    assert results["missing_corrections"] == {undone["source"]: 1}
    assert results["times"][0]["paired"][0]["difference"]["value"] == -2  # large, the machine's
    assert "Missing: 1 of 4 assigned corrections" in page(world)
    assert "against the reference mask" in page(world)
    stored = list(Measurement.objects.values())
    enqueue("measure", case_id=Mask.objects.first().case_id)
    run_jobs("measure")
    assert list(Measurement.objects.values()) == stored


def test_a_released_round_tells_nothing_of_the_others_nor_of_the_masks():
    world = corrected_study(cases=1, left_undone=0)
    run_jobs("measure")
    world.post("rounds/2/close/")
    world.post("rounds/2/release/")
    results = world.get("results/")
    assert "primary round is still blind" in results["lead"]
    assert "interim" in results["warnings"][0]
    assert results["times"]
    hidden = ("panel", "geometry", "lesions", "correction_geometry", "edit_sizes", "predictions")
    assert [results[key] for key in hidden] == [[]] * len(hidden)
    assert world.table("panel", "?free_text=true") == world.table("geometry") == []
    assert "wrote for the panel" not in page(world)
    assert "cases/C001" not in page(world)
    case, mask = "results/cases/C001/", Mask.objects.first().pk
    closed = [case, f"{case}scan/0/", f"{case}contours/?mask={mask}", f"{case}masks/{mask}.nii"]
    for path in (*closed, "case-folders.zip", "dicom.zip"):
        assert "still blind" in world.get(path, 409)["detail"]
    world.coordinator.get(f"/studies/{world.id}/{case}", 409)
    assert not Exposure.objects.filter(named=True).exists()


def test_measuring_says_when_it_is_under_way_or_has_failed_and_can_be_retried():
    world = corrected_study(cases=1, left_undone=0)
    world.unblind()
    assert "still being measured" in page(world)
    path = Path(default_storage.path(Mask.objects.get(arm__name="small").voxel_file))
    content = path.read_bytes()
    path.write_bytes(content[:10])
    run_jobs("measure")  # storing one correction fails, and so does measuring
    assert list(world.get("measuring/")["failed"]) == ["C001"]
    assert "Try again" in page(world)
    assert any("incomplete" in warning for warning in world.get("results/")["warnings"])
    path.write_bytes(content)
    world.post("measuring/")
    run_jobs("measure")
    assert world.get("measuring/") == {"under_way": [], "failed": {}}
    assert len(world.get("results/")["correction_geometry"]) == 7
    assert "Nothing has failed" in world.refused("measuring/")


def test_an_unblinded_case_and_its_files(tmp_path):
    world = corrected_study(cases=1, left_undone=0)
    run_jobs()
    world.unblind()
    case = world.get("results/cases/C001/")
    masks = {mask["name"]: mask["id"] for mask in case["masks"]}
    corrected = [f"{arm} corrected by R1 (round 2)" for arm in ARMS]
    assert list(masks) == ["small", "large", "lesion", "reference", *corrected]
    panel = case["reads"][0]
    assert [(a["arm"], a["answer"]) for a in panel["answers"]] == [
        ("small", "No"),
        ("large", "Yes"),
    ]
    assert panel["pins"][0]["arm"] == "large"
    assert Exposure.objects.get(named=True).user == world.coordinator.user
    assert "<b>heart" not in page(world, "cases/C001/")
    for path in ("C1/", "C002/", "C001/contours/?mask=0", f"C001/masks/{masks['small']}.exe"):
        world.get("results/cases/" + path, 404)

    one = f"results/cases/C001/masks/{masks[corrected[0]]}"
    (tmp_path / "one.nii.gz").write_bytes(world.get(one + ".nii.gz"))
    assert (read_mask(tmp_path / "one.nii.gz").array == CORRECTED["small"]).all()
    mesh = trimesh.load(io.BytesIO(world.get(one + ".stl")), "stl")
    assert mesh.volume == pytest.approx(CORRECTED["small"].sum() * 54, rel=0.05)

    folder = unpacked(world, "case-folders.zip", tmp_path / "folders") / "C001"
    names = {"case.json", *(f"{name}.nii.gz" for name in ("image", *masks))}
    assert {path.name for path in folder.iterdir()} == names
    assert json.loads((folder / "case.json").read_text())["group"] == "HCC"
    assert (read_mask(folder / f"{corrected[1]}.nii.gz").array == CORRECTED["large"]).all()
    folder = unpacked(world, "dicom.zip", tmp_path / "dicom") / "C001"
    assert pydicom.dcmread(folder / "seg.dcm").PatientID == f"S{world.id}-C001"
    image = read_image(folder / "series")
    assert (image.canonical().array == scan(0)).all()
    found = read_mask(folder / "seg.dcm", image, corrected[1])
    assert (found.canonical().array == CORRECTED["large"]).all()
    logged = [entry.details["file"] for entry in Entry.objects.filter(action="exported")]
    assert sorted(logged) == ["C001.nii.gz", "C001.stl", "cases.zip", "dicom.zip"]


def test_an_imported_scan_s_facts_reach_the_cohort_and_the_dicom_export(tmp_path):
    world = World(cases=0)
    series = patient(1, {"small": SMALLER, "large": LIVER}, ContrastBolusAgent="Iodine")
    Batch(world, as_files("a", series)).finish()
    world.open().readers[0].read_round()
    world.unblind()
    assert "Maker Model (1)" in page(world)
    assert re.search(r'"grid-cases"><a href="cases/C001/">', page(world))
    folder = unpacked(world, "dicom.zip", tmp_path) / "C001"
    header = pydicom.dcmread(next((folder / "series").iterdir()))
    assert (header.Manufacturer, header.ManufacturerModelName) == ("Maker", "Model")
    assert (header.KVP, bool(header.ContrastBolusAgent)) == (120, True)


def test_the_exports_give_the_page_s_numbers_with_the_protocol_s_arms(tmp_path):
    world = World(cases=2, readers=2, test_arm="small", margin=0.15, pilot=True).open()
    world.readers[0].read_round(small="major")
    world.readers[1].read_round(small="minor")
    run_jobs("measure")
    world.unblind()
    results = world.get("results/")
    assert results["comparison"] == {"test": "small", "reference": "large", "margin": 0.15}
    for name in ("ratings.csv", "data.xlsx"):
        (tmp_path / name).write_bytes(world.get(name))
        printed = CliRunner().invoke(main, ["analyze", str(tmp_path / name), "--json"]).stdout
        for key in ("lead", "comparison", "reads", "votes", "preference", "paired", "agreement"):
            assert json.loads(printed)[key] == results[key]
    assert {(row["source"], row["other_source"]) for row in world.table("geometry")} == {
        ("large", "small")
    }
    assert "Metrics against small" in page(world)

    book = openpyxl.load_workbook(tmp_path / "data.xlsx")
    assert "comment" not in next(book["ratings"].values)
    assert "pilot" in next(book["geometry"].values)
    assert "pilot, not blind" in text_of(world.get("report.pdf"))
    assert b"Pilot, not blind" in world.get("figures/votes.svg")
    assert world.get("figures/votes.png").startswith(b"\x89PNG")
    world.get("figures/times.svg", 404)
    world.get("figures/votes.pdf", 404)
    key = re.search(r"votes\.svg\?of=(\w+)", page(world))[1]
    with CaptureQueriesContext(connection) as made:
        assert "<svg" in page(world, f"votes.svg?of={key}")
    assert not any("reading_answer" in query["sql"] for query in made)
    assert "<svg" in page(world, "votes.svg?of=0123456789abcdef")
    logged = [entry.details["file"] for entry in Entry.objects.filter(action="exported")]
    files = ["ratings.csv", "data.xlsx", "geometry.csv", "report.pdf", "votes.svg", "votes.png"]
    assert sorted(logged) == sorted([*files, "results.json"])


def test_the_protocol_states_the_plan_and_tests_a_machine_against_a_person_by_default():
    world = World(cases=0, readers=0, arms=("large", "small"), expected_preference=0.65)
    text = text_of(world.get("protocol.pdf"))
    assert "prefer large to small" in text
    assert "from 97 cases on" in text
    assert world.get("cases-needed/?preference=0.7") == {"cases": 54}
    world.get("cases-needed/?preference=nan", 400)


def test_the_results_take_no_more_queries_for_more_cases():
    def queries(world):
        run_jobs()
        world.unblind()
        with CaptureQueriesContext(connection) as made:
            page(world)
        return len(made)

    small = corrected_study(cases=1)
    assert queries(small) == queries(corrected_study(cases=3, coordinator=small.coordinator))
