import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from inference.metrics.nearest import nearest_mm
from tests.inference.shapes import grid, grids, seeds


def assert_exact(sources, targets, axes):
    expected = cdist((axes @ sources).T, (axes @ targets).T).min(axis=1)
    assert nearest_mm(sources, targets, axes) == pytest.approx(expected, abs=1e-9)


def scattered(seed, shape):
    rng = np.random.default_rng(seed)
    return [rng.integers(shape, size=(count, 3)).T for count in (300, rng.integers(1, 200))]


@given(seeds, grids, st.tuples(*[st.integers(1, 90)] * 3))
def test_near_and_far_voxels_get_their_exact_distance(seed, affine, shape):
    assert_exact(*scattered(seed, shape), affine[:3, :3])


@given(seeds, st.floats(0.001, 0.6))
def test_a_tilted_gantry_is_measured_truly(seed, tilt):
    axes = grid()[:3, :3]
    axes[1, 2] = tilt
    assert_exact(*scattered(seed, (20, 20, 20)), axes)


@pytest.mark.parametrize("axis", range(3))
def test_more_steps_along_a_fine_axis_than_a_byte_holds(axis):
    sources, spacing = np.zeros((3, 700), int), np.full(3, 50.0)
    sources[axis], spacing[axis] = np.arange(700), 0.05
    assert_exact(sources, sources[:, :1], np.diag(spacing))
