"""Erasing a case, and archiving and deleting a study."""

import gzip
import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from reviewapp.allocation.models import Assignment
from reviewapp.audit import guards
from reviewapp.audit.models import Entry
from reviewapp.cases.exposures import scans_not_blind
from reviewapp.cases.models import Case, Exposure, Mask
from reviewapp.corrections import handlers
from reviewapp.corrections.models import WorkingMask
from reviewapp.jobs.models import Job
from reviewapp.operations import folders
from reviewapp.operations.backup import snapshots, tables
from reviewapp.operations.condition.services import condition
from reviewapp.operations.erasure import cases, scrubbing
from reviewapp.operations.evidence.verification import verify
from reviewapp.reports.results import report_of
from reviewapp.studies.models import Study
from tests.app.corrected import PANEL, PIN, corrected_study
from tests.importing import Batch
from tests.world import Person, World, case_files, rating, read_csv, run_jobs

pytestmark = pytest.mark.usefixtures("site")
MARKER = "WITHDRAWN-MARKER"


def erase(world, code="C001"):
    return world.post(f"cases/{code}/erasure/", confirm=code)


def in_home(*texts):
    """The files in the home folder that hold one of the texts, in their names or their bytes."""
    found = [path for path in settings.HOME.rglob("*") if path.is_file()]
    held = {path: os.fsencode(path) + path.read_bytes() for path in found}
    return {path.name for path in found if any(text.encode() in held[path] for text in texts)}


def in_database(*texts):
    rows = b"".join(gzip.decompress(part) for _, part in tables.dump()).decode()
    return [text for text in texts if text in rows]


def times_vacuumed():
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_stat_get_vacuum_count('reading_answer'::regclass)")
            return cursor.fetchone()[0]
    return None


def follow_up(world, hand_to=None):
    twin = World.__new__(World)
    twin.coordinator, twin.readers = world.coordinator, []
    twin.id = world.post("follow-up/", name="Follow-up")["id"]
    twin.url = f"/api/studies/{twin.id}/"
    if hand_to:
        hand_to.post(twin.invite(role="coordinator", hands_over=True), 302)
        twin.coordinator = hand_to
    return twin


def test_nothing_of_an_erased_case_is_left_in_the_home_folder():
    world = World(cases=0, readers=2)
    patient = {"case.json": json.dumps({"patient": MARKER, "group": MARKER}).encode()}
    named = {f"a {MARKER}/{name}": held for name, held in (case_files(1) | patient).items()}
    batch = Batch(world, named | {f"b/{name}": held for name, held in case_files(2).items()})
    batch.confirm()
    if connection.vendor == "sqlite":  # as most builds of SQLite have it
        connection.cursor().execute("PRAGMA secure_delete = OFF")
    world.open()
    case = Case.objects.get(group=MARKER)
    urls = [f"/api/readings/{each.token}/" for each in case.assignments.order_by("reader")]
    texts = {"comment": MARKER * 500, "pins": [PIN | {"text": MARKER}]}
    world.readers[0].answer(urls[0], rating(urls[0]) | texts)
    world.readers[0].answer(urls[0], {"unreadable": MARKER})
    world.readers[1].post(urls[1] + "open/")
    change = {"writer": "tab", "number": 1}
    change["edits"] = [{"field": "comment", "base": None, "value": MARKER}]
    world.readers[1].post(urls[1] + "changes/", changes=[change])
    world.post(f"cases/{case}/exclusion/", reason=MARKER)
    world.coordinator.call("delete", f"{world.url}cases/{case}/exclusion/")
    traces = [MARKER, case.fingerprint, case.patient_hash, case.checksum, case.folder]
    traces += case.masks.values_list("folder", flat=True)
    assert in_database(*traces) == traces
    if connection.vendor == "sqlite":
        snapshots.take(snapshots.BEFORE_MIGRATION)
        assert len(in_home(MARKER)) >= 3  # the database, its snapshot and the linking list

    assert "Type" in world.refused(f"cases/{case}/erasure/", confirm="yes")
    vacuums = times_vacuumed()
    assert erase(world, case.code)["scrubbed"]
    assert connection.vendor == "sqlite" or times_vacuumed() > vacuums

    assert (in_database(*traces), in_home(*traces)) == ([], set())
    assert set(case.masks.values_list("checksum", "box")) == {("", None)}
    assert verify().problems == []
    assert Assignment.objects.filter(case=case).count() == 2
    assert [len(reader.urls()) for reader in world.readers] == [1, 1]
    assert len(read_csv(world.coordinator.get(batch.url + "linking-list/"))) == 1
    world.readers[1].post(urls[1] + "changes/", 410, changes=[change])
    world.readers[0].post(urls[1] + "changes/", 404, changes=[change])
    world.coordinator.call("delete", f"{world.url}cases/{case}/exclusion/", status=409)
    assert "already" in world.refused(f"cases/{case}/erasure/", confirm=case.code)
    world.readers[0].read_round()
    world.unblind()
    assert len({row["case"] for row in world.table()}) == 1
    data = report_of(Study.objects.get()).results.study
    assert (data.flow.imported, data.flow.excluded) == (2, {"the patient withdrew": 1})


def test_a_job_in_flight_brings_nothing_back_and_an_empty_study_still_reports(monkeypatch):
    world = corrected_study(cases=1)
    world.unblind()
    store = handlers.store_mask_files
    monkeypatch.setattr(handlers, "store_mask_files", lambda *m: (erase(world), store(*m)))
    run_jobs("measure")
    assert Case.objects.get().erased_at
    assert list(folders.stored()) == []
    assert not WorkingMask.objects.exists()
    assert not Mask.objects.filter(kind="correction").exists()
    assert not Job.objects.exclude(kind="preview").exists()
    assert verify().problems == []
    page = world.coordinator.get(f"/studies/{world.id}/results/").decode()
    assert "erasure of 1 case, 1 of them after results had been revealed" in page
    world.get("results/cases/C001/", 404)


def test_a_staged_upload_goes_and_an_import_under_way_must_end_first():
    world = World(cases=0, readers=0)
    world.upload(case_files(1))
    staged = list(settings.HOME.glob("staging/*.gz"))
    batch = Batch(world, {"a.zip": b"unsent"}, upload=False)
    assert "import under way" in world.refused("cases/C001/erasure/", confirm="C001")
    world.coordinator.call("delete", batch.url)
    erase(world)
    run_jobs()
    assert len(staged) == 3
    assert not [path for path in staged if path.exists()] + list(folders.stored())


def test_one_s_own_copies_go_and_others_are_only_asked():
    world = World(cases=0, readers=0)
    for seed in (1, 2):
        world.upload(case_files(seed) | {"case.json": b'{"patient": "7"}'})
    run_jobs()
    other = Person("other", coordinator=True)
    mine, theirs = follow_up(world), follow_up(world, hand_to=other)
    other.patch(theirs.url, name="SECRET NAME")
    folder = Case.objects.get(study=world.id, number=1).folder
    assert b"SECRET" not in world.coordinator.get(f"/studies/{world.id}/cases/C001/erase/")
    own = [{"study": study.id, "code": "C001"} for study in (world, mine)]
    assert world.get("cases/C001/erasure/") == own == erase(world)["erased"]

    assert verify().problems == []
    assert theirs.states() == {"C001": "ready", "C002": "ready"}
    assert b"may have withdrawn" in other.get("/")
    reported = Case.objects.exclude(withdrawal_reported_at=None).values_list("study", "number")
    assert set(reported) == {(world.id, 2), (mine.id, 2), (theirs.id, 1), (theirs.id, 2)}
    other.call("delete", theirs.url + "cases/C002/withdrawal-report/")
    assert (theirs.id, 2) not in reported.all()
    assert "nor kept yet: 3." in " ".join(condition().warnings)
    assert Exposure.objects.filter(user=world.coordinator.user, named=True).exists()

    cases.erase_case(case=Case.objects.get(study=theirs.id, number=1), by=None)
    assert folder not in folders.stored()
    assert not Exposure.objects.exists()
    assert verify().problems == []


def test_what_could_not_be_removed_is_removed_by_the_chore(monkeypatch):
    world = World(cases=1, readers=0)
    with monkeypatch.context() as patch:
        patch.setattr(scrubbing, "delete_folder", lambda _: 1 / 0)
        assert not erase(world)["scrubbed"]
    assert b"not yet removed" in world.coordinator.get(f"/studies/{world.id}/cases/C001/erase/")
    assert len(list(folders.stored())) == 3
    assert scrubbing.scrub()
    assert list(folders.stored()) == []


def test_an_archived_study_is_read_only_but_for_erasure_and_comes_back():
    world = World(cases=2).open()
    assert "not finished" in world.refused("archive/")
    assert "not finished" in world.refused("deletion/", confirm="Study")
    world.readers[0].read_round()
    world.unblind()
    run_jobs("measure")
    world.post("archive/")
    assert b"Archived studies (1)" in world.coordinator.get("/")
    assert "archived" in world.coordinator.patch(world.url, 409, name="New")["detail"]
    erase(world)
    assert {row["case"] for row in world.table()} == {"C002"}
    world.coordinator.call("delete", world.url + "archive/")
    assert world.coordinator.patch(world.url, name="New")["name"] == "New"


def test_deleting_a_study_spares_what_another_study_needs():
    world = corrected_study(cases=1, standard=MARKER)
    run_jobs("measure")
    theirs = follow_up(world, hand_to=Person("other", coordinator=True))
    theirs.coordinator.patch(theirs.url, standard="Their own")
    world.unblind()
    seen = set(Exposure.objects.values_list("pk", flat=True))
    assert len(list(folders.stored())) == 6
    assert "Type “Study”" in world.refused("deletion/", confirm="Another")
    assert world.post("deletion/", confirm="study")["scrubbed"]

    world.get(status=404)
    assert (in_database(MARKER, "heart"), in_home(MARKER, "Into the")) == ([], set())
    assert len(list(folders.stored())) == 5  # all but the correction
    assert verify().problems == []
    assert seen <= set(Exposure.objects.values_list("pk", flat=True))
    assert scans_not_blind(Study.objects.get(), world.coordinator.user.pk)
    theirs.coordinator.patch(theirs.url + "rounds/1/", washout_days=7)
    scribe = theirs.open().coordinator
    scribe.post(scribe.urls()[0] + "meeting/", attendees=PANEL)
    assert "washout" in scribe.entries()[0]["wait"]  # the first panel may have been these people
    theirs.unblind()
    theirs.post("deletion/", confirm="Follow-up")
    assert list(folders.stored()) == []


def test_only_old_folders_that_this_site_left_are_removed():
    World(cases=1, readers=0)
    guards.lift()
    Entry.objects.update(at=timezone.now() - timedelta(days=5))
    guards.install()
    used = set(folders.stored())
    ages = {"masks/fresh": 0.9, "masks/orphan": 2, "scans/before-the-database": 9}
    for name, days in (ages | dict.fromkeys(used, 2)).items():
        default_storage.save(f"{name}/file", ContentFile(b"x"))
        for path in (settings.HOME / "files" / name).iterdir():
            os.utime(path, (time.time() - 86400 * days,) * 2)
    folders.remove_orphans()
    assert set(folders.stored()) == used | {"masks/fresh", "scans/before-the-database"}


def test_one_snapshot_is_taken_a_day_and_seven_are_kept(monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite is snapshotted")
    snapshots.discard_all()
    Study.objects.create(name="Kept")
    start = timezone.now()
    for hours in range(0, 9 * 24, 12):
        monkeypatch.setattr(timezone, "now", lambda hours=hours: start + timedelta(hours=hours))
        snapshots.take_daily()
    taken = sorted(snapshots.folder().iterdir())
    assert len({path.name[:16] for path in taken}) == len(taken) == 7
    assert f"{timezone.now():%Y-%m-%d}" in taken[-1].name
    assert taken[-1].stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(taken[-1])) as copy:
        assert copy.execute("SELECT name FROM studies_study").fetchall() == [("Kept",)]
    World(cases=0, readers=0).post("deletion/", confirm="Study")  # it held no patient's data
    assert sorted(snapshots.folder().iterdir()) == taken
    snapshots.discard_all()
