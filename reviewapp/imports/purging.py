"""The hourly clearing of staging."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from reviewapp.cases.models import Step
from reviewapp.cases.storage import staging
from reviewapp.imports import services
from reviewapp.imports.models import Import
from reviewapp.imports.workspace import IMPORTS, remove, workspaces
from reviewapp.studies.access import lock
from reviewapp.studies.models import Study

FILES_KEPT = timedelta(hours=48)
LIST_KEPT = timedelta(days=30)
STRAYS_KEPT = timedelta(hours=24)
# An operator may have named a place that holds other things too.
_STAGED = re.compile(r"[0-9a-f]{32}(\.|$)")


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
    in_use = {f"{IMPORTS}/{name}" for name in Import.objects.values_list("folder", flat=True)}
    in_use |= set(Step.objects.exclude(staged="").values_list("staged", flat=True))
    root = workspaces().parent
    held = {path for path in (*root.glob("*"), *workspaces().glob("*")) if _STAGED.match(path.name)}
    _remove_old(held - {root / name for name in in_use})
    purge_scratch()
    if settings.STAGING_IN_S3:
        bucket: Any = staging()
        for name, written in bucket.walk():
            owner = "/".join(name.split("/")[:2])
            ours = _STAGED.match(owner.removeprefix(f"{IMPORTS}/"))
            if ours and owner not in in_use and timezone.now() - written > STRAYS_KEPT:
                bucket.delete(name)


def purge_scratch() -> None:
    """Each machine has a scratch folder of its own, which no other can clear."""
    _remove_old(Path(settings.FILE_UPLOAD_TEMP_DIR).glob("*"))


def _remove_old(paths: Iterable[Path]) -> None:
    oldest = (timezone.now() - STRAYS_KEPT).timestamp()
    for path in paths:
        with suppress(FileNotFoundError):
            # A running `segjury import` has no row, but keeps writing into its workspace's folders.
            if all(each.stat().st_mtime < oldest for each in (path, *path.glob("*"))):
                remove(path)
