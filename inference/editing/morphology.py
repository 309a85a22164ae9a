"""Whole-mask tools that need no scan. Each edits its array in place, round the mask alone."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from scipy import ndimage

from inference.errors import ImagingError
from inference.volume import Array, Box, bounding_box

_MOST_REACH_VOXELS = 128
_TIE_MM = 1e-4  # a voxel at exactly the margin is within it, however its spacing was rounded


def surroundings(mask: Array, reach: Sequence[int]) -> Box | None:
    """The mask's box, widened by `reach` voxels as far as the array goes; None if it is empty."""
    box = bounding_box(mask)
    return box and tuple(
        slice(max(0, side.start - more), min(size, side.stop + more))
        for side, more, size in zip(box, reach, mask.shape, strict=True)
    )


def reach_of(mm: float, spacing_mm: Sequence[float]) -> list[int]:
    """How many whole voxels fit in a distance, along each axis."""
    reach = [int((mm + _TIE_MM) / step) for step in spacing_mm]
    if max(reach) > _MOST_REACH_VOXELS:
        raise ImagingError("that size is too large for this scan's voxels")
    return reach


def keep_largest(mask: Array) -> None:
    _keep_islands(mask, lambda sizes: np.arange(len(sizes)) == sizes.argmax())


def remove_small(mask: Array, least_voxels: float) -> None:
    _keep_islands(mask, lambda sizes: sizes >= least_voxels)


def pick_island(mask: Array, voxel: Sequence[int], *, keep: bool) -> None:
    """Keep only the island that holds the voxel, or remove it."""
    box = bounding_box(mask)
    if box is None or not mask[tuple(voxel)]:
        raise ImagingError("that point is not inside the contour")
    labels, _ = _islands(mask[box])
    picked = labels[tuple(at - side.start for at, side in zip(voxel, box, strict=True))]
    mask[box] &= labels == picked if keep else labels != picked


def fill_holes(mask: Array, axis: int | None) -> None:
    """Fill what is enclosed in 3D, or with `axis`, what is enclosed in each slice across it."""
    box = bounding_box(mask)
    if box is None:
        return
    joins = ndimage.generate_binary_structure(3, 1)
    if axis is not None:
        np.moveaxis(joins, axis, 0)[::2] = False
    # The rim joins all that is open to the outside. In slices, each has a rim of its own.
    labels, _ = _islands(np.pad(~mask[box], 1, constant_values=True), joins)
    outside = labels[tuple(slice(1, -1) if n == axis else slice(1) for n in range(3))]
    mask[box] = labels[1:-1, 1:-1, 1:-1] != outside


def median(mask: Array, reach: Sequence[int]) -> None:
    """The majority within `reach` voxels each way. The scan's last voxels go on beyond it."""
    box = surroundings(mask, [1, 1, 1])  # no voxel outside the mask's box can have a majority
    if box is not None:
        half = math.prod(2 * each + 1 for each in reach) // 2
        mask[box] = box_counts(mask[box], reach, "edge") > half


def margin(mask: Array, mm: float, spacing_mm: Sequence[float]) -> None:
    """Grow by a distance between voxel centres, or shrink. The scan's ends are not a surface."""
    box = surroundings(mask, reach_of(mm, spacing_mm) if mm > 0 else [1, 1, 1])
    if box is not None:
        part = mask[box]
        mask[box] = within(part, mm, spacing_mm) if mm > 0 else ~within(~part, -mm, spacing_mm)


def box_counts(mask: Array, reach: Sequence[int], beyond: Literal["edge", "constant"]) -> Array:
    """How many voxels are set within `reach` of each."""
    kind = np.min_scalar_type(math.prod(2 * each + 1 for each in reach))
    counts = np.pad(mask.astype(kind, order="F"), [(each, each) for each in reach], beyond)
    for axis, each in enumerate(reach):
        lines = np.moveaxis(counts, axis, 0)
        total = lines[: mask.shape[axis]].copy(order="K")
        for shift in range(1, 2 * each + 1):
            total += lines[shift : shift + len(total)]
        counts = np.moveaxis(total, 0, axis)
    return counts


def within(mask: Array, mm: float, spacing_mm: Sequence[float]) -> Array:
    """The voxels no further than `mm` from the mask.

    This equals a threshold of SciPy's distance map, which takes seconds for a liver. A ball is a
    bundle of rows, so the mask is widened along its rows and laid over itself, eight voxels a byte.
    """
    reach_i, reach_j, reach_k = reach_of(mm, spacing_mm)
    k, j = np.ogrid[-reach_k : reach_k + 1, -reach_j : reach_j + 1]
    left = (mm + _TIE_MM) ** 2 - (k * spacing_mm[2]) ** 2 - (j * spacing_mm[1]) ** 2
    half_widths = np.where(left < 0, -1, np.sqrt(np.abs(left)) // spacing_mm[0])
    rows = np.ascontiguousarray(mask.T)
    depth, height, width = rows.shape
    widened = rows.copy()
    near = np.zeros((depth + 2 * reach_k, height + 2 * reach_j, -(-width // 8)), np.uint8)
    for half in range(reach_i + 1):
        if half:
            widened[..., half:] |= rows[..., :-half]
            widened[..., :-half] |= rows[..., half:]
        bits = np.packbits(widened, axis=2)
        for first_k, first_j in np.argwhere(half_widths == half):
            near[first_k : first_k + depth, first_j : first_j + height] |= bits
    near = near[reach_k : reach_k + depth, reach_j : reach_j + height]
    return np.unpackbits(near, axis=2, count=width).view(bool).T


def _islands(mask: Array, joins: Array | None = None) -> tuple[Array, int]:
    """Voxels are joined by their faces. Transposed, since masks lie with i running fastest."""
    labels, count = ndimage.label(mask.T, None if joins is None else joins.T)
    return labels.T, count


def _keep_islands(mask: Array, choose: Callable[[Array], Array]) -> None:
    """`choose` gets each island's count of voxels, and says which stay."""
    box = bounding_box(mask)
    if box is None:
        return
    part = mask[box].T
    held = _islands(part.T)[0].T[part] - 1
    part[part.copy()] = choose(np.bincount(held))[held]
