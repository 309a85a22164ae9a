"""The worker's side of an import: sorting the files, checking the cases and adding them."""

import time
from contextlib import suppress

from django.db import transaction

from reviewapp.imports import services
from reviewapp.imports.adding import add_cases
from reviewapp.imports.checking import check_cases
from reviewapp.imports.finding import find_cases
from reviewapp.imports.loading import discreetly
from reviewapp.imports.models import Import
from reviewapp.imports.naming import Targets
from reviewapp.imports.table import Table
from reviewapp.jobs.leases import Attempt, LeaseLostError
from reviewapp.jobs.models import Job
from reviewapp.studies.access import lock

# Well inside a job's time limit. What is left goes to a new job.
SHIFT_S = 1800


class ShiftOverError(LeaseLostError):
    pass


def run_import(attempt: Attempt, import_id: int) -> None:
    batch = Import.objects.select_related("study", "by").filter(pk=import_id).first()
    if batch is None:
        raise LeaseLostError
    try:
        with discreetly(), batch.workspace.at_hand():
            _work(attempt, batch)
    finally:
        # It may have been discarded, or stopped, while this worker was writing.
        stage = Import.objects.filter(pk=import_id).values_list("stage", flat=True).first()
        if stage is None:
            batch.workspace.delete()
        elif stage == Import.Stage.DONE:
            batch.workspace.keep_only_outcomes()


def _work(attempt: Attempt, batch: Import) -> None:
    space, targets, ends = batch.workspace, Targets.of(batch.study), time.monotonic() + SHIFT_S

    def before_each_case(fraction: float) -> None:
        attempt.report(fraction)
        if not Job.objects.filter(pk=attempt.job.pk, attempt=attempt.job.attempt).exists():
            raise LeaseLostError
        if time.monotonic() > ends:
            raise ShiftOverError

    if batch.stage == Import.Stage.SORTING:
        with space.unpacking(batch.size):
            find_cases(space, targets.roles, attempt.report)
        if Import.objects.filter(pk=batch.pk, job=attempt.job).update(stage=Import.Stage.REVIEW):
            space.drop_upload()
        batch.stage = Import.Stage.REVIEW
    finished = False
    with suppress(ShiftOverError):
        if batch.stage == Import.Stage.REVIEW:
            check_cases(space, targets, before_each_case)
        else:
            add_cases(Table(batch.study, space), batch.by, before_each_case)
        finished = True
    with transaction.atomic():
        lock(batch.study)  # before the job's row, in the order that the services take them
        with attempt.finishing():
            batch.job = None
            if not finished:
                services.queue_work(batch)
            elif batch.stage == Import.Stage.ADDING:
                batch.stage = Import.Stage.DONE
            batch.save()
