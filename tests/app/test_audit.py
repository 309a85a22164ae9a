import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import timezone

from reviewapp.allocation.blocks import commitment
from reviewapp.allocation.models import Block, Slot
from reviewapp.audit import chain, guards
from reviewapp.audit.models import Entry
from reviewapp.audit.services import record
from reviewapp.cases.models import Case, Mask
from reviewapp.cases.seals import log_stored
from reviewapp.cases.storage import delete_folder, read_bytes
from reviewapp.corrections.models import Correction, WorkingMask
from reviewapp.operations.evidence import verification
from reviewapp.operations.evidence.verification import verify
from reviewapp.reading.models import Answer, Submission
from reviewapp.studies.access import lock
from reviewapp.studies.models import Arm, Study
from tests.app.corrected import corrected_study
from tests.world import World, rating, read_csv, run_jobs

pytestmark = pytest.mark.usefixtures("site")


def fill(count=5):
    for number in range(count):
        record(None, "noted", number=number)


def test_the_hashes_follow_the_documented_recipe():
    record(None, "first", 7, b="é", a=1)
    record(None, "second")
    first, second = Entry.objects.order_by("position")
    at = first.at.strftime("%Y-%m-%dT%H:%M:%S.%f+00:00")
    text = f'["{"0" * 64}",1,"{at}",null,"first",7,{{"a":1,"b":"\\u00e9"}}]'
    assert first.digest == hashlib.sha256(text.encode()).hexdigest()
    assert second.digest == chain.digest_of(second, first.digest) == verify().head.digest


def test_the_database_refuses_to_change_the_log():
    fill(2)
    statements = ["DELETE FROM audit_entry", "UPDATE audit_entry SET position = NULL"]
    statements += [f"UPDATE audit_entry SET {column} = 'x'" for column in ("action", "digest")]
    replace = "REPLACE INTO audit_entry SELECT * FROM audit_entry"
    statements.append(replace if connection.vendor == "sqlite" else "TRUNCATE audit_entry")
    for statement in statements:
        with pytest.raises(DatabaseError, match="append-only"), connection.cursor() as cursor:
            cursor.execute(statement)
    assert verify().problems == []


def test_an_entry_that_a_crash_left_unlinked_is_fixed_and_is_linked_next():
    fill(1)
    left = Entry.objects.create(action="left")
    with pytest.raises(DatabaseError, match="append-only"):
        Entry.objects.filter(pk=left.pk).update(action="forged", position=2)
    fill(1)
    assert [entry.action for entry in chain.linked()] == ["noted", "left", "noted"]


def test_a_changed_a_removed_and_a_cut_off_entry_are_named():
    fill(7)
    head = verify().head.digest
    guards.lift()
    assert "lacks the trigger audit_no_update" in verify().problems[0]
    Entry.objects.filter(position=2).update(at=F("at") + timedelta(microseconds=1))
    Entry.objects.filter(position__in=[4, 7]).delete()
    guards.install()
    assert verify(earlier_head=head).problems == [
        "Audit entry 2 (noted) does not match its hash.",
        "Audit entry 4 is missing.",
        verification.CUT,
    ]


def test_writers_that_lock_studies_before_and_after_recording_make_one_chain():
    studies = [Study.objects.create(name=name) for name in "ab"]
    start = threading.Barrier(8)

    def write(number):
        start.wait()
        try:
            for turn in range(10):
                with transaction.atomic():
                    if number % 2:
                        record(None, "before")
                    lock(Study(pk=studies[number // 4].pk))
                    record(None, "after")
                    transaction.set_rollback(turn == 0)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    assert [entry.position for entry in Entry.objects.order_by("position")] == [*range(1, 109)]
    assert list(chain.breaks()) == []


def redraw():
    slot = Slot.objects.first()
    other = Mask.objects.filter(case=slot.mask.case, kind="arm").exclude(pk=slot.mask_id).get()
    Slot.objects.filter(pk=slot.pk).update(mask=other)
    block = slot.assignment.block
    Block.objects.filter(pk=block.pk).update(commitment=commitment(block))


def swap_files():
    """Each folder still matches its row's checksum, and the log has the new pairs too."""
    first, second = Mask.objects.filter(kind="arm")
    for mask, other in ((first, second), (second, first)):
        Mask.objects.filter(pk=mask.pk).update(folder=other.folder, checksum=other.checksum)
    log_stored(first.case, *Mask.objects.all())


def add_submission():
    submission = Submission.objects.first()
    submission.pk, submission.version = None, 2
    submission.save()


def remove_submission():
    Answer.objects.all().delete()
    Submission.objects.all().delete()


TAMPERING = {
    "differs in its arms and commitment": redraw,
    "differs in its arms.": lambda: Mask.objects.update(arm=Slot.objects.first().mask.arm),
    "in its arms.": lambda: Arm.objects.filter(name="small").update(name="other"),
    "differs in its answers": lambda: Answer.objects.filter(value="no").update(value="yes"),
    "differs in its texts": lambda: Answer.objects.filter(question__kind="pins").delete(),
    "differs in its times": lambda: Correction.objects.update(from_first_change_ms=1),
    "differs in its voxels": lambda: WorkingMask.objects.update(snapshot=None),
    "is not in the audit log": add_submission,
    "is missing": remove_submission,
    "erased, but the log does not": lambda: Case.objects.update(erased_at=timezone.now()),
    "excluded, but the log does not": lambda: Case.objects.update(excluded_reason="Awkward"),
    "its scan is not the one": lambda: Case.objects.update(folder=""),
    "is not the one in the audit log": swap_files,
}


def test_tampering_with_allocations_answers_corrections_and_files_is_named(monkeypatch):
    world = corrected_study(cases=1)
    run_jobs()
    found = verify()
    assert found.problems == []
    assert found.checked == {"block": 2, "submission": 1, "correction": 1, "folder": 6}
    monkeypatch.setattr(verification, "one_moment", transaction.atomic)
    for expected, tamper in TAMPERING.items():
        with transaction.atomic():
            tamper()
            assert expected in " ".join(verify().problems)
            transaction.set_rollback(True)

    case, mask = Case.objects.get(), Mask.objects.first()
    content = read_bytes(case.image_file)
    default_storage.delete(case.image_file)
    default_storage.save(case.image_file, ContentFile(content[:-1] + b"\1"))
    delete_folder(mask.folder)
    assert verify().problems == [
        f"Study {world.id}, C001: the stored folder {case.folder} does not match its checksum.",
        f"Study {world.id}, C001: the stored folder {mask.folder} is missing.",
    ]


def test_a_study_s_log_covers_its_course_and_shows_nothing_blinded():
    world = World(cases=1)
    World(world.coordinator, cases=0, readers=0)
    world.coordinator.patch(world.url, show_differences=True)
    world.post("rounds/", task="correct", washout_days=0)
    (reader,) = world.open().readers
    (url,) = reader.urls()
    reader.answer(url, rating(url) | {"comment": "MARKER"})
    reader.post(url + "finish/")
    correcting = reader.urls(2, "correct")[0]
    reader.post(correcting + "sittings/")
    reader.client.get(correcting + "mask.nii.gz").close()
    blind = world.get("audit/log.csv").decode()
    assert not [word for word in ("MARKER", "small", "large", url.split("/")[3]) if word in blind]
    world.post("rounds/1/close/")
    world.post("rounds/1/release/")
    world.unblind()
    world.table()

    rows = read_csv(world.get("audit/log.csv"))
    course = [
        ("K1", "study created"),
        ("K1", "protocol changed"),
        ("K1", "block drawn"),
        ("R1", "answered"),
        ("R1", "exported"),
        ("K1", "round released"),
        ("K1", "study unblinded"),
        ("K1", "exported"),
    ]
    logged = iter((row["by"], row["action"]) for row in rows)
    assert all(step in logged for step in course)
    assert [row["action"] for row in rows].count("study created") == 1
    (answered,) = (row for row in rows if row["action"] == "answered")
    assert list(json.loads(answered["details"])) == ["submission"]
    assert verify(earlier_head=rows[-1]["hash"]).problems == []
