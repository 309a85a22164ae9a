import numpy as np
import pytest
import trimesh
from hypothesis import given, settings

from inference import Volume, build_mesh, write_mesh
from inference.mesh import MESH_SUFFIXES
from tests.inference.shapes import ball, centres, grid, grids, seeds, speckle, storages, stored_as

CENTRE = np.array([50.0, 52.0, 53.0])
THICK = ball((100, 100, 15), grid((1, 1, 8), (0, 0, 0)), CENTRE, 45)


def winding_numbers(mesh, points):
    """1 inside an outward surface and 0 outside, from the solid angle of each triangle."""
    a, b, c = np.moveaxis(mesh.triangles[None] - points[:, None, None], 2, 0)
    a, b, c = (v / np.linalg.norm(v, axis=-1, keepdims=True) for v in (a, b, c))
    below = 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a)
    return np.arctan2(np.vecdot(a, np.cross(b, c)), below).sum(axis=1) / (2 * np.pi)


@settings(max_examples=150)
@given(seeds, grids, storages)
def test_any_mask_is_closed_and_faces_outwards(seed, affine, storage):
    mesh = build_mesh(stored_as(speckle(seed, affine), *storage))
    assert mesh.is_volume
    mesh.merge_vertices()  # as a reader of STL does
    assert mesh.is_watertight


@pytest.mark.parametrize("storage", [((0, 1, 2), (0, 0, 0)), ((2, 0, 1), (1, 0, 0))])
def test_a_ball_on_thick_slices_keeps_its_size_and_has_no_terraces(storage):
    mesh = build_mesh(stored_as(THICK, *storage))
    assert mesh.volume == pytest.approx(THICK.array.sum() * 8, rel=0.01)
    assert np.linalg.norm(mesh.center_mass - CENTRE) < 0.5
    # A staircase has half as much area again, and normals that are all level or upright.
    assert mesh.area == pytest.approx(4 * np.pi * 45**2, rel=0.02)
    outward = trimesh.util.unitize(mesh.triangles_center - CENTRE)
    error = np.degrees(np.arccos(np.vecdot(mesh.face_normals, outward).clip(-1, 1)))
    assert np.average(error, weights=mesh.area_faces) < 6


def test_a_dent_and_a_leak_one_voxel_wide_survive():
    array = np.zeros((24, 12, 9), bool)
    array[2:12, 2:10, 2:7] = True
    array[12:22, 5, 4] = True
    array[6, 6, 4:] = False
    mesh = build_mesh(Volume(array, grid()))
    points = centres(array.shape, grid())
    assert winding_numbers(mesh, points[12:21, 5, 4]) == pytest.approx(1)
    assert winding_numbers(mesh, points[6, 6, 5:]) == pytest.approx(0, abs=1e-6)


def test_a_liver_cut_by_the_scan_is_closed_flat_at_its_edge(phantom):
    cut = phantom.liver.crop((slice(0, 256), slice(0, 208), slice(38, 50)))
    mesh = build_mesh(cut)
    assert mesh.is_volume
    assert mesh.volume == pytest.approx(cut.array.sum() * np.prod(cut.spacing_mm), rel=0.01)
    assert mesh.bounds[:, 2] == pytest.approx(cut.affine[2, 3] + np.array([-1.5, 34.5]), abs=0.5)


def test_an_empty_mask_gives_an_empty_mesh():
    assert build_mesh(Volume(np.zeros((3, 3, 3), bool), grid())).is_empty


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
def test_files_hold_the_frame_and_unit_that_their_readers_expect(tmp_path, suffix):
    path = tmp_path / f"ball{suffix.upper()}"
    write_mesh(build_mesh(THICK), path)
    loaded = trimesh.load_mesh(path)
    assert loaded.is_volume
    right, front, up = CENTRE
    if suffix == ".glb":
        assert np.linalg.norm(loaded.center_mass * 1000 - (-right, up, front)) < 0.5
    else:
        assert np.linalg.norm(loaded.center_mass - (-right, -front, up)) < 0.5
        assert b"SPACE=LPS" in path.read_bytes()[:200]
