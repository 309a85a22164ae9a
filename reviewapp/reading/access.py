"""Whose an assignment is, and whether they may see it now."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Min, Q, QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.formats import date_format

from reviewapp.accounts.models import User
from reviewapp.allocation.models import Assignment
from reviewapp.allocation.services import standing
from reviewapp.cases.exposures import scans_not_blind
from reviewapp.cases.models import Exposure
from reviewapp.errors import Refusal
from reviewapp.reading.meetings import running_meeting
from reviewapp.studies.models import Membership, Role, Round, Task
from reviewapp.web.prepared import prepared

FINISHED = "You have finished this round, so its cases are closed to you."
CLOSED = "This round has closed."
ACCEPTED = "You have accepted this correction."
NOT_ITS_TURN = "Another correction of this scan comes first."
NO_MEETING = "Start a meeting first."
NOT_BLIND = "This case cannot be read blind by someone who has seen where its contours came from."


@dataclass(frozen=True)
class Wait:
    reason: str
    until: datetime | None = None


def assignments_of(user: User | int) -> QuerySet[Assignment]:
    """A reader's own, and those of the panels that they may write for."""
    roles = Membership.objects.filter(user=user, ended_at=None)
    panels = Round.objects.filter(
        Q(scribe__in=roles) | Q(study__in=roles.filter(role=Role.COORDINATOR).values("study")),
        kind=Round.Kind.PANEL,
    )
    return standing().filter(Q(reader__in=roles) | Q(round__in=panels))


def own_assignment(user: User, token: str) -> Assignment:
    """Someone else's token is the same 404 as an unknown one."""
    for assignment in _by_token(user.pk, token):
        return assignment
    raise Http404


@prepared
def _by_token(user_id: int, token: str) -> QuerySet[Assignment]:
    return assignments_of(user_id).select_related("round__study", "case").filter(token=token)


def watchers(round: Round, user: User) -> list[int] | None:
    """The readers with accounts who see the screen. None for a panel that is not meeting."""
    if round.kind != Round.Kind.PANEL:
        return [user.pk]
    meeting = running_meeting(round)
    if meeting is None:
        return None
    present = Q(pk__in=meeting.attendees.values("member")) | Q(user=user)
    readers = Membership.objects.filter(present, study=round.study_id, role=Role.READER)
    return list(readers.values_list("user", flat=True))


def require_sight(user: User, assignment: Assignment) -> None:
    if wait := waits(user, assignment.round, [assignment]).get(assignment.pk):
        raise Refusal(wait.reason)


def waits(user: User, round: Round, assignments: Sequence[Assignment]) -> dict[int, Wait]:
    """Why some of a round's assignments cannot be seen now, by their keys."""
    people = None if round.closed_at else watchers(round, user)
    if people is None:
        return {each.pk: Wait(CLOSED if round.closed_at else NO_MEETING) for each in assignments}
    known = set().union(*(scans_not_blind(round.study, person) for person in people))
    owed = _owed_ratings(round, people, assignments)
    washouts = _washouts(round, people, assignments)
    turns = _next_turns(round, user)

    def wait_of(assignment: Assignment) -> Wait | None:
        if assignment.locked_at:
            return Wait(FINISHED)
        if assignment.task == Task.CORRECT and assignment.answered:
            return Wait(ACCEPTED)
        if assignment.turn > turns.get(assignment.case_id, assignment.turn):
            return Wait(NOT_ITS_TURN)
        if assignment.case.fingerprint in known:
            return Wait(NOT_BLIND)
        return _order_wait(assignment, owed[assignment.case_id]) or washouts.get(assignment.pk)

    return {each.pk: wait for each in assignments if (wait := wait_of(each))}


def _next_turns(round: Round, user: User) -> dict[int, int]:
    """By case, the first correction that this person has not accepted."""
    if round.task != Task.CORRECT:
        return {}
    left = standing().filter(round=round, reader__user=user, answered=False, locked_at=None)
    return dict(left.values_list("case").annotate(first=Min("turn")))


def _order_wait(assignment: Assignment, owed: list[tuple[int, bool]]) -> Wait | None:
    """One's own rating of a case comes before a later round, a panel, a correction or a guess."""
    if assignment.task == Task.CORRECT and assignment.opened_at:
        return None  # a round that was added since must not strand the work
    is_own_rating = assignment.reader_id is not None and assignment.task == Task.RATE
    for number, by_panel in sorted(owed):
        if by_panel:
            return Wait(f"The panel gives its verdict first, in round {number}.")
        if number < assignment.round.number or not is_own_rating:
            who = "Each reader present must finish" if assignment.reader_id is None else "Finish"
            return Wait(f"{who} round {number} first.")
    return None


def _owed_ratings(
    round: Round, people: list[int], assignments: Sequence[Assignment]
) -> dict[int, list[tuple[int, bool]]]:
    """By case, the open rounds in which it can still be rated, and whether by a panel."""
    only = assignments[0].case_id if len(assignments) == 1 else None
    # A corrector may yet sit on an earlier panel.
    panels_before = round.number if round.task == Task.CORRECT else None
    owed = defaultdict(list)
    for person in people:
        for case_id, number, reader in _unfinished(round.study_id, person, only, panels_before):
            owed[case_id].append((number, reader is None))
    return owed


@prepared
def _unfinished(
    study_id: int, user_id: int, case_id: int | None, panels_before: int | None
) -> QuerySet[Assignment, tuple[int, int, int | None]]:
    raters = Q(reader__user=user_id)
    if panels_before is not None:
        raters |= Q(reader=None, answered=False, round__number__lt=panels_before)
    unfinished = standing().filter(
        raters,
        round__study=study_id,
        round__closed_at=None,
        task=Task.RATE,
        locked_at=None,
        case__practice=False,
    )
    if case_id is not None:
        unfinished = unfinished.filter(case=case_id)
    return unfinished.values_list("case", "round__number", "reader")


def _washouts(
    round: Round, people: list[int], assignments: Sequence[Assignment]
) -> dict[int, Wait]:
    """The washouts that are running. Each gates a person's first sight of an assignment only."""
    if not round.washout:
        return {}
    exposures = Exposure.objects.order_by("last_at")
    if len(assignments) == 1:
        exposures = exposures.filter(fingerprint=assignments[0].case.fingerprint)
    viewers = [exposures.filter(user=person) for person in people]
    if round.kind == Round.Kind.PANEL:
        # Most attendees have no account, so every panel counts as the same people.
        panels = Assignment.objects.filter(reader=None).values("token")
        former = Q(occasion__startswith=Exposure.FORMER_PANEL)
        viewers.append(exposures.filter(Q(occasion__in=panels) | former))
    sights: dict[tuple[int, str], dict[str, datetime]] = defaultdict(dict)
    for viewer, theirs in enumerate(viewers):
        for scan, occasion, at in theirs.values_list("fingerprint", "occasion", "last_at"):
            sights[viewer, scan][occasion] = at
    found = {}
    for assignment in assignments:
        seen = [sights[viewer, assignment.case.fingerprint] for viewer in range(len(viewers))]
        last = [max(each.values()) for each in seen if each and assignment.token not in each]
        gated = assignment.task != Task.GUESS and not assignment.case.practice
        if gated and last and (until := max(last) + round.washout) > timezone.now():
            when = date_format(timezone.localtime(until), "j M Y, H:i T")
            found[assignment.pk] = Wait(f"The washout for this case lasts until {when}.", until)
    return found
