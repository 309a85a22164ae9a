"""What a person has to read."""

from dataclasses import dataclass
from itertools import groupby

from django.db.models import F, QuerySet

from reviewapp.accounts.models import User
from reviewapp.allocation.models import Assignment
from reviewapp.reading.access import Wait, assignments_of, waits
from reviewapp.studies.models import Round


@dataclass(frozen=True)
class Entry:
    token: str
    alias: str
    practice: bool
    state: str
    """`new`, `started`, `answered`, or `changed` where an amendment is not yet submitted."""
    wait: Wait | None


@dataclass(frozen=True)
class Worklist:
    """One person's unfinished assignments of one task in one round, in the order drawn."""

    round: Round
    task: str
    entries: list[Entry]

    @property
    def total(self) -> int:
        return sum(not entry.practice for entry in self.entries)

    @property
    def unanswered(self) -> int:
        return sum(not e.practice and e.state in ("new", "started") for e in self.entries)

    @property
    def answered(self) -> int:
        return self.total - self.unanswered

    @property
    def to_do(self) -> list[Entry]:
        """Practice is offered until a case that counts has been opened."""
        begun = any(entry.state != "new" and not entry.practice for entry in self.entries)
        return [e for e in self.entries if e.state != "answered" and not (begun and e.practice)]

    @property
    def next(self) -> Entry | None:
        """Where to go on."""
        return next((entry for entry in self.to_do if not entry.wait), None)

    @property
    def wait(self) -> Wait | None:
        """Why nothing can be read now, if that is so: the wait that ends first."""
        held = [entry.wait for entry in self.entries if entry.wait and entry.state != "answered"]
        if self.next or not held:
            return None
        timed = [wait for wait in held if wait.until]
        return min(timed, key=lambda wait: wait.until or 0) if timed else held[0]


def worklists(user: User, like: Assignment | None = None) -> list[Worklist]:
    """All of a person's lists, or only the one that `like` is in."""
    assignments = assignments_of(user).filter(locked_at=None, round__closed_at=None)
    if like:
        assignments = assignments.filter(round=like.round_id, task=like.task)
    rounds = Round.objects.filter(pk__in=assignments.values("round")).select_related("study")
    return [
        worklist
        for round in rounds.order_by("study", "number")
        for worklist in _of_round(user, round, assignments.filter(round=round))
    ]


def _of_round(user: User, round: Round, assignments: QuerySet[Assignment]) -> list[Worklist]:
    listed = list(
        assignments.select_related("case")
        .defer("case__display_header")
        .annotate(unsaved=F("draft__unsaved"))
        .order_by("-task", "-case__practice", "position")
    )
    for assignment in listed:
        assignment.round = round
    held = waits(user, round, listed)

    def entry(assignment: Assignment, unsaved: bool) -> Entry:
        state = "started" if assignment.opened_at else "new"
        if assignment.answered:
            state = "changed" if unsaved else "answered"
        practice = assignment.case.practice
        return Entry(assignment.token, assignment.alias, practice, state, held.get(assignment.pk))

    return [
        Worklist(round, task, [entry(each, each.unsaved) for each in group])
        for task, group in groupby(listed, lambda assignment: assignment.task)
    ]
