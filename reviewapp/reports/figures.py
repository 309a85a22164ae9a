"""The report's figures as pictures."""

import re
import secrets
from collections.abc import Mapping
from typing import Any

from django.core.cache import caches
from django.http import Http404

from reviewapp.reports.results import report_of
from reviewapp.stats.document import Figure
from reviewapp.studies.models import Study

TYPES = {"svg": "image/svg+xml", "png": "image/png"}
KEPT_SECONDS = 900


def _name(study: Study, key: str) -> str:
    """It changes with an erasure, since other processes have caches of their own."""
    return f"figures:{study.pk}:{study.cases.exclude(erased_at=None).count()}:{key}"


def forget() -> None:
    caches["memory"].clear()


def keep(study: Study, figures: Mapping[str, Figure]) -> str:
    """A key to a page's figures, so that each picture need not analyse the study again."""
    key = secrets.token_hex(8)
    caches["memory"].set(_name(study, key), figures, KEPT_SECONDS)
    return key


def picture(study: Study, name: str, suffix: Any, key: str = "") -> bytes:
    if suffix not in TYPES:
        raise Http404
    cache = caches["memory"]
    kept = cache.get(_name(study, key)) if re.fullmatch("[0-9a-f]{16}", key) else None
    figures: Mapping[str, Figure] = kept or report_of(study).figures
    if name not in figures:
        raise Http404
    return figures[name].render(suffix, "Pilot, not blind" if study.pilot else "")
