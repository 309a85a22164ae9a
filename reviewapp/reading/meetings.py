"""A panel's sittings."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.audit import services as audit
from reviewapp.errors import Refusal
from reviewapp.reading.models import Meeting
from reviewapp.studies.access import lock
from reviewapp.studies.models import Role, Round, Specialty, Study

# A meeting that nobody ended must not lend its attendees to next week's verdicts.
LONGEST_MEETING = timedelta(hours=12)


def running_meeting(round: Round) -> Meeting | None:
    recent = timezone.now() - LONGEST_MEETING
    return round.meetings.filter(ended_at=None, started_at__gt=recent).first()


@transaction.atomic
def start_meeting(*, round: Round, by: User, attendees: list[dict[str, Any]]) -> Meeting:
    """Ends the last meeting. An attendee who is one of the study's readers is given by code."""
    study = round.study
    lock(study, Study.Stage.OPEN)
    if not study.rounds.filter(pk=round.pk, kind=Round.Kind.PANEL, closed_at=None).exists():
        raise Refusal("Only an open panel round can meet.")
    present = {attendee["specialty"] for attendee in attendees}
    if absent := [name for name in study.required_specialties if name not in present]:
        needed = " and ".join(f"a {Specialty(name).label.lower()}" for name in absent)
        raise Refusal(f"The protocol requires {needed} at each meeting.")
    people = [attendee["name"].casefold() for attendee in attendees]
    people += [attendee["reader"] for attendee in attendees if attendee.get("reader")]
    if len(set(people)) < len(people):
        raise Refusal("Someone is listed twice.")
    members = list(study.members.select_related("user"))
    end_meeting(round=round)
    scribe = next(member for member in members if member.user == by and not member.ended_at)
    meeting = round.meetings.create(scribe=scribe)
    for attendee in attendees:
        name, code = attendee["name"], attendee.get("reader")
        named = [m for m in members if m.code == code or m.user.name.casefold() == name.casefold()]
        member = next((m for m in named if m.role == Role.READER and code in (None, m.code)), None)
        if code and member is None:
            raise Refusal(f"This study has no reader {code}.")
        if named and member is None and not study.pilot:
            raise Refusal(
                f"{name} coordinates this study, so may write for the panel but not vote."
            )
        meeting.attendees.create(name=name, specialty=attendee["specialty"], member=member)
    audit.record(by, "meeting started", study.pk, meeting=meeting.pk)
    return meeting


def end_meeting(*, round: Round) -> None:
    round.meetings.filter(ended_at=None).update(ended_at=timezone.now())
