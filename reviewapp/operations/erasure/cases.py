"""Erasing a withdrawn patient's case. Its allocation stays, as tombstones."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.audit import services as audit
from reviewapp.cases import pipeline
from reviewapp.cases.models import Case, Exposure, Mask, Step
from reviewapp.corrections.models import Correction, ToolRun, WorkingMask
from reviewapp.errors import Refusal
from reviewapp.imports.models import Import
from reviewapp.imports.outcomes import outcome_file, outcomes_in
from reviewapp.jobs.models import Job
from reviewapp.operations.erasure import scrubbing
from reviewapp.operations.evidence.verification import CASE_ERASED
from reviewapp.operations.evidence.witnesses import FREE_TEXT
from reviewapp.reading.models import Answer, Draft
from reviewapp.reports import figures
from reviewapp.reports.models import Measurement
from reviewapp.studies.access import coordinated_by, hold
from reviewapp.studies.models import Role, Study

WITHDREW = "the patient withdrew"
_BLANKED_IN_CASE = (
    "group modality fingerprint patient_hash series_hash facts notes folder checksum "
    "display_header slab_count withdrawal_reported_at"
)
_BLANKED_IN_MASK = "author provenance notes folder checksum box"


def _sharing(cases: Sequence[Case], *fields: str) -> QuerySet[Case]:
    """The cases that have one of these fields in common with one of `cases`."""
    alike = Q(pk__in=[case.pk for case in cases])
    for field in fields:
        alike |= Q(**{f"{field}__in": {getattr(case, field) for case in cases} - {""}})
    return (
        Case.objects.filter(alike, erased_at=None).select_related("study").order_by("study", "pk")
    )


def erased_with(case: Case, by: User | None) -> list[Case]:
    """The case, and its scan in the other studies of `by`. The host's operator has no `by`."""
    same_scan = _sharing([case], "fingerprint")
    return list(same_scan.filter(study__in=coordinated_by(by)) if by else same_scan)


def related_to(erased: Sequence[Case]) -> QuerySet[Case]:
    """The same scan or patient in any study. An ID can recur by chance, so a person decides."""
    related = _sharing(erased, "fingerprint", "patient_hash")
    return related.exclude(pk__in=[case.pk for case in erased])


def undecided_withdrawals() -> QuerySet[Case]:
    return Case.objects.exclude(withdrawal_reported_at=None).order_by("study", "number")


def erase_case(*, case: Case, by: User | None) -> tuple[list[Case], bool]:
    """The cases that were erased, and whether the disk has been cleared of them yet."""
    with transaction.atomic():
        erased = _held(case, by)
        if not erased:
            raise Refusal(f"{case} has been erased already.")
        _report(related_to(erased))
        for each in erased:
            _erase(each)
            audit.record(by, CASE_ERASED, each.study_id, case=each.pk)
        for each in erased:  # exposures after drafts, in the order that readers lock them
            _keep_blinds(each)
            _strike_from_linking_list(each)
    figures.forget()
    return erased, scrubbing.scrub()


def _held(case: Case, by: User | None) -> list[Case]:
    """Hold each study concerned, also a follow-up that was made while we waited."""
    held: set[int] = set()
    while True:
        case.refresh_from_db()
        erased = erased_with(case, by)
        concerned = [*erased, *related_to(erased)]
        lacking = {each.study_id: each.study for each in concerned if each.study_id not in held}
        if not lacking:
            break
        for pk in sorted(lacking):
            hold(lacking[pk])
        held.update(lacking)
    unfinished = Import.objects.exclude(stage=Import.Stage.DONE)
    if batch := unfinished.filter(study__in={each.study_id for each in erased}).first():
        raise Refusal(
            f"“{batch.study}” has an import under way, whose files may be this patient's too. "
            "Finish or discard it first."
        )
    return erased


def _report(related: QuerySet[Case]) -> None:
    for case in related.filter(withdrawal_reported_at=None):
        case.withdrawal_reported_at = timezone.now()
        case.save(update_fields=["withdrawal_reported_at"])
        audit.record(None, "withdrawal reported", case.study_id, case=case.pk)


@transaction.atomic
def keep_case(*, case: Case, by: User) -> None:
    """The withdrawal that was reported does not cover this case."""
    hold(case.study)
    if not undecided_withdrawals().filter(pk=case.pk).update(withdrawal_reported_at=None):
        raise Refusal(f"No withdrawal has been reported for {case}.")
    audit.record(by, "case kept", case.study_id, case=case.pk)


def remember_coordinators(study: Study, fingerprints: Iterable[str]) -> None:
    """That they cannot read these scans blind must outlast the cases from which it follows."""
    users = study.members.filter(role=Role.COORDINATOR).values_list("user", flat=True)
    now = timezone.now()
    sight = {"occasion": f"study {study.pk}", "named": True, "first_at": now, "last_at": now}
    Exposure.objects.bulk_create(
        (
            Exposure(user_id=user, fingerprint=each, **sight)
            for each in fingerprints
            for user in users
        ),
        ignore_conflicts=True,
    )


def _keep_blinds(case: Case) -> None:
    """Who saw the scan stays on record only while another study has it."""
    if case.fingerprint and Case.objects.filter(fingerprint=case.fingerprint).exists():
        remember_coordinators(case.study, [case.fingerprint])
    else:
        Exposure.objects.filter(fingerprint=case.fingerprint).delete()


def cancel_work(cases: QuerySet[Case]) -> None:
    """A worker that loses its job cannot commit, and removes what it has written."""
    steps = Step.objects.filter(case__in=cases)
    for step in steps.exclude(staged=""):
        pipeline.unstage(step)
    Job.objects.filter(pk__in=steps.values("job")).delete()
    steps.delete()
    # These first: one that finishes meanwhile queues another job.
    corrections = Correction.objects.filter(assignment__case__in=cases)
    Job.objects.filter(pk__in=corrections.values("job")).delete()
    Job.objects.filter(keys__case_id__in=list(cases.values_list("pk", flat=True))).delete()
    ToolRun.objects.filter(assignment__case__in=cases).delete()


def _erase(case: Case) -> None:
    cancel_work(Case.objects.filter(pk=case.pk))
    Draft.objects.filter(assignment__case=case).delete()
    WorkingMask.objects.filter(assignment__case=case).delete()
    scrubbing.note_leftovers([case.folder, *case.masks.values_list("folder", flat=True)])
    Answer.objects.filter(submission__assignment__case=case, question__kind__in=FREE_TEXT).delete()
    Correction.objects.filter(assignment__case=case).update(sizes={})
    Measurement.objects.filter(mask__case=case).delete()
    case.study.deviations.filter(what__startswith=f"{case} ").update(reason="Erased with the case.")
    case.masks.update(**_blanks(Mask(), _BLANKED_IN_MASK))
    Case.objects.filter(pk=case.pk).update(
        **_blanks(Case(), _BLANKED_IN_CASE), excluded_reason=WITHDREW, erased_at=timezone.now()
    )


def _blanks(empty: Case | Mask, fields: str) -> dict[str, object]:
    return {name: getattr(empty, name) for name in fields.split()}


def _strike_from_linking_list(case: Case) -> None:
    """Also from the lines of files that were refused or left out, which have an ID but no code."""
    for batch in Import.objects.filter(study=case.study_id):
        space = batch.workspace
        space.keep_only_outcomes()
        outcomes = list(outcomes_in(space))
        patient = {each.patient_id for each in outcomes if each.code == case.code} - {""}
        for each in outcomes:
            if each.code == case.code or (not each.code and each.patient_id in patient):
                space.forget(outcome_file(each.number))
