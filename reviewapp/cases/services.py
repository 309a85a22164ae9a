"""Adding, repairing and excluding cases."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils.crypto import salted_hmac

from reviewapp.accounts.models import User
from reviewapp.audit import services as audit
from reviewapp.cases import pipeline
from reviewapp.cases.folders import NO_SCAN, Upload, sort_files
from reviewapp.cases.models import Case, Mask, Step
from reviewapp.cases.storage import delete_folder, staging
from reviewapp.errors import Refusal
from reviewapp.jobs import services as jobs
from reviewapp.jobs.models import Job
from reviewapp.studies.access import BLINDED, lock
from reviewapp.studies.models import Arm, Study


def keyed_hash(kind: str, identifier: str) -> str:
    """Finds an identifier again without storing it."""
    if not identifier:
        return ""
    return salted_hmac(kind, identifier, settings.PATIENT_KEY, algorithm="sha256").hexdigest()


@contextmanager
def _staged(uploads: list[Upload]) -> Iterator[list[tuple[Upload, str]]]:
    """Copy the files before the transaction starts, and remove them if it is rolled back."""
    staged: list[tuple[Upload, str]] = []
    with ExitStack() as removal:
        for upload in uploads:
            name = staging().save(secrets.token_hex(16) + upload.suffix, upload.file)
            removal.callback(staging().delete, name)
            staged.append((upload, name))
        with transaction.atomic():
            yield staged
            removal.pop_all()  # a commit that fails may have gone through; if not, they are purged


def add_case(
    *,
    study: Study,
    by: User,
    files: Iterable[File[Any]],
    modality: str = "",
    group: str = "",
    practice: bool = False,
    author: str = "",
    series: str = "",
) -> tuple[Case, list[str]]:
    """A case from the files of a case folder, and the names of those that it has no use for."""
    folder = sort_files(files, study.arms.all())
    if not any(upload.kind == Step.SCAN for upload in folder.uploads):
        raise Refusal(NO_SCAN)
    with _staged(folder.uploads) as staged:
        lock(study, *BLINDED)
        case = study.cases.create(
            number=next_number(study),
            modality=folder.details.get("modality") or modality,
            group=spelt_as_before(study, folder.details.get("group") or group),
            practice=practice,
            patient_hash=keyed_hash("patient", folder.details.get("patient", "")),
            series_hash=keyed_hash("series", series),
        )
        _attach(case, staged, author)
        audit.record(by, "case added", study.pk, case=case.pk)
    return case, folder.unused


def next_number(study: Study) -> int:
    return 1 + int(study.cases.aggregate(last=Max("number"))["last"] or 0)


def cases_of_patient(study: Study, patient_id: str) -> QuerySet[Case]:
    """A case that came without a patient ID answers to the name of its folder."""
    name = patient_id.strip()
    by_folder = Q(patient_hash="", series_hash=keyed_hash("series", name))
    found = study.cases.filter(Q(patient_hash=keyed_hash("patient", name)) | by_folder)
    return found if name else found.none()


def find_patient(*, study: Study, by: User, patient_id: str) -> list[str]:
    """The codes of a patient's cases. The log keeps who asked and what they got, not the ID."""
    found = list(cases_of_patient(study, patient_id))
    audit.record(by, "patient looked up", study.pk, cases=" ".join(str(c.pk) for c in found))
    return [case.code for case in found]


@transaction.atomic
def name_author(*, case: Case, by: User | None, author: str, arm: Arm | None = None) -> None:
    """Who drew this arm's mask, or else each mask that was uploaded as a person's."""
    _lock_case(case)
    drawn = Q(arm=None) | Q(arm__source=Arm.Source.UPLOADED, arm__by_machine=False)
    steps = case.steps.filter(Q(arm=arm) if arm else drawn).exclude(kind=Step.SCAN)
    case.masks.filter(pk__in=steps.values("mask")).update(author=author)
    steps.update(author=author)
    audit.record(by, "contour author named", case.study_id, case=case.pk)


def spelt_as_before(study: Study, group: str) -> str:
    """So that "HCC" and "hcc" are one group."""
    known = study.cases.order_by().values_list("group", flat=True).distinct()
    return next((name for name in known if name.casefold() == group.casefold()), group)


def replace_files(
    *, case: Case, by: User, files: Iterable[File[Any]], author: str = ""
) -> list[str]:
    """Supply a missing file or replace a wrong one, before the case joins the reading."""
    folder = sort_files(files, case.study.arms.all())
    if not folder.uploads:
        raise Refusal("No file is named as the scan or as one of the study's uploaded arms.")
    with _staged(folder.uploads) as staged:
        _lock_case(case)
        if case.admitted_at or case.excluded_reason:
            raise Refusal("The files of a case that is being read, or is excluded, cannot change.")
        if case.folder and any(upload.kind == Step.SCAN for upload in folder.uploads):
            raise Refusal("A stored scan cannot change. Exclude this case and add a new one.")
        _attach(case, staged, author)
        audit.record(by, "case files replaced", case.study_id, case=case.pk)
    return folder.unused


def _attach(case: Case, staged: list[tuple[Upload, str]], author: str) -> None:
    for upload, name in staged:
        for earlier in case.steps.filter(kind=upload.kind, arm=upload.arm):
            pipeline.discard(earlier)
        case.steps.create(kind=upload.kind, arm=upload.arm, staged=name, author=author)
    pipeline.advance(case)


def _lock_case(case: Case) -> None:
    study = case.study
    lock(study, *BLINDED)
    case.refresh_from_db()


@transaction.atomic
def change_case(
    *, case: Case, by: User | None, group: str | None = None, practice: bool | None = None
) -> None:
    _lock_case(case)
    if practice not in (None, case.practice):
        if case.admitted_at:
            raise Refusal("Whether a case counts is fixed once it is being read.")
        case.practice = bool(practice)
    if group is not None:
        case.group = spelt_as_before(case.study, group)
    case.save(update_fields=["group", "practice"])
    audit.record(by, "case changed", case.study_id, case=case.pk)


@transaction.atomic
def retry_case(*, case: Case, by: User) -> None:
    _lock_case(case)
    failed = case.steps.filter(job__state=Job.State.FAILED).select_related("job", "arm")
    again = [step.job for step in failed if step.job and (step.staged or not step.is_upload)]
    if not again:
        raise Refusal("There is nothing to try again. A file that was refused must be replaced.")
    for job in again:
        jobs.retry(job=job)
    audit.record(by, "case retried", case.study_id, case=case.pk)


@transaction.atomic
def exclude_case(*, case: Case, by: User, reason: str) -> None:
    """Readers no longer see it, and the results count it as excluded."""
    _lock_case(case)
    if case.excluded_reason:
        raise Refusal(f"{case} is excluded already.")
    case.excluded_reason = reason
    case.save(update_fields=["excluded_reason"])
    while step := case.steps.filter(done=False).first():
        pipeline.discard(step)
    if case.admitted_at:
        what = f"{case} was excluded after it joined the reading"
        case.study.deviations.create(what=what, reason=reason, by=by)
    audit.record(by, "case excluded", case.study_id, case=case.pk)


@transaction.atomic
def restore_case(*, case: Case, by: User) -> None:
    _lock_case(case)
    if case.admitted_at and case.excluded_reason:
        what = f"{case} was put back into the reading"
        case.study.deviations.create(what=what, reason="Its exclusion was undone.", by=by)
    case.excluded_reason = ""
    case.save(update_fields=["excluded_reason"])
    pipeline.advance(case)
    audit.record(by, "case restored", case.study_id, case=case.pk)


@transaction.atomic
def advance_all(*, study: Study) -> None:
    """Start the work that a new arm brings."""
    lock(study)
    for case in study.cases.all():
        pipeline.advance(case)


@transaction.atomic
def delete_arm(*, arm: Arm) -> None:
    """Delete a draft study's arm with its masks, and the files that no other study shares."""
    for step in arm.steps.all():
        pipeline.discard(step)
    folders = set(arm.masks.values_list("folder", flat=True))
    arm.masks.all().delete()
    shared = Mask.objects.filter(folder__in=folders).values_list("folder", flat=True)
    for folder in folders - set(shared):
        transaction.on_commit(partial(delete_folder, folder))
    arm.delete()
