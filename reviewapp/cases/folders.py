"""What the files of a case folder mean. A mask's file name is its arm."""

import json
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from django.core.files import File

from inference.formats import SUFFIXES
from reviewapp.cases.models import Case, Mask, Step
from reviewapp.errors import Refusal
from reviewapp.studies.models import Arm

DETAILS_FILE = "case.json"
DETAILS_BYTES = 2**16
KINDS = {"image": Step.SCAN, "lesion": Mask.Kind.LESIONS, "reference": Mask.Kind.REFERENCE}
NO_SCAN = f"There is no scan. It must be named {' or '.join('image' + s for s in SUFFIXES)}."


@dataclass(frozen=True)
class Upload:
    kind: str
    arm: Arm | None
    suffix: str
    file: File[Any]


@dataclass
class CaseFolder:
    uploads: list[Upload] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)


def plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()  # macOS decomposes accents


def split_name(file_name: str) -> tuple[str, str] | None:
    """The stem and suffix of a scan or mask file; None for any other file."""
    name = plain(PurePath(file_name).name)
    suffix = next((suffix for suffix in SUFFIXES if name.endswith(suffix)), None)
    if suffix is None or name.startswith("."):
        return None
    return name.removesuffix(suffix).strip(), suffix


def sort_files(files: Iterable[File[Any]], arms: Iterable[Arm]) -> CaseFolder:
    uploaded = {plain(arm.name): arm for arm in arms if arm.source == Arm.Source.UPLOADED}
    folder = CaseFolder()
    stems = set()
    for file in files:
        name = PurePath(file.name or "").name
        stem, suffix = split_name(name) or ("", "")
        if plain(name) == DETAILS_FILE:
            folder.details = read_details(file)
        elif stem in stems:
            raise Refusal(f"Two files are named “{stem}”. Keep one.")
        elif stem in KINDS or stem in uploaded:
            stems.add(stem)
            kind = KINDS.get(stem, Mask.Kind.ARM)
            folder.uploads.append(Upload(kind, uploaded.get(stem), suffix, file))
        else:
            folder.unused.append(name)
    return folder


def read_details(file: File[Any]) -> dict[str, str]:
    try:
        given = json.loads(file.read(DETAILS_BYTES))
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise Refusal(f"{DETAILS_FILE} is not a JSON object of at most 64 kB.")
    details = {}
    for key, value in given.items():
        if plain(key) in ("modality", "group", "patient") and value is not None:
            text = str(value).strip()
            if not isinstance(value, str | int) or len(text) > 60 or not text.isprintable():
                raise Refusal(f"In {DETAILS_FILE}, {plain(key)} must be text of at most 60 signs.")
            details[plain(key)] = text.upper() if plain(key) == "modality" else text
    if details.get("modality", "") not in ("", *Case.Modality.values):
        raise Refusal(f"In {DETAILS_FILE}, the modality must be CT or MR.")
    return details
