"""Drawing one block of assignments, and committing to it."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db.models import Max

from inference.display.colours import COLOUR_SETS
from reviewapp.accounts.models import User
from reviewapp.allocation.chance import balanced_orders, split_evenly
from reviewapp.allocation.models import Assignment, Block, Slot
from reviewapp.audit import services as audit
from reviewapp.cases.models import Case, Step
from reviewapp.studies.models import Arm, Membership, Round

LETTERS = "ABCD"
ALIAS_SIGNS = "23456789EFGHJKMNPQRSTVWXYZ"  # none that looks like another, or like a slot
SECRET = secrets.SystemRandom()


class Reading(NamedTuple):
    case: Case
    arms: Sequence[Arm]
    turn: int = 1


def draw_readings(cases: Sequence[Case], arms: Sequence[Arm], at_most: int) -> list[Reading]:
    """The cases in a random order, each arm being A equally often."""
    readings = [
        Reading(case, shown)
        for case, order in zip(cases, balanced_orders(arms, len(cases), SECRET), strict=True)
        for shown in split_evenly(order, at_most)
    ]
    return SECRET.sample(readings, len(readings))


def draw_corrections(cases: Sequence[Case], arms: Sequence[Arm], fixed: bool) -> list[Reading]:
    """One arm at a time. In a crossover each arm comes first in equally many cases."""
    orders = [list(arms)] * len(cases) if fixed else balanced_orders(arms, len(cases), SECRET)
    readings = [
        Reading(case, [arm], turn)
        for case, order in zip(cases, orders, strict=True)
        for turn, arm in enumerate(order[:1] if case.practice else order, 1)
    ]
    return sorted(SECRET.sample(readings, len(readings)), key=lambda reading: reading.turn)


def store_block(
    *,
    round: Round,
    reader: Membership | None,
    task: str,
    readings: Sequence[Reading],
    arms: Sequence[Arm],
    by: User,
) -> None:
    """Give the readings tokens, aliases and colours, and log a commitment to them."""
    if not readings:
        return
    block = Block.objects.create(round=round, salt=secrets.token_hex(16))
    last = round.assignments.filter(reader=reader).aggregate(last=Max("position"))["last"] or 0
    assignments = Assignment.objects.bulk_create(
        Assignment(
            block=block,
            round=round,
            case=case,
            reader=reader,
            task=task,
            token=secrets.token_hex(16),
            alias="".join(SECRET.choices(ALIAS_SIGNS, k=5)),
            position=position,
            turn=turn,
            complete=len(shown) == len(arms),
        )
        for position, (case, shown, turn) in enumerate(readings, last + 1)
    )
    steps = Step.objects.filter(case__study=round.study_id, arm__in=arms, done=True)
    masks = {(case, arm): mask for case, arm, mask in steps.values_list("case", "arm", "mask")}
    Slot.objects.bulk_create(
        slot
        for assignment, reading in zip(assignments, readings, strict=True)
        for slot in _slots(assignment, reading.arms, masks)
    )
    block.commitment = commitment(block)
    block.save(update_fields=["commitment"])
    audit.record(by, "block drawn", round.study_id, block=block.pk, commitment=block.commitment)


def draw_colours(count: int) -> list[str]:
    return SECRET.sample(SECRET.choice(COLOUR_SETS[count]), count)


def _slots(
    assignment: Assignment, arms: Sequence[Arm], masks: Mapping[tuple[int, int], int]
) -> Iterable[Slot]:
    for letter, colour, arm in zip(LETTERS, draw_colours(len(arms)), arms, strict=False):
        mask_id = masks[assignment.case_id, arm.pk]
        yield Slot(assignment=assignment, letter=letter, colour=colour, mask_id=mask_id)


def commitment(block: Block) -> str:
    """A salted hash of the stored draw. If it equals the audit log's, nothing was redrawn."""
    slots = Slot.objects.filter(assignment__block=block).order_by("assignment__position", "letter")
    drawn = [f"assignment__{name}" for name in ("round", "reader", "position", "case", "task")]
    rows = list(slots.values_list(*drawn, "letter", "colour", "mask"))
    return hashlib.sha256(json.dumps([block.salt, rows]).encode()).hexdigest()
