import errno
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from reviewapp.audit import services as audit
from reviewapp.audit.models import Entry
from reviewapp.errors import Refusal
from reviewapp.jobs import leases, services
from reviewapp.jobs.models import Job
from reviewapp.jobs.registry import HANDLERS

pytestmark = pytest.mark.usefixtures("site")


def record_result(attempt):
    with attempt.finishing():
        audit.record(None, "result")


def crash(attempt):
    raise KeyError("a patient's name")


def refuse(attempt):
    raise Refusal("The scan is upside down.")


def meet_full_disk(attempt):
    try:
        raise OSError(errno.ENOSPC, "No space left on device")
    except OSError:
        raise Refusal("The file could not be stored.") from None


def ask_wrongly(attempt):
    connection.cursor().execute("SELECT * FROM nowhere")


def wait_for_heartbeat(attempt):
    attempt.report(0.5)
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline and Job.objects.get().progress != 0.5:
        time.sleep(0.01)
    assert Job.objects.get().lease_until > attempt.job.lease_until
    record_result(attempt)


@pytest.fixture(autouse=True)
def sent(monkeypatch):
    for handler in (record_result, crash, refuse, meet_full_disk, ask_wrongly, wait_for_heartbeat):
        monkeypatch.setitem(HANDLERS, handler.__name__, f"{__name__}.{handler.__name__}")
    messages = []
    monkeypatch.setattr(
        "reviewapp.jobs.broker.app.send_task", lambda name, args, queue: messages.extend(args)
    )
    return messages


def expire():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    services.sweep("batch")


def test_workers_racing_for_a_job_give_one_result():
    job = services.enqueue("record_result")
    start = threading.Barrier(4)

    def work(_):
        start.wait()
        leases.run(job.pk)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert (Entry.objects.count(), Job.objects.get().attempt) == (1, 1)


def test_a_frozen_worker_cannot_commit_once_its_job_is_reclaimed():
    job = services.enqueue("record_result")
    frozen = leases.claim(job.pk)
    expire()
    second = leases.claim(job.pk)
    with pytest.raises(leases.LeaseLostError):
        record_result(frozen)
    frozen.fail("too late")
    record_result(second)
    assert (Entry.objects.count(), Job.objects.get().state) == (1, "done")


def test_a_job_that_kills_its_workers_fails_and_can_be_tried_again():
    job = services.enqueue("record_result")
    for _ in range(services.ATTEMPTS):
        assert leases.claim(job.pk)
        expire()
    assert Job.objects.get().error == services.GAVE_UP
    services.retry(job=job)
    leases.run(job.pk)
    assert (Job.objects.get().state, Job.objects.get().error) == ("done", "")


def test_orderly_stops_do_not_use_up_the_attempts():
    job = services.enqueue("record_result")
    for _ in range(5):
        leases.claim(job.pk)
        services.hand_back("batch")
    leases.claim(job.pk)
    expire()
    assert Job.objects.get().state == "queued"


def test_the_heartbeat_stores_progress_and_extends_the_lease(monkeypatch):
    monkeypatch.setattr(leases, "HEARTBEAT_S", 0.02)
    leases.run(services.enqueue("wait_for_heartbeat").pk)
    assert Job.objects.get().state == "done"


@pytest.mark.parametrize(
    ("kind", "error"),
    [
        ("refuse", "The scan is upside down."),
        ("crash", "Unexpected KeyError. The worker's log has the details."),
    ],
)
def test_a_failure_is_one_readable_line(kind, error):
    leases.run(services.enqueue(kind).pk)
    assert (Job.objects.get().state, Job.objects.get().error) == ("failed", error)


def test_the_sweep_sends_a_job_once_and_again_when_the_message_seems_lost(sent):
    job = services.enqueue("record_result")
    services.enqueue("record_result", "interactive")  # another worker's
    services.sweep("batch")
    services.sweep("batch")
    assert sent == [job.pk]
    Job.objects.update(sent_at=timezone.now() - 2 * services.RESEND_AFTER)
    services.sweep("batch")
    assert sent == [job.pk, job.pk]


def test_a_job_that_waits_with_the_broker_is_not_sent_again(sent, monkeypatch):
    monkeypatch.setattr("reviewapp.jobs.broker.is_drained", lambda queue: False)
    services.enqueue("record_result")
    Job.objects.update(sent_at=timezone.now() - timedelta(days=1))
    services.sweep("batch")
    assert sent == []


def test_outages_use_up_no_attempts_and_each_brings_a_longer_pause(sent):
    job = services.enqueue("meet_full_disk")
    for _ in range(2 * services.ATTEMPTS):
        leases.run(job.pk)
    services.sweep("batch")
    job.refresh_from_db()
    assert (job.state, job.last_attempt - job.attempt, sent) == ("queued", services.ATTEMPTS, [])
    assert job.sent_at > timezone.now() + timedelta(seconds=16)


def test_a_faulty_query_is_no_outage():
    leases.run(services.enqueue("ask_wrongly").pk)
    assert Job.objects.get().state == "failed"
