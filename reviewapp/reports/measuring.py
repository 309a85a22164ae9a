"""How far the workers have come with a study's masks."""

from dataclasses import dataclass

from django.db import transaction

from reviewapp.accounts.models import User
from reviewapp.audit import services as audit
from reviewapp.cases.models import case_code
from reviewapp.corrections.models import Correction
from reviewapp.errors import Refusal
from reviewapp.jobs import services as jobs
from reviewapp.jobs.models import Job
from reviewapp.studies.access import lock
from reviewapp.studies.models import Study


@dataclass(frozen=True)
class Measuring:
    """Case codes. `failed` gives each one's cause."""

    under_way: list[str]
    failed: dict[str, str]

    @property
    def unfinished(self) -> int:
        return len({*self.under_way, *self.failed})


def _unfinished(study: Study) -> list[tuple[str, Job]]:
    """Each job that has yet to store a correction or measure a case, with the case's code."""
    cases = study.cases.filter(excluded_reason="", practice=False)
    numbers = dict(cases.values_list("pk", "number"))
    measuring = Job.objects.filter(kind="measure").exclude(state=Job.State.DONE)
    found = [(job.keys["case_id"], job) for job in measuring]
    unstored = Correction.objects.filter(assignment__round__study=study, mask=None)
    for each in unstored.select_related("job", "assignment"):
        if each.job:
            found.append((each.assignment.case_id, each.job))
    return [(case_code(numbers[case]), job) for case, job in found if case in numbers]


def measuring(study: Study) -> Measuring:
    found = sorted(_unfinished(study), key=lambda each: each[0])
    return Measuring(
        under_way=sorted({code for code, job in found if job.state != Job.State.FAILED}),
        failed={code: job.error for code, job in found if job.state == Job.State.FAILED},
    )


@transaction.atomic
def retry_measuring(*, study: Study, by: User) -> None:
    lock(study)
    failed = [job for _, job in _unfinished(study) if job.state == Job.State.FAILED]
    if not failed:
        raise Refusal("Nothing has failed.")
    for job in failed:
        jobs.retry(job=job)
    audit.record(by, "measuring retried", study.pk, jobs=len(failed))
