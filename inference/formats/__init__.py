"""Scans and masks in files. `survey` sorts many files; the names here each take one path."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from inference.errors import ImagingError
from inference.files import replacing, suffix_among
from inference.formats import grids, nifti, nrrd, survey
from inference.formats.checks import NOT_A_SCAN, blaming
from inference.formats.names import ChoiceError
from inference.formats.records import Loaded, Scan, Structure, StructureSet
from inference.volume import Volume

_WRITERS = {".nii.gz": nifti.write_gzipped, ".nii": nifti.write, ".nrrd": nrrd.write}

SUFFIXES = grids.SUFFIXES
WRITABLE_SUFFIXES = tuple(_WRITERS)


def read_image(path: Path | str) -> Volume:
    """A CT or MR scan with its intensity scaling applied, from a file or a DICOM folder."""
    return load_image(path).volume


def read_mask(
    path: Path | str, image: Volume | Path | str | None = None, structure: str | int | None = None
) -> Volume:
    """One structure as booleans, on the grid of `image` if that is given, else on its own.

    `structure` is a name or a label, and is needed where the file holds several. An RTSTRUCT
    needs `image`. Given as the path of a DICOM series, its frame of reference is checked too.
    """
    if image is None or isinstance(image, Volume):
        return load_mask(path, image, structure).volume
    scan = find_scan(image)
    grid = survey.load_scan(scan) if scan else load_image(image)
    return load_mask(path, grid.volume, structure, scan).volume


def load_image(path: Path | str) -> Loaded:
    """As `read_image`, with the notes."""
    if scan := find_scan(path):
        return survey.load_scan(scan)
    with blaming(path):
        return grids.load_image(Path(path))


def load_mask(
    path: Path | str,
    image: Volume | None = None,
    structure: str | int | None = None,
    scan: Scan | None = None,
) -> Loaded:
    """As `read_mask`, with the notes. `scan` is the DICOM series that `image` came from."""
    name = None if structure is None else str(structure)
    with blaming(path):
        if not grids.knows(Path(path)):
            return survey.load_structure(_structure_set(Path(path)), name, image, scan)
        loaded = grids.load_mask(Path(path), name)
        return loaded if image is None else loaded.placed_on(image)


def structures_in(path: Path | str) -> tuple[Structure, ...]:
    """What `structure` may name: structures, segments, or a label map's values ("1", "2")."""
    with blaming(path):
        if grids.knows(Path(path)):
            return grids.structures_in(Path(path))
        return _structure_set(Path(path)).structures


def find_scan(path: Path | str, acquisition: int | None = None) -> Scan | None:
    """The one DICOM scan in a folder or file, or the n-th from 1. None for other formats."""
    path = Path(path)
    if grids.knows(path) and not path.is_dir():
        return None
    found = survey.survey(survey.files_under(path) if path.is_dir() else [_dicom_file(path)])
    scans = [scan for scan in found.scans if len(scan.frames) > 1] or found.scans
    if found.structure_sets and not path.is_dir():
        raise ImagingError(NOT_A_SCAN, path)
    if not scans:
        reasons = sorted({aside.reason for aside in found.set_aside if aside.kind != "stray"})
        raise ImagingError("; ".join(["this holds no DICOM CT or MR scan", *reasons]), path)
    number = 1 if acquisition is None and len(scans) == 1 else acquisition or 0
    if not 1 <= number <= len(scans):
        choices = [f"{count}: {scan.summary}" for count, scan in enumerate(scans, 1)]
        cause = (
            f"this holds {len(scans)} acquisition{'s' * (len(scans) > 1)}, and one must be chosen"
        )
        raise ChoiceError(cause, choices, path)
    others = Counter(aside.reason for aside in found.set_aside)
    others.update(scan.problem or "" for scan in found.scans if scan not in scans)
    notes = (f"Set aside, {n} file{'s' * (n > 1)}: {reason}." for reason, n in others.items())
    return replace(scans[number - 1], notes=(*scans[number - 1].notes, *notes))


def write_volume(volume: Volume, path: Path | str) -> None:
    """Write the voxels and the geometry, and nothing else."""
    write = _WRITERS[suffix_among(_WRITERS, path)]
    with replacing(path) as file:
        write(volume, file)


def _dicom_file(path: Path) -> Path:
    if path.is_dir():
        raise ImagingError("this is a folder: name the mask's own file", path)
    if not survey.is_dicom(path):
        endings = " or ".join(SUFFIXES)
        raise ImagingError(f"unknown kind of file: unless DICOM, it must end in {endings}", path)
    return path


def _structure_set(path: Path) -> StructureSet:
    found = survey.survey([_dicom_file(path)])
    if found.structure_sets:
        return found.structure_sets[0]
    if found.scans:
        raise ImagingError("this is a CT or MR image, not a mask")
    unreadable = [aside.reason for aside in found.set_aside if aside.kind == "unreadable"]
    raise ImagingError(unreadable[0] if unreadable else "this is not a mask, an RTSTRUCT or a SEG")
