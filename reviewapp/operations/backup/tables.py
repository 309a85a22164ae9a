"""The database's rows in a form that either database can load, at the schema that wrote them."""

import base64
import gzip
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from typing import IO, Any
from uuid import UUID

from django.apps import apps
from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import AutoField, BinaryField, DurationField, Field, Model
from isal import igzip

from reviewapp.operations.backup.archives import DAMAGED, NEWER, ArchiveError

PART_BYTES = 2**21
LARGEST_PART_BYTES = 2**29
# Signed-in browsers, rate limits, workers' signs of life and tools' requests do not outlive a site.
_PASSING = ("django_session", "cache", "jobs_presence", "corrections_toolrun")
_MICROSECOND = timedelta(microseconds=1)


def _by_table(registry: Apps) -> dict[str, type[Model]]:
    models = registry.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in models if m._meta.managed and not m._meta.proxy}


def _fields(model: type[Model]) -> list[Field[Any, Any]]:
    return list(model._meta.local_concrete_fields)


def _quoted(*names: Any) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


def applied_migrations() -> list[tuple[str, str]]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def last_keys() -> dict[str, int]:
    """A deleted row's key must never be given out again, since the audit log still names it."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name, seq FROM sqlite_sequence")
            return {table: last for table, last in cursor.fetchall() if table in _by_table(apps)}
        found = {}
        for table, column in _counted(_by_table(apps)):
            sequence = "pg_get_serial_sequence(%s, %s)::regclass"
            cursor.execute(f"SELECT pg_sequence_last_value({sequence})", [table, column])
            found[table] = cursor.fetchone()[0]
        return {table: last for table, last in found.items() if last}


def _counted(models: dict[str, type[Model]]) -> Iterator[tuple[str, Any]]:
    for table, model in models.items():
        if isinstance(model._meta.pk, AutoField):
            yield table, model._meta.pk.column


def _portable(value: Any) -> Any:
    """As SQLite holds it. Both databases give JSON columns as text."""
    match value:
        case datetime():
            return str(value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value)
        case date():
            return str(value)
        case timedelta():
            return value // _MICROSECOND
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
        case UUID():
            return value.hex
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


def dump() -> Iterator[tuple[str, bytes]]:
    """Each table's rows, as named parts of a few megabytes."""
    for table, model in sorted(_by_table(apps).items()):
        if table not in _PASSING:
            columns = json.dumps([field.column for field in _fields(model)])
            for number, rows in enumerate(_parts(table, model), 1):
                text = f'{{"columns": {columns}, "rows": [{rows}]}}'
                yield (
                    f"database/{table}/{number:06}.json.gz",
                    igzip.compress(text.encode(), mtime=0),
                )


def _parts(table: str, model: type[Model]) -> Iterator[str]:
    fields = _fields(model)
    at_once = 4 if any(isinstance(field, BinaryField) for field in fields) else 500
    columns, key = _quoted(*(field.column for field in fields)), _quoted(model._meta.pk.column)
    batches, size = [], 0
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {columns} FROM {_quoted(table)} ORDER BY {key}")
        while rows := cursor.fetchmany(at_once):
            batches.append(json.dumps(rows, default=_portable, separators=(",", ":"))[1:-1])
            size += len(batches[-1])
            if size > PART_BYTES:
                yield ",".join(batches)
                batches, size = [], 0
    if batches:
        yield ",".join(batches)


class Loader:
    """Fills an empty database, at the schema of the release that made the archive."""

    def __init__(self, migrations: Iterable[Iterable[str]]) -> None:
        self._executor = MigrationExecutor(connection)
        self._targets: list[Any] = [tuple(each) for each in migrations]
        loader = self._executor.loader
        if unknown := [each for each in self._targets if each not in loader.disk_migrations]:
            raise ArchiveError(NEWER.format(f"it has the migration {'.'.join(unknown[0])}"))
        self._models: dict[str, type[Model]] = {}

    def create_tables(self) -> None:
        loader = self._executor.loader
        if any(each not in loader.graph.nodes for each in self._targets):
            # A later release squashed them.
            loader.replace_migrations = False  # type: ignore[attr-defined]
            loader.build_graph()
        plan = {step: None for each in self._targets for step in loader.graph.forwards_plan(each)}
        steps = [(loader.graph.nodes[step], False) for step in plan]
        self._models = _by_table(self._executor.migrate(self._targets, steps).apps)

    def clear(self) -> None:
        """Of rows that migrations made, which the archive has too."""
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":  # adding a foreign key made it immediate
                cursor.execute("SET CONSTRAINTS ALL DEFERRED")
            for table in self._models:
                cursor.execute(f"DELETE FROM {_quoted(table)}")

    def load(self, name: str, packed: IO[bytes]) -> None:
        table = name.split("/")[1]
        try:
            with gzip.open(packed) as file:
                part = json.loads(file.read(LARGEST_PART_BYTES))
            by_column = {field.column: field for field in _fields(self._models[table])}
            rows, fields = part["rows"], [by_column[column] for column in part["columns"]]
            for index, field in enumerate(fields):
                if convert := _converter(field):
                    for row in rows:
                        row[index] = None if row[index] is None else convert(row[index])
        except (OSError, EOFError, ValueError, LookupError, TypeError, zlib.error):
            raise ArchiveError(f"{DAMAGED}: {name} does not fit its table") from None
        _insert(f"{_quoted(table)} ({_quoted(*part['columns'])})", rows)

    def finish(self, last: dict[str, int]) -> None:
        connection.check_constraints()
        with connection.cursor() as cursor:
            for table, column in _counted(self._models):
                if table not in last:
                    continue
                if connection.vendor == "sqlite":
                    cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                    cursor.execute(
                        "INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last[table]]
                    )
                else:
                    statement = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
                    cursor.execute(statement, [table, column, max(1, last[table])])


def drop_all() -> None:
    """Undoes a restore into PostgreSQL that failed after its rows had been committed."""
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE {_quoted(*connection.introspection.table_names())} CASCADE")


def _converter(field: Field[Any, Any]) -> Callable[[Any], Any] | None:
    if isinstance(field, BinaryField):
        return base64.b64decode
    if isinstance(field, DurationField) and connection.vendor == "postgresql":
        return _MICROSECOND.__mul__
    return None


def _insert(target: str, rows: list[list[Any]]) -> None:
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            marks = ", ".join(["%s"] * len(rows[0]))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)
            return
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:  # Django's sessions are in UTC
            for row in rows:
                copy.write_row(row)
