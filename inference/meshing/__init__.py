"""A mask's surface: marching cubes, ramps in place of terraces, and a light smoothing."""

import numpy as np
from scipy import sparse

from inference.meshing.cubes import cube_surface
from inference.meshing.ramps import ramp_terraces
from inference.volume import Array, Volume, bounding_box, shifted

_TAUBIN_STEPS = (0.6, -0.63) * 5
_MAX_SMOOTHING_VOXELS = 0.3


def closed_surface(mask: Volume) -> tuple[Array, Array]:
    """Vertices in RAS millimetres and outward triangles; none if the mask is empty."""
    mask = _thickest_axis_last(mask.canonical())
    box = bounding_box(mask.array)
    if box is None:
        return np.zeros((0, 3)), np.zeros((0, 3), np.int32)
    vertices, faces = cube_surface(mask.array[box])
    neighbours = _neighbours(faces, len(vertices))
    start = np.array([side.start - 1 for side in box])
    cuts = np.array([-0.5, mask.array.shape[2] - 0.5]) - start[2]
    ramp_terraces(vertices, neighbours, mask.spacing_mm, cuts)
    vertices = _smoothed(vertices, neighbours)
    affine = shifted(mask.affine, start)
    # Not a matrix product: starting BLAS's threads would take longer than the sums.
    in_mm = np.einsum("ij,jv->iv", affine[:3, :3], vertices.T.astype(float, order="C"))
    in_mm += affine[:3, 3:]
    return in_mm.T, faces[:, ::-1] if np.linalg.det(affine) < 0 else faces


def _thickest_axis_last(mask: Volume) -> Volume:
    order = np.argsort(np.round(mask.spacing_mm, 2), kind="stable").tolist()
    return Volume(mask.array.transpose(order), mask.affine[:, [*order, 3]])


def _neighbours(faces: Array, count: int) -> "sparse.csr_array[np.float32]":
    # On a closed surface each edge is walked once in each direction.
    edges = (faces.ravel(), faces.take([1, 2, 0], axis=1).ravel())
    matrix = sparse.coo_array((np.ones(faces.size, np.float32), edges), shape=(count, count))
    matrix.has_canonical_format = True  # no edge is repeated, so the rows need no sorting
    return matrix.tocsr()


def _smoothed(vertices: Array, neighbours: "sparse.csr_array[np.float32]") -> Array:
    """Taubin's filter, which does not shrink, held so close that thin parts survive it."""
    counts = np.diff(neighbours.indptr)
    averaging = neighbours.copy()
    averaging.data /= np.repeat(counts, counts)
    moved = vertices.copy()
    for step in _TAUBIN_STEPS:
        pull = averaging @ moved
        pull -= moved
        pull *= step
        moved += pull
    return np.clip(moved, vertices - _MAX_SMOOTHING_VOXELS, vertices + _MAX_SMOOTHING_VOXELS)
