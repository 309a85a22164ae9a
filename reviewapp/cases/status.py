"""How far each case is from being readable."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from reviewapp.cases import overlap
from reviewapp.cases.models import Case, Step
from reviewapp.jobs.models import Job
from reviewapp.studies.models import Arm, Study

STATES = BLOCKED, WORKING, READY, READING, EXCLUDED = (
    "blocked",
    "working",
    "ready",
    "reading",
    "excluded",
)
_STEP_FIELDS = (
    "case",
    "kind",
    "arm",
    "done",
    "staged",
    "job__state",
    "job__progress",
    "job__error",
)


@dataclass(frozen=True)
class Problem:
    text: str
    file: str = ""
    """The stem of the file whose upload would mend it, if one would."""
    can_retry: bool = False

    def __str__(self) -> str:
        return self.text


@dataclass
class CaseStatus:
    case: Case
    state: str = READY
    progress: float = 1
    doing: str = ""
    problems: list[Problem] = field(default_factory=list)
    same_scan_as: str = ""
    flags: list[str] = field(default_factory=list)
    trained_arms: list[str] = field(default_factory=list)


def case_statuses(study: Study, only: Case | None = None) -> list[CaseStatus]:
    """The number of queries does not depend on the number of cases."""
    cases = study.cases.defer("display_header")
    if only:
        cases = cases.filter(pk=only.pk)
    arms = {arm.pk: arm for arm in study.arms.all()}
    steps = defaultdict(list)
    preparing = cases.filter(admitted_at=None, excluded_reason="")
    for step in Step.objects.filter(case__in=preparing).values(*_STEP_FIELDS):
        steps[step["case"]].append(dict(step))
    flags, trained = _mask_flags(cases, arms), overlap.trained_arms(cases, arms)
    first_with: dict[str, str] = {}
    statuses = []
    for case in cases:
        if case.excluded_reason:
            statuses.append(CaseStatus(case, EXCLUDED))
            continue
        status = CaseStatus(case, READING)
        if case.admitted_at is None:
            status = _preparation(case, steps[case.pk], arms)
        if case.fingerprint and first_with.setdefault(case.fingerprint, case.code) != case.code:
            status.same_scan_as = first_with[case.fingerprint]
        status.flags = [*case.notes, *flags[case.pk]]
        if case.pk in trained:
            status.trained_arms = trained[case.pk]
            status.flags.append(overlap.case_warning(status.trained_arms))
        statuses.append(status)
    return statuses


def _mask_flags(cases: QuerySet[Case], arms: dict[int, Arm]) -> dict[int, list[str]]:
    flags: dict[int, list[str]] = defaultdict(list)
    noted = Step.objects.filter(case__in=cases, mask__isnull=False).exclude(mask__notes=[])
    for case_id, kind, arm_id, notes in noted.values_list("case", "kind", "arm", "mask__notes"):
        name = f"Mask {arms[arm_id]}" if arm_id in arms else kind.capitalize()
        flags[case_id] += [f"{name}: {note}" for note in notes]
    return flags


def _preparation(case: Case, steps: list[dict[str, Any]], arms: dict[int, Arm]) -> CaseStatus:
    status = CaseStatus(case)
    if not any(step["kind"] == Step.SCAN for step in steps):
        status.problems.append(Problem("The scan is missing.", "image"))
    for step in steps:
        arm = arms.get(step["arm"])
        name = arm.name if arm else step["kind"]
        if step["job__state"] == Job.State.RUNNING:
            status.doing = name
        elif step["job__state"] == Job.State.FAILED:
            upload = arm is None or arm.source == Arm.Source.UPLOADED
            stem = {Step.SCAN: "image", "lesions": "lesion"}.get(name, name) if not arm else name
            text = f"{'Mask ' + name if arm else name.capitalize()}: {step['job__error']}"
            retry = bool(step["staged"]) or not upload
            status.problems.append(Problem(text, stem if upload else "", retry))
    present = {step["arm"] for step in steps}
    for arm in arms.values():
        if arm.pk not in present and arm.source == Arm.Source.UPLOADED:
            status.problems.append(Problem(f"Mask {arm.name}: there is no file.", arm.name))
    done = [1 if step["done"] else step["job__progress"] or 0 for step in steps]
    status.progress = sum(done) / max(len(done), 1)
    if status.problems:
        status.state = BLOCKED
    elif not all(step["done"] for step in steps) or not present >= set(arms):
        status.state = WORKING
    return status
