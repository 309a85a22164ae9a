"""Queries that are turned into SQL once, for the requests that every reader makes all the time.

Building a query with joins takes Django many times longer than the database takes to answer it.
"""

from collections.abc import Callable
from copy import copy
from functools import cache, wraps
from typing import Any, NoReturn, TypeVar

from django.db import connections
from django.db.models import Expression, QuerySet
from django.db.transaction import TransactionManagementError

Row = TypeVar("Row")


class Argument(Expression):
    """A place in the SQL. It has no value that Python or a lookup could change or act on."""

    def __init__(self, position: int) -> None:
        super().__init__()
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]

    def __str__(self) -> NoReturn:
        raise TypeError("A prepared query can only hand its arguments to filters.")


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Makes a function that builds a query into one that runs it. No row is ever cached.

    Each argument is an integer or a text, which `build` hands to a filter on a column of that kind,
    or None. None, 0 and "" reach `build` as they are, so it may build another query for them.
    Nothing else in the query may vary.
    """

    def compile_for(shape: tuple[Any, ...]) -> tuple[Any, ...]:
        queryset = build(*(each and Argument(at) for at, each in enumerate(shape)))
        compiler = queryset.query.get_compiler(queryset.db)
        return queryset, compiler, *compiler.as_sql()

    @cache
    def compiled(shape: tuple[Any, ...]) -> tuple[Any, ...]:
        queryset, compiler, sql, parameters = compile_for(shape)
        placed = {each.position for each in parameters if isinstance(each, Argument)}
        if len(placed) < shape.count(True):
            raise TypeError(f"An argument of {build.__name__} does not reach its SQL.")
        if compile_for(shape)[2:] != (sql, parameters):
            raise TypeError(f"{build.__name__} has a value, such as the time, that would go stale.")
        converters = compiler.get_converters([s[0] for s in compiler.select[: compiler.col_count]])
        compiler.get_converters = lambda _: converters
        return queryset, compiler, sql, parameters

    @wraps(build)
    def run(*values: int | str | None) -> list[Row]:
        template, shared, sql, parameters = compiled(tuple(each and True for each in values))
        filled = [values[p.position] if isinstance(p, Argument) else p for p in parameters]
        queryset, compiler = template.all(), copy(shared)
        compiler.connection = connections[queryset.db]  # this thread's
        if queryset.query.select_for_update and compiler.connection.get_autocommit():
            raise TransactionManagementError(f"{build.__name__} locks, so it needs a transaction.")
        compiler.as_sql = lambda: (sql, tuple(filled))
        # Should Django ever compile afresh, the driver would refuse an `Argument`.
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return run
