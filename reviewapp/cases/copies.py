"""Putting one study's cases into another, without importing them again."""

from copy import copy
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model

from reviewapp.cases.models import Mask
from reviewapp.cases.seals import log_stored
from reviewapp.studies.models import Arm, Study

Row = TypeVar("Row", bound=Model)


def _saved_copy(row: Row, **changes: Any) -> Row:
    twin = copy(row)
    twin.pk = None
    for name, value in changes.items():
        setattr(twin, name, value)
    twin.save(force_insert=True)
    return twin


@transaction.atomic
def copy_cases(*, source: Study, target: Study) -> None:
    """Copy the arms, and the cases in use with their masks. Stored files are shared."""
    arms: dict[int | None, Arm] = {}
    for arm in sorted(source.arms.all(), key=lambda arm: (arm.base_id is not None, arm.pk)):
        arms[arm.pk] = _saved_copy(arm, study=target, base=arms.get(arm.base_id))
    cases = source.cases.filter(excluded_reason="").exclude(folder="")
    for case in cases.prefetch_related("masks", "steps"):
        twin = _saved_copy(case, study=target, admitted_at=None)
        masks: dict[int | None, Mask] = {}
        given = (mask for mask in case.masks.all() if mask.kind != Mask.Kind.CORRECTION)
        for mask in sorted(given, key=lambda mask: mask.pk):
            masks[mask.pk] = _saved_copy(
                mask, case=twin, arm=arms.get(mask.arm_id), parent=masks.get(mask.parent_id)
            )
        log_stored(twin, twin, *masks.values())
        for step in case.steps.all():
            if step.done:
                arm_twin, mask_twin = arms.get(step.arm_id), masks.get(step.mask_id)
                _saved_copy(step, case=twin, arm=arm_twin, mask=mask_twin, job=None)
