"""Adding, changing, closing and releasing rounds."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.audit import services as audit
from reviewapp.errors import Refusal
from reviewapp.stats.wording import time_span
from reviewapp.studies.access import BLINDED, lock
from reviewapp.studies.models import Membership, Role, Round, Study, Task
from reviewapp.studies.people import active_readers

MAX_ROUNDS = 20
CORRECTION_WASHOUT_DAYS = 35


def readers_of(round: Round) -> QuerySet[Membership]:
    readers = active_readers(round.study)
    return readers if round.all_readers else readers.filter(pk__in=round.readers.values("pk"))


@transaction.atomic
def add_round(
    *, study: Study, by: User, kind: str = Round.Kind.INDIVIDUAL, task: str = Task.RATE, **plan: Any
) -> Round:
    """A round added after the last one closed opens the study again."""
    lock(study, *BLINDED)
    if study.rounds.count() >= MAX_ROUNDS:
        raise Refusal(f"A study can have at most {MAX_ROUNDS} rounds.")
    if task == Task.CORRECT:
        if kind == Round.Kind.PANEL:
            raise Refusal("Corrections are made by one person at a time, not by a panel.")
        plan = {"washout_days": CORRECTION_WASHOUT_DAYS, **plan}
    number = 1 + (study.rounds.aggregate(last=Max("number"))["last"] or 0)
    round = study.rounds.create(number=number, kind=kind, task=task)
    _apply(round, **plan)
    if study.stage == Study.Stage.CLOSED:
        study.stage = Study.Stage.OPEN
        study.save(update_fields=["stage"])
    audit.record(by, "round added", study.pk, round=number)
    return round


@transaction.atomic
def change_round(*, round: Round, by: User, reason: str = "", **plan: Any) -> None:
    """In an open study a shorter washout needs a reason, and readers can only be added."""
    study = round.study
    lock(study, *BLINDED)
    round.refresh_from_db()
    if round.closed_at and set(plan) - {"together"}:
        raise Refusal(f"{round} is closed.")
    washout_days, readers = round.washout_days, set(readers_of(round))
    _apply(round, **plan)
    if study.stage != Study.Stage.DRAFT:
        if readers - set(readers_of(round)):
            raise Refusal("Readers cannot leave an open round. Withdraw them from the study.")
        if round.washout_days < washout_days:
            if not reason:
                raise Refusal("Give a reason for shortening the washout. The results state it.")
            what = f"{round}: washout cut from {time_span(washout_days)} to {round.washout_text}"
            study.deviations.create(what=what, reason=reason, by=by)
    audit.record(by, "round changed", study.pk, round=round.number, fields=" ".join(plan))


def _apply(round: Round, **plan: Any) -> None:
    study = round.study
    if plan.pop("primary", False) and not round.primary:
        lock(study, Study.Stage.DRAFT)
        study.rounds.update(primary=False)
        round.primary = True
    if "washout_days" in plan:
        round.washout = timedelta(seconds=int(plan.pop("washout_days") * 86400 + 0.5))
    if "readers" in plan:
        codes = plan.pop("readers")
        round.all_readers = not codes
        round.readers.set(_readers_named(study, codes or []))
    if "scribe" in plan:
        code = plan.pop("scribe")
        round.scribe = _readers_named(study, [code])[0] if code else None
    for name, value in plan.items():
        setattr(round, name, value)
    round.save()


def _readers_named(study: Study, codes: list[str]) -> list[Membership]:
    readers = {reader.code: reader for reader in study.members.filter(role=Role.READER)}
    if unknown := [code for code in codes if code.upper() not in readers]:
        raise Refusal(f"This study has no reader {unknown[0]}.")
    return [readers[code.upper()] for code in codes]


@transaction.atomic
def remove_round(*, round: Round, by: User) -> None:
    lock(round.study, Study.Stage.DRAFT)
    round.refresh_from_db()
    if round.primary:
        raise Refusal("This is the primary round. Make another one primary first.")
    audit.record(by, "round removed", round.study_id, round=round.number)
    round.delete()
    for later in round.study.rounds.filter(number__gt=round.number):
        later.number -= 1
        later.save(update_fields=["number"])


@transaction.atomic
def close_round(*, round: Round, by: User) -> None:
    """Ends its reading for good. Closing the last open round closes the study."""
    study = round.study
    lock(study, Study.Stage.OPEN)
    if not study.rounds.filter(pk=round.pk, closed_at=None).update(closed_at=timezone.now()):
        raise Refusal(f"{round} is closed already.")
    if not study.rounds.filter(closed_at=None).exists():
        study.stage = Study.Stage.CLOSED
        study.save(update_fields=["stage"])
    audit.record(by, "round closed", study.pk, round=round.number)


@transaction.atomic
def release_round(*, round: Round, by: User) -> None:
    """Show a closed round's results to the coordinators before the study is unblinded."""
    lock(round.study, Study.Stage.OPEN, Study.Stage.CLOSED)
    round.refresh_from_db()
    if round.closed_at is None:
        raise Refusal(f"{round} is still open, so only its progress can be shown.")
    if round.released_at is None:
        round.released_at = timezone.now()
        round.save(update_fields=["released_at"])
        audit.record(by, "round released", round.study_id, round=round.number)
