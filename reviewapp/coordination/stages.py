"""Opening a study, letting more cases and people in, and unblinding."""

from collections import Counter

from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.allocation.services import allocate, lock_assignments
from reviewapp.audit import services as audit
from reviewapp.cases import services as cases
from reviewapp.cases.exposures import scans_not_blind
from reviewapp.cases.models import Case
from reviewapp.cases.status import BLOCKED, READY, WORKING, CaseStatus, case_statuses
from reviewapp.errors import Refusal
from reviewapp.jobs import services as jobs
from reviewapp.studies import people
from reviewapp.studies.access import BLINDED, lock
from reviewapp.studies.models import Invitation, Membership, Role, Study


def blockers(study: Study, statuses: list[CaseStatus]) -> list[str]:
    """What keeps a draft from opening, or waiting cases from joining an open study."""
    found = []
    makers = list(study.arms.filter(compared=True).values_list("by_machine", flat=True))
    if len(makers) < 2:
        found.append("The study needs at least two arms.")
    if study.ask_machine and len(set(makers)) < 2:
        found.append("Asking which is the machine's needs a person's arm and a machine's.")
    states = Counter(status.state for status in statuses)
    if count := states[BLOCKED]:
        codes = [status.case.code for status in statuses if status.state == BLOCKED]
        listed = ", ".join(codes[:5]) + (" and others" if count > 5 else "")
        found.append(f"{listed} must be fixed, or excluded with a reason.")
    if count := states[WORKING]:
        found.append(f"{count} case{pluralize(count, ' is,s are')} still being prepared.")
    elif not states[BLOCKED]:
        ready = [status.case for status in statuses if status.state == READY]
        if study.stage == Study.Stage.DRAFT and all(case.practice for case in ready):
            which = " that is not for practice" if ready else ""
            found.append(f"The study needs at least one case{which}.")
        elif not ready:
            found.append("No case is waiting to join.")
    return found


def _admit(study: Study) -> int:
    if found := blockers(study, case_statuses(study)):
        raise Refusal(" ".join(found))
    waiting = study.cases.filter(admitted_at=None, excluded_reason="")
    for case_id in waiting.filter(practice=False).values_list("pk", flat=True):
        jobs.enqueue("measure", case_id=case_id)  # now, so that unblinding need not wait
    return waiting.update(admitted_at=timezone.now())


@transaction.atomic
def open_study(*, study: Study, by: User) -> None:
    """Fix the protocol and draw the allocation."""
    lock(study, Study.Stage.DRAFT)
    count = _admit(study)
    study.stage, study.opened_at = Study.Stage.OPEN, timezone.now()
    study.save(update_fields=["stage", "opened_at"])
    audit.record(by, "study opened", study.pk, cases=count)
    allocate(study=study, by=by)


@transaction.atomic
def admit_cases(*, study: Study, by: User) -> None:
    """Let the cases added since opening join the open rounds, as one batch."""
    lock(study, Study.Stage.OPEN)
    audit.record(by, "cases admitted", study.pk, cases=_admit(study))
    allocate(study=study, by=by)


@transaction.atomic
def restore_case(*, case: Case, by: User) -> None:
    lock(case.study)
    if Case.objects.filter(pk=case.pk).exclude(erased_at=None).exists():
        raise Refusal(f"{case} has been erased, so it cannot be put back.")
    cases.restore_case(case=case, by=by)
    allocate(study=case.study, by=by)


@transaction.atomic
def join(*, invitation: Invitation, user: User) -> None:
    member = people.use_invitation(invitation=invitation, user=user)
    if member and member.role == Role.READER:
        study = member.study
        scans = set(study.cases.exclude(fingerprint="").values_list("fingerprint", flat=True))
        if scans and scans <= scans_not_blind(study, user.pk):
            raise Refusal("You have coordinated these scans, so you cannot read them blind.")
        allocate(study=study, by=user)


@transaction.atomic
def withdraw_reader(*, reader: Membership, by: User, reason: str) -> None:
    """Their answers stay. Where cases are shared out, the others get those left unanswered."""
    study = reader.study
    lock(study, *BLINDED)
    if not people.active_readers(study).filter(pk=reader.pk).exists():
        raise Refusal(f"{reader} is not a reader of this study now.")
    people.end_membership(member=reader, by=by)
    lock_assignments(assignments=reader.assignments.all())
    if study.stage != Study.Stage.DRAFT:
        study.deviations.create(what=f"Reader {reader} was withdrawn", reason=reason, by=by)
    allocate(study=study, by=by)


@transaction.atomic
def unblind(*, study: Study, by: User) -> None:
    """End all reading and reveal the arms. It cannot be undone."""
    lock(study, Study.Stage.OPEN, Study.Stage.CLOSED)
    study.stage, study.unblinded_at = Study.Stage.UNBLINDED, timezone.now()
    study.save(update_fields=["stage", "unblinded_at"])
    study.rounds.filter(closed_at=None).update(closed_at=study.unblinded_at)
    audit.record(by, "study unblinded", study.pk)
