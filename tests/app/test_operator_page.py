import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from reviewapp.accounts.services import allow_to_coordinate
from reviewapp.jobs import presence, services
from reviewapp.jobs.models import Job, Presence
from tests.world import Person, World, case_files, run_jobs

CONDITION = "/api/operator/condition/"


@pytest.fixture
def operator(site):
    person = Person("operator")
    allow_to_coordinate(user=person.user, as_operator=True)
    return person


def test_a_queue_is_flagged_until_a_worker_is_heard_and_again_when_it_falls_silent(operator):
    unserved = "No worker serves the batch queue."
    assert unserved in operator.get(CONDITION)["warnings"]
    presence.announce("batch")
    assert unserved not in operator.get(CONDITION)["warnings"]
    Presence.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    assert unserved in operator.get("/operator/").decode()


def test_failed_jobs_are_listed_and_tried_again_but_for_refused_uploads(operator):
    world = World(cases=0, readers=0)
    world.upload({**case_files(1), "image.nii.gz": b"not a scan"})
    run_jobs()
    world.upload(case_files(2))
    assert operator.get(CONDITION)["queues"][0]["waiting"] == 2  # with the protocol's preview
    waiting = Job.objects.filter(state=Job.State.QUEUED, kind="step")
    waiting.update(state=Job.State.FAILED, error=services.GAVE_UP, finished_at=timezone.now())

    page = operator.get("/operator/").decode()
    assert "Failed jobs: 2" in page
    assert services.GAVE_UP in page
    assert operator.post("/api/operator/retry/")["failed"] == 1
    run_jobs()
    assert world.states() == {"C001": "blocked", "C002": "ready"}


def test_a_shared_folder_s_disk_is_shown_and_one_that_is_gone_is_flagged(
    operator, settings, tmp_path
):
    assert [disk["name"] for disk in operator.get(CONDITION)["disks"]] == ["home folder"]
    settings.FILES_ELSEWHERE = True
    settings.STORAGES = settings.STORAGES | {
        name: {**settings.STORAGES[name], "OPTIONS": {"location": folder}}
        for name, folder in (("default", tmp_path), ("staging", tmp_path / "gone"))
    }
    reply = operator.get(CONDITION)
    assert reply["disks"][1]["total_bytes"] == shutil.disk_usage(tmp_path).total
    assert "The disk of the staged uploads is nearly full." in reply["warnings"]
    assert b"disk of the stored files" in operator.get("/operator/")


def test_an_imports_error_is_kept_from_the_operator(operator):
    job = services.enqueue("import", import_id=1)
    Job.objects.filter(pk=job.pk).update(state=Job.State.FAILED, error="a patient's name")
    reply = operator.get(CONDITION)
    assert reply["failed"] == 1
    assert "patient" not in str(reply)
