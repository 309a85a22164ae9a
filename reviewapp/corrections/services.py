"""Opening a correction, saving its work and accepting it."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.http import Http404
from django.utils import timezone

from inference.editing.snapshots import check_snapshot
from reviewapp.accounts.models import User
from reviewapp.allocation.models import Assignment
from reviewapp.allocation.services import mark_answered
from reviewapp.audit import services as audit
from reviewapp.cases.exposures import prolong_sight
from reviewapp.corrections.clock import Timeline, derive_times
from reviewapp.corrections.models import Correction, Event, Sitting, WorkingMask
from reviewapp.errors import Refusal
from reviewapp.jobs import services as jobs
from reviewapp.jobs.registry import INTERACTIVE
from reviewapp.reading.access import ACCEPTED, FINISHED, require_sight
from reviewapp.reading.answers import held_assignment, open_reading

MILLISECOND = timedelta(milliseconds=1)
OVERTAKEN = "This correction has been changed in another tab or on another computer."


@transaction.atomic
def open_sitting(*, assignment: Assignment, user: User) -> tuple[Sitting, WorkingMask]:
    """A new sitting, and the work so far."""
    # The study, the working mask, then the exposure: every path locks them in this order.
    assignment = held_assignment(user, assignment)
    working, _ = WorkingMask.objects.select_for_update().get_or_create(assignment=assignment)
    open_reading(assignment=assignment, user=user)
    sitting = assignment.sittings.create(
        key=secrets.token_hex(16), started_at=timezone.now(), revision=working.revision
    )
    jobs.enqueue("warm up", INTERACTIVE, case_id=assignment.case_id)
    return sitting, working


def _held(assignment: Assignment, key: str) -> tuple[WorkingMask, Sitting]:
    working = WorkingMask.objects.select_for_update().defer("snapshot")
    found = (
        working.filter(assignment=assignment).first(),
        assignment.sittings.filter(key=key).first(),
    )
    if found[0] is None or found[1] is None:
        raise Http404
    return found[0], found[1]


@transaction.atomic
def save_work(
    *,
    assignment: Assignment,
    user: User,
    sitting: str,
    now_ms: int,
    events: list[dict[str, Any]],
    snapshot: bytes | None,
    snapshot_number: int,
    seeds: Sequence[bytes] = (),
) -> None:
    """Store a sitting's latest mask and events. Sending the same again changes nothing."""
    working, own = _held(assignment, sitting)
    if Correction.objects.filter(assignment=assignment).exists():
        raise Refusal(ACCEPTED)
    if own.revision != working.revision:
        raise Refusal(OVERTAKEN)
    if snapshot is not None and snapshot_number > own.last_snapshot:
        for mask in (snapshot, *seeds):
            check_snapshot(mask, assignment.case.grid)
        own.last_snapshot = snapshot_number
        own.revision = _replace(working, snapshot, *seeds)
    # However the reader's clock runs, a sitting is no longer than it has been on ours.
    longest = max(0, (timezone.now() - own.started_at) // MILLISECOND)
    own.length_ms = max(own.length_ms, min(now_ms, longest))
    own.save()
    Event.objects.bulk_create(
        (
            Event(sitting=own, **event | {"at_ms": min(event["at_ms"], own.length_ms)})
            for event in events
        ),
        ignore_conflicts=True,
    )
    if events:
        prolong_sight(user_ids=[user.pk], occasion=assignment.token)


def _replace(
    working: WorkingMask, snapshot: bytes, inside: bytes | None = None, outside: bytes | None = None
) -> int:
    working.snapshot, working.inside_seeds, working.outside_seeds = snapshot, inside, outside
    working.revision += 1
    working.save()
    return working.revision


@transaction.atomic
def accept(*, assignment: Assignment, user: User, sitting: str, at_ms: int) -> Correction:
    """Make the saved work final, and stop the clock at the moment of the click."""
    assignment = held_assignment(user, assignment)
    working, own = _held(assignment, sitting)
    if own.revision != working.revision:
        raise Refusal(OVERTAKEN)
    if accepted := Correction.objects.filter(assignment=assignment).first():
        return accepted
    own.events.create(number=0, at_ms=min(at_ms, own.length_ms), kind="accept")
    times = derive_times(_timeline(each) for each in assignment.sittings.prefetch_related("events"))
    return _accept(assignment, user, **asdict(times))


def _timeline(sitting: Sitting) -> Timeline:
    # The acceptance has no number from the tab; it follows whatever happened at the same moment.
    events = sorted(sitting.events.all(), key=lambda event: event.kind == "accept")
    start_ms = round(sitting.started_at.timestamp() * 1000)
    return Timeline(start_ms, sitting.length_ms, [(event.at_ms, event.kind) for event in events])


@transaction.atomic
def accept_outside_work(
    *, assignment: Assignment, user: User, snapshot: bytes, minutes: float
) -> Correction:
    """A mask corrected in another program. Its time is the reader's word, and is kept apart."""
    assignment = held_assignment(user, assignment)
    if assignment.opened_at is None:
        raise Refusal("Open this case before correcting it.")
    if Correction.objects.filter(assignment=assignment).exists():
        raise Refusal(ACCEPTED)
    working, _ = WorkingMask.objects.select_for_update().get_or_create(assignment=assignment)
    _replace(working, snapshot)
    prolong_sight(user_ids=[user.pk], occasion=assignment.token)
    return _accept(assignment, user, self_reported_minutes=minutes)


def _accept(assignment: Assignment, user: User, **times: float) -> Correction:
    if assignment.locked_at:
        raise Refusal(FINISHED)
    late = assignment.round.closed_at is not None
    if not late:
        require_sight(user, assignment)
        mark_answered(assignment=assignment)
    correction = Correction.objects.create(assignment=assignment, author=user, late=late, **times)
    correction.job = jobs.enqueue("store correction", correction_id=correction.pk)
    correction.save(update_fields=["job"])
    audit.record(user, "correction accepted", assignment.round.study_id, correction=correction.pk)
    return correction
