"""Telling an outage, which passes, from a fault, and answering a request that met either."""

import errno
import sqlite3
import sys
from collections.abc import Iterator
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

RETRY_AFTER_S = 2


class Trouble(NamedTuple):
    status: int
    text: str


DISK_FULL = Trouble(507, "The server's disk is full. Tell the operator, then try again.")
NO_DATABASE = Trouble(503, "The database is not answering. Try again in a moment.")
NO_FILE_STORE = Trouble(503, "The file store is not answering. Try again in a moment.")
FAULT = Trouble(500, "SegJury met an unexpected error. The operator's log has the details.")

_SQLITE = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_BUSY: NO_DATABASE,
    sqlite3.SQLITE_IOERR: NO_DATABASE,
    sqlite3.SQLITE_CANTOPEN: NO_DATABASE,
}
# SQLSTATE classes: no connection, a deadlock, too many clients, a server that is stopping.
_POSTGRES = ("08", "40", "53", "57")
_POSTGRES_DISK_FULL, _POSTGRES_IDLE_TOO_LONG = "53100", "25P03"


def outage_behind(error: BaseException | None) -> Trouble | None:
    """The outage that led to this error, if one did. The same work may succeed later."""
    return next(filter(None, map(_outage, _chain(error))), None)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _outage(error: BaseException) -> Trouble | None:
    import psycopg
    from botocore import exceptions as s3

    match error:
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return DISK_FULL
        case sqlite3.Error(sqlite_errorcode=code):
            return _SQLITE.get(code & 0xFF)  # the upper bits refine the code
        case psycopg.Error(sqlstate=str(state)):
            if state == _POSTGRES_DISK_FULL:
                return DISK_FULL
            passing = state.startswith(_POSTGRES) or state == _POSTGRES_IDLE_TOO_LONG
            return NO_DATABASE if passing else None
        case psycopg.OperationalError():  # without a state, it is the connection's own
            return NO_DATABASE
        case s3.ConnectionError() | s3.HTTPClientError():
            return NO_FILE_STORE
    return None


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it is handling the error."""
    return _response(request, outage_behind(sys.exception()) or FAULT)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django blames the request when it cannot store the session, whatever the cause."""
    outage = outage_behind(exception)
    return _response(request, outage) if outage else defaults.bad_request(request, exception)


def _response(request: HttpRequest, trouble: Trouble) -> HttpResponse:
    headers = {} if trouble == FAULT else {"Retry-After": str(RETRY_AFTER_S)}
    if request.path.startswith(("/api/", "/health")):
        return JsonResponse({"detail": trouble.text}, status=trouble.status, headers=headers)
    # Without the request, whose user is in the database.
    page = render_to_string("notice.html", {"title": "That did not work", "text": trouble.text})
    return HttpResponse(page, status=trouble.status, headers=headers)
