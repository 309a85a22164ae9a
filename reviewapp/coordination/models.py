from django.db import models

from reviewapp.studies.models import Membership, Study


class Reminder(models.Model):
    """When a reader was last reminded of a study."""

    reader = models.OneToOneField(Membership, models.PROTECT, related_name="reminder")
    sent_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Reminder {self.pk}"


class Demo(models.Model):
    """Finds a demo's study again from a keyed hash of where its cases came from."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="+")
    source = models.CharField(max_length=64, unique=True)

    def __str__(self) -> str:
        return f"Demo {self.pk}"
