"""Mail to readers who have cases that they could read now."""

import logging
from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.audit import services as audit
from reviewapp.coordination.models import Reminder
from reviewapp.errors import Refusal
from reviewapp.reading.worklists import worklists
from reviewapp.studies.models import Membership, Round, Study
from reviewapp.studies.people import active_readers

NOTICE = timedelta(days=3)
BETWEEN_AUTOMATIC = timedelta(days=7)
BETWEEN_BY_HAND = timedelta(hours=1)

log = logging.getLogger(__name__)


def remind(*, study: Study, by: User | None) -> list[Membership]:
    """Returns who was written to. Without `by`, only those with a round that is nearly due."""
    if not settings.MAIL_CONFIGURED:
        raise Refusal("This site has no mail server. Its operator can set SEGJURY_EMAIL_URL.")
    soon = timezone.localdate() + NOTICE
    reminded = []
    for reader in active_readers(study).exclude(user__email=""):
        waiting = [
            worklist
            for worklist in worklists(reader.user)
            if worklist.round.study_id == study.pk and worklist.unanswered and worklist.next
            if by or (worklist.round.due_on and worklist.round.due_on <= soon)
        ]
        if waiting and _claim(reader, BETWEEN_BY_HAND if by else BETWEEN_AUTOMATIC):
            context = {"reader": reader, "worklists": waiting, "link": settings.SITE_URL}
            _send(reader, render_to_string("reading/reminder.txt", context))
            audit.record(by, "reader reminded", study.pk, member=reader.pk)
            reminded.append(reader)
    return reminded


def _claim(reader: Membership, gap: timedelta) -> bool:
    """Of several workers or clicks, only one gets to write."""
    now = timezone.now()
    _, first = Reminder.objects.get_or_create(reader=reader, defaults={"sent_at": now})
    due = Reminder.objects.filter(reader=reader, sent_at__lt=now - gap)
    return first or bool(due.update(sent_at=now))


def _send(reader: Membership, text: str) -> None:
    try:
        send_mail("SegJury: cases are waiting for you", text, None, [reader.user.email])
    except OSError as error:  # smtplib's errors are among these
        Reminder.objects.filter(reader=reader).delete()
        cause = type(error).__name__
        raise Refusal(f"The mail server did not take the reminder to {reader} ({cause}).") from None


def remind_of_due_rounds() -> None:
    if not settings.MAIL_CONFIGURED:
        return
    due = Round.objects.filter(closed_at=None, due_on__lte=timezone.localdate() + NOTICE)
    for study in Study.objects.filter(stage=Study.Stage.OPEN, pk__in=due.values("study")):
        try:
            remind(study=study, by=None)
        except Refusal as refusal:
            log.warning("Study %s: %s", study.pk, refusal)
