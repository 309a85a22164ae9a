"""Digests that go into the audit log, so that a later change to a row can be noticed.

Each is keyed, or an answer could be found by trying the few that are possible. What erasure removes
is keyed by the random name of the scan's folder, which erasure removes too. Stored logs depend on
these recipes: one that must change needs a new name in the entry's details.
"""

import hashlib
import hmac
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.db.models import Model

from reviewapp.allocation.models import Block, Slot
from reviewapp.corrections.models import Correction, WorkingMask
from reviewapp.reading.models import Answer, Submission
from reviewapp.studies.models import Question

FREE_TEXT = (Question.Kind.TEXT, Question.Kind.PINS)
ERASABLE = ("texts", "voxels")
_KEYS = ("pk", "assignment__block__salt", "assignment__case__folder")

Digests = dict[int, dict[str, str]]
"""By row, then by name."""


def _keyed(key: str, content: Any) -> str:
    def moment(at: datetime) -> str:
        return at.astimezone(UTC).isoformat(timespec="microseconds")

    text = json.dumps(content, sort_keys=True, default=moment)
    return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()


def of_submissions(ids: Iterable[int]) -> Digests:
    given: dict[tuple[int, bool], dict[str, Any]] = defaultdict(dict)
    answers = Answer.objects.filter(submission__in=ids).order_by("pk")
    for submission, kind, key, slot, value in answers.values_list(
        "submission", "question__kind", "question__key", "slot", "value"
    ):
        given[submission, kind in FREE_TEXT].setdefault(f"{key} {slot}", []).append(value)
    facts = ("assignment", "version", "author", "meeting", "late", "active_ms", "slices_seen", "at")
    rows = Submission.objects.filter(pk__in=ids).values_list(*_KEYS, *facts)
    return {
        pk: {
            "answers": _keyed(salt, [about, given[pk, False]]),
            "texts": _keyed(folder, [pk, given[pk, True]]),
        }
        for pk, salt, folder, *about in rows
    }


def of_corrections(ids: Iterable[int]) -> Digests:
    clocks = ("from_first_change_ms", "from_opening_ms", "active_ms", "self_reported_minutes")
    rows = Correction.objects.filter(pk__in=ids).values_list(
        *_KEYS, "assignment", "author", "late", "accepted_at", *clocks
    )
    working = WorkingMask.objects.filter(assignment__correction__in=ids)
    voxels = {
        assignment: hashlib.sha256(snapshot or b"").hexdigest()
        for assignment, snapshot in working.values_list("assignment", "snapshot").iterator(10)
    }
    return {
        pk: {"times": _keyed(salt, about), "voxels": _keyed(folder, [pk, voxels.get(about[0])])}
        for pk, salt, folder, *about in rows
    }


def of_blocks(ids: Iterable[int]) -> Digests:
    """A commitment fixes each slot's mask. This fixes each of those masks' arm, and its name."""
    arms = defaultdict(list)
    slots = Slot.objects.filter(assignment__block__in=ids).order_by("pk")
    for block, *mask in slots.values_list(
        "assignment__block", "mask", "mask__arm", "mask__arm__name"
    ):
        arms[block].append(mask)
    salts = Block.objects.filter(pk__in=ids).values_list("pk", "salt")
    return {pk: {"arms": _keyed(salt, arms[pk])} for pk, salt in salts}


class Witness(NamedTuple):
    model: type[Model]
    key: str
    """The detail that names the row."""
    digests: Callable[[Iterable[int]], Digests]

    def __call__(self, **details: Any) -> dict[str, str]:
        return self.digests([details[self.key]])[details[self.key]]


answered = Witness(Submission, "submission", of_submissions)
correction_accepted = Witness(Correction, "correction", of_corrections)
block_drawn = Witness(Block, "block", of_blocks)
