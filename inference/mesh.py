# mypy: allow-untyped-calls
"""A mask's surface: marching cubes, ramps in place of terraces, and a light smoothing."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse, spatial, special
from skimage.measure import marching_cubes
from trimesh import Trimesh

from inference.files import replacing, suffix_among
from inference.volume import LPS, Array, Volume, bounding_box, shifted

MESH_SUFFIXES = (".glb", ".stl", ".ply", ".obj")
_SPACE = b"SPACE=LPS"
_RAS_TO_GLTF = np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]]) / 1000

# At exactly 0.5 voxels that touch by an edge are a tie, which neighbouring cubes break differently.
_LEVEL = 0.499
_RAMP_REACH_MM = 40.0
_TAUBIN_STEPS = (0.6, -0.63) * 5
_MAX_SMOOTHING_VOXELS = 0.3


def build_mesh(mask: Volume) -> Trimesh:
    """A closed surface in RAS millimetres with outward normals; empty if the mask is."""
    mask = _thickest_axis_last(mask.canonical())
    box = bounding_box(mask.array)
    if box is None:
        return Trimesh()
    vertices, faces = _cubes(mask.array[box])
    neighbours = _neighbours(faces, len(vertices))
    start = np.array([side.start - 1 for side in box])
    cuts = np.array([-0.5, mask.array.shape[2] - 0.5]) - start[2]
    _ramp_terraces(vertices, neighbours, mask.spacing_mm, cuts)
    vertices = _smoothed(vertices, neighbours)
    if np.linalg.det(mask.affine) < 0:
        faces = faces[:, ::-1]
    affine = shifted(mask.affine, start)
    # Not a matrix product: starting BLAS's threads would take longer than the sums.
    in_mm = np.einsum("ij,vj->vi", affine[:3, :3], vertices) + affine[:3, 3]
    return Trimesh(in_mm, faces, process=False)


def write_mesh(mesh: Trimesh, path: Path | str) -> None:
    """Write a mesh that is in RAS millimetres as the suffix's usual readers expect it.

    STL, PLY and OBJ hold LPS millimetres, and say so as 3D Slicer does. GLB holds metres, with
    the head up (+Y) and the patient facing the viewer (+Z).
    """
    file_type = suffix_among(MESH_SUFFIXES, path)[1:]
    turn = _RAS_TO_GLTF if file_type == "glb" else LPS[:3, :3]
    turned = Trimesh(np.einsum("ij,vj->vi", turn, mesh.vertices), mesh.faces, process=False)
    # Without normals, a glTF viewer shades each triangle flat.
    options: dict[str, Any] = {"include_normals": True} if file_type == "glb" else {}
    with replacing(path) as file:
        file.write(_with_space(turned.export(file_type=file_type, **options), file_type))


def _with_space(content: Any, file_type: str) -> Any:
    if file_type == "stl":
        return _SPACE.ljust(80) + content[80:]
    if file_type == "ply":
        return content.replace(b"\nelement", b"\ncomment " + _SPACE + b"\nelement", 1)
    return b"# " + _SPACE + b"\n" + content.encode() if file_type == "obj" else content


def _thickest_axis_last(mask: Volume) -> Volume:
    order = np.argsort(np.round(mask.spacing_mm, 2), kind="stable").tolist()
    return Volume(mask.array.transpose(order), mask.affine[:, [*order, 3]])


def _cubes(inside: Array) -> tuple[Array, Array]:
    """Vertices midway between voxels, counted from one voxel outside, and outward triangles."""
    slices = np.pad(inside.T != 0, 1)  # transposed to the order in which files hold voxels
    some = every = slices
    for axis in range(3):
        some, every = some | np.roll(some, 1, axis), every & np.roll(every, 1, axis)
    # scikit-image skips a cube unless the mask holds its last corner.
    vertices, faces, _, _ = marching_cubes(slices, _LEVEL, mask=some & ~every)
    return np.round(vertices[:, ::-1] * 20) / 20, faces


def _neighbours(faces: Array, count: int) -> "sparse.csr_array[np.float32]":
    # On a closed surface each edge is walked once in each direction.
    edges = (faces.ravel(), faces[:, [1, 2, 0]].ravel())
    return sparse.csr_array((np.ones(faces.size, np.float32), edges), shape=(count, count))


def _ramp_terraces(
    vertices: Array,
    neighbours: "sparse.csr_array[np.float32]",
    spacing_mm: tuple[float, float, float],
    cuts: Array,
) -> None:
    """Slide the vertices between two slices onto a ramp from one slice's contour to the other's.

    None passes a voxel's centre, so no dent or leak is lost. The `cuts`, where the scan ends,
    stay flat.
    """
    whole = vertices == np.rint(vertices)
    flat = np.flatnonzero(whole[:, 0] & whole[:, 1] & ~np.isin(vertices[:, 2], cuts))
    if not flat.size:
        return
    # Slices are set so far apart that a search never leaves its own.
    scale = np.array([*spacing_mm[:2], 2 * _RAMP_REACH_MM])
    contours = spatial.KDTree(
        vertices[whole[:, 2]] * scale, 32, balanced_tree=False, compact_nodes=False
    )
    below = vertices[flat].astype(int)
    ends = np.stack([below, below + np.array([0, 0, 1])]) * scale
    distances, _ = contours.query(ends, distance_upper_bound=_RAMP_REACH_MM, workers=-1)
    to_below, to_above = np.minimum(distances, _RAMP_REACH_MM)
    odds = np.log(to_below / to_above)
    _, terrace = sparse.csgraph.connected_components(neighbours[flat][:, flat], directed=False)
    vertices[flat, 2] = below[:, 2] + np.clip(_balanced(odds, terrace), 0.02, 0.98)


def _balanced(log_odds: Array, terrace: Array) -> Array:
    """Heights in 0..1 that average a half on each terrace, which so keeps its volume."""
    size = np.bincount(terrace)
    for _ in range(4):
        mean = np.bincount(terrace, special.expit(log_odds)) / size
        log_odds = log_odds - special.logit(mean)[terrace]
    return np.asarray(special.expit(log_odds))


def _smoothed(vertices: Array, neighbours: "sparse.csr_array[np.float32]") -> Array:
    """Taubin's filter, which does not shrink, held so close that thin parts survive it."""
    share = 1 / (neighbours @ np.ones((len(vertices), 1), np.float32))
    moved = vertices
    for step in _TAUBIN_STEPS:
        moved = moved * (1 - step) + (neighbours @ moved) * (step * share)
    return np.clip(moved, vertices - _MAX_SMOOTHING_VOXELS, vertices + _MAX_SMOOTHING_VOXELS)
