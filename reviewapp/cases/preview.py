"""A phantom with made-up contours, on which a coordinator sees what readers will see."""

import json
from typing import Any

from django.core.files.storage import default_storage

from reviewapp.cases.storage import read_bytes
from reviewapp.jobs import services as jobs
from reviewapp.jobs.models import Job

INDEX_FILE = "preview/index.json"


def find_preview() -> dict[str, Any] | None:
    """Its `folder`, display `header`, `slabs` and `box`; None until a worker has made it."""
    if not default_storage.exists(INDEX_FILE):
        return None
    return dict(json.loads(read_bytes(INDEX_FILE)))


def request_preview() -> None:
    under_way = Job.objects.filter(kind="preview", state__in=[Job.State.QUEUED, Job.State.RUNNING])
    if find_preview() is None and not under_way.exists():
        jobs.enqueue("preview")
