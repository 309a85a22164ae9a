# mypy: allow-untyped-calls
"""The tools that look at the scan. Each edits its mask in place, on the scan's display grid."""

import math

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from inference.editing.morphology import median, reach_of, surroundings, within
from inference.errors import ImagingError
from inference.levelset.refinement import refine
from inference.volume import Array, Volume

_MOST_FLOODED_VOXELS = 250_000
_SMOOTHING_MM = 1.0
_SNAP_CONTEXT_MM = 10.0
_MOST_SNAPPED_VOXELS = 4_000_000
_OUTSIDE, _INSIDE = 1, 2


def grow_seeds(mask: Array, image: Volume, inside: Array, outside: Array, reach_mm: float) -> None:
    """Decide afresh what lies within `reach_mm` of a seed, by a watershed of the scan's edges.

    The mask further away competes as seeds too, so the result joins up with it.
    """
    seeds = inside | outside
    spacing = np.array(image.spacing_mm)
    box = surroundings(seeds, [each + 2 for each in reach_of(reach_mm, image.spacing_mm)])
    if box is None:
        raise ImagingError("paint some seeds first")
    part, inside, outside = mask[box], inside[box], outside[box]
    free = within(seeds[box], reach_mm, image.spacing_mm)
    stride = _stride(int(np.count_nonzero(free)), spacing)
    thinned = tuple(slice(None, None, step) for step in stride)
    markers = np.where(free[thinned], 0, np.where(part[thinned], _INSIDE, _OUTSIDE))
    for label, painted in ((_OUTSIDE, outside), (_INSIDE, inside)):
        k, j, i = np.nonzero(painted.T)
        markers[i // stride[0], j // stride[1], k // stride[2]] = label
    grown = _flooded(image.array[box][thinned], markers, spacing * stride).T
    for axis, step in enumerate(stride[::-1]):
        grown = grown.repeat(step, axis)
    grown = grown.T[tuple(map(slice, part.shape))]
    median(grown, (stride // 2 + (stride > 1)).tolist())
    np.copyto(part, (grown | inside) & ~outside, where=free)


def snap(mask: Array, image: Volume, region: Array, modality: str) -> None:
    """Run the level set round the region, and keep what it does inside the region."""
    box = surroundings(region, [math.ceil(_SNAP_CONTEXT_MM / mm) for mm in image.spacing_mm])
    if box is None or not mask[box].any():
        raise ImagingError("pick a region that the contour runs through")
    if mask[box].size > _MOST_SNAPPED_VOXELS:
        raise ImagingError("that region is too large: snap it in parts")
    scan = image.crop(box)
    moved = refine(scan, Volume(mask[box], scan.affine), modality=modality)
    np.copyto(mask[box], moved.array, where=region[box])


def _stride(voxels: int, spacing_mm: Array) -> Array:
    """Thin the finest axis until the flood is quick."""
    stride = np.ones(3, dtype=int)
    while voxels / stride.prod() > _MOST_FLOODED_VOXELS:
        stride[np.argmin(stride * spacing_mm)] += 1
    return stride


def _flooded(scan: Array, markers: Array, spacing_mm: Array) -> Array:
    smooth = ndimage.gaussian_filter(scan.astype(np.float32), _SMOOTHING_MM / spacing_mm)
    # Sharp, unlike a central difference, which would see an edge from the next thick slice.
    steepness = np.zeros_like(smooth)
    for axis, mm in enumerate(spacing_mm):
        steps = np.abs(np.diff(smooth, axis=axis)).swapaxes(0, axis) / np.float32(mm)
        for side in np.s_[1:, :-1]:
            view = steepness.swapaxes(0, axis)[side]
            np.maximum(view, steps, out=view)
    free = markers == 0
    if not free.any():
        return np.asarray(markers == _INSIDE)
    # Noise is levelled, so that seeds share even tissue by distance and not by chance.
    relief = np.maximum(steepness, np.median(steepness[free]))
    near = ndimage.binary_dilation(free)
    labels = watershed(relief, markers * near, mask=near)
    return np.asarray(np.where(free, labels, markers) == _INSIDE)
