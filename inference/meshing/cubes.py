# mypy: allow-untyped-calls
"""Marching cubes for a mask. With only two values, scikit-image's answer for each of the 256
kinds of cube can be asked for once and then looked up, which is several times faster.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from skimage.measure import marching_cubes

from inference.volume import Array

# At exactly 0.5 voxels that touch by an edge are a tie, which neighbouring cubes break differently.
_LEVEL = 0.499
_CORNERS = np.indices((2, 2, 2)).reshape(3, 8).T
# A cube owns the vertices on the three edges from its first corner, and a few kinds one inside.
_SLOTS = 4
_INSIDE = 3
_CACHED_VOXELS = 2**19


class _Tables(NamedTuple):
    """By the kind of cube, which has a bit for each corner."""

    owned: Array  # whether each slot has a vertex
    places: Array  # where it is in the cube
    counts: Array  # of triangles
    first: Array  # its first triangle in the next two tables
    owners: Array  # for each corner of a triangle, which of the cube's corners starts its owner
    slots: Array  # and its slot there


def cube_surface(inside: Array) -> tuple[Array, Array]:
    """Vertices midway between voxels, counted from one voxel outside, and outward triangles."""
    tables = _tables()
    padded = np.pad(inside.T != 0, 1)  # transposed to the order in which files hold voxels
    _, height, width = padded.shape
    corners = _CORNERS @ (height * width, width, 1)
    cubes, kinds = _crossed_cubes(padded.view(np.uint8).ravel(), corners)
    owned = np.flatnonzero(tables.owned.take(kinds, axis=0))
    owner, slot = owned // _SLOTS, owned % _SLOTS
    vertices = tables.places.take(kinds[owner] * _SLOTS + slot, axis=0)
    for axis, index in enumerate(np.unravel_index(cubes, padded.shape)[::-1]):
        vertices[:, axis] += index[owner]
    numbers = np.empty(len(cubes) * _SLOTS, np.int32)
    numbers[owned] = np.arange(len(owned))
    return vertices, numbers.take(_triangle_slots(cubes, kinds, corners))


def _crossed_cubes(voxels: Array, corners: Array) -> tuple[Array, Array]:
    """The first voxel and the kind of each cube that the surface passes through."""
    cubes, kinds = [], []
    for start in range(0, len(voxels) - corners[-1], _CACHED_VOXELS):
        kind = voxels[start : start + _CACHED_VOXELS + corners[-1]]
        for bits in (1, 2, 4):
            kind = kind[: -corners[bits]] + kind[corners[bits] :] * np.uint8(2**bits)
        crossed = np.flatnonzero((kind != 0) & (kind != 255))
        cubes.append(crossed + start)
        kinds.append(kind[crossed])
    return np.concatenate(cubes), np.concatenate(kinds).astype(np.intp)


def _triangle_slots(cubes: Array, kinds: Array, corners: Array) -> Array:
    """Each triangle's corners as slots, counted through all the cubes."""
    tables = _tables()
    # Numbering a slab of voxels at a time keeps the memory small and in the cache.
    slab = max(_CACHED_VOXELS, corners[-1])
    first_slot = np.empty(slab + corners[-1], np.int32)
    to_owner = corners[tables.owners]
    triangles = []
    for start in range(0, cubes[-1] + 1, slab):
        low, high, beyond = np.searchsorted(cubes, [start, start + slab, start + len(first_slot)])
        first_slot[cubes[low:beyond] - start] = np.arange(low, beyond) * _SLOTS
        counts = tables.counts[kinds[low:high]]
        rows = np.repeat(tables.first[kinds[low:high]] - (counts.cumsum() - counts), counts)
        rows += np.arange(len(rows))
        owners = to_owner.take(rows, axis=0) + np.repeat(cubes[low:high] - start, counts)[:, None]
        triangles.append(first_slot.take(owners) + tables.slots.take(rows, axis=0))
    return np.concatenate(triangles)


@cache
def _tables() -> _Tables:
    owned, places = np.zeros((256, _SLOTS), bool), np.zeros((256, _SLOTS, 3), np.float32)
    counts, owners, slots = np.zeros(256, int), [], []
    for kind in range(1, 255):
        cube = ((kind >> np.arange(8)) & 1).reshape(2, 2, 2)
        vertices, faces, _, _ = marching_cubes(cube, _LEVEL)
        vertices = np.round(vertices * 20) / 20
        between = vertices % 1 != 0
        slot = np.where(between.sum(axis=1) == 1, between.argmax(axis=1), _INSIDE)
        owner = vertices.astype(int) @ (4, 2, 1)
        owned[kind, slot[owner == 0]] = True
        places[kind, slot[owner == 0]] = vertices[owner == 0, ::-1]
        counts[kind] = len(faces)
        owners.append(owner[faces])
        slots.append(slot[faces].astype(np.int32))
    first = counts.cumsum() - counts
    return _Tables(owned, places.reshape(-1, 3), counts, first, np.vstack(owners), np.vstack(slots))
