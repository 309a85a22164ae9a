"""A folder of labelled cases: each case is a folder with `image.*` and a reference mask."""

import json
from dataclasses import dataclass
from pathlib import Path

from inference.errors import ImagingError
from inference.formats import SUFFIXES, read_image, read_mask
from inference.formats.checks import blaming
from inference.volume import Modality, Volume, resolve_modality


@dataclass(frozen=True)
class LabelledCase:
    name: str
    image: Volume
    reference: Volume
    start: Volume | None  # a stored mask to refine, in place of the network's
    modality: Modality


@dataclass(frozen=True)
class CaseFiles:
    image: Path
    reference: Path
    start: Path | None
    modality: str | None
    patient: str = ""  # cases that share one are the same person; blank is a person of their own
    group: str = ""

    def load(self) -> LabelledCase:
        image = read_image(self.image)
        reference = read_mask(self.reference, image)
        if not reference.array.any():
            raise ImagingError("the reference mask is empty", self.reference)
        start = read_mask(self.start, image) if self.start else None
        with blaming(self.image.parent):
            modality = resolve_modality(image, self.modality)
        return LabelledCase(self.image.parent.name, image, reference, start, modality)


def find_cases(
    folder: Path, reference: str = "manual", start: str | None = None, modality: str | None = None
) -> list[CaseFiles]:
    """The cases in order of name. A folder with neither a scan nor a reference is no case."""
    cases = [
        CaseFiles(
            _required(case, "scan", "image"),
            _required(case, "mask", reference),
            _required(case, "mask", start) if start else None,
            modality or _stated(case, "modality").upper() or None,
            _stated(case, "patient"),
            _stated(case, "group"),
        )
        for case in sorted(folder.iterdir())
        if case.is_dir() and (_named(case, "image") or _named(case, reference))
    ]
    if not cases:
        raise ImagingError("this holds no case: a folder with a scan named image.*", folder)
    return cases


def find_scans(folder: Path) -> list[Path]:
    """The scans of a case or a folder of cases, or else every volume in the folder itself."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    cases = [folder, *filter(Path.is_dir, entries)]
    scans = [scan for case in cases if (scan := _named(case, "image"))]
    scans = scans or [path for path in entries if path.name.casefold().endswith(SUFFIXES)]
    if not scans:
        raise ImagingError("this holds no scan, and no folder with one named image.*", folder)
    return scans


def _named(case: Path, stem: str) -> Path | None:
    names = [f"{stem}{suffix}".casefold() for suffix in SUFFIXES]
    return next((path for path in sorted(case.iterdir()) if path.name.casefold() in names), None)


def _required(case: Path, kind: str, stem: str) -> Path:
    if path := _named(case, stem):
        return path
    raise ImagingError(f"this case has no {kind} named {stem}", case)


def _stated(case: Path, key: str) -> str:
    """A value of `case.json`, whose keys may be in any letter case, as at an upload."""
    path = case / "case.json"
    try:
        given = {name.strip().casefold(): v for name, v in json.loads(path.read_bytes()).items()}
    except FileNotFoundError:
        return ""
    except (ValueError, AttributeError, RecursionError):
        raise ImagingError("this is not a JSON object", path) from None
    return "" if given.get(key) is None else str(given[key]).strip()
