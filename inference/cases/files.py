"""Which of a case folder's files are its scan and its truth, and what they hold."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inference.cases.layout import DETAILS_BYTES, DETAILS_FILE, parse_details, plain, split_name
from inference.errors import ImagingError
from inference.formats import grids, read_image, read_mask, structures_in
from inference.formats.checks import blaming
from inference.volume import Array, Modality, Volume, place_on, resolve_modality

DEFAULT_REFERENCES = ("manual", "reference")

_SCAN = "image"
_NO_LIVERS = (_SCAN, "lesion")


@dataclass(frozen=True)
class LabelledCase:
    image: Volume
    reference: Volume
    modality: Modality
    start: Volume | None = None  # a stored mask to score, as if a model had made it


@dataclass(frozen=True, kw_only=True)
class CaseFiles:
    image: Path
    references: tuple[Path, ...]  # the truth is what half or more of them hold
    pattern: str  # the name that chose them
    labels: tuple[int, ...] = ()
    start: Path | None = None
    modality: str | None = None
    patient: str = ""  # cases that share one are the same person; blank is a person of their own
    group: str = ""

    def load(self) -> LabelledCase:
        image = read_image(self.image)
        reference = self._liver(self.references[0], image)
        if others := self.references[1:]:
            votes = reference.astype(np.uint16)
            for path in others:
                votes += self._liver(path, image)
            reference = 2 * votes >= len(self.references)
            if not reference.any():
                raise ImagingError("its masks agree on no voxel", self.image.parent)
        if not reference.any():
            raise ImagingError("the reference mask is empty", self.references[0])
        if reference.all():
            raise ImagingError("the reference mask fills the whole scan", self.references[0])
        start = read_mask(self.start, image) if self.start else None
        modality = resolve_modality(image, self.modality)
        return LabelledCase(image, Volume(reference, image.affine), modality, start)

    def _liver(self, path: Path, image: Volume) -> Array:
        if self.labels:
            with blaming(path):
                found, _ = grids.load_labels(path)
                liver = Volume(np.isin(found.array, self.labels), found.affine)
                return place_on(liver, image).array
        try:
            return read_mask(path, image).array
        except ImagingError:
            if (count := len(structures_in(path))) > 1:
                cause = f"this holds {count} labels: give --label for each that is liver"
                raise ImagingError(cause, path) from None
            raise


@dataclass(frozen=True)
class Truth:
    """The first of the `references` that a case has is its truth. In one, * stands for anything."""

    references: Sequence[str] = DEFAULT_REFERENCES
    vote: bool = False
    labels: tuple[int, ...] = ()
    modality: str | None = None

    def files(self, case: Path, start: str | None = None) -> CaseFiles:
        volumes, details = _volumes(case), _details(case)
        if _SCAN not in volumes:
            raise ImagingError(f"this case has no scan named {_SCAN}", case)
        if start and _stem(start) not in volumes:
            raise ImagingError(f"this case has no mask named “{start}”", case)
        with blaming(case):
            pattern, references = self._chosen(volumes)
        return CaseFiles(
            image=volumes[_SCAN],
            references=references,
            pattern=pattern,
            labels=self.labels,
            start=volumes[_stem(start)] if start else None,
            modality=self.modality or details.get("modality") or None,
            patient=details.get("patient", ""),
            group=details.get("group", ""),
        )

    def _chosen(self, volumes: Mapping[str, Path]) -> tuple[str, tuple[Path, ...]]:
        masks = {stem: path for stem, path in volumes.items() if stem not in _NO_LIVERS}
        for pattern in self.references:
            wanted = re.compile(".*".join(map(re.escape, _stem(pattern).split("*"))))
            chosen = tuple(path for stem, path in masks.items() if wanted.fullmatch(stem))
            if len(chosen) > 1 and not self.vote:
                advice = "narrow --reference, or add --vote"
                raise ImagingError(f"“{pattern}” fits {_listed(chosen)}: {advice}")
            if chosen:
                return pattern, chosen
        names = " or ".join(f"“{name}”" for name in self.references)
        advice = f": name one of {_listed(masks.values())} with --reference" if masks else ""
        raise ImagingError(f"this case has no mask named {names}{advice}")


def case_folders(folder: Path) -> list[Path]:
    """In order of name. A folder with no volume and no `case.json` is no case."""
    if folder.is_file():
        raise ImagingError("this must be a folder of cases: unpack an export first", folder)
    cases = [case for case in _entries(folder) if case.is_dir() and _is_case(case)]
    if not cases:
        raise ImagingError("this holds no case: a folder with a scan named image.*", folder)
    return cases


def find_scans(folder: Path) -> list[Path]:
    """The scans of a case or a folder of cases, or else every volume in the folder itself."""
    own = [path for path in _entries(folder) if split_name(path.name)]
    deeper = [path for case in _entries(folder) if case.is_dir() for path in _entries(case)]
    named = [path for path in own + deeper if split_name(path.name) and _stem(path.name) == _SCAN]
    if not (named or own):
        raise ImagingError("this holds no scan, and no folder with one named image.*", folder)
    return named or own


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _is_case(folder: Path) -> bool:
    return any(split_name(p.name) or plain(p.name) == DETAILS_FILE for p in _entries(folder))


def _volumes(case: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in _entries(case):
        if split_name(path.name) and (other := found.setdefault(_stem(path.name), path)) != path:
            raise ImagingError(
                f"two files have one name, so keep one: {_listed([other, path])}", case
            )
    return found


def _details(case: Path) -> dict[str, str]:
    for path in _entries(case):
        if plain(path.name) == DETAILS_FILE:
            with blaming(case), path.open("rb") as file:
                return parse_details(file.read(DETAILS_BYTES))
    return {}


def _stem(name: str) -> str:
    """Of a file's name, or of one that is typed with or without its suffix."""
    parts = split_name(name)
    return parts[0] if parts else plain(name)


def _listed(paths: Iterable[Path]) -> str:
    return ", ".join(f"“{path.name}”" for path in paths)
