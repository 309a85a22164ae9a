"""What is logged, and how. `serve` and `worker` choose JSON unless told otherwise."""

from typing import Any

from reviewapp.errors import Refusal
from reviewapp.settings.base import env

_format = env.str("SEGJURY_LOG_FORMAT", "") or "text"
if _format not in ("json", "text"):
    raise Refusal("SEGJURY_LOG_FORMAT must be json or text.")

_to_root = {"handlers": [], "propagate": True}
LOGGING_CONFIG = "reviewapp.web.logs.configure"
LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {
            "()": "reviewapp.web.logs.Discreet",
            "fmt": "%(asctime)s %(levelname)s %(name)s %(message)s",
        },
        "json": {
            "()": "reviewapp.web.logs.DiscreetJson",
            "fmt": "%(levelname)s %(name)s %(process)s %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": "time",
        },
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "reviewapp": {"level": "INFO" if _format == "json" else "WARNING"},
        "django": {**_to_root, "level": "ERROR"},  # each request has a line of ours
        "_granian": {**_to_root, "level": "ERROR"},
        "multiprocessing": {"handlers": ["stderr"], "propagate": False},
        "nibabel": {"level": 100},  # it adds a handler that prints a file's header fields
    },
}
