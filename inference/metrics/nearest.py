"""The exact distance from each voxel of one set to the nearest of another.

One sweep gives the distance along every line of the lattice that runs in one direction. A voxel
then looks at the lines round its own, nearest first, until no further line could hold anything
nearer. Two contours of one organ are mostly close, so most voxels stop after a few lines. A tree
takes the few that are far apart, and all of them if the axes are not at right angles.
"""

from itertools import pairwise

import numpy as np

from inference.volume import Array

# Looking at more lines than this takes longer than asking the tree.
_MAX_LINES = 2000
_FAR_STEPS = 254  # one more still fits in a byte
_CACHED_LOOKS = 2**16
_MAX_COSINE = 1e-6  # what rounding leaves of a right angle


def nearest_mm(sources: Array, targets: Array, axes_mm: Array) -> Array:
    """Both sets are indices, one row for each axis. A column of `axes_mm` is one voxel's step."""
    spacing = np.linalg.norm(axes_mm, axis=0)
    cosines = axes_mm.T @ axes_mm / np.outer(spacing, spacing) - np.eye(3)
    if np.abs(cosines).max() <= _MAX_COSINE:
        distances = _by_lines(sources, targets, spacing)
    else:
        distances = np.full(sources.shape[1], np.inf)
    far = np.flatnonzero(np.isinf(distances))
    if far.size:
        distances[far] = _by_tree(sources[:, far], targets, axes_mm)
    return distances


def _by_tree(sources: Array, targets: Array, axes_mm: Array) -> Array:
    from scipy.spatial import KDTree  # slow to import, and close contours never need it

    # Not a matrix product: starting BLAS's threads would take longer than the sums.
    asked, held = (np.einsum("ij,jv->vi", axes_mm, voxels) for voxels in (sources, targets))
    tree = KDTree(held, 32, balanced_tree=False, compact_nodes=False)
    return np.asarray(tree.query(asked, workers=-1)[0])


def _by_lines(sources: Array, targets: Array, spacing: Array) -> Array:
    """Infinite where the nearest target is out of reach."""
    # Along the finest axis the fewest lines are in reach. The last axis is too slow to sweep.
    along = int(np.argmin(spacing[:2]))
    lines, reach_mm = _lines_in_reach(spacing, along)
    # The margin takes the looks that leave one side, or wrap round from the other.
    shape = np.maximum(sources.max(axis=1), targets.max(axis=1)) + lines.max(axis=0) + 2
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    steps = _sweep(strides @ targets, shape, along)
    mirrors = np.ones((4, 3), int)
    mirrors[1::2, 1 - along] = mirrors[2:, 2] = -1
    offsets = (mirrors * strides) @ lines.T
    squares = np.append(((lines * spacing) ** 2).sum(axis=1), reach_mm**2)
    return np.sqrt(_search(steps, strides @ sources, offsets, squares, spacing[along]))


def _lines_in_reach(spacing: Array, along: int) -> tuple[Array, float]:
    """The index offsets of one quadrant of the lines, nearest first, and the reach in mm."""
    across = np.delete(spacing, along)
    reach_mm = min(np.sqrt(_MAX_LINES * across.prod() / np.pi), (_FAR_STEPS - 1) * spacing[along])
    counts = (reach_mm / spacing).astype(int) + 1
    counts[along] = 1
    lines = np.indices(counts).reshape(3, -1).T
    lengths = np.linalg.norm(lines * spacing, axis=1)
    return lines[np.argsort(lengths)[: np.count_nonzero(lengths <= reach_mm)]], reach_mm


def _sweep(targets: Array, shape: Array, along: int) -> Array:
    """For every voxel, the steps along its line to the nearest target, as a flat array."""
    steps = np.full(shape, _FAR_STEPS, np.uint8)
    steps.ravel()[targets] = 0
    layers: list[Array] = list(np.moveaxis(steps, along, 0))
    for order in (layers, layers[::-1]):
        for before, layer in pairwise(order):
            np.minimum(layer, before + np.uint8(1), out=layer)
    return steps.ravel()


def _search(steps: Array, at: Array, offsets: Array, squares: Array, step_mm: float) -> Array:
    """Squared distances. `squares` has each line's own, and then that of the first one left out."""
    result = np.full(len(at), np.inf)
    waiting, best = np.arange(len(at)), result.copy()
    along = (np.arange(256) * step_mm) ** 2
    start = 0
    while waiting.size and start < offsets.shape[1]:
        stop = min(start + 1 + start // 2, offsets.shape[1])
        ring, across = offsets[:, start:stop, None], squares[start:stop, None]
        batch = max(1, _CACHED_LOOKS // ring.size)
        for first in range(0, len(at), batch):
            part = slice(first, first + batch)
            seen = steps.take(ring + at[part], mode="wrap").min(axis=0)
            np.minimum(best[part], (along.take(seen) + across).min(axis=0), out=best[part])
        result[waiting] = best
        going_on = np.flatnonzero(best > squares[stop])
        waiting, at, best, start = waiting[going_on], at[going_on], best[going_on], stop
    result[waiting] = np.inf
    return result
