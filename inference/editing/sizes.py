"""How much a correction changed."""

from dataclasses import dataclass

import numpy as np

from inference.editing.morphology import box_counts, surroundings
from inference.errors import ImagingError
from inference.volume import Volume, bounding_box, place_on


@dataclass(frozen=True)
class EditSizes:
    added_ml: float
    removed_ml: float
    slices_touched: int  # anatomically axial
    added_path_mm: float


def edit_sizes(before: Volume, after: Volume) -> EditSizes:
    """Compare a mask with its correction, on the correction's grid.

    The added path length (after Vaassen et al. 2020) is the length of the corrected outline, over
    all axial slices, that the original did not supply. An outline is the voxel sides that have the
    mask on one hand only; a side is supplied if the original has it, facing the same way. There is
    no tolerance, and deleting a whole island adds no path. Programs that count outline pixels
    instead give a shorter length for a slanting line.
    """
    after = after.canonical()
    old, new = place_on(before, after).array, after.array != 0
    box = surroundings(old != new, (1, 1, 0))
    if box is None:
        return EditSizes(0.0, 0.0, 0, 0.0)
    old, new = old[box], new[box]
    path_mm = 0.0
    for axis in (0, 1):
        was, now = (np.diff(m.astype(np.int8), axis=axis, prepend=0, append=0) for m in (old, new))
        path_mm += np.count_nonzero((now != 0) & (now != was)) * after.spacing_mm[1 - axis]
    return EditSizes(
        added_ml=int(np.count_nonzero(new & ~old)) * after.voxel_ml,
        removed_ml=int(np.count_nonzero(old & ~new)) * after.voxel_ml,
        slices_touched=int(np.count_nonzero((old != new).any(axis=(0, 1)))),
        added_path_mm=float(path_mm),
    )


def remove_border(mask: Volume, size: int) -> Volume:
    """Erode by a cube of `size` voxels a side. What lies beyond the scan counts as background."""
    if size < 1 or size % 2 == 0:
        raise ImagingError(f"the cube's side must be an odd number of voxels, not {size}")
    inside = mask.array != 0
    box = bounding_box(inside)
    if box is not None:
        inside[box] = box_counts(inside[box], [size // 2] * 3, "constant") == size**3
    return Volume(inside, mask.affine)
