"""The revealed assignments, each with its final answers and its sources."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import QuerySet

from reviewapp.allocation import key
from reviewapp.allocation.models import Assignment
from reviewapp.allocation.services import standing
from reviewapp.cases.models import Case, case_code
from reviewapp.errors import Refusal
from reviewapp.reading.models import Answer, Submission
from reviewapp.reading.questionnaire import UNREADABLE, Values, field_name
from reviewapp.studies.models import Round, Study

STILL_BLIND = "The study is still blind. Unblind it, or release a closed round."


class Submitted(NamedTuple):
    version: int | None = None
    active_ms: int | None = None
    slices_seen: int | None = None
    meeting: int | None = None


@dataclass(slots=True)
class Read:
    """An unanswered one has no `values`."""

    assignment: int
    case: str
    group: str
    reader: str
    round: Round
    task: str
    turn: int
    sources: list[key.Source]
    values: Values = field(default_factory=dict)
    submitted: Submitted = field(default=Submitted())

    @property
    def unreadable(self) -> bool:
        return UNREADABLE in self.values

    def answer(self, question_key: str, letter: str | None = None) -> Any:
        """None where there is none. What was ticked on an unreadable case does not count."""
        if UNREADABLE in self.values:
            return None
        return self.values.get(field_name(question_key, letter))


def legible(group: str) -> str:
    """The statistics refuse this sign, as the mark of a table saved in the wrong encoding."""
    return group.replace("\N{REPLACEMENT CHARACTER}", "?")


def revealed_assignments(study: Study) -> QuerySet[Assignment]:
    """Those of practice cases and excluded cases are left out."""
    return standing().filter(round__in=key.revealed_rounds(study), case__practice=False)


def revealed_reads(study: Study, case: Case | None = None) -> list[Read]:
    """Of the study, or of one of its cases. Late answers are left out."""
    rounds = {round.pk: round for round in key.revealed_rounds(study)}
    if not rounds:
        raise Refusal(STILL_BLIND)
    readers = {member.pk: member.code for member in study.members.all()}
    sources = key.sources(study, case)
    # By these rounds, in case another is released meanwhile.
    assignments = revealed_assignments(study).filter(round__in=rounds)
    if case:
        assignments = assignments.filter(case=case)
    listed = assignments.order_by("case__number", "reader__number", "round__number", "pk")
    reads = {}
    for pk, number, group, reader, round, task, turn in listed.values_list(
        "pk", "case__number", "case__group", "reader", "round", "task", "turn"
    ):
        names = case_code(number), legible(group), readers.get(reader, "panel")
        reads[pk] = Read(pk, *names, rounds[round], task, turn, sources[pk])
    _fill_in(reads, Submission.objects.filter(assignment__in=assignments, late=False))
    return list(reads.values())


def _fill_in(reads: dict[int, Read], submissions: QuerySet[Submission]) -> None:
    values: dict[int, Values] = defaultdict(dict)
    answers = Answer.objects.filter(submission__in=submissions)
    for submission, question, letter, value in answers.values_list(
        "submission", "question__key", "slot__letter", "value"
    ):
        values[submission][field_name(question, letter)] = value
    # By version, so the latest stands.
    for pk, assignment, *facts in submissions.values_list("pk", "assignment", *Submitted._fields):
        read = reads[assignment]
        read.values, read.submitted = values[pk], Submitted(*facts)
