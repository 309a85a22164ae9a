"""Cases from volumes that a worker has loaded already."""

from collections.abc import Mapping
from contextlib import ExitStack

from django.db import transaction

from inference.formats import read_image
from inference.formats.records import Loaded
from reviewapp.accounts.models import User
from reviewapp.audit import services as audit
from reviewapp.cases import pipeline
from reviewapp.cases.handlers import as_uploaded, fresh_folder, store_mask_files, store_scan_files
from reviewapp.cases.identity import Identity
from reviewapp.cases.models import Case, Mask, Step
from reviewapp.cases.seals import log_stored
from reviewapp.cases.services import next_number, spelt_as_before
from reviewapp.cases.storage import read_stored
from reviewapp.errors import Refusal
from reviewapp.studies.access import BLINDED, lock
from reviewapp.studies.models import Arm

Masks = Mapping[tuple[str, Arm | None], Loaded]
"""By kind and arm."""
Authors = Mapping[str, str]
"""By the name of an arm. The empty name stands for the other masks that a person drew."""


def store_case(
    *, case: Case, by: User | None, scan: Loaded, masks: Masks, authors: Authors
) -> None:
    """Save a new case whole or not at all. The masks lie on the scan's grid."""
    with ExitStack() as folders:
        case.folder = folders.enter_context(fresh_folder("scans"))
        store_scan_files(case, scan)
        stored = _store_masks(folders, masks, authors)
        with transaction.atomic():
            lock(case.study, *BLINDED)
            twins = case.study.cases.filter(fingerprint=case.fingerprint)
            if any(Identity.of(twin).is_same(Identity.of(case)) for twin in twins):
                raise Refusal("Another import has just added this case.")
            case.number = next_number(case.study)
            case.group = spelt_as_before(case.study, case.group)
            case.save()
            case.steps.create(kind=Step.SCAN, done=True)
            _attach(case, stored)
            audit.record(by, "case added", case.study_id, case=case.pk)
            log_stored(case, case, *stored)


def complete_case(*, case: Case, by: User | None, masks: Masks, authors: Authors) -> None:
    """Give a case the masks that it lacks, before it joins the reading."""
    image = read_stored(read_image, case.image_file)
    placed = {role: mask.placed_on(image) for role, mask in masks.items()}
    with ExitStack() as folders:
        stored = _store_masks(folders, placed, authors)
        with transaction.atomic():
            lock(case.study, *BLINDED)
            case.refresh_from_db()
            held = (case.steps.filter(kind=kind, arm=arm, done=True) for kind, arm in masks)
            if case.admitted_at or case.excluded_reason or any(held):
                raise Refusal(f"{case} has changed meanwhile.")
            _attach(case, stored)
            audit.record(by, "case files replaced", case.study_id, case=case.pk)
            log_stored(case, *stored)


def _store_masks(folders: ExitStack, masks: Masks, authors: Authors) -> list[Mask]:
    stored = []
    for (kind, arm), given in masks.items():
        anyone = "" if arm and arm.by_machine else authors.get("", "")
        mask = Mask(kind=kind, arm=arm, author=authors.get(arm.name if arm else "", anyone))
        mask.folder = folders.enter_context(fresh_folder("masks"))
        voxels, mask.provenance = as_uploaded(mask, given)
        store_mask_files(mask, voxels)
        stored.append(mask)
    return stored


def _attach(case: Case, masks: list[Mask]) -> None:
    for mask in masks:
        for unfinished in case.steps.filter(kind=mask.kind, arm=mask.arm):
            pipeline.discard(unfinished)
        mask.case = case
        mask.save()
        case.steps.create(kind=mask.kind, arm=mask.arm, author=mask.author, done=True, mask=mask)
    pipeline.advance(case)
