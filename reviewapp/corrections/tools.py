"""Having the interactive worker run one of the editor's tools."""

import time

from django.db import transaction

from reviewapp.allocation.models import Assignment
from reviewapp.corrections.models import ToolRun
from reviewapp.errors import Refusal
from reviewapp.jobs import services as jobs
from reviewapp.jobs.models import Job
from reviewapp.jobs.registry import INTERACTIVE

PATIENCE_S = 45
LOOK_EVERY_S = 0.015


def use_tool(*, assignment: Assignment, name: str, request: bytes) -> bytes:
    """Waits for the reply. A tool changes nothing here: the editor applies what it returns."""
    if name == "snap" and not assignment.round.study.allow_snap:
        raise Refusal("This study's protocol does not allow “Snap to edge”.")
    with transaction.atomic():
        run = ToolRun.objects.create(assignment=assignment, name=name, request=request)
        job = jobs.enqueue("tool", INTERACTIVE, run_id=run.pk)
    try:
        _wait_for(job)
        return bytes(ToolRun.objects.values_list("reply", flat=True).get(pk=run.pk) or b"")
    finally:
        with transaction.atomic():
            jobs.cancel(job=job)
            run.delete()


def _wait_for(job: Job) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        state, error = Job.objects.values_list("state", "error").get(pk=job.pk)
        if state == Job.State.DONE:
            return
        if state == Job.State.FAILED:
            raise Refusal(error)
        time.sleep(LOOK_EVERY_S)
    raise Refusal("The tool did not answer. The operator should check the interactive worker.")
