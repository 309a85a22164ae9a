from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models

from reviewapp.accounts.models import User
from reviewapp.jobs.models import Job
from reviewapp.studies.models import Study

if TYPE_CHECKING:
    from reviewapp.imports.workspace import Workspace


class Import(models.Model):
    """A study's import in progress. All that it knows of the files is in its workspace."""

    class Stage(models.TextChoices):
        UPLOADING = "uploading"
        SORTING = "sorting"
        REVIEW = "review"
        ADDING = "adding"
        DONE = "done"

    study = models.OneToOneField(Study, models.PROTECT, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.UPLOADING)
    folder = models.CharField(max_length=32)
    size = models.PositiveBigIntegerField(help_text="Of the upload, in bytes.")
    received = models.PositiveBigIntegerField(default=0, help_text="How much of it is stored.")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    touched_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Import {self.pk}"

    @cached_property
    def workspace(self) -> "Workspace":
        from reviewapp.imports.buckets import shared_workspaces  # with every file format: slow

        return shared_workspaces()(self.folder)

    @property
    def working(self) -> bool:
        return self.job is not None and self.job.state in (Job.State.QUEUED, Job.State.RUNNING)
