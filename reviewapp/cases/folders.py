"""What the files of a case folder mean. A mask's file name is its arm."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from django.core.files import File

from inference.cases.layout import DETAILS_BYTES, DETAILS_FILE, parse_details, plain, split_name
from inference.errors import ImagingError
from inference.formats import SUFFIXES
from reviewapp.cases.models import Mask, Step
from reviewapp.errors import Refusal
from reviewapp.studies.models import Arm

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
        details = parse_details(file.read(DETAILS_BYTES))
    except ImagingError as error:
        raise Refusal(f"{error.cause}.") from None
    for key, text in details.items():
        if len(text) > 60:
            raise Refusal(f"In {DETAILS_FILE}, {key} must be text of at most 60 signs.")
    return details
