"""Linking the log's entries by their hashes, and checking the links."""

import hashlib
import json
from collections.abc import Iterator
from datetime import UTC
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import QuerySet

from reviewapp.audit.models import Entry

_LOCK = 0x5E6A0D17
_BATCH = 200


class Head(NamedTuple):
    position: int = 0
    digest: str = "0" * 64


def linked() -> QuerySet[Entry]:
    return Entry.objects.filter(position__isnull=False).order_by("position")


def head() -> Head:
    return Head(*linked().values_list("position", "digest").last() or ())


def digest_of(entry: Entry, previous: str) -> str:
    """Stored logs depend on this recipe, so it never changes. docs/data.md states it."""
    at = entry.at.astimezone(UTC).isoformat(timespec="microseconds")
    content = [previous, entry.position, at, entry.actor_id, entry.action, entry.study_id]
    text = json.dumps([*content, entry.details], sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def link_waiting() -> None:
    """Link the entries that have no place yet. It never waits for another process to do so.

    Whoever holds the chain looks again after letting go, so no entry is left behind.
    """
    waiting = Entry.objects.filter(position=None).order_by("pk")
    while waiting.exists():
        with transaction.atomic(savepoint=False):
            if not _take_chain():
                return
            position, digest = head()
            for entry in waiting[:_BATCH]:
                entry.position = position = position + 1
                entry.digest = digest = digest_of(entry, digest)
                entry.save(update_fields=["position", "digest"])


def _take_chain() -> bool:
    if connection.vendor == "sqlite":  # its transactions take turns anyway
        return True
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [_LOCK])
        return bool(cursor.fetchone()[0])


def breaks() -> Iterator[str]:
    """One line for each place at which the chain does not hold."""
    last = Head()
    for entry in linked().iterator():
        position = entry.position or 0
        if position != last.position + 1:
            first, final = last.position + 1, position - 1
            gone = f"entry {first} is" if first == final else f"entries {first} to {final} are"
            yield f"Audit {gone} missing."
        elif entry.digest != digest_of(entry, last.digest):
            yield f"Audit entry {position} ({entry.action}) does not match its hash."
        last = Head(position, entry.digest)
