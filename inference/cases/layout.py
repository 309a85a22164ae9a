"""What the files of a case folder are called, and what its `case.json` says."""

import json
import unicodedata
from pathlib import PurePath

from inference.errors import ImagingError
from inference.formats import SUFFIXES

DETAILS_FILE = "case.json"
DETAILS_BYTES = 2**16


def plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()  # macOS decomposes accents


def split_name(file_name: str) -> tuple[str, str] | None:
    """The stem and suffix of a scan or mask file; None for any other file."""
    name = plain(PurePath(file_name).name)
    suffix = next((suffix for suffix in SUFFIXES if name.endswith(suffix)), None)
    if suffix is None or name.startswith("."):
        return None
    return name.removesuffix(suffix).strip(), suffix


def parse_details(content: bytes) -> dict[str, str]:
    """Those of `modality`, `group` and `patient` that are given, in any letter case."""
    try:
        given = json.loads(content)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise ImagingError(f"{DETAILS_FILE} is not a JSON object of at most 64 kB")
    details = {}
    for key, value in ((plain(name), value) for name, value in given.items()):
        if key in ("modality", "group", "patient") and value is not None:
            text = str(value).strip()
            if not isinstance(value, str | int) or not text.isprintable():
                raise ImagingError(f"{DETAILS_FILE} must give its {key} as one line of text")
            details[key] = text.upper() if key == "modality" else text
    if details.get("modality", "") not in ("", "CT", "MR"):
        raise ImagingError(f"{DETAILS_FILE} must give its modality as CT or MR")
    return details
