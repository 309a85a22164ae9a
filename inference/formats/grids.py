"""Files that hold one grid of voxels, as a scan, a mask, a label map or named segments."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import cast

import numpy as np
from isal import isal_zlib
from nibabel.spatialimages import HeaderDataError

from inference.errors import ImagingError
from inference.files import suffix_among
from inference.formats import checks, nifti
from inference.formats.names import choose
from inference.formats.records import Loaded, Structure, VolumeFile
from inference.formats.voxels import Header
from inference.volume import Array, Volume

# Each has `read_header(path)`, and `read(path)` for the header and the voxels.
_FORMATS: dict[str, ModuleType] = {".nii.gz": nifti, ".nii": nifti}
SUFFIXES = tuple(_FORMATS)
_INFLATE_ERROR = cast(type[Exception], isal_zlib.error)  # its stub calls it an instance
_ERRORS = (OSError, _INFLATE_ERROR, zlib.error, HeaderDataError, LookupError, TypeError, ValueError)


def knows(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def describe(path: Path) -> VolumeFile:
    with _decoding():
        header: Header = _FORMATS[suffix_among(_FORMATS, path)].read_header(path)
    i, j, k = np.linalg.norm(header.affine[:3, :3], axis=0).tolist()
    return VolumeFile(str(path), header.size, (i, j, k), tuple(map(Structure, header.segments)))


def load_image(path: Path) -> Loaded:
    header, voxels = _read(path)
    if header.segments:
        raise ImagingError("this is a mask or a label map, not a scan")
    return Loaded(Volume(checks.as_scan(voxels), header.affine), header.notes)


def structures_in(path: Path) -> tuple[Structure, ...]:
    header, voxels = _read(path)
    if header.segments:
        held = {name: _segment(voxels, *where).any() for name, where in header.segments.items()}
        return tuple(Structure(name, empty=not any_set) for name, any_set in held.items())
    labels = checks.as_labels(voxels)[1]
    return tuple(Structure(str(label)) for label in labels) or (Structure("1", empty=True),)


def load_mask(path: Path, structure: str | None) -> Loaded:
    header, voxels = _read(path)
    if header.segments:
        mask = _segment(voxels, *header.segments[choose(list(header.segments), structure)])
    else:
        voxels, labels = checks.as_labels(voxels)
        if structure is None and len(labels) > 1:
            listed = ", ".join(map(str, labels))
            raise ImagingError(f"this is a map of {len(labels)} labels ({listed}): choose one")
        mask = voxels == int(choose(list(map(str, labels)), structure)) if labels else voxels != 0
    return Loaded(Volume(mask, header.affine), header.notes)


def _segment(voxels: Array, layer: int, label: int | None) -> Array:
    held = voxels[layer] if voxels.ndim == 4 else voxels
    return np.asarray(held != 0 if label is None else held == label)


def _read(path: Path) -> tuple[Header, Array]:
    with _decoding():
        return cast(tuple[Header, Array], _FORMATS[suffix_among(_FORMATS, path)].read(path))


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        # A damaged header's NaNs and overflows end in a refusal, and need no warning too.
        with np.errstate(all="ignore"):
            yield
    except EOFError:
        raise ImagingError(checks.TRUNCATED) from None
    except _ERRORS as error:
        if isinstance(error, ImagingError) or getattr(error, "filename", None):
            raise
        # No chain: a decoder's own message may quote the header.
        raise ImagingError(checks.DAMAGED) from None
