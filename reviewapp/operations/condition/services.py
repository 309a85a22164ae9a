"""How the site is doing: its workers, queues, failed jobs, disk space and last backup."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.audit import services as audit
from reviewapp.cases.models import Step
from reviewapp.cases.storage import staging
from reviewapp.jobs import presence
from reviewapp.jobs import services as jobs
from reviewapp.jobs.models import Job, Presence
from reviewapp.jobs.registry import QUEUES
from reviewapp.operations.backup.saving import last_backup
from reviewapp.operations.erasure.cases import undecided_withdrawals
from reviewapp.studies.models import Arm

SHOWN_FAILURES = 50
LOW_DISK_BYTES = 5 * 10**9
BACKUP_DUE_AFTER = timedelta(days=7)
# An import's error may quote a hospital's file, which only the study's coordinators may see.
_IMPORT_FAILED = "The study's import page gives the cause."


@dataclass(frozen=True)
class Queue:
    name: str
    workers: list[Presence]
    waiting: int
    running: int
    waiting_since: datetime | None


@dataclass(frozen=True)
class Failure:
    id: int
    kind: str
    at: datetime | None
    error: str


@dataclass(frozen=True)
class Disk:
    name: str
    free_bytes: int
    total_bytes: int


@dataclass(frozen=True)
class Condition:
    queues: list[Queue]
    failed: int
    retryable: int
    failures: list[Failure]
    disks: list[Disk]
    withdrawals_waiting: int
    last_backup_at: datetime | None
    version: str

    @property
    def warnings(self) -> list[str]:
        lines = [f"No worker serves the {q.name} queue." for q in self.queues if not q.workers]
        low = [disk for disk in self.disks if disk.free_bytes < LOW_DISK_BYTES]
        lines += [f"The disk of the {disk.name} is nearly full." for disk in low]
        if count := self.withdrawals_waiting:
            lines.append(
                f"Cases whose patient may have withdrawn, neither erased nor kept yet: {count}. "
                "The command “segjury erase” lists them."
            )
        if self.last_backup_at is None:
            lines.append("This site has never been backed up.")
        elif timezone.now() - self.last_backup_at > BACKUP_DUE_AFTER:
            lines.append(f"The last backup is over {BACKUP_DUE_AFTER.days} days old.")
        return lines


def condition() -> Condition:
    failed = Job.objects.filter(state=Job.State.FAILED)
    return Condition(
        queues=[_queue(name) for name in QUEUES],
        failed=failed.count(),
        retryable=_retryable().count(),
        failures=[
            Failure(
                job.pk,
                job.kind,
                job.finished_at,
                _IMPORT_FAILED if job.kind == "import" else job.error,
            )
            for job in failed.order_by("-finished_at")[:SHOWN_FAILURES]
        ],
        disks=list(_disks()),
        withdrawals_waiting=undecided_withdrawals().count(),
        last_backup_at=last_backup(),
        version=settings.VERSION,
    )


def _disks() -> Iterator[Disk]:
    """A bucket has no size. A folder that cannot be reached shows as full."""
    folders = {"home folder": settings.HOME}
    if settings.FILES_ELSEWHERE:
        for name, store in (("stored files", default_storage), ("staged uploads", staging())):
            if isinstance(store, FileSystemStorage):
                folders[name] = Path(store.location)
    for name, folder in folders.items():
        try:
            usage = shutil.disk_usage(folder)
            yield Disk(name, usage.free, usage.total)
        except OSError:
            yield Disk(name, 0, 0)


def _queue(name: str) -> Queue:
    queued, running = Q(state=Job.State.QUEUED), Q(state=Job.State.RUNNING)
    counts = Job.objects.filter(queued | running, queue=name).aggregate(
        waiting=Count("pk", filter=queued),
        running=Count("pk", filter=running),
        waiting_since=Min("created_at", filter=queued),
    )
    return Queue(name, list(presence.alive().filter(queue=name)), **counts)


def _retryable() -> QuerySet[Job]:
    """A refused upload is gone, and an import is its coordinator's to resume."""
    computed = Q(arm__isnull=False) & ~Q(arm__source=Arm.Source.UPLOADED)
    steps = Step.objects.filter(computed | ~Q(staged=""), case__excluded_reason="")
    wanted = Q(kind__in=["store correction", "measure"]) | Q(pk__in=steps.values("job"))
    return Job.objects.filter(wanted, state=Job.State.FAILED)


@transaction.atomic
def retry_failed_jobs(*, by: User) -> None:
    """For when the cause was the site's, such as a missing model or too little memory."""
    again = list(_retryable())
    for job in again:
        jobs.retry(job=job)
    audit.record(by, "jobs retried", count=len(again))
