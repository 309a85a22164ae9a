"""The revealed assignments, each with its final answers and its sources."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F

from reviewapp.allocation import key
from reviewapp.allocation.services import standing
from reviewapp.cases.models import case_code
from reviewapp.errors import Refusal
from reviewapp.reading.models import Answer, Submission
from reviewapp.reading.questionnaire import UNREADABLE, Values, field_name
from reviewapp.studies.models import Round, Study

STILL_BLIND = "The study is still blind. Unblind it, or release a closed round."


@dataclass
class Read:
    """An unanswered one has no `values`."""

    case: str
    group: str
    reader: str
    round: Round
    task: str
    complete: bool
    sources: list[key.Source]
    values: Values = field(default_factory=dict)
    submission: dict[str, Any] = field(default_factory=dict)

    @property
    def unreadable(self) -> bool:
        return UNREADABLE in self.values

    def answer(self, question_key: str, letter: str | None = None) -> Any:
        """None where there is none. What was ticked on an unreadable case does not count."""
        return None if self.unreadable else self.values.get(field_name(question_key, letter))


def revealed_reads(study: Study) -> list[Read]:
    """Practice cases, excluded cases and late answers are left out."""
    rounds = {round.pk: round for round in key.revealed_rounds(study)}
    if not rounds:
        raise Refusal(STILL_BLIND)
    readers = {member.pk: member.code for member in study.members.all()}
    sources = key.sources(study)
    assignments = standing().filter(round__in=rounds, case__practice=False)
    listed = assignments.order_by("case__number", "reader__number", "round__number", "pk")
    reads = {
        pk: Read(
            case_code(number),
            group,
            readers.get(reader, "panel"),
            rounds[round],
            task,
            complete,
            sources[pk],
        )
        for pk, number, group, reader, round, task, complete in listed.values_list(
            "pk", "case__number", "case__group", "reader", "round", "task", "complete"
        )
    }
    submissions = Submission.objects.filter(assignment__in=assignments, late=False)
    values: dict[int, Values] = defaultdict(dict)
    answers = Answer.objects.filter(submission__in=submissions)
    for submission, question, letter, value in answers.values_list(
        "submission", "question__key", "slot__letter", "value"
    ):
        values[submission][field_name(question, letter)] = value
    for row in submissions.values(
        "assignment", "version", "active_ms", "slices_seen", "meeting", key=F("pk")
    ):  # by version, so the latest stands
        read = reads[row["assignment"]]
        read.values, read.submission = values[row["key"]], dict(row)
    return list(reads.values())
