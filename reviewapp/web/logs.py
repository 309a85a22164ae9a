"""Log lines that hold no patient data and no tokens.

An exception's text may quote a file name, a header or a row, and a library's message may quote
those or a URL. So what is logged is where a thing happened and what kind it was, never its text.
"""

import errno
import logging
import logging.config
import re
import sys
import threading
import traceback
import warnings
from typing import Any

from pythonjsonlogger.json import JsonFormatter

OURS = "reviewapp."
# These never see a case or a request, but for the traceback that granian puts after a first line.
_PLUMBING = ("celery", "kombu", "multiprocessing", "_granian")
_PLACEHOLDER = re.compile(r"%(\(\w+\))?[-#0-9.]*[sradif]")

log = logging.getLogger(__name__)


def _kind(error: BaseException) -> str:
    number = error.errno if isinstance(error, OSError) else None
    code = errno.errorcode.get(number or 0) or getattr(error, "sqlstate", None)
    code = code or getattr(error, "sqlite_errorname", None)
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    return f"{name} {code}" if code else name


def _traceback(error: BaseException | None) -> str:
    parts: dict[int, str] = {}
    while error is not None and id(error) not in parts:
        frames = [
            f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        parts[id(error)] = "\n".join(["Traceback (most recent call last):", *frames, _kind(error)])
        error = error.__cause__ or error.__context__
    return "\n".join(reversed(parts.values()))


def _message(record: logging.LogRecord) -> str:
    if record.name.startswith(OURS):
        given = record.args if isinstance(record.args, tuple) else ()
        kinds = tuple(_kind(each) if isinstance(each, BaseException) else each for each in given)
        return str(record.msg) % kinds if kinds else str(record.msg)
    place = f"{record.filename}:{record.lineno}"
    if record.name.startswith(_PLUMBING):
        words = _PLACEHOLDER.sub("_", str(record.msg).strip().partition("\n")[0])
        return f"{words} ({place})"
    return f"A message from {place}, whose text is left out."


class Discreet(logging.Formatter):
    """Formats a new record that has only what may be kept, so no `extra` of a library's either."""

    def format(self, record: logging.LogRecord) -> str:
        kept = {name: getattr(record, name) for name in ("name", "levelname", "created", "process")}
        kept |= {"msecs": record.msecs, "msg": _message(record)}
        if record.name.startswith(OURS):
            kept |= getattr(record, "fields", {})
        if record.exc_info:
            kept["exc_text"] = _traceback(record.exc_info[1])
        return super().format(logging.makeLogRecord(kept))


class DiscreetJson(Discreet, JsonFormatter):
    pass


def _uncaught(kind: Any, error: BaseException | None, frames: Any) -> None:
    if kind is not SystemExit:
        log.error("An error was not caught.", exc_info=error)


def _warn(message: Any, category: type[Warning], filename: str, lineno: int, *_: Any) -> None:
    log.warning("%s at %s:%s", category.__name__, filename, lineno)


def configure(config: dict[str, Any]) -> None:
    """As JSON, the log also takes in what Python would print by itself."""
    logging.config.dictConfig(config)
    if config["handlers"]["stderr"]["formatter"] == "json":
        sys.excepthook = _uncaught
        threading.excepthook = lambda met: _uncaught(met.exc_type, met.exc_value, None)
        sys.unraisablehook = lambda met: _uncaught(met.exc_type, met.exc_value, None)
        warnings.showwarning = _warn  # type: ignore[assignment]
