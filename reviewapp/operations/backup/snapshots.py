"""Copies of an SQLite database in the home folder, made daily and before each migration."""

import logging
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils import timezone
from filelock import FileLock

from reviewapp.errors import Refusal

DAILY, BEFORE_MIGRATION = "daily", "before-migration"
KEPT = {DAILY: 7, BEFORE_MIGRATION: 3}

log = logging.getLogger(__name__)


def folder() -> Path:
    return Path(settings.HOME, "snapshots")


def _turn() -> FileLock:
    """So that a copy begun before an erasure cannot appear after it."""
    return FileLock(settings.HOME / "snapshots.lock")


def take(kind: str) -> None:
    with _turn():
        folder().mkdir(mode=0o700, exist_ok=True)
        partial = folder() / ".partial"
        try:
            _copy_to(partial)
            partial.replace(folder() / f"{kind}-{timezone.now():%Y-%m-%dT%H%M%SZ}.sqlite3")
        except (OSError, sqlite3.Error) as error:
            raise Refusal(f"{folder()}: no snapshot of the database: {error}.") from None
        finally:
            partial.unlink(missing_ok=True)
        for old in sorted(folder().glob(f"{kind}-*"))[: -KEPT[kind]]:
            old.unlink()


def _copy_to(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.touch(mode=0o600)
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=20)) as source:
        source.execute("VACUUM INTO ?", [str(path)])  # it reads only, and copies no freed page
    with path.open("rb") as file:
        os.fsync(file.fileno())


def take_daily() -> None:
    today = f"{DAILY}-{timezone.now():%Y-%m-%d}T*"
    if connection.vendor == "sqlite" and not any(folder().glob(today)):
        try:
            take(DAILY)
        except Refusal as refusal:  # the other chores may be what frees the disk
            log.error("%s", refusal)


def take_before_migration(plan: list[Any], **_: Any) -> None:
    """If it fails, so does the migration. A new database has nothing to keep."""
    if plan and connection.vendor == "sqlite" and connection.introspection.table_names():
        take(BEFORE_MIGRATION)


def discard_all() -> None:
    with _turn():
        if folder().exists():
            shutil.rmtree(folder())
