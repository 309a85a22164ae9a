"""Which workers are alive."""

import os
import socket
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from reviewapp.jobs.models import Presence

INTERVAL_S = 15
SILENT_AFTER = timedelta(seconds=3 * INTERVAL_S)
FORGOTTEN_AFTER = timedelta(days=1)


def announce(queue: str) -> None:
    now, name = timezone.now(), f"{socket.gethostname()}:{os.getpid()}"
    Presence.objects.update_or_create(name=name, defaults={"queue": queue, "seen_at": now})
    Presence.objects.filter(seen_at__lt=now - FORGOTTEN_AFTER).delete()


def alive() -> QuerySet[Presence]:
    return Presence.objects.filter(seen_at__gt=timezone.now() - SILENT_AFTER).order_by("name")
