"""Markers are planted wherever an error's text could carry patient data or a token."""

import io
import json
import logging
import subprocess
import sys
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client

from reviewapp.jobs import leases, services
from reviewapp.jobs.registry import HANDLERS
from tests.server import environment

MARKER = "Marker-Patient-7"


@pytest.fixture(params=["json", "text"])
def logged(request):
    """What the real formatter has written."""
    config = settings.LOGGING["formatters"][request.param]
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(logging.config.DictConfigurator({}).configure_formatter(dict(config)))
    logging.getLogger().addHandler(handler)
    yield handler.stream.getvalue
    logging.getLogger().removeHandler(handler)


def open_a_missing_file(attempt):
    try:
        Path(f"/{MARKER}/scan.dcm").read_bytes()
    except OSError as error:
        raise ValueError(MARKER) from error


def run_bad_sql(attempt):
    connection.cursor().execute(f'select %s from "{MARKER}"', [MARKER])


@pytest.mark.parametrize(
    ("handler", "kind"),
    [("open_a_missing_file", "FileNotFoundError ENOENT"), ("run_bad_sql", "django.db.utils.")],
)
def test_a_failed_job_is_logged_by_place_and_kind(site, logged, monkeypatch, handler, kind):
    monkeypatch.setitem(HANDLERS, "faulty", f"{__name__}.{handler}")
    job = services.enqueue("faulty")
    leases.run(job.pk)
    assert all(part in logged() for part in (f"Job {job.pk} failed", kind, f"in {handler}"))
    assert MARKER not in logged()


def test_a_failed_request_is_logged_without_its_url(site, logged, monkeypatch):
    monkeypatch.setattr("reviewapp.coordination.joining.find_invitation", int)
    client = Client(raise_request_exception=False)
    assert client.get(f"/join/{MARKER}/?q={MARKER}").status_code == 500
    assert client.get("/sign-in/", HTTP_HOST=f"{MARKER}.test").status_code == 400
    assert all(part in logged() for part in ("ValueError", "in join", "DisallowedHost"))
    assert MARKER.lower() not in logged().lower()


LOOSE_ENDS = """
import logging, sys, threading, warnings
from reviewapp.site import load_django
load_django()
import nibabel
marker = sys.argv[1]
warnings.warn(marker)
logging.getLogger("nibabel.global").error(marker)
logging.getLogger("pydicom").warning(f"Invalid value {marker}", extra={"value": marker})
logging.getLogger("celery.app.trace").error("Task %(name)s raised", {"name": marker})
logging.getLogger("_granian").error(f"Application raised an exception\\nValueError: {marker}")
thread = threading.Thread(target=int, args=[marker])
thread.start()
thread.join()
int(marker)
"""


def test_what_python_and_libraries_print_by_themselves_is_json_too(tmp_path):
    given = environment(tmp_path, SEGJURY_LOG_FORMAT="json")
    command = [sys.executable, "-c", LOOSE_ENDS, MARKER]
    output = subprocess.run(command, env=given, capture_output=True, text=True).stderr
    loggers = [json.loads(line)["logger"].partition(".")[0] for line in output.splitlines()]
    assert loggers == ["reviewapp", "pydicom", "celery", "_granian", "reviewapp", "reviewapp"]
    assert MARKER not in output
