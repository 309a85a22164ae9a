"""Which of a case folder's masks is the truth."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from inference.errors import ImagingError
from inference.evaluation.cases import CaseFiles, LabelledCase, _named, _required, _stated
from inference.formats import SUFFIXES, read_mask
from inference.volume import Volume

DEFAULT_REFERENCES = ("manual", "reference")

_NO_LIVERS = ("image", "lesion")


@dataclass(frozen=True)
class Source:
    """A case's files. With `others`, the truth is what half or more of the masks hold."""

    files: CaseFiles
    others: tuple[Path, ...]
    pattern: str  # the reference that chose the masks

    def load(self) -> LabelledCase:
        case = self.files.load()
        if not self.others:
            return case
        votes = case.reference.array.astype(np.uint16)
        for path in self.others:
            votes += read_mask(path, case.image).array
        agreed = 2 * votes >= 1 + len(self.others)
        if not agreed.any():
            raise ImagingError("its masks agree on no voxel", self.files.image.parent)
        return replace(case, reference=Volume(agreed, case.image.affine))


@dataclass(frozen=True)
class Truth:
    """The first of the `references` that a case has is its truth. In one, * stands for anything."""

    references: Sequence[str] = DEFAULT_REFERENCES
    vote: bool = False
    modality: str | None = None

    def case_folders(self, folder: Path) -> list[Path]:
        if folder.is_file():
            raise ImagingError("this must be a folder of cases: unpack an export first", folder)
        cases = [
            case
            for case in sorted(folder.iterdir())
            if case.is_dir() and (_named(case, "image") or _masks(case))
        ]
        if not cases:
            raise ImagingError("this holds no case: a folder with a scan named image.*", folder)
        return cases

    def source(self, case: Path) -> Source:
        image, masks = _required(case, "scan", "image"), _masks(case)
        for pattern in self.references:
            wanted = re.compile(".*".join(map(re.escape, _stem(pattern).split("*"))))
            if chosen := [path for path in masks if wanted.fullmatch(_stem(path.name))]:
                break
        else:
            names = " or ".join(f"“{name}”" for name in self.references)
            advice = f": name one of {_listed(masks)} with --reference" if masks else ""
            raise ImagingError(f"this case has no mask named {names}{advice}", case)
        if len(chosen) > 1 and not self.vote:
            advice = "narrow --reference, or add --vote"
            raise ImagingError(f"“{pattern}” fits {_listed(chosen)}: {advice}", case)
        modality = self.modality or _stated(case, "modality").upper() or None
        files = CaseFiles(image, chosen[0], None, modality, _stated(case, "patient"))
        return Source(files, tuple(chosen[1:]), pattern)


def _masks(case: Path) -> list[Path]:
    return [
        path
        for path in sorted(case.iterdir())
        if path.name.casefold().endswith(SUFFIXES)
        and not path.name.startswith(".")
        and _stem(path.name) not in _NO_LIVERS
    ]


def _stem(name: str) -> str:
    name = unicodedata.normalize("NFC", name).casefold()  # macOS decomposes accents
    return name.removesuffix(next((end for end in SUFFIXES if name.endswith(end)), "")).strip()


def _listed(paths: Sequence[Path]) -> str:
    return ", ".join(f"“{path.name}”" for path in paths)
