import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import marching_cubes

from inference.meshing import cubes
from tests.inference.shapes import grid, seeds, speckle


def triangles(vertices, faces):
    return sorted(map(tuple, np.rint(vertices[faces] * 20).reshape(-1, 9).tolist()))


@given(seeds, st.sampled_from([1, 300, 2**19]))
def test_the_triangles_are_those_of_scikit_image_however_the_voxels_are_split(seed, at_a_time):
    inside = speckle(seed, grid(), (9, 8, 7)).array
    vertices, faces, _, _ = marching_cubes(np.pad(inside.T, 1), 0.499)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cubes, "_CACHED_VOXELS", at_a_time)
        ours = cubes.cube_surface(inside)
    assert len(ours[0]) == len(vertices)
    assert triangles(*ours) == triangles(vertices[:, ::-1], faces)
