"""Backing up a site."""

from datetime import datetime

from reviewapp.audit.models import Entry

BACKED_UP = "backed up"


def last_backup() -> datetime | None:
    """When the last complete archive was written."""
    return Entry.objects.filter(action=BACKED_UP).values_list("at", flat=True).order_by("pk").last()
