from django.db import models


class Entry(models.Model):
    """Who did what, and when. It holds plain identifiers and no free text."""

    at = models.DateTimeField(auto_now_add=True)
    actor_id = models.BigIntegerField(null=True)
    action = models.CharField(max_length=40, db_index=True)
    study_id = models.BigIntegerField(null=True, db_index=True)
    details = models.JSONField(default=dict)
    # Set once, when the entry is linked into the chain.
    position = models.PositiveBigIntegerField(null=True, unique=True)
    digest = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.action
