"""The hourly clearing of staging."""

import re
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from reviewapp.cases.models import Step
from reviewapp.cases.storage import staging
from reviewapp.cases.strays import STRAYS_KEPT, purge_scratch, remove_old
from reviewapp.imports import services
from reviewapp.imports.models import Import
from reviewapp.imports.workspace import IMPORTS, workspaces
from reviewapp.studies.access import lock
from reviewapp.studies.models import Study

FILES_KEPT = timedelta(hours=48)
LIST_KEPT = timedelta(days=30)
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
    remove_old(held - {root / name for name in in_use})
    purge_scratch()
    if settings.STAGING_IN_S3:
        bucket: Any = staging()
        for name, written in bucket.walk():
            owner = "/".join(name.split("/")[:2])
            ours = _STAGED.match(owner.removeprefix(f"{IMPORTS}/"))
            if ours and owner not in in_use and timezone.now() - written > STRAYS_KEPT:
                bucket.delete(name)
