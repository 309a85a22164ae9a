"""Removing from the disk what has left the database: files, snapshots and freed pages."""

import logging
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing

from django.db import connection

from reviewapp.cases.storage import delete_folder
from reviewapp.operations import folders
from reviewapp.operations.backup import snapshots
from reviewapp.operations.models import Leftover

CHECKPOINT_TRIES = 20

log = logging.getLogger(__name__)


def note_leftovers(names: Iterable[str]) -> None:
    """Inside the transaction that lets go of these folders."""
    Leftover.objects.bulk_create(Leftover(folder=name) for name in {"", *names})


def scrub() -> bool:
    """Whether all is gone. What is not stays noted, and the hourly chore tries again."""
    noted = dict(Leftover.objects.values_list("pk", "folder"))
    if not noted:
        return True
    try:
        snapshots.discard_all()
        shared = {folder.name for folder in folders.referred_to()}
        for name in set(noted.values()) - shared - {""}:
            delete_folder(name)
        _forget([pk for pk, name in noted.items() if name])  # the names are traces too
        if connection.vendor == "sqlite":
            _rewrite_database()
        else:
            _vacuum_tables()
    except Exception:  # each kind of storage has errors of its own
        log.exception("Erased data is still on the disk. Removing it will be tried again.")
        return False
    _forget([pk for pk, name in noted.items() if not name])
    snapshots.take_daily()
    return True


def _forget(keys: list[int]) -> None:
    for start in range(0, len(keys), 5000):  # a query takes only so many values
        Leftover.objects.filter(pk__in=keys[start : start + 5000]).delete()


def _vacuum_tables() -> None:
    """Frees dead rows and renews the planner's samples of values. No reader or writer waits."""
    tables = map(connection.ops.quote_name, connection.introspection.django_table_names())
    with connection.cursor() as cursor:
        cursor.execute(f"VACUUM (ANALYZE, TRUNCATE false) {', '.join(tables)}")


def _rewrite_database() -> None:
    """Deleted rows stay in freed pages until a VACUUM, and in the WAL until it is truncated."""
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=20)) as database:
        database.execute("VACUUM")
        # Writers queue behind a checkpoint while it waits for readers, so each try is short.
        database.execute("PRAGMA busy_timeout = 100")
        for _ in range(CHECKPOINT_TRIES):
            busy, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not busy:
                return
            time.sleep(0.2)
    raise TimeoutError("A long read, such as a backup's, still needs the write-ahead log.")
