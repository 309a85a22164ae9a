"""Distances between two masks' surfaces, measured once for all the metrics."""

import numpy as np

from inference.metrics.nearest import nearest_mm
from inference.volume import Array

_CACHED_VOXELS = 2**18


def surface_distances_mm(first: Array, second: Array, affine: Array) -> tuple[Array, Array]:
    """From each surface voxel of one mask to the nearest of the other, in both directions.

    Neither mask may be empty or touch the array's border.
    """
    one, other = _surface(first.T), _surface(second.T)  # in the order in which files hold voxels
    axes_mm = affine[:3, 2::-1]
    return nearest_mm(one, other, axes_mm), nearest_mm(other, one, axes_mm)


def _surface(mask: Array) -> Array:
    """The indices, one row for each axis, of the voxels with a face on the outside."""
    _, height, width = mask.shape
    plane, voxels = height * width, mask.ravel()
    found = []
    for start in range(plane, voxels.size - plane, _CACHED_VOXELS):
        stop = min(start + _CACHED_VOXELS, voxels.size - plane)
        buried = voxels[start - 1 : stop - 1] & voxels[start + 1 : stop + 1]
        for step in (-width, width, -plane, plane):
            buried &= voxels[start + step : stop + step]
        found.append(np.flatnonzero(voxels[start:stop] > buried) + start)
    return np.array(np.unravel_index(np.concatenate(found), mask.shape))
