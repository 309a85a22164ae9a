"""From planes that were drawn on to the slices of a scan, which may lie elsewhere."""

import numpy as np

from inference.formats.dicom.stack import MAX_GAP_MM
from inference.volume import Array

ON_SLICE = 0.1


def levels_on_scan(planes: Array, acquired: tuple[float, ...]) -> Array | None:
    """The heights that could have been drawn on, if the planes are all slices of the scan."""
    whole = np.arange(np.floor(planes[0]) - 1, np.ceil(planes[-1]) + 2)
    slices = np.array(acquired) if acquired else whole
    if (_distances(planes, np.concatenate([slices, whole])) > ON_SLICE).any():
        return None
    if acquired:
        slices = np.concatenate([[slices[0] - 1], slices, [slices[-1] + 1]])
    return np.sort(np.concatenate([planes, slices[_distances(slices, planes) > ON_SLICE]]))


def levels_of_their_own(planes: Array, slice_mm: float, step_mm: float | None = None) -> Array:
    """The planes, with a bare level one step past each end and on both sides of each skip."""
    gaps = np.diff(planes)
    near = gaps[gaps * slice_mm <= MAX_GAP_MM + 0.1]
    step = step_mm / slice_mm if step_mm else np.median(near) if near.size else 1.0
    skips = gaps > 1.5 * step
    before, after = planes[np.r_[True, skips]] - step, planes[np.r_[skips, True]] + step
    return np.sort(np.concatenate([planes, before, after]))


def sources(planes: Array, levels: Array, slices: Array) -> Array:
    """For each slice the index of the plane that is its nearest level, or -1 if that is bare."""
    # A slice midway between two levels always takes the lower, so that no volume is gained.
    nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2 + 1e-3, slices)]
    index = np.searchsorted(planes, nearest).clip(max=len(planes) - 1)
    return np.where(planes[index] == nearest, index, -1)


def skip_notes(planes: Array, levels: Array) -> tuple[str, ...]:
    skips = np.count_nonzero(np.diff(np.searchsorted(levels, planes)) > 1)
    where = "in one place" if skips == 1 else f"in {skips} places"
    return (f"The contours skip slices {where}; those slices were left empty.",) * bool(skips)


def _distances(points: Array, others: Array) -> Array:
    return np.asarray(np.abs(points[:, None] - others).min(axis=1))
