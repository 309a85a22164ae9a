"""A mask's mesh made ready to draw without a GPU: few triangles, and shading worked out ahead.

Within this module vertices, faces and normals have a row for each component, which NumPy runs
along several times faster.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from inference.meshing import closed_surface
from inference.volume import Array, Volume

CELL_MM = 1.5
HOLLOW_MM = 5.0
NORMAL_SMOOTHING_PASSES = 3
_FOLDED = 0.7  # the length of a cell's mean normal


@dataclass(frozen=True)
class Surface:
    """Vertices are in RAS mm from the centre of the mask's first voxel."""

    vertices: Array
    faces: Array
    normals: Array
    openness: Array  # 0 at the bottom of a pit, 0.5 on a flat, 1 at the tip of a spike


def display_surface(mask: Volume) -> Surface:
    """The watertight surface of a mask that is not empty."""
    vertices, faces = closed_surface(mask)
    vertices, faces = _merge_close(vertices.T - mask.affine[:3, 3:], faces.T.astype(int, order="C"))
    faces = _in_order(faces)
    return Surface(vertices.T, faces.T, _calm_normals(vertices, faces).T, _openness(vertices, mask))


def _merge_close(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """One vertex per cell, so that the count of triangles follows the area, not the voxel size."""
    cells = ((vertices - vertices.min(axis=1, keepdims=True)) / CELL_MM).astype(int)
    keys = np.ravel_multi_index(tuple(cells[::-1]), cells.max(axis=1)[::-1] + 1)
    order = np.argsort(keys, kind="stable")
    leads = np.diff(keys[order], prepend=-1) > 0
    cell = np.empty_like(order)
    cell[order] = leads.cumsum() - 1
    # A speck or a thin leak must not collapse: where a cell's normals disagree, nothing is merged.
    areas = _areas(vertices, faces)
    normals = _unit(np.sum([_sums(areas, corner, len(cell)) for corner in faces], axis=0))
    apart = np.linalg.norm(_means(normals, cell), axis=0) < _FOLDED
    group = np.empty_like(order)
    while True:
        group[order] = (leads | apart[cell[order]]).cumsum() - 1
        merged = group.take(faces)
        a, b, c = merged
        merged = merged.compress((a != b) & (b != c) & (c != a), axis=1)
        # Nor where that would fuse two edges into one with four faces.
        pinched = cell[_on_repeated_edges(merged, len(cell))[group]]
        if apart[pinched].all():
            return _means(vertices, group), merged
        apart[pinched] = True


def _on_repeated_edges(faces: Array, count: int) -> Array:
    edges = np.sort(faces * count + faces[[1, 2, 0]], axis=None)
    found = np.zeros(count, bool)
    found[edges[1:][edges[1:] == edges[:-1]] // count] = True  # each is repeated both ways
    return found


def _in_order(faces: Array) -> Array:
    """Lowest corner first, and faces in its order, makes the indices cheap to send."""
    for _ in range(2):
        faces = np.where(faces[0] == faces.min(axis=0), faces, faces[[1, 2, 0]])
    return faces.take(np.argsort(faces[0] * (faces.max(initial=0) + 1) + faces[1]), axis=1)


def _sums(values: Array, group: Array, count: int = 0) -> Array:
    return np.array([np.bincount(group, row, count) for row in values])


def _means(values: Array, group: Array) -> Array:
    return np.asarray(_sums(values, group) / np.bincount(group))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=0), 1e-12))


def _areas(vertices: Array, faces: Array) -> Array:
    """Each face's normal, twice as long as its area."""
    a, b, c = (vertices.take(corner, axis=1) for corner in faces)
    b -= a
    c -= a
    return np.array([b[i] * c[j] - b[j] * c[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def _calm_normals(vertices: Array, faces: Array) -> Array:
    """Averaged over some rings of neighbours, which calms the voxels' grain in the light."""
    rows = (np.ones(faces.size), faces.T.ravel(), np.arange(0, faces.size + 1, 3))
    corners = sparse.csr_array(rows, shape=(faces.shape[1], vertices.shape[1]))
    normals = corners.T @ _areas(vertices, faces).T
    for _ in range(NORMAL_SMOOTHING_PASSES):
        normals = np.asarray(corners.T @ (corners @ normals))
    return _unit(normals.T)


def _openness(vertices: Array, mask: Volume) -> Array:
    """The share of each vertex's surroundings that lies outside the mask."""
    spacing = np.array(mask.spacing_mm)
    stride = np.maximum(1, (CELL_MM * 1.5 / spacing).astype(int))
    at = np.einsum("ij,jv->iv", np.linalg.inv(mask.affine[:3, :3] * stride), vertices)
    # Merging may have drawn the surface in by up to a cell.
    margin = (CELL_MM / (spacing * stride)).astype(int) + 2
    start, stop = np.maximum(at.min(axis=1).astype(int) - margin, 0), at.max(axis=1) + margin + 1
    coarse = mask.array[tuple(map(slice, start * stride, stop.astype(int) * stride, stride))] != 0
    sigma = HOLLOW_MM / (spacing * stride)
    filled = ndimage.gaussian_filter(coarse.astype(np.float32), sigma, mode="constant", truncate=3)
    share = ndimage.map_coordinates(filled, at - start[:, None], order=1, mode="grid-constant")
    return np.clip(1 - share.astype(np.float64), 0, 1)
