"""Triggers with which the database itself keeps the log append-only.

They are not in a migration, since SQLite drops a table's triggers whenever one alters it.
"""

from typing import Any

from django.db import connection, transaction

REFUSED = "The audit log is append-only."
_CONTENT = ("id", "at", "actor_id", "action", "study_id", "details")


def _is_more_than_linking(differs: str) -> str:
    changes = (f"NEW.{column} {differs} OLD.{column}" for column in _CONTENT)
    return " OR ".join(["OLD.position IS NOT NULL", *changes])


_ABORT = f"BEGIN SELECT RAISE(ABORT, '{REFUSED}'); END"
_RAISE = "EXECUTE FUNCTION audit_refuse()"
_TRIGGERS = {
    "sqlite": {
        "audit_no_update": f"UPDATE ON audit_entry WHEN {_is_more_than_linking('IS NOT')} {_ABORT}",
        "audit_no_delete": f"DELETE ON audit_entry {_ABORT}",
        # INSERT OR REPLACE deletes a row without firing the trigger above.
        "audit_no_replace": "INSERT ON audit_entry WHEN EXISTS (SELECT 1 FROM audit_entry "
        f"WHERE id = NEW.id OR position = NEW.position) {_ABORT}",
    },
    "postgresql": {
        "audit_no_update": "UPDATE ON audit_entry FOR EACH ROW "
        f"WHEN ({_is_more_than_linking('IS DISTINCT FROM')}) {_RAISE}",
        "audit_no_delete": f"DELETE OR TRUNCATE ON audit_entry {_RAISE}",
    },
}
_INSTALLED = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": "SELECT tgname FROM pg_trigger WHERE tgrelid = 'audit_entry'::regclass",
}
_FUNCTION = f"""CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{REFUSED}'; END $$"""


def missing() -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(_INSTALLED[connection.vendor])
        installed = {name for (name,) in cursor.fetchall()}
    return [name for name in _TRIGGERS[connection.vendor] if name not in installed]


def install(**_: Any) -> None:
    """Where they are in place, as at most starts, this takes no lock."""
    if "audit_entry" not in connection.introspection.table_names() or not missing():
        return
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("LOCK TABLE audit_entry")  # two processes may start at once
            cursor.execute(_FUNCTION)
        for name in missing():
            cursor.execute(f"CREATE TRIGGER {name} BEFORE {_TRIGGERS[connection.vendor][name]}")


def lift() -> None:
    """For a migration that must rewrite the table, and for tests."""
    table = " ON audit_entry" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for name in _TRIGGERS[connection.vendor]:
            cursor.execute(f"DROP TRIGGER IF EXISTS {name}{table}")
