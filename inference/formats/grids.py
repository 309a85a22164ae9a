"""Files that hold one grid of voxels, as a scan, a mask, a label map or named segments."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import cast

import numpy as np
from isal import isal_zlib

from inference.errors import ImagingError
from inference.files import suffix_among
from inference.formats import checks, metaimage, nifti, nrrd
from inference.formats.names import choose
from inference.formats.records import Loaded, Structure, VolumeFile
from inference.formats.voxels import Header
from inference.volume import Array, Volume

# Each has `read_header(path)`, and `read(path)` for the header and the voxels.
_FORMATS: dict[str, ModuleType] = {
    ".nii.gz": nifti,
    ".nii": nifti,
    ".seg.nrrd": nrrd,
    ".nrrd": nrrd,
    ".mha": metaimage,
    ".nhdr": nrrd,
    ".mhd": metaimage,
}
# The formats that are whole in one file, and so can be uploaded or renamed.
SUFFIXES = tuple(suffix for suffix in _FORMATS if suffix not in (".nhdr", ".mhd"))
_INFLATE_ERROR = cast(type[Exception], isal_zlib.error)  # its stub calls it an instance
_ERRORS = (OSError, _INFLATE_ERROR, zlib.error, LookupError, TypeError, ValueError)


def knows(path: Path) -> bool:
    return path.name.lower().endswith(tuple(_FORMATS))


def describe(path: Path) -> VolumeFile:
    with _decoding():
        header: Header = _FORMATS[suffix_among(_FORMATS, path)].read_header(path)
    i, j, k = np.linalg.norm(header.affine[:3, :3], axis=0).tolist()
    return VolumeFile(str(path), header.size, (i, j, k), tuple(map(Structure, header.segments)))


def load_image(path: Path) -> Loaded:
    header, voxels = _read(path)
    if header.segments:
        raise ImagingError(checks.NOT_A_SCAN)
    notes = header.notes + checks.tilt_notes(header.affine)
    return Loaded(Volume(checks.as_scan(voxels), header.affine), notes)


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
        mask = _labelled(*checks.as_labels(voxels), structure)
    return Loaded(Volume(mask, header.affine), header.notes)


def load_labels(path: Path) -> tuple[Volume, list[int]]:
    """A whole label map, and the labels that it holds."""
    header, voxels = _read(path)
    array, labels = checks.as_labels(voxels)
    return Volume(array, header.affine), labels


def _labelled(voxels: Array, labels: list[int], structure: str | None) -> Array:
    numbered = structure is not None and structure.strip().isdecimal()
    if not labels or (len(labels) == 1 and not numbered):  # a plain mask answers to any name
        return np.asarray(voxels != 0)
    if structure is None or not numbered or int(structure) not in labels:
        listed = ", ".join(map(str, labels[:20])) + ", …" * (len(labels) > 20)
        raise ImagingError(f"this is a map of {len(labels)} labels ({listed}): choose one of them")
    return np.asarray(voxels == int(structure))


def _segment(voxels: Array, layer: int, label: int | None) -> Array:
    layers = voxels if voxels.ndim == 4 else voxels[None]
    if not 0 <= layer < len(layers):
        raise ImagingError(checks.DAMAGED)
    held = layers[layer]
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
