from django.db import models

from reviewapp.accounts.models import User
from reviewapp.allocation.models import Assignment, Slot
from reviewapp.studies.models import Membership, Question, Round, Specialty


class Meeting(models.Model):
    """One sitting of a panel."""

    round = models.ForeignKey(Round, models.PROTECT, related_name="meetings")
    scribe = models.ForeignKey(Membership, models.PROTECT, related_name="+")
    started_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Meeting {self.pk}"


class Attendee(models.Model):
    meeting = models.ForeignKey(Meeting, models.PROTECT, related_name="attendees")
    name = models.CharField(max_length=150)
    specialty = models.CharField(max_length=24, choices=Specialty)
    member = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class Draft(models.Model):
    """A reading's working copy. It is never analysed."""

    assignment = models.OneToOneField(Assignment, models.PROTECT, related_name="draft")
    values = models.JSONField(default=dict)
    unsaved = models.BooleanField(default=False, help_text="It differs from the last submission.")
    position = models.JSONField(null=True)
    active_ms = models.PositiveBigIntegerField(default=0)
    slices_seen = models.JSONField(default=list)
    writers = models.JSONField(default=dict, help_text="The last change applied from each tab.")

    def __str__(self) -> str:
        return f"Draft {self.pk}"


class Submission(models.Model):
    """One version of a reading's answers. An amendment is a new one."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="submissions")
    version = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    meeting = models.ForeignKey(Meeting, models.PROTECT, null=True, related_name="submissions")
    request_key = models.CharField(max_length=64, blank=True)
    late = models.BooleanField(default=False, help_text="It came after the round had closed.")
    active_ms = models.PositiveBigIntegerField()
    slices_seen = models.PositiveIntegerField()
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["version"]
        constraints = [models.UniqueConstraint(fields=["assignment", "version"], name="version")]

    def __str__(self) -> str:
        return f"Version {self.version}"


class Answer(models.Model):
    submission = models.ForeignKey(Submission, models.PROTECT, related_name="answers")
    question = models.ForeignKey(Question, models.PROTECT, related_name="+")
    slot = models.ForeignKey(Slot, models.PROTECT, null=True, related_name="+")
    value = models.JSONField()

    def __str__(self) -> str:
        return f"Answer {self.pk}"
