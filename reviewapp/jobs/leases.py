"""Running one job under a lease, so that it ends with exactly one result."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import TypeVar

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import close_old_connections, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from reviewapp.errors import Refusal
from reviewapp.jobs.models import Job
from reviewapp.jobs.registry import HANDLERS
from reviewapp.web.outages import outage_behind

LEASE = timedelta(seconds=settings.LEASE_SECONDS)
HEARTBEAT_S = 1.0
LONGEST_PAUSE_S = 300

T = TypeVar("T")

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

    def postpone(self) -> None:
        """Queue the job again, for later each time. An outage uses up none of its attempts."""
        pause = timedelta(seconds=min(2 ** (self.job.attempt - 1), LONGEST_PAUSE_S))
        self._mine().update(
            state=Job.State.QUEUED,
            last_attempt=F("last_attempt") + 1,
            sent_at=timezone.now() + pause,  # the sweep sends it again some time after this
            progress=0,
        )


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


def patiently(write: Callable[[], T]) -> T:
    """Repeat a write to the database until the outage that it meets is over."""
    while True:
        try:
            return write()
        except DatabaseError as error:
            if not outage_behind(error):
                raise
            connection.close()
            time.sleep(HEARTBEAT_S)


def run(job_id: int) -> None:
    """Do the job, unless another worker has it or has done it."""
    attempt = patiently(partial(claim, job_id))
    if attempt is None:
        return
    try:
        with _heartbeat(attempt):
            import_string(HANDLERS[attempt.job.kind])(attempt, **attempt.job.keys)
    except LeaseLostError:
        log.info("Job %s is no longer ours; its result is dropped.", job_id)
    except Exception as error:
        patiently(_ending(attempt, error))


def _ending(attempt: Attempt, error: Exception) -> Callable[[], None]:
    if outage := outage_behind(error):
        log.warning("Job %s will be tried again. %s", attempt.job.pk, outage.text)
        connection.close()
        return attempt.postpone
    if isinstance(error, Refusal):
        return partial(attempt.fail, str(error))
    log.error("Job %s failed.", attempt.job.pk, exc_info=error)
    text = f"Unexpected {type(error).__name__}. The worker's log has the details."
    return partial(attempt.fail, text)
