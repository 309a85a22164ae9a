"""Which of a case's steps can run now. Callers hold the study's lock."""

from django.db import transaction

from reviewapp.cases.models import Case, Mask, Step
from reviewapp.cases.storage import staging
from reviewapp.jobs import services as jobs
from reviewapp.studies.models import Arm


def advance(case: Case) -> None:
    """Queue each step whose inputs exist: the scan first, a level set after its base."""
    if case.excluded_reason:
        return
    for arm in case.study.arms.exclude(source=Arm.Source.UPLOADED).exclude(steps__case=case):
        case.steps.create(kind=Mask.Kind.ARM, arm=arm)
    steps = list(case.steps.select_related("arm"))
    made = {step.arm_id for step in steps if step.done and step.arm_id}
    for step in steps:
        has_base = step.arm is None or step.arm.base_id is None or step.arm.base_id in made
        has_inputs = step.kind == Step.SCAN or (bool(case.folder) and has_base)
        if has_inputs and not step.done and step.job_id is None:
            step.job = jobs.enqueue("step", step_id=step.pk)
            step.save(update_fields=["job"])


def discard(step: Step) -> None:
    """Forget a step, and those computed from it. A worker that is on it loses its lease."""
    if step.arm:
        for dependent in step.case.steps.filter(arm__base=step.arm):
            discard(dependent)
    if step.job:
        jobs.cancel(job=step.job)
    unstage(step)
    step.delete()


def unstage(step: Step) -> None:
    if name := step.staged:
        # A failure must not look like the commit's, or its files would go. The purge tries again.
        transaction.on_commit(lambda: staging().delete(name), robust=True)
        Step.objects.filter(pk=step.pk).update(staged="")
        step.staged = ""
