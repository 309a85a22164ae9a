"""What a scan or a mask must be, whichever format it came in."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from inference.errors import ImagingError
from inference.formats.names import ChoiceError
from inference.volume import Array

MAX_VOXELS = 1024 * 1024 * 2048
SPACING_RANGE_MM = (0.05, 50.0)
TRUNCATED = "the file is cut short: copy or export it again"
NO_GEOMETRY = "the header has no real geometry: voxel size and orientation are unknown"
NOT_MILLIMETRES = "the header's unit of length is not the millimetre"
DAMAGED = "the file is damaged: copy or export it again"
SINGLE_SLICE = "this is a single slice (2D), not a 3D scan"
NOT_A_SCAN = "this is a mask or a label map, not a scan"
_BLANK = "the scan is blank: every voxel has the same value"
# What is refused as a scan for one of these causes may still be a mask.
NO_SCAN_CAUSES = (SINGLE_SLICE, NOT_A_SCAN, _BLANK)
_UPRIGHT_DEGREES = 0.5
_FEW_LABELS = 32
_MAX_LABELS = 1024
NOT_A_MASK = "this holds a range of values, as a scan or a probability map does, and is not a mask"


def spatial_shape(shape: tuple[int, ...], layered: bool = False) -> tuple[int, int, int]:
    """The three axes of a header's shape, checked before any voxel is read."""
    if min(shape, default=0) < 1:
        raise ImagingError(DAMAGED)
    if len(shape) < 3:
        raise ImagingError("this is a 2D picture, not a 3D volume")
    if math.prod(shape[3:]) > 1 and not layered:
        raise ImagingError(f"this holds {math.prod(shape[3:])} volumes (4D), and one is needed")
    if math.prod(shape) > MAX_VOXELS:
        size = "×".join(map(str, shape[:3]))
        raise ImagingError(f"{size} voxels is past the limit of {MAX_VOXELS:,}")
    return int(shape[0]), int(shape[1]), int(shape[2])


def is_placeholder(affine: Array) -> bool:
    """The identity in RAS or in LPS, which programs write when they were told no geometry."""
    return any(np.allclose(affine, np.diag([sign, sign, 1, 1])) for sign in (1, -1))


def require_plausible(affine: Array) -> None:
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    if not np.isfinite(affine).all() or abs(np.linalg.det(affine[:3, :3])) <= spacing.prod() / 2:
        raise ImagingError("the header's geometry is damaged: its axes do not span a volume")
    if spacing.min() < SPACING_RANGE_MM[0] or spacing.max() > SPACING_RANGE_MM[1]:
        size = "×".join(f"{step:.3g}" for step in spacing)
        raise ImagingError(f"a voxel size of {size} cannot be millimetres")


def real_geometry(affine: Array) -> Array:
    if is_placeholder(affine):
        raise ImagingError(NO_GEOMETRY)
    require_plausible(affine)
    return affine


def tilt_notes(affine: Array) -> tuple[str, ...]:
    """A voxel leaning by some angle keeps that angle's cosine of an upright one's volume."""
    axes = affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)
    tilt = np.degrees(np.arccos(min(1, abs(np.linalg.det(axes)))))
    note = (
        f"The slices are tilted by {tilt:.1f}°, and are kept as they were acquired. "
        "A view across the slices looks skewed."
    )
    return (note,) * bool(tilt > _UPRIGHT_DEGREES)


def as_scan(array: Array) -> Array:
    if min(array.shape) < 2:
        raise ImagingError(SINGLE_SLICE)
    low, high = _value_range(array)
    if low == high:
        raise ImagingError(_BLANK)
    if low == 0 and (_has_one_label(array, high) or (high <= 255 and _is_patchwork(array))):
        raise ImagingError(NOT_A_SCAN)
    return array


def as_labels(array: Array) -> tuple[Array, list[int]]:
    """A mask or a label map as whole numbers, and the labels that it holds."""
    low, high = _value_range(array)
    if array.dtype.kind == "f":
        whole = np.rint(array)
        if np.abs(array - whole).max() > 0.05:
            raise ImagingError(NOT_A_MASK)
        array, low, high = whole, np.rint(low), np.rint(high)
    if low < 0:
        raise ImagingError(NOT_A_MASK)
    if high <= 1 or _has_one_label(array, high):
        return array, [int(high)] if high else []
    labels = np.unique(array[array != 0])
    # An MR stored in a byte has few values too, but they do not come in patches.
    if len(labels) > _FEW_LABELS and not (len(labels) <= _MAX_LABELS and _is_patchwork(array)):
        raise ImagingError(NOT_A_MASK)
    return array, [int(label) for label in labels]


@contextmanager
def blaming(path: Path | str) -> Iterator[None]:
    """Name the file in an error from code that saw only its content."""
    try:
        yield
    except ChoiceError as error:
        raise ChoiceError(error.cause, error.choices, error.path or path) from None
    except ImagingError as error:
        raise ImagingError(error.cause, error.path or path) from None
    except MemoryError:
        raise ImagingError("the volume does not fit in this computer's memory", path) from None


def _value_range(array: Array) -> tuple[float, float]:
    low, high = array.min(), array.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ImagingError("some voxels are not numbers (NaN or infinite)")
    return low, high


def _has_one_label(array: Array, label: float) -> bool:
    return bool(np.count_nonzero(array) == np.count_nonzero(array == label))


def _is_patchwork(array: Array) -> bool:
    """Labels come in flat patches, while noise makes a scan's neighbouring voxels differ."""
    held = array[1:] != 0
    return bool((array[1:] == array[:-1])[held].sum() > 0.8 * held.sum())
