"""A mask's mesh made ready to draw without a GPU: few triangles, and shading worked out ahead."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from inference.mesh import build_mesh
from inference.volume import Volume

CELL_MM = 1.5
HOLLOW_MM = 5.0
NORMAL_SMOOTHING_PASSES = 3

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Surface:
    """Vertices are in RAS mm from the centre of the mask's first voxel."""

    vertices: Floats
    faces: Indices
    normals: Floats
    openness: Floats  # 0 at the bottom of a pit, 0.5 on a flat, 1 at the tip of a spike


def display_surface(mask: Volume) -> Surface:
    """The surface of a mask that is not empty."""
    mesh = build_mesh(mask)
    vertices = np.asarray(mesh.vertices) - mask.affine[:3, 3]
    faces = np.asarray(mesh.faces)
    vertices, faces = _merge_close(vertices, faces, _normals(vertices, faces, passes=0))
    normals = _normals(vertices, faces, NORMAL_SMOOTHING_PASSES)
    return Surface(vertices, faces, normals, _openness(vertices, mask))


def _merge_close(vertices: Floats, faces: Indices, normals: Floats) -> tuple[Floats, Indices]:
    """One vertex per cell, so that the count of triangles follows the area, not the voxel size."""
    cells = np.floor((vertices - vertices.min(axis=0)) / CELL_MM).astype(np.int64)
    keys = np.ravel_multi_index(cells.T[::-1], cells.max(axis=0)[::-1] + 1)
    # A speck or a thin leak must not collapse: where a cell's normals disagree, nothing is merged.
    _, cell = np.unique(keys, return_inverse=True)
    folded = np.linalg.norm(_means(normals, cell), axis=1)[cell] < 0.7
    own = np.where(folded, np.arange(len(keys)) + 1, 0)
    _, group = np.unique(keys * (len(keys) + 1) + own, return_inverse=True)
    faces = group[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    # Lowest corner first, and faces in its order, makes the indices cheap to send.
    turn = (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3
    faces = np.take_along_axis(faces, turn, axis=1)
    return _means(vertices, group), faces[np.lexsort(faces.T[::-1])]


def _means(values: Floats, group: Indices) -> Floats:
    sums = np.column_stack([np.bincount(group, column) for column in values.T])
    return np.asarray(sums / np.bincount(group)[:, None], dtype=np.float64)


def _normals(vertices: Floats, faces: Indices, passes: int) -> Floats:
    """Averaged over some rings of neighbours, which calms the voxels' grain in the light."""
    a, b, c = vertices[faces.T]
    corners = (faces.ravel(), np.repeat(np.arange(len(faces)), 3))
    touches = sparse.csr_array((np.ones(faces.size), corners), shape=(len(vertices), len(faces)))
    normals = touches @ np.cross(b - a, c - a)
    for _ in range(passes):
        normals = np.asarray(touches @ (touches.T @ normals))
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    return np.asarray(normals / np.maximum(lengths, 1e-12), dtype=np.float64)


def _openness(vertices: Floats, mask: Volume) -> Floats:
    """The share of each vertex's surroundings that lies outside the mask."""
    spacing = np.array(mask.spacing_mm)
    stride = np.maximum(1, (CELL_MM * 1.5 / spacing).astype(int))
    coarse = mask.array[:: stride[0], :: stride[1], :: stride[2]] != 0
    sigma = HOLLOW_MM / (spacing * stride)
    filled = ndimage.gaussian_filter(coarse.astype(np.float32), sigma, mode="constant", truncate=3)
    at = np.linalg.solve(mask.affine[:3, :3], vertices.T) / stride[:, None]
    share = ndimage.map_coordinates(filled, at, order=1, mode="grid-constant")
    return np.clip(1 - share.astype(np.float64), 0, 1)
