from django.db import models


class Job(models.Model):
    """A piece of background work. This row is the truth; Celery carries only its key."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=40)
    queue = models.CharField(max_length=12)
    keys = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    # Only ever rises, so that it tells a worker whether the job is still its own.
    attempt = models.PositiveIntegerField(default=0)
    last_attempt = models.PositiveIntegerField()
    lease_until = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"


class Presence(models.Model):
    """A worker's last sign of life, for the operator's page."""

    name = models.CharField(max_length=200, unique=True, help_text="Its host and process ID.")
    queue = models.CharField(max_length=12)
    started_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
