"""From planes that were drawn on to the slices of a scan, which may lie elsewhere.

Heights are counted in the scan's slices. A level is a height that could have been drawn on, and
each slice takes what its nearest level holds.
"""

from dataclasses import dataclass

import numpy as np

from inference.errors import ImagingError
from inference.formats.dicom.stack import MAX_GAP_MM
from inference.volume import MAX_SHARE_OUTSIDE, MISSES, Array

ON_SLICE = 0.1
_MAX_SLICES = 100_000


@dataclass(frozen=True)
class Kinship:
    """What is known of a mask's bond to a scan.

    `acquired` is the scan's own; `own` says that the mask may have been drawn on this very scan.
    """

    acquired: tuple[float, ...] = ()
    own: bool = True
    max_outside: float = MAX_SHARE_OUTSIDE


@dataclass(frozen=True)
class Slabs:
    """Slice `slices[n]` takes the plane `sources[n]`. The slices may reach beyond the scan."""

    slices: Array
    sources: Array
    skips: int
    resampled: bool


def assign(planes: Array, slice_mm: float, kinship: Kinship, step_mm: float | None = None) -> Slabs:
    """Share out sorted planes. `step_mm` is their own spacing, where that is known."""
    if np.abs(planes).max() > _MAX_SLICES:
        raise ImagingError(MISSES)
    levels = on_scan = _levels_on_scan(planes, kinship.acquired)
    if levels is None or not kinship.own:
        levels = _levels_of_their_own(planes, slice_mm, step_mm)
    slices = np.arange(int(np.floor(levels[0])), int(np.ceil(levels[-1])) + 1)
    # A slice midway between two levels always takes the lower, so that no volume is gained.
    nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2 + 1e-3, slices)]
    sources = np.searchsorted(planes, nearest).clip(max=len(planes) - 1)
    held = planes[sources] == nearest
    skips = int(np.count_nonzero(np.diff(np.searchsorted(levels, planes)) > 1))
    moved = on_scan is None or np.count_nonzero(held) != len(planes)
    return Slabs(slices[held], sources[held], skips, bool(moved))


def _levels_on_scan(planes: Array, acquired: tuple[float, ...]) -> Array | None:
    """The planes and the scan's other slices, if each plane is one of its slices."""
    whole = np.arange(np.floor(planes[0]) - 1, np.ceil(planes[-1]) + 2)
    slices = np.array([-1, *acquired, acquired[-1] + 1]) if acquired else whole
    if (np.minimum(_distances(planes, slices), _distances(planes, whole)) > ON_SLICE).any():
        return None
    bare = np.r_[whole[whole < slices[0]], slices, whole[whole > slices[-1]]]
    return np.sort(np.r_[planes, bare[_distances(bare, planes) > ON_SLICE]])


def _levels_of_their_own(planes: Array, slice_mm: float, step_mm: float | None) -> Array:
    """The planes, with a bare level one step past each end and on both sides of each skip."""
    gaps = np.diff(planes)
    near = gaps[gaps * slice_mm <= MAX_GAP_MM + 0.1]
    step = step_mm / slice_mm if step_mm else np.median(near) if near.size else 1.0
    skips = gaps > 1.5 * step
    before, after = planes[np.r_[True, skips]] - step, planes[np.r_[skips, True]] + step
    return np.sort(np.r_[planes, before, after])


def _distances(points: Array, ordered: Array) -> Array:
    above = np.searchsorted(ordered, points).clip(max=len(ordered) - 1)
    return np.asarray(np.abs(ordered[[(above - 1).clip(0), above]] - points).min(axis=0))
