"""Known shapes, and the many ways of storing one."""

import numpy as np
from hypothesis import strategies as st
from nibabel.affines import apply_affine, from_matvec
from scipy.spatial.transform import Rotation

from inference.volume import Volume

seeds = st.integers(0, 2**32 - 1)
spacings = st.tuples(*[st.floats(0.5, 6)] * 3)
storages = st.tuples(st.permutations(range(3)), st.tuples(*[st.booleans()] * 3))


def grid(spacing=(1.0, 1.5, 3.0), origin=(-20.0, 7.0, 100.0), degrees=(0, 0, 0)):
    rotation = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    return from_matvec(rotation @ np.diag(spacing), origin)


grids = st.builds(
    grid, spacings, st.tuples(*[st.floats(5, 900)] * 3), st.tuples(*[st.floats(-25, 25)] * 3)
)


def centres(shape, affine):
    return apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))


def ball(shape, affine, centre, radius):
    return Volume(np.linalg.norm(centres(shape, affine) - centre, axis=-1) < radius, affine)


def speckle(seed, affine, shape=(7, 6, 5)):
    """Random voxels, at least one, that touch each other and the border in every way."""
    rng = np.random.default_rng(seed)
    array = rng.random(shape) < rng.uniform(0.05, 0.95)
    array.flat[rng.integers(array.size)] = True
    return Volume(array, affine)


def stored_as(volume, order, flips):
    """The same voxels in the same places, with the axes permuted and flipped."""
    array, affine = volume.array.transpose(order), volume.affine[:, [*order, 3]]
    for axis in np.flatnonzero(flips):
        array = np.flip(array, axis)
        affine[:, 3] += affine[:, axis] * (array.shape[axis] - 1)
        affine[:, axis] *= -1
    return Volume(array, affine)


def moved(volume, millimetres):
    return Volume(volume.array, from_matvec(np.eye(3), millimetres) @ volume.affine)
