"""Markers in every name and text field must not outlive the import."""

import gzip
import io
import json
import os
import time
import zipfile
from datetime import timedelta

import pytest
from django.apps import apps
from django.core import serializers
from django.utils import timezone
from pydicom.datadict import DicomDictionary
from pypdf import PdfReader

from reviewapp.audit.models import Entry
from reviewapp.imports import finding, loading, purging
from reviewapp.imports.models import Import
from tests import dicom
from tests.importing import LIVER, SMALLER, Batch, as_files, filled, patient, send_sheet, zipped
from tests.world import Person, World, case_files, read_csv, run_jobs

pytestmark = pytest.mark.usefixtures("site")

MARKER, UID_MARKER, DATE_MARKER = "MARKER", "1.2.3.987654321", "19310704"
MARKERS = [text.encode() for text in (MARKER.lower(), UID_MARKER, DATE_MARKER)]
KEPT = {"Manufacturer", "ManufacturerModelName"}
PLANTED = dict.fromkeys(("LO", "SH", "PN", "LT", "ST", "UT", "UC", "AE"), MARKER)
PLANTED["DA"] = DATE_MARKER


def marked(dataset):
    """Every text and date attribute in the standard's dictionary, and a private one."""
    for tag, (kind, _, _, _, keyword) in DicomDictionary.items():
        if kind in PLANTED and keyword not in KEPT and 0x0008 <= tag >> 16 < 0x7FE0:
            dataset.add_new(tag, kind, PLANTED[kind])
    dataset.private_block(0x0029, MARKER, create=True).add_new(1, "LO", MARKER)
    return dataset


@pytest.fixture(scope="module")
def files():
    keywords = ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
    uids = {keyword: f"{UID_MARKER}.{n}" for n, keyword in enumerate(keywords)}
    datasets = patient(1, {"small MARKER": SMALLER}, **uids)
    datasets.append(dicom.seg(datasets[:-1], {"large MARKER": filled(LIVER)}))
    named = {
        f"{name}{MARKER}": held for name, held in as_files(MARKER, map(marked, datasets)).items()
    }
    plain = case_files(2, description=MARKER) | {"MARKER.txt": b"MARKER"}
    plain["case.json"] = json.dumps({"patient": "MARKER 2", "note": MARKER}).encode()
    named |= {f"MARKER 2/{name}": held for name, held in plain.items()}
    return {"MARKER.zip": zipped(named), "MARKER 3/image.nii.gz": b"MARKER"}


@pytest.fixture
def world():
    return World(cases=0, readers=1)


def fail(*_, text=MARKER):
    raise KeyError(text)


def unpacked(content):
    if content[:2] == b"\x1f\x8b":
        return content + gzip.decompress(content)
    if content[:4] == b"%PDF":
        pages = PdfReader(io.BytesIO(content)).pages
        return content + " ".join(page.extract_text() for page in pages).encode()
    if content[:2] == b"PK":
        archive = zipfile.ZipFile(io.BytesIO(content))
        return content + b"".join(unpacked(archive.read(name)) for name in archive.namelist())
    return content


@pytest.fixture
def leaks(settings, caplog, capfd):
    """The places that hold a marker: the database, each file of the site, the log, or `others`."""

    def search(**others):
        rows = [row for model in apps.get_models() for row in model.objects.all()]
        log = caplog.text + "".join(capfd.readouterr())
        places = {"database": serializers.serialize("json", rows).encode(), "log": log.encode()}
        for path in settings.HOME.rglob("*"):
            # Opening SQLite's files would release the locks that this process holds on them.
            if "sqlite" not in path.name:
                places[str(path)] = bytes(path) + unpacked(
                    path.read_bytes() if path.is_file() else b""
                )
        places |= {name: unpacked(content) for name, content in others.items()}
        return [name for name, held in places.items() if any(m in held.lower() for m in MARKERS)]

    caplog.set_level("INFO")
    return search


def test_no_marker_outlives_a_finished_import(world, files, leaks):
    batch = Batch(world, files)
    batch.choose(names={"small MARKER": "small", "large MARKER": "large"})
    send_sheet(world, batch.url, b"patient,group,name\nMARKER,HCC,MARKER")
    assert leaks()
    assert all("/staging/imports/" in place for place in leaks())
    assert [outcome["code"] for outcome in batch.confirm()] == ["", "C001", "C002"]
    assert all("/outcomes/" in place for place in leaks())
    listed = read_csv(world.coordinator.get(batch.url + "linking-list/"))
    assert {row["patient_id"] for row in listed} == {"MARKER", "MARKER 2"}
    world.coordinator.call("delete", batch.url, status=409)
    world.coordinator.post(batch.url + "linking-list/", saved=True)

    code = next(row["case"] for row in listed if row["patient_id"] == MARKER)
    assert world.post("find-patient/", patient_id=" MARKER ") == {"codes": [code]}
    assert world.post("find-patient/", patient_id="MARKER 9") == {"codes": []}
    assert Entry.objects.filter(action="patient looked up").count() == 2
    world.open().readers[0].read_round()
    world.unblind()
    run_jobs("measure")
    exports = ("ratings.csv", "data.xlsx", "report.pdf", "case-folders.zip", "dicom.zip")
    assert leaks(**{name: download(world, name) for name in exports}) == []


def download(world, name):
    response = world.coordinator.client.get(world.url + name)
    assert response.status_code == 200, response.content
    return response.getvalue()


@pytest.mark.parametrize(
    "broken", [(finding, "Pairing"), (loading, "load_image")], ids=["all", "one"]
)
def test_no_marker_outlives_a_failed_import(world, files, leaks, monkeypatch, caplog, broken):
    monkeypatch.setattr(*broken, fail)
    batch = Batch(world, files)
    assert "unexpected KeyError" in caplog.text
    world.coordinator.call("delete", batch.url)
    assert leaks() == []


def test_a_failed_import_can_be_tried_again(world, files, leaks, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(finding, "Pairing", fail)
        batch = Batch(world, files)
    assert "Unexpected KeyError" in world.coordinator.get(batch.url)["error"]
    assert "database" not in leaks()
    world.coordinator.post(batch.url + "retry/")
    run_jobs()
    assert [row["verdict"] for row in batch.rows()] == ["refused", "new", "new"]


@pytest.mark.parametrize("stage", ["uploading", "review", "done"])
def test_an_abandoned_import_is_purged_in_its_time(world, files, leaks, stage):
    batch = Batch(world, files, upload=stage != "uploading")
    if stage == "done":
        batch.confirm()
    kept = purging.LIST_KEPT if stage == "done" else purging.FILES_KEPT
    for age, gone in [(kept - timedelta(hours=1), False), (kept + timedelta(hours=1), True)]:
        Import.objects.update(touched_at=timezone.now() - age)
        purging.purge()
        assert (leaks() == []) == gone
    assert not Import.objects.exists()


def test_stray_files_are_purged_but_not_those_in_use(world, settings):
    world.upload(case_files(1))
    staging = settings.HOME / "staging"
    strays = [staging / name for name in (f"{'a' * 32}.nii", "incoming/1", f"imports/{'b' * 32}")]
    foreign = staging / "not-ours.txt"
    for path in (*strays, foreign):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    for path in staging.rglob("*"):
        os.utime(path, (0, time.time() - purging.STRAYS_KEPT.total_seconds() - 60))
    (fresh := staging / "incoming/tmp2").touch()
    purging.purge()
    assert not any(path.exists() for path in strays)
    fresh.unlink()
    foreign.unlink()
    run_jobs()
    assert world.states() == {"C001": "ready"}


def test_an_import_is_not_reached_through_another_study(world):
    batch = Batch(world, {"x": b"x"}, upload=False)
    other = World(Person("other", coordinator=True), cases=0, readers=0)
    other.get(f"imports/{batch.state['id']}/", 404)
