from django.db import models

from reviewapp.cases.models import Case, Mask
from reviewapp.studies.models import Membership, Round, Task


class Block(models.Model):
    """Assignments drawn at one time for one reader, or the panel, in one round."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="+")
    salt = models.CharField(max_length=32)
    commitment = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.commitment


class Assignment(models.Model):
    """One look at one case. What was drawn never changes; the last four fields track its use."""

    block = models.ForeignKey(Block, models.PROTECT, related_name="assignments")
    round = models.ForeignKey(Round, models.PROTECT, related_name="assignments")
    case = models.ForeignKey(Case, models.PROTECT, related_name="assignments")
    reader = models.ForeignKey(
        Membership, models.PROTECT, null=True, related_name="assignments", help_text="Null: panel."
    )
    task = models.CharField(max_length=10, choices=Task)
    token = models.CharField(max_length=32, unique=True)
    alias = models.CharField(max_length=8)
    position = models.PositiveIntegerField()
    turn = models.PositiveSmallIntegerField(
        help_text="Which of a case's corrections it is, from 1."
    )
    complete = models.BooleanField(help_text="Whether it shows all of the study's arms.")
    opened_at = models.DateTimeField(null=True)
    answered = models.BooleanField(default=False)
    locked_at = models.DateTimeField(null=True, help_text="Its reader finished or was withdrawn.")
    passed_on_at = models.DateTimeField(null=True, help_text="Another reader took the case over.")

    def __str__(self) -> str:
        return self.alias


class Slot(models.Model):
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="slots")
    letter = models.CharField(max_length=1)
    colour = models.CharField(max_length=7)
    mask = models.ForeignKey(Mask, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["letter"]
        constraints = [models.UniqueConstraint(fields=["assignment", "letter"], name="slot_letter")]

    def __str__(self) -> str:
        return self.letter
