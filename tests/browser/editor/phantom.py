"""A noisy body with one organ, in unequal voxels, stored with its axes turned and flipped."""

import numpy as np
from nibabel import orientations

from inference.volume import Volume

SHAPE = (83, 70, 31)
SPACING = np.array([1.1, 1.4, 3.0])
VOXELS = np.moveaxis(np.indices(SHAPE), 0, -1)
MIDDLE = [41, 35, 15]
EMPTY = np.zeros(SHAPE, bool)


def stored(array):
    turn = orientations.ornt_transform(*map(orientations.axcodes2ornt, ("RAS", "PIL")))
    affine = np.diag([*SPACING, 1]) @ orientations.inv_ornt_aff(turn, SHAPE)
    return Volume(orientations.apply_orientation(array, turn), affine)


def distance_mm(start, end=None):
    """From every voxel to a point, or to a straight line between two."""
    offsets = (VOXELS - start) * SPACING
    if end is not None:
        along = np.subtract(end, start) * SPACING
        offsets = offsets - np.clip(offsets @ along / (along @ along), 0, 1)[..., None] * along
    return np.linalg.norm(offsets, axis=-1)


ORGAN = distance_mm(MIDDLE) <= 22
SPECK = distance_mm([70, 12, 22]) <= 5
CAVITY = distance_mm([36, 38, 15]) <= 4
CONTOUR = (ORGAN | SPECK) & ~CAVITY
SCAN = (100 * ORGAN + np.random.default_rng(0).integers(-12, 13, SHAPE)).astype(np.int16)
IMAGE = stored(SCAN)
