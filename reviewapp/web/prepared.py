"""Queries that are turned into SQL once, for the requests that every reader makes all the time.

Building a query with joins takes Django many times longer than the database takes to answer it.
"""

from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any, TypeVar

from django.db import connections
from django.db.models import QuerySet

Row = TypeVar("Row")


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Makes a function that builds a query into one that runs it. No row is ever cached.

    Positional arguments are keys or texts, which `build` must pass to its filters untouched.
    Keyword arguments may shape the query. Nothing else in it may vary, such as the time.
    """

    @cache
    def compiled(kinds: tuple[bool, ...], **shape: Any) -> tuple[Any, ...]:
        marks = [f"\ue000{at}" if text else 2**31 - 1 - at for at, text in enumerate(kinds)]
        queryset = build(*marks, **shape)
        compiler = queryset.query.get_compiler(queryset.db)
        return marks, queryset, compiler, *compiler.as_sql()

    def run(*values: int | str, **shape: Any) -> list[Row]:
        kinds = tuple(isinstance(value, str) for value in values)
        marks, template, template_compiler, sql, parameters = compiled(kinds, **shape)
        given = dict(zip(marks, values, strict=True))
        queryset, compiler = template.all(), copy(template_compiler)
        compiler.connection = connections[queryset.db]  # this thread's
        compiler.as_sql = lambda: (sql, tuple(given.get(each, each) for each in parameters))
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return run
