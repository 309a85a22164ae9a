"""The key to the blind: which arm was in which slot."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import QuerySet

from reviewapp.allocation.models import Slot
from reviewapp.cases.models import Case
from reviewapp.studies.models import Arm, Round, Study


class Source(NamedTuple):
    letter: str
    arm: Arm
    author: str


def revealed_rounds(study: Study) -> QuerySet[Round]:
    rounds = study.rounds.all()
    return rounds if study.stage == Study.Stage.UNBLINDED else rounds.exclude(released_at=None)


def sources(study: Study, case: Case | None = None) -> dict[int, list[Source]]:
    """By assignment, in the order of the arms. It holds only the rounds that may be revealed."""
    arms = {arm.pk: arm for arm in study.arms.all()}
    slots = Slot.objects.filter(assignment__round__in=revealed_rounds(study)).order_by("mask__arm")
    if case:
        slots = slots.filter(assignment__case=case)
    found = defaultdict(list)
    for assignment, letter, arm, author in slots.values_list(
        "assignment", "letter", "mask__arm", "mask__author"
    ):
        found[assignment].append(Source(letter, arms[arm], author))
    return found
