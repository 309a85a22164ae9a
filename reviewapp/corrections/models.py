from django.db import models

from reviewapp.accounts.models import User
from reviewapp.allocation.models import Assignment
from reviewapp.cases.models import Mask
from reviewapp.jobs.models import Job


class WorkingMask(models.Model):
    """A correction under way. It is never analysed."""

    assignment = models.OneToOneField(Assignment, models.PROTECT, related_name="+")
    snapshot = models.BinaryField(null=True, help_text="The whole mask; null until it is edited.")
    inside_seeds = models.BinaryField(null=True)
    outside_seeds = models.BinaryField(null=True)
    revision = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"Revision {self.revision}"

    @property
    def seeds(self) -> list[bytes]:
        """Those that were painted but not yet grown."""
        return [bytes(each) for each in (self.inside_seeds, self.outside_seeds) if each]


class Sitting(models.Model):
    """One opening of a correction in one tab."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="sittings")
    key = models.CharField(max_length=32, unique=True)
    started_at = models.DateTimeField()
    length_ms = models.PositiveBigIntegerField(default=0)
    # It may save only while the working mask is still at this revision.
    revision = models.PositiveIntegerField()
    last_snapshot = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"Sitting {self.pk}"


class Event(models.Model):
    sitting = models.ForeignKey(Sitting, models.PROTECT, related_name="events")
    number = models.PositiveIntegerField()
    at_ms = models.PositiveBigIntegerField(help_text="From the sitting's start.")
    kind = models.CharField(max_length=10)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["sitting", "number"], name="event_number")]

    def __str__(self) -> str:
        return self.kind


class Correction(models.Model):
    """An accepted correction, with its three measured times or else a self-reported one."""

    assignment = models.OneToOneField(Assignment, models.PROTECT, related_name="correction")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    accepted_at = models.DateTimeField(auto_now_add=True)
    late = models.BooleanField(default=False, help_text="It came after the round had closed.")
    from_first_change_ms = models.PositiveBigIntegerField(null=True)
    from_opening_ms = models.PositiveBigIntegerField(null=True)
    active_ms = models.PositiveBigIntegerField(null=True)
    self_reported_minutes = models.FloatField(null=True)
    # A worker makes these two from the working mask, which no longer changes.
    mask = models.OneToOneField(Mask, models.PROTECT, null=True, related_name="correction")
    sizes = models.JSONField(default=dict)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Correction {self.pk}"


class ToolRun(models.Model):
    """A request to one of the editor's tools on the server. It lasts until its reply is sent."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="+")
    name = models.CharField(max_length=40)
    request = models.BinaryField()
    reply = models.BinaryField(null=True)

    def __str__(self) -> str:
        return self.name
