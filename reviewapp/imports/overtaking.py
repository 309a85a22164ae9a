"""A coordinator is waiting for an import, so it goes before the scans that are queued."""

from typing import Any

from django.utils import timezone

from reviewapp.jobs import leases
from reviewapp.jobs.models import Job
from reviewapp.jobs.registry import BATCH


def run_waiting_import(args: list[int], **_: Any) -> None:
    """Celery calls this before each job. The import's own message then finds it done."""

    def waiting() -> Job | None:
        queued = Job.objects.filter(state=Job.State.QUEUED, queue=BATCH)
        if not queued.filter(pk=args[0]).exclude(kind="import").exists():
            return None
        due = queued.filter(kind="import").exclude(sent_at__gt=timezone.now())
        return due.order_by("pk").first()

    if job := leases.patiently(waiting):
        leases.run(job.pk)
