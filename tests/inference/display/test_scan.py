import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from inference.display import scan
from inference.display.scan import encode_scan
from inference.formats import read_image
from inference.volume import Volume
from tests.inference.display.decoding import unpack


def decode(encoded, level=0):
    header, slabs = encoded.header, iter(encoded.slabs)
    for shape, depth in ((x["shape"], x["slab_slices"]) for x in header["levels"][: level + 1]):
        parts = [unpack(gzip.decompress(next(slabs)), 2) for _ in range(0, shape[2], depth)]
    codes = np.concatenate(parts).reshape(shape[::-1]).T
    return header["offset"] + header["step"] * codes


@given(
    arrays(st.sampled_from(["i2", "u2", "u1"]), array_shapes(min_dims=3, max_dims=3, max_side=11))
)
def test_whole_numbers_come_back_exactly(voxels):
    assert np.array_equal(decode(encode_scan(Volume(voxels, np.eye(4)), "CT")), voxels)


def test_a_scaled_scan_keeps_its_own_steps():
    voxels = np.random.default_rng(0).integers(0, 256, (20, 20, 9)) * (400 / 255) - 125
    encoded = encode_scan(Volume(voxels.astype(np.float32), np.eye(4)), "CT")
    assert encoded.header["step"] == pytest.approx(400 / 255)
    assert decode(encoded) == pytest.approx(voxels, abs=1e-4)


@pytest.mark.parametrize("span", [1e-3, 1.0, 1e7])
def test_other_values_come_back_to_sixteen_bits(span):
    voxels = np.random.default_rng(0).uniform(0, span, (20, 20, 9))
    error = np.abs(decode(encode_scan(Volume(voxels, np.eye(4)), "MR")) - voxels)
    assert error.max() <= span / 131_000


def test_the_stored_order_and_origin_leave_no_trace():
    voxels = np.random.default_rng(0).integers(-1000, 1000, (7, 9, 11))
    plain = encode_scan(Volume(voxels, np.diag([1, 2, 3, 1])), "CT")
    affine = [[0, -1, 0, 50], [0, 0, 2, 60], [3, 0, 0, 70], [0, 0, 0, 1]]
    turned = encode_scan(Volume(voxels[::-1].transpose(2, 0, 1), np.array(affine)), "CT")
    assert json.loads(json.dumps(turned.header)) == plain.header
    assert list(turned.slabs) == list(plain.slabs)


def test_a_large_scan_gets_an_overview_thinned_along_its_finest_axes(monkeypatch):
    monkeypatch.setattr(scan, "RESIDENT_VOXELS", 4000)
    monkeypatch.setattr(scan, "OVERVIEW_VOXELS", 3000)
    voxels = np.random.default_rng(0).integers(0, 999, (20, 20, 30))
    encoded = encode_scan(Volume(voxels, np.diag([1, 1, 5, 1])), "CT")
    assert encoded.header["resident_slices"] == 10
    assert np.array_equal(decode(encoded, level=1), voxels[::2, ::2])


def test_the_automatic_window_ignores_air_and_a_few_hot_voxels():
    voxels = np.zeros((100, 100, 10))
    voxels[:20, :20] = np.random.default_rng(0).uniform(200, 600, (20, 20, 10))
    voxels[0, 0, :3] = 30_000
    window = encode_scan(Volume(voxels, np.eye(4)), "MR").header["window"]
    assert window == pytest.approx({"level": 300, "width": 600}, rel=0.03)


def test_a_real_ct_is_exact_and_smaller_than_its_file(shared):
    path = shared / "data/ct-full/chaos_ct_03/image.nii.gz"
    image = read_image(path)
    encoded = encode_scan(image, "CT")
    assert np.array_equal(decode(encoded), image.canonical().array)
    assert sum(map(len, encoded.slabs)) < 0.8 * path.stat().st_size
