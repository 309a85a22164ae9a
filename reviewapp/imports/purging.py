"""The hourly clearing of staging."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from reviewapp.cases.models import Step
from reviewapp.cases.storage import staging
from reviewapp.imports import services
from reviewapp.imports.models import Import
from reviewapp.imports.workspace import remove, workspaces
from reviewapp.studies.access import lock
from reviewapp.studies.models import Study

FILES_KEPT = timedelta(hours=48)
LIST_KEPT = timedelta(days=30)
STRAYS_KEPT = timedelta(hours=24)


def purge() -> None:
    for study in Study.objects.filter(pk__in=Import.objects.values("study")):
        with transaction.atomic():
            lock(study)
            if batch := Import.objects.filter(study=study).first():
                _purge_import(batch)
    _purge_strays()


def _purge_import(batch: Import) -> None:
    done = batch.stage == Import.Stage.DONE
    if timezone.now() - batch.touched_at > (LIST_KEPT if done else FILES_KEPT):
        services.end(batch=batch, by=None)
    elif done:
        batch.workspace.keep_only_outcomes()  # in case its worker died before doing so


def _purge_strays() -> None:
    """What a killed process left behind."""
    root, incoming = Path(staging().path("")), Path(settings.FILE_UPLOAD_TEMP_DIR)
    in_use = {workspaces(), incoming}
    in_use |= {workspaces() / name for name in Import.objects.values_list("folder", flat=True)}
    in_use |= {root / step.staged for step in Step.objects.exclude(staged="").only("staged")}
    oldest = (timezone.now() - STRAYS_KEPT).timestamp()
    for path in {*root.glob("*"), *incoming.glob("*"), *workspaces().glob("*")} - in_use:
        with suppress(FileNotFoundError):
            # A running `segjury import` has no row, but keeps writing into its workspace's folders.
            if all(each.stat().st_mtime < oldest for each in (path, *path.glob("*"))):
                remove(path)
