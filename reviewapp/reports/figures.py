"""The report's figures as pictures."""

import re
import secrets
from collections.abc import Mapping
from typing import Any

from django.core.cache import cache
from django.http import Http404

from reviewapp.reports.results import report_of
from reviewapp.stats.document import Figure
from reviewapp.studies.models import Study

TYPES = {"svg": "image/svg+xml", "png": "image/png"}
KEPT_SECONDS = 900


def keep(study: Study, figures: Mapping[str, Figure]) -> str:
    """A key to a page's figures, so that each picture need not analyse the study again."""
    key = secrets.token_hex(8)
    cache.set(f"figures:{study.pk}:{key}", figures, KEPT_SECONDS)
    return key


def picture(study: Study, name: str, suffix: Any, key: str = "") -> bytes:
    if suffix not in TYPES:
        raise Http404
    kept = cache.get(f"figures:{study.pk}:{key}") if re.fullmatch("[0-9a-f]{16}", key) else None
    figures: Mapping[str, Figure] = kept or report_of(study).figures
    if name not in figures:
        raise Http404
    return figures[name].render(suffix, "Pilot, not blind" if study.pilot else "")
