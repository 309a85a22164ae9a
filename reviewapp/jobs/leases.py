"""Running one job under a lease, so that it ends with exactly one result."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db import DatabaseError, close_old_connections, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from reviewapp.errors import Refusal
from reviewapp.jobs.models import Job
from reviewapp.jobs.registry import HANDLERS

LEASE = timedelta(seconds=60)
HEARTBEAT_S = 1.0

log = logging.getLogger(__name__)


class LeaseLostError(Exception):
    """The job was given to another worker, or cancelled."""


@dataclass
class Attempt:
    job: Job
    progress: float = 0

    def _mine(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING)

    def report(self, fraction: float) -> None:
        """The next heartbeat stores it."""
        self.progress = fraction

    def extend(self) -> None:
        self._mine().update(lease_until=timezone.now() + LEASE, progress=self.progress)

    @contextmanager
    def finishing(self, error: str = "") -> Iterator[None]:
        """A transaction for the result, which is kept only if the job is still this attempt's."""
        state = Job.State.FAILED if error else Job.State.DONE
        with transaction.atomic():
            if not self._mine().update(
                state=state, error=error, progress=1, finished_at=timezone.now()
            ):
                raise LeaseLostError
            yield

    def fail(self, error: str) -> None:
        self._mine().update(state=Job.State.FAILED, error=error, finished_at=timezone.now())


def claim(job_id: int) -> Attempt | None:
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
            state=Job.State.RUNNING, attempt=F("attempt") + 1, lease_until=timezone.now() + LEASE
        )
        return Attempt(Job.objects.get(pk=job_id)) if claimed else None


@contextmanager
def _heartbeat(attempt: Attempt) -> Iterator[None]:
    stopped = threading.Event()

    def beat() -> None:
        while not stopped.wait(HEARTBEAT_S):
            try:
                attempt.extend()
            except DatabaseError:
                close_old_connections()  # the next beat reconnects
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def run(job_id: int) -> None:
    """Do the job, unless another worker has it or has done it."""
    attempt = claim(job_id)
    if attempt is None:
        return
    try:
        with _heartbeat(attempt):
            import_string(HANDLERS[attempt.job.kind])(attempt, **attempt.job.keys)
    except LeaseLostError:
        log.info("Job %s is no longer ours; its result is dropped.", job_id)
    except Refusal as refusal:
        attempt.fail(str(refusal))
    except Exception as error:
        log.exception("Job %s failed.", job_id)
        attempt.fail(f"Unexpected {type(error).__name__}. The worker's log has the details.")
