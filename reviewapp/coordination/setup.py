"""Changes to a protocol that reach its cases or its allocation too."""

from typing import Any

from django.db import transaction

from reviewapp.accounts.models import User
from reviewapp.allocation.services import allocate
from reviewapp.cases import services as cases
from reviewapp.cases.copies import copy_cases
from reviewapp.cases.preview import request_preview
from reviewapp.cases.status import WORKING, case_statuses
from reviewapp.errors import Refusal
from reviewapp.studies import protocol, rounds
from reviewapp.studies.access import lock
from reviewapp.studies.models import Arm, Round, Study


@transaction.atomic
def start_study(*, by: User, **plan: Any) -> Study:
    study = protocol.create_study(by=by, **plan)
    request_preview()  # now, so that it does not wait behind the study's scans
    return study


@transaction.atomic
def start_follow_up(*, source: Study, by: User, **plan: Any) -> Study:
    """A draft study with the same cases, arms and contouring standard."""
    lock(source)
    if any(status.state == WORKING for status in case_statuses(source)):
        raise Refusal("Some cases are still being prepared. Wait until they are done.")
    inherited = {
        "design": source.design,
        "structure": source.structure,
        "standard": source.standard,
    }
    study = start_study(by=by, arms=[], follows=source, **{**inherited, **plan})
    copy_cases(source=source, target=study)
    cases.advance_all(study=study)
    return study


@transaction.atomic
def add_arm(*, study: Study, by: User, **plan: Any) -> Arm:
    arm = protocol.add_arm(study=study, by=by, **plan)
    cases.advance_all(study=study)
    return arm


@transaction.atomic
def remove_arm(*, arm: Arm, by: User) -> None:
    for unneeded in protocol.retire_arm(arm=arm, by=by):
        cases.delete_arm(arm=unneeded)


@transaction.atomic
def add_round(*, study: Study, by: User, **plan: Any) -> Round:
    round = rounds.add_round(study=study, by=by, **plan)
    allocate(study=study, by=by)
    return round


@transaction.atomic
def change_round(*, round: Round, by: User, **plan: Any) -> None:
    rounds.change_round(round=round, by=by, **plan)
    allocate(study=round.study, by=by)
