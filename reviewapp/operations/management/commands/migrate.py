"""Django's `migrate`, by one machine at a time, and never on a newer version's database."""

from typing import Any

from django.core.management.commands import migrate
from django.db import connection

from reviewapp.operations.machines import require_known_schema

LOCK = int.from_bytes(b"segjury")


class Command(migrate.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        self._ask("SELECT pg_advisory_lock(%s)")
        try:
            require_known_schema()
            super().handle(*args, **options)
        finally:
            self._ask("SELECT pg_advisory_unlock(%s)")

    def _ask(self, sql: str) -> None:
        if connection.vendor == "postgresql":  # SQLite has one machine, and its home's file lock
            with connection.cursor() as cursor:
                cursor.execute(sql, [LOCK])
