"""Opening a reading, submitting its answers, and finishing a round."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from reviewapp.accounts.models import User
from reviewapp.allocation import services as allocation
from reviewapp.allocation.models import Assignment
from reviewapp.audit import services as audit
from reviewapp.cases.exposures import record_sight
from reviewapp.errors import Refusal
from reviewapp.reading import meetings
from reviewapp.reading.access import FINISHED, own_assignment, require_sight, watchers
from reviewapp.reading.models import Answer, Draft, Submission
from reviewapp.reading.questionnaire import Values, field_name, questionnaire_of
from reviewapp.studies.access import lock, lock_for_reader
from reviewapp.studies.models import Study, Task
from reviewapp.web.prepared import prepared


def held_assignment(user: User, assignment: Assignment) -> Assignment:
    """The assignment as it is once any closing, unblinding or withdrawal under way is done."""
    lock(assignment.round.study)
    return own_assignment(user, assignment.token)


def _held_for_reader(user: User, assignment: Assignment) -> Assignment:
    """The same, for what changes only one reader's rows. A panel's may have several writers."""
    if assignment.reader_id is None:
        return held_assignment(user, assignment)
    lock_for_reader(assignment.round.study_id, assignment.reader_id)
    return own_assignment(user, assignment.token)


def _see(user: User, assignment: Assignment) -> None:
    require_sight(user, assignment)
    people = [user.pk, *(watchers(assignment.round, user) or [])]
    record_sight(user_ids=people, case=assignment.case, occasion=assignment.token)


@transaction.atomic
def open_reading(*, assignment: Assignment, user: User) -> Draft:
    assignment = _held_for_reader(user, assignment)
    _see(user, assignment)
    allocation.mark_opened(assignment=assignment)
    return Draft.objects.get_or_create(assignment=assignment)[0]


def held_draft(assignment: Assignment) -> Draft:
    for draft in _locked_drafts(assignment.pk):
        return draft
    raise Refusal("Open this case before answering it.")


@prepared
def _locked_drafts(assignment_id: int) -> QuerySet[Draft]:
    return Draft.objects.select_for_update().filter(assignment=assignment_id)


def submitted_values(assignment: Assignment) -> Values:
    """The latest version's answers, by field."""
    return {field_name(key, letter): value for key, letter, value in _latest(assignment.pk)}


@prepared
def _latest(assignment_id: int) -> QuerySet[Answer, tuple[str, str | None, Any]]:
    latest = Submission.objects.filter(assignment=assignment_id).order_by("-version")
    answers = Answer.objects.filter(submission__in=latest.values("pk")[:1])
    return answers.values_list("question__key", "slot__letter", "value")


@transaction.atomic
def submit(
    *, assignment: Assignment, user: User, values: Mapping[str, Any], key: str = ""
) -> Submission:
    """Store a new version, unless this request or these very answers are stored already.

    After the round has closed it is still stored, but marked late and never analysed.
    """
    assignment = _held_for_reader(user, assignment)
    if assignment.task == Task.CORRECT:
        raise Refusal("This case is to be corrected, not rated.")
    versions = list(assignment.submissions.all())
    if repeated := [version for version in versions if key and version.request_key == key]:
        return repeated[0]
    if assignment.locked_at:
        raise Refusal(FINISHED)
    draft = held_draft(assignment)
    late = assignment.round.closed_at is not None
    if not late:
        _see(user, assignment)
    questionnaire = questionnaire_of(assignment)
    draft.values, draft.unsaved = questionnaire.clean_all(values), False
    draft.save(update_fields=["values", "unsaved"])
    if versions and draft.values == submitted_values(assignment):
        return versions[-1]
    submission = assignment.submissions.create(
        version=len(versions) + 1,
        author=user,
        meeting=None if assignment.reader_id else meetings.running_meeting(assignment.round),
        request_key=key,
        late=late,
        active_ms=draft.active_ms,
        slices_seen=len(draft.slices_seen),
    )
    slots: dict[str | None, Any] = {slot.letter: slot for slot in assignment.slots.all()}
    Answer.objects.bulk_create(
        Answer(submission=submission, question=question, slot=slots.get(letter), value=value)
        for name, (question, letter) in questionnaire.fields().items()
        if (value := draft.values.get(name)) is not None
    )
    if not late:
        allocation.mark_answered(assignment=assignment)
    audit.record(user, "answered", assignment.round.study_id, submission=submission.pk)
    return submission


@transaction.atomic
def finish_round(*, assignment: Assignment, user: User, leave_unanswered: bool = False) -> None:
    """Make final the answers of the list that this assignment is in."""
    assignment = held_assignment(user, assignment)
    round, reader = assignment.round, assignment.reader
    lock(round.study, Study.Stage.OPEN)
    unlocked = allocation.standing().filter(reader=reader, locked_at=None, round__closed_at=None)
    listed = unlocked.filter(round=round, task=assignment.task)
    counted = listed.filter(case__practice=False)
    if amended := counted.filter(answered=True, draft__unsaved=True).first():
        raise Refusal(f"Case {amended.alias} has changes that you have not submitted.")
    if (left := counted.filter(answered=False).count()) and not leave_unanswered:
        raise Refusal(f"There are unanswered cases: {left}. Confirm that you leave them.")
    allocation.lock_assignments(assignments=listed)
    # Also the answers to excluded cases, which may be put back.
    answered = round.assignments.filter(reader=reader, task=assignment.task, answered=True)
    allocation.lock_assignments(assignments=answered)
    meetings.end_meeting(round=round)
    audit.record(user, "round finished", round.study_id, round=round.number, unanswered=left)
    if reader and round.study.ask_machine and not unlocked.exists():
        allocation.allocate_guesses(round=round, reader=reader, by=user)
