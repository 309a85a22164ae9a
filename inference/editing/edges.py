"""The tools that look at the scan. Each edits its mask in place, on the scan's display grid."""

import math

import numpy as np
from scipy import ndimage, sparse

from inference.editing.morphology import median, reach_of, surroundings, within
from inference.errors import ImagingError
from inference.levelset.refinement import refine
from inference.volume import Array, Volume

_MOST_CONTESTED_VOXELS = 250_000
_SMOOTHING_MM = 1.0
_MEDIAN_REACH_MM = 2.5
_SNAP_CONTEXT_MM = 10.0
_MOST_SNAPPED_VOXELS = 4_000_000
_OUTSIDE, _INSIDE = 1, 2


def grow_seeds(mask: Array, image: Volume, inside: Array, outside: Array, reach_mm: float) -> None:
    """Let inside seeds add to the mask, and outside seeds take from it, up to the scan's edges.

    Only what lies within `reach_mm` of a seed that disagrees with it can change. All the rest
    competes as seeds too, so the result joins up with it.
    """
    seeds = inside | outside
    spacing = np.array(image.spacing_mm)
    box = surroundings(seeds, [each + 2 for each in reach_of(reach_mm, image.spacing_mm)])
    if box is None:
        raise ImagingError("paint some seeds first")
    part, inside, outside = mask[box], inside[box], outside[box]
    may_add, may_remove = (within(each, reach_mm, image.spacing_mm) for each in (inside, outside))
    free = np.where(part, may_remove, may_add)
    stride = _stride(int(np.count_nonzero(free)), spacing)
    thinned = tuple(slice(None, None, step) for step in stride)
    markers = np.where(free[thinned], 0, np.where(part[thinned], _INSIDE, _OUTSIDE))
    for label, painted in ((_OUTSIDE, outside), (_INSIDE, inside)):
        k, j, i = np.nonzero(painted.T)
        markers[i // stride[0], j // stride[1], k // stride[2]] = label
    grown = _nearest_labels(image.array[box][thinned], markers, spacing * stride).T == _INSIDE
    for axis, step in enumerate(stride[::-1]):
        grown = grown.repeat(step, axis)
    grown = grown.T[tuple(map(slice, part.shape))]
    median(grown, reach_of(_MEDIAN_REACH_MM, image.spacing_mm))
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
    """Thin the finest axis until the search is quick."""
    stride = np.ones(3, dtype=int)
    while voxels / stride.prod() > _MOST_CONTESTED_VOXELS:
        stride[np.argmin(stride * spacing_mm)] += 1
    return stride


def _nearest_labels(scan: Array, markers: Array, spacing_mm: Array) -> Array:
    """Give each unmarked voxel the label that reaches it most cheaply, as GrowCut does.

    A step costs its length × (1 + slope²), with the scan's slope in units of its median, so that
    even tissue is shared out by distance and an edge is a wall.
    """
    free = markers == 0
    near = ndimage.binary_dilation(free)
    if not markers[near].any():
        return markers
    smooth = ndimage.gaussian_filter(scan.astype(np.float32), _SMOOTHING_MM / spacing_mm)
    nodes = np.cumsum(near).reshape(near.shape) - 1
    fields: list[Array] = [free, nodes, smooth]
    steps = []
    for axis, mm in enumerate(spacing_mm):
        unmarked, node, value = (each.swapaxes(0, axis) for each in fields)
        taken = unmarked[1:] | unmarked[:-1]
        slope = np.abs(value[1:][taken] - value[:-1][taken]) / mm
        steps.append((node[1:][taken], node[:-1][taken], slope, np.full(len(slope), mm)))
    here, there, slope, length = map(np.concatenate, zip(*steps, strict=True))
    usual = max(np.median(slope), slope.max() / 1000) or 1
    labels = markers[near]
    costs = length * (1 + (slope / usual) ** 2)
    *_, sources = sparse.csgraph.dijkstra(
        sparse.csr_array((costs, (here, there)), shape=(len(labels), len(labels))),
        directed=False,
        indices=np.flatnonzero(labels),
        return_predecessors=True,
        min_only=True,
    )
    markers[near] = labels[sources]
    return markers
