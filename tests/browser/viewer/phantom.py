"""A body with one bright spot to its right, front and top, each by a different distance."""

import numpy as np
from nibabel import orientations

from inference.volume import Volume

SHAPE = (101, 121, 41)
SPACING = np.array([2, 1.5, 4])
MIDDLE = [50, 60, 20]
SPOT = [75, 84, 26]
SPOT_MM = (np.array(SPOT) - MIDDLE) * SPACING  # 50 right, 36 forwards, 24 up
BODY_HU, SPOT_HU, LIVER_RADIUS_MM = 40, 900, 22


def ball(centre, radius_mm):
    return radius_mm >= np.linalg.norm((np.indices(SHAPE).T - centre) * SPACING, axis=-1).T


def volume(array, axes="RAS"):
    """The array, given in RAS order, as a file would hold it in the order `axes`."""
    turn = orientations.ornt_transform(*map(orientations.axcodes2ornt, ("RAS", axes)))
    affine = np.diag([*SPACING, 1]) @ orientations.inv_ornt_aff(turn, array.shape)
    return Volume(orientations.apply_orientation(array, turn), affine)


IMAGE = np.where(ball(MIDDLE, 78), BODY_HU, -1000).astype(np.int16)
IMAGE[ball(SPOT, 8)] = SPOT_HU
LIVER = ball(MIDDLE, LIVER_RADIUS_MM)
LEAKY = LIVER | ball(SPOT, 8)
# Frames the whole body.
BOX = {"start": [11, 8, 1], "stop": [90, 113, 40]}
