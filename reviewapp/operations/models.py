from django.db import models


class Leftover(models.Model):
    """What an erasure or a deletion has yet to remove, so that a crash cannot leave it behind."""

    folder = models.CharField(max_length=80, blank=True, help_text="Empty: the database's traces.")

    def __str__(self) -> str:
        return f"Leftover {self.pk}"
