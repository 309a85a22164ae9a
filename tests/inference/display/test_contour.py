import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.spatial import KDTree
from trimesh import Trimesh

from inference.display.bundle import join_contours, union_box
from inference.display.contour import encode_contour
from inference.mesh import build_mesh
from inference.volume import Volume
from tests.inference.display.decoding import decode_mask, decode_mesh, sections
from tests.inference.shapes import grid, seeds, speckle

FINE = np.diag([0.5, 0.5, 0.5, 1])
CENTRE_MM = np.array([22, 22, 22])


def ball(radius_mm, centre_mm=CENTRE_MM):
    return radius_mm > np.linalg.norm(np.indices((120, 90, 90)).T / 2 - centre_mm, axis=-1).T


def mesh_of(mask, affine=FINE):
    return decode_mesh(list(sections(encode_contour(Volume(mask, affine)).data))[1])


@given(arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=19)))
def test_the_voxels_come_back_exactly_and_the_box_is_tight(mask):
    encoded = encode_contour(Volume(mask, np.diag([1, 2, 3, 1])))
    assert np.array_equal(decode_mask(next(sections(encoded.data)), mask.shape), mask)
    held = np.argwhere(mask)
    tight = {"start": list(held.min(0)), "stop": list(held.max(0) + 1)} if mask.any() else None
    assert encoded.box == tight


def test_the_bytes_depend_on_the_shape_alone():
    mask = ball(8)
    stored = Volume(mask[::-1].astype(np.uint8) * 7, np.diag([-0.5, 0.5, 0.5, 1]))
    assert encode_contour(stored) == encode_contour(Volume(mask, FINE))


def test_the_surface_is_light_and_true():
    mask = ball(20)
    vertices, normals, _, faces = mesh_of(mask)
    assert len(faces) < len(build_mesh(Volume(mask, FINE)).faces) / 5
    assert np.linalg.norm(vertices - CENTRE_MM, axis=1) == pytest.approx(20, abs=0.3)
    assert Trimesh(vertices, faces).volume == pytest.approx(mask.sum() / 8, rel=0.01)
    assert (normals * (vertices - CENTRE_MM) / 20).sum(axis=1).min() > 0.95


@given(seeds, st.tuples(*[st.floats(0.3, 3)] * 3))
def test_any_mask_stays_watertight_when_its_vertices_are_merged(seed, spacing):
    vertices, _, _, faces = mesh_of(speckle(seed, grid()).array, np.diag([*spacing, 1]))
    mesh = Trimesh(vertices, faces, process=False)
    assert mesh.is_watertight
    assert mesh.is_winding_consistent


def test_a_liver_keeps_its_volume_and_centre(phantom):
    liver = phantom.liver.canonical()
    vertices, normals, _, faces = mesh_of(liver.array, liver.affine)
    mesh = Trimesh(vertices, faces, process=False)
    assert mesh.is_volume
    assert np.linalg.norm(normals, axis=1) == pytest.approx(1, abs=0.02)
    assert mesh.volume == pytest.approx(liver.array.sum() * np.prod(liver.spacing_mm), rel=0.01)
    centre = liver.affine[:3, :3] @ np.argwhere(liver.array).mean(axis=0)
    assert np.linalg.norm(mesh.center_mass - centre) < 0.5


def test_a_thin_leak_and_a_speck_survive():
    mask = ball(20)
    mask[80:115, 44, 44] = mask[110, 5, 5] = True
    vertices, _, _, faces = mesh_of(mask)
    drawn = KDTree(vertices[faces[Trimesh(vertices, faces, process=False).area_faces > 0]].mean(1))
    points = [*([x, 22, 22] for x in range(43, 57)), [55, 2.5, 2.5]]
    assert drawn.query(points)[0].max() < 0.6


def test_a_dent_is_shaded():
    vertices, _, openness, _ = mesh_of(ball(20) & ~ball(6, [40, 22, 22]))
    dent, far_side = KDTree(vertices).query([[34, 22, 22], [2, 22, 22]])[1]
    assert openness[dent] < 0.4 < 0.5 < openness[far_side]


def test_a_bundle_has_all_masks_before_any_mesh():
    parts = [encode_contour(Volume(ball(radius), FINE)).data for radius in (5, 0, 3)]
    bundle = join_contours(parts)
    masks, meshes = zip(*map(sections, parts), strict=True)
    assert bundle[:4] == bytes([3, 0, 0, 0])
    assert list(sections(bundle[4:])) == [*masks, *meshes]


def test_the_union_of_boxes_skips_empty_masks():
    boxes = [{"start": [1, 5, 3], "stop": [4, 9, 5]}, None, {"start": [2, 0, 4], "stop": [3, 2, 8]}]
    assert union_box(boxes) == {"start": [1, 0, 3], "stop": [4, 9, 8]}
    assert union_box([None, None]) is None


def test_what_the_web_process_imports_is_light():
    code = "import sys, inference.display.bundle, inference.display.colours; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
