"""Distances between two masks' surfaces, measured once for all the metrics."""

import numpy as np
from scipy.spatial import KDTree

from inference.volume import Array


def surface_distances_mm(first: Array, second: Array, affine: Array) -> tuple[Array, Array]:
    """From each surface voxel of one mask to the nearest of the other, in both directions.

    A tree of surface points does the work of a distance map of the whole box, and is also right
    where the axes are not at right angles. Neither mask may be empty or touch the array's border.
    """
    one, other = _surface(first.T), _surface(second.T)
    to_mm = affine[:3, 2::-1].T
    return _directed(one, other, to_mm), _directed(other, one, to_mm)


def _surface(mask: Array) -> Array:
    """The voxels with a face on the outside."""
    surface = mask.copy()
    buried = mask[:-2, 1:-1, 1:-1] & mask[2:, 1:-1, 1:-1]
    buried &= mask[1:-1, :-2, 1:-1] & mask[1:-1, 2:, 1:-1]
    buried &= mask[1:-1, 1:-1, :-2] & mask[1:-1, 1:-1, 2:]
    surface[1:-1, 1:-1, 1:-1] &= ~buried
    return surface


def _directed(source: Array, target: Array, to_mm: Array) -> Array:
    def points(indices: Array) -> Array:
        return np.asarray(np.transpose(np.unravel_index(indices, source.shape)) @ to_mm)

    starts = np.flatnonzero(source)
    apart = ~target.ravel()[starts]
    tree = KDTree(points(np.flatnonzero(target)), 32, balanced_tree=False, compact_nodes=False)
    distances = np.zeros(len(starts))
    distances[apart] = tree.query(points(starts[apart]), workers=-1)[0]
    return distances
