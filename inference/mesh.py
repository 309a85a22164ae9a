# mypy: allow-untyped-calls
"""A mask's surface as a trimesh, and its files."""

from pathlib import Path
from typing import Any

import numpy as np
from trimesh import Trimesh

from inference.files import replacing, suffix_among
from inference.meshing import closed_surface
from inference.volume import LPS, Volume

MESH_SUFFIXES = (".glb", ".stl", ".ply", ".obj")
_SPACE = b"SPACE=LPS"
_RAS_TO_GLTF = np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]]) / 1000


def build_mesh(mask: Volume) -> Trimesh:
    """A closed surface in RAS millimetres with outward normals; empty if the mask is."""
    vertices, faces = closed_surface(mask)
    return Trimesh(vertices, faces, process=False) if len(faces) else Trimesh()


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
