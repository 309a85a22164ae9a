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
_CACHED_FACES = 2**14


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
    vertices, faces = vertices.T - mask.affine[:3, 3:], faces.T.copy()
    vertices, faces, normals = _merge_close(vertices, faces)
    return Surface(vertices.T, _in_order(faces).T, normals.T, _openness(vertices, mask))


def _merge_close(vertices: Array, faces: Array) -> tuple[Array, Array, Array]:
    """One vertex per cell, so that the count of triangles follows the area, not the voxel size."""
    order, leads = _by_cell(vertices)

    def groups(apart: Array) -> Array:
        group = np.empty(len(order), np.int32)
        group[order] = (leads | apart[order]).cumsum() - 1
        return group

    # A speck or a thin leak must not collapse: where a cell's normals disagree, nothing is merged.
    cell, own = groups(np.zeros_like(leads)), _own_normals(vertices, faces)
    apart = np.linalg.norm(_means(own, cell), axis=0) < _FOLDED
    group = groups(apart[cell])
    merged = _surviving(group.take(faces))
    # Taken before more cells are split, which would show as streaks in the light.
    normals = _calm_normals(_means(vertices, group), merged).take(group, axis=1)
    # Nor is a cell merged if that fuses two edges into one with four faces.
    while not apart[pinched := cell[_on_repeated_edges(merged, len(cell))[group]]].all():
        apart[pinched] = True
        group = groups(apart[cell])
        merged = _surviving(group.take(faces))
    # A vertex that had no face until the split has only its own normal.
    return _means(vertices, group), merged, _unit(_sums(normals + own / 1000, group))


def _by_cell(vertices: Array) -> tuple[Array, Array]:
    """The order of the vertices by their cells, and which in that order is its cell's first."""
    cells = ((vertices - vertices.min(axis=1, keepdims=True)) / CELL_MM).astype(np.int32)
    keys = np.ravel_multi_index(tuple(cells[::-1]), cells.max(axis=1)[::-1] + 1)
    order = np.argsort(keys, kind="stable")
    return order, np.diff(keys[order], prepend=-1) > 0


def _surviving(faces: Array) -> Array:
    a, b, c = faces
    return faces.compress((a != b) & (b != c) & (c != a), axis=1)


def _on_repeated_edges(faces: Array, count: int) -> Array:
    edges = np.sort(faces * np.int64(count) + faces[[1, 2, 0]], axis=None)
    found = np.zeros(count, bool)
    found[edges[1:][edges[1:] == edges[:-1]] // count] = True  # each is repeated both ways
    return found


def _in_order(faces: Array) -> Array:
    """Lowest corner first, and faces in its order, makes the indices cheap to send."""
    for _ in range(2):
        faces = np.where(faces[0] == faces.min(axis=0), faces, faces[[1, 2, 0]])
    return faces.take(np.argsort((faces[0].astype(np.int64) << 32) + faces[1]), axis=1)


def _sums(values: Array, group: Array) -> Array:
    return np.array([np.bincount(group, row) for row in values])


def _means(values: Array, group: Array) -> Array:
    return np.asarray(_sums(values, group) / np.bincount(group))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=0), 1e-12))


def _areas(vertices: Array, faces: Array) -> Array:
    """Each face's normal, twice as long as its area."""
    areas = np.empty(faces.shape)
    for start in range(0, faces.shape[1], _CACHED_FACES):
        part = np.s_[:, start : start + _CACHED_FACES]
        a, b, c = (vertices.take(corner, axis=1) for corner in faces[part])
        areas[part] = np.cross(b - a, c - a, axis=0)
    return areas


def _own_normals(vertices: Array, faces: Array) -> Array:
    normals = np.zeros(vertices.shape)
    for normal, area in zip(normals, _areas(vertices, faces), strict=True):
        for corner in faces:
            np.add.at(normal, corner, area)
    return _unit(normals)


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
