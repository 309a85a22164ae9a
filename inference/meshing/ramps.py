"""Ramps in place of the terraces that marching cubes leaves between slices."""

from itertools import pairwise

import numpy as np
from scipy import sparse, spatial, special

from inference.volume import Array

_REACH_MM = 40.0


def ramp_terraces(
    vertices: Array,
    neighbours: "sparse.csr_array[np.float32]",
    spacing_mm: tuple[float, float, float],
    cuts: Array,
) -> None:
    """Slide the vertices between two slices onto a ramp from one slice's contour to the other's.

    None passes a voxel's centre, so no dent or leak is lost. The `cuts`, where the scan ends,
    stay flat. The vertices must come slice by slice.
    """
    whole = vertices == np.rint(vertices)
    flat = np.flatnonzero(whole[:, 0] & whole[:, 1] & ~np.isin(vertices[:, 2], cuts))
    if not flat.size:
        return
    flats = vertices.take(flat, axis=0)
    to_below, to_above = _to_contours(flats, vertices.compress(whole[:, 2], axis=0), spacing_mm)
    _, terrace = sparse.csgraph.connected_components(neighbours[flat][:, flat], directed=False)
    heights = _balanced(np.log(to_below / to_above), terrace)
    vertices[flat, 2] = np.floor(flats[:, 2]) + np.clip(heights, 0.02, 0.98)


def _to_contours(flats: Array, contours: Array, spacing_mm: tuple[float, float, float]) -> Array:
    """In-plane millimetres from each flat vertex to the contour below it and to the one above."""
    levels = np.arange(int(contours[-1, 2]) + 2)
    points, asked = (rows[:, :2] * spacing_mm[:2] for rows in (contours, flats))
    on_level = np.searchsorted(contours[:, 2], levels)
    under_level = np.searchsorted(flats[:, 2], np.append(-1, levels))
    distances = np.full((2, len(flats)), _REACH_MM)
    for level, (start, stop) in enumerate(pairwise(on_level)):
        low, middle, high = under_level[level : level + 3]
        if start < stop and low < high:
            tree = spatial.cKDTree(points[start:stop], balanced_tree=False, compact_nodes=False)
            found = tree.query(asked[low:high], distance_upper_bound=_REACH_MM)[0]
            distances[1, low:middle], distances[0, middle:high] = np.split(found, [middle - low])
    return distances.clip(max=_REACH_MM)


def _balanced(log_odds: Array, terrace: Array) -> Array:
    """Heights in 0..1 that average a half on each terrace, which so keeps its volume."""
    size = np.bincount(terrace)
    for _ in range(4):
        mean = np.bincount(terrace, special.expit(log_odds)) / size
        log_odds = log_odds - special.logit(mean)[terrace]
    return np.asarray(special.expit(log_odds))
