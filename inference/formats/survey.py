"""What a heap of files holds, from their headers, and loading what was found.

    found = survey(files_under(folder))
    scan = found.scans[0]
    image = load_scan(scan)                     # .volume, .notes
    for each in found.structure_sets:
        if each.drawn_on(scan):                 # or: the same .frame_of_reference_uid
            mask = load_structure(each, "Liver", image.volume, scan)

`found.volumes` are the NIfTI, NRRD and MetaImage files. For those, `inference.formats` has
`load_image(path)`, `structures_in(path)` and `load_mask(path, image, structure)`. The records
are described in `inference.formats.records`, and `inference.formats.export` writes DICOM.

A load raises `ImagingError`. Store its `.cause`, never its text, which may name files and
structures.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inference.errors import ImagingError
from inference.formats import grids
from inference.formats.checks import blaming
from inference.formats.records import Loaded, Scan, SetAside, StructureSet, Survey, VolumeFile
from inference.volume import Volume

if TYPE_CHECKING:
    from inference.formats.dicom.frames import Frame, Series


def files_under(folder: Path) -> Iterator[Path]:
    """Every file in the folder and those below it, in the order of their names."""
    return (path for path in sorted(folder.rglob("*")) if path.is_file())


def survey(paths: Iterable[Path]) -> Survey:
    """Sort files into scans, structure sets, volume files and the rest. No file can stop it.

    DICOM is known by its content, and other formats by their suffix. No pixel is read.
    """
    series: dict[Series, dict[Any, Frame]] = {}
    sets: list[StructureSet] = []
    volumes, aside = [], []
    for path in paths:
        found, new = _examine(path), True
        if isinstance(found, SetAside):
            aside.append(found)
        elif isinstance(found, VolumeFile):
            volumes.append(found)
        elif isinstance(found, StructureSet):
            alike = (held for held in sets if replace(held, file=found.file) == found)
            new = not any(is_copy(found.file, held.file) for held in alike)
            sets += [found] * new
        else:
            for frame in found:
                held = series.setdefault(frame.series, {})
                new = held.setdefault(frame.identity, frame) is frame
        if not new:
            aside.append(SetAside(str(path), "copy", "a second copy of another file"))
    sorted_out = list(_acquisitions(series))
    scans = [each for each in sorted_out if isinstance(each, Scan)]
    aside += [each for each in sorted_out if isinstance(each, SetAside)]
    return Survey(tuple(scans), tuple(sets), tuple(volumes), tuple(aside))


def load_scan(scan: Scan) -> Loaded:
    """The acquisition's voxels, rescaled, with the axes column, row and slice."""
    from inference.formats.dicom import series

    with blaming(Path(scan.files[0]).parent):
        return series.load(scan)


def load_structure(
    structure_set: StructureSet, name: str | None, scan_volume: Volume | None, scan: Scan | None
) -> Loaded:
    """One structure as booleans on the scan's exact grid; an empty structure gives an empty mask.

    `scan` is None where the scan did not come as DICOM, so its frame of reference is unknown.
    `name` may be None if the file holds one structure. Without `scan_volume`, a SEG comes on its
    own grid and an RTSTRUCT is refused.
    """
    from inference.formats.dicom import structures

    with blaming(structure_set.file):
        return structures.load(structure_set, name, scan_volume, scan)


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(132)
    # Without the preamble, a file starts with an early element of group 2 or group 8.
    return start[128:] == b"DICM" or (start[:2] in (b"\2\0", b"\x08\0") and start[3:4] == b"\0")


def is_copy(file: str, other: str) -> bool:
    """By their bytes, since a script that edits contours often leaves the file's UID as it was."""
    with suppress(OSError):
        return _digest(file) == _digest(other)
    return False


def _digest(file: str) -> bytes:
    """Without the meta information, which each system that passes a file on writes anew."""
    with Path(file).open("rb") as stream:
        start = stream.read(144)
        has_meta = start[128:136] == b"DICM\2\0\0\0"
        stream.seek(144 + int.from_bytes(start[140:], "little") if has_meta else 0)
        return hashlib.file_digest(stream, "sha256").digest()


def _examine(path: Path) -> "list[Frame] | StructureSet | VolumeFile | SetAside":
    try:
        if not path.is_file():
            return SetAside(str(path), "unreadable", "it is missing, or is not a plain file")
        if grids.knows(path):
            return grids.describe(path)
        if not is_dicom(path):
            return SetAside(str(path), "stray", "not a scan or a mask")
        from inference.formats.dicom.sorting import examine

        return examine(str(path))
    except ImagingError as error:
        return SetAside(str(path), "unreadable", error.cause)
    except (OSError, MemoryError):
        return SetAside(str(path), "unreadable", "it cannot be opened")


def _acquisitions(series: "dict[Series, dict[Any, Frame]]") -> Iterator[Scan | SetAside]:
    for key in list(series):
        from inference.formats.dicom.acquisitions import scans_of

        yield from scans_of(list(series.pop(key).values()))
