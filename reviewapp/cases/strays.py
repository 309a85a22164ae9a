"""Clearing away what a killed process left on this machine's disk."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

STRAYS_KEPT = timedelta(hours=24)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def remove_old(paths: Iterable[Path]) -> None:
    oldest = (timezone.now() - STRAYS_KEPT).timestamp()
    for path in paths:
        with suppress(FileNotFoundError):
            # A running `segjury import` has no row, but keeps writing into its workspace's folders.
            if all(each.stat().st_mtime < oldest for each in (path, *path.glob("*"))):
                remove(path)


def purge_scratch() -> None:
    """Each machine has a scratch folder of its own, which no other can clear."""
    remove_old(Path(settings.FILE_UPLOAD_TEMP_DIR).glob("*"))
