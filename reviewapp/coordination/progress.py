"""How far each reader has come. It says nothing of what they answered."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Q
from django.utils import timezone

from reviewapp.allocation.services import standing
from reviewapp.reading.models import Submission
from reviewapp.studies.models import Membership, Round, Study, Task


@dataclass(frozen=True)
class Progress:
    round: Round
    reader: Membership | None
    task: str
    assigned: int
    answered: int
    unsaved: int
    """Readings with a draft that was never submitted, or with an amendment that was not."""
    finished: bool
    last_answer_at: datetime | None

    @property
    def name(self) -> str:
        return self.reader.user.name if self.reader else "Panel"

    @property
    def withdrawn(self) -> bool:
        return bool(self.reader and self.reader.ended_at)

    @property
    def unanswered(self) -> int:
        return self.assigned - self.answered

    @property
    def unfinished(self) -> list[str]:
        """What would be lost if the round closed now."""
        if self.round.closed_at or self.finished:
            return []
        whose = f"{self.name}, round {self.round.number}"
        lost = []
        if self.unanswered:
            noun = "machine guesses" if self.task == Task.GUESS else "cases"
            lost.append(f"{whose}: {self.unanswered} of {self.assigned} {noun} unanswered.")
        if self.unsaved:
            lost.append(f"{whose}: {self.unsaved} with answers or changes that are not submitted.")
        if self.reader and self.task != Task.GUESS and self.round.study.ask_machine:
            lost.append(f"{whose}: not finished, so not yet asked which contour is the machine's.")
        return lost

    @property
    def overdue(self) -> bool:
        due = self.round.due_on
        running = not (self.finished or self.round.closed_at)
        return bool(running and self.unanswered and due and due < timezone.localdate())


def progress(study: Study) -> list[Progress]:
    """Practice cases are not counted."""
    rounds = {round.pk: round for round in study.rounds.all()}
    members = {member.pk: member for member in study.members.select_related("user", "reminder")}
    counted = standing().filter(round__in=rounds, case__practice=False)
    latest = {
        (round, reader, task): at
        for round, reader, task, at in Submission.objects.filter(assignment__round__in=rounds)
        .order_by()
        .values_list("assignment__round", "assignment__reader", "assignment__task")
        .annotate(last=Max("at"))
    }
    rows = (
        counted.values_list("round", "reader", "task")
        .annotate(
            assigned=Count("pk"),
            done=Count("pk", filter=Q(answered=True)),
            unsaved=Count("pk", filter=Q(draft__unsaved=True)),
            unlocked=Count("pk", filter=Q(locked_at=None)),
        )
        .order_by("round__number", "-task", "reader__number")
    )
    return [
        Progress(
            rounds[round],
            members.get(reader),
            task,
            assigned,
            answered,
            unsaved,
            finished=not unlocked,
            last_answer_at=latest.get((round, reader, task)),
        )
        for round, reader, task, assigned, answered, unsaved, unlocked in rows
    ]
