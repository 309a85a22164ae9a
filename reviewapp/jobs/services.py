"""Queueing jobs, and putting lost ones back."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from kombu.exceptions import OperationalError

from reviewapp.errors import Refusal
from reviewapp.jobs.models import Job
from reviewapp.jobs.registry import BATCH, OVERTAKING

ATTEMPTS = 3
RESEND_AFTER = timedelta(seconds=5)
GAVE_UP = f"The worker stopped {ATTEMPTS} times on this job. It may have run out of memory."

log = logging.getLogger(__name__)


def enqueue(kind: str, queue: str = BATCH, **keys: int) -> Job:
    job = Job.objects.create(kind=kind, queue=queue, keys=keys, last_attempt=ATTEMPTS)
    _send_after_commit(job)
    return job


def retry(*, job: Job) -> None:
    failed = Job.objects.filter(pk=job.pk, state=Job.State.FAILED)
    if not failed.update(
        state=Job.State.QUEUED,
        last_attempt=F("attempt") + ATTEMPTS,
        sent_at=None,
        finished_at=None,
        progress=0,
        error="",
    ):
        raise Refusal("Only a failed job can be tried again.")
    _send_after_commit(job)


def cancel(*, job: Job) -> None:
    """A worker that is on it cannot commit its result."""
    job.delete()


def _send_after_commit(job: Job) -> None:
    if settings.BROKER_URL:  # the embedded worker reads the table instead
        # The change is committed by then, so a failure here must not look like its failure.
        transaction.on_commit(lambda: send(job.pk, job.queue), robust=True)


def send(job_id: int, queue: str) -> bool:
    """Tell the workers. If the broker is down the job stays unsent, for a later sweep."""
    from reviewapp.jobs.broker import RUN_JOB, app, queue_name

    Job.objects.filter(pk=job_id).update(sent_at=timezone.now())
    try:
        app.send_task(RUN_JOB, args=[job_id], queue=queue_name(queue))
    except OperationalError:
        log.warning("The broker cannot be reached; job %s waits.", job_id)
        Job.objects.filter(pk=job_id).update(sent_at=None)
        return False
    return True


def overtaker_of(job_id: int) -> int | None:
    """The job that should run before this one. Its own message then finds it done."""
    queued = Job.objects.filter(state=Job.State.QUEUED, queue=BATCH)
    if not queued.filter(pk=job_id).exclude(kind__in=OVERTAKING).exists():
        return None
    due = queued.filter(kind__in=OVERTAKING).exclude(sent_at__gt=timezone.now())
    return due.order_by("pk").values_list("pk", flat=True).first()


def sweep(queue: str) -> None:
    """Take jobs back from workers whose lease ran out, and send what no worker has heard of."""
    from reviewapp.jobs.broker import is_drained

    now = timezone.now()
    expired = Job.objects.filter(queue=queue, state=Job.State.RUNNING, lease_until__lt=now)
    if expired.exists():  # an idle sweep takes no write lock
        spent = expired.filter(attempt__gte=F("last_attempt"))
        spent.update(state=Job.State.FAILED, error=GAVE_UP, finished_at=now)
        expired.update(state=Job.State.QUEUED, sent_at=None, progress=0)
    waiting = Job.objects.filter(queue=queue, state=Job.State.QUEUED).order_by("pk")
    # Sent, unclaimed, and not with the broker: it was lost there, or a stuck worker holds it.
    overdue = waiting.filter(sent_at__lt=now - RESEND_AFTER)
    if overdue.exists() and is_drained(queue):
        overdue.update(sent_at=None)
    for job_id in waiting.filter(sent_at=None).values_list("pk", flat=True):
        if not send(job_id, queue):
            break


def take_over(queue: str) -> None:
    """For the embedded worker's start: the last one is gone, and its queue went with it."""
    Job.objects.filter(queue=queue, state=Job.State.RUNNING).update(lease_until=timezone.now())
    Job.objects.filter(queue=queue, state=Job.State.QUEUED).update(sent_at=None)


def hand_back(queue: str) -> None:
    """For the embedded worker's orderly stop, which is no fault of the job that it was running."""
    Job.objects.filter(queue=queue, state=Job.State.RUNNING).update(
        state=Job.State.QUEUED, last_attempt=F("last_attempt") + 1, sent_at=None, progress=0
    )
