import gzip
import itertools
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from inference.editing.snapshots import check_snapshot, decode_snapshot, encode_snapshot
from inference.errors import ImagingError
from inference.volume import Volume

SHAPE = (21, 6, 5)


def snapshot(corners, bits):
    return gzip.compress(struct.pack("<6I", *corners) + bytes(bits))


def test_bits_run_along_i_from_the_lowest():
    like = Volume(np.zeros(SHAPE), np.eye(4))
    mask = decode_snapshot(snapshot([8, 2, 3, 18, 4, 4], [0b101, 0, 0, 0b10]), like)
    assert np.argwhere(mask.array).tolist() == [[8, 2, 3], [10, 2, 3], [17, 3, 3]]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_every_orientation_comes_back_and_gives_the_same_bytes(order):
    rng = np.random.default_rng(order)
    for flips in itertools.product((1, -1), repeat=3):
        upright = rng.random(rng.integers(1, 20, 3)) < rng.choice([0, 0.01, 0.5, 1])
        affine = np.diag([*np.multiply([0.7, 0.9, 3], flips), 1])[:, [*order, 3]]
        stored = Volume(upright[:: flips[0], :: flips[1], :: flips[2]].transpose(order), affine)
        data = encode_snapshot(stored)
        assert data == encode_snapshot(Volume(upright, np.eye(4)))
        check_snapshot(data, upright.shape)
        back = decode_snapshot(data, stored)
        assert back.array.dtype == bool
        assert np.array_equal(back.array, stored.array)
        assert np.array_equal(back.affine, affine)


GOOD = snapshot([0, 0, 0, 8, 1, 1], [1])
BAD = {
    "nothing": b"",
    "not gzip": b"mask" * 9,
    "cut short": GOOD[:-1],
    "trailing bytes": GOOD + b"\0",
    "no corners": gzip.compress(b"1234"),
    "too few bits": snapshot([0, 0, 0, 9, 1, 1], [1]),
    "too many bits": snapshot([0, 0, 0, 8, 1, 1], [1, 1]),
    "beyond the scan": snapshot([0, 0, 5, 8, 1, 6], [1]),
    "inside out": snapshot([0, 2, 2, 8, 1, 1], [1]),
    "off a byte": snapshot([1, 0, 0, 9, 1, 1], [1]),
    "a voxel in the padding": snapshot([16, 0, 0, 21, 1, 1], [0b100000]),
}


@pytest.mark.parametrize("name", BAD)
def test_a_malformed_snapshot_is_refused(name):
    check_snapshot(GOOD, SHAPE)
    with pytest.raises(ImagingError):
        check_snapshot(BAD[name], SHAPE)


def test_any_corners_either_decode_or_are_refused():
    rng = np.random.default_rng(1)
    like = Volume(np.zeros(SHAPE), np.eye(4))
    decoded = 0
    for _ in range(3000):
        corners = [rng.choice([0, 8, 16, 3]), *rng.integers(0, 2, 2), rng.integers(0, 26)]
        bits = rng.integers(0, 4, rng.integers(0, 5), dtype=np.uint8)
        try:
            mask = decode_snapshot(snapshot([*corners, *rng.integers(0, 3, 2)], bits), like)
        except ImagingError:
            continue
        decoded += 1
        assert mask.array.sum() == np.unpackbits(bits).sum()
    assert decoded > 50


def test_a_body_that_unzips_to_far_too_much_takes_little_memory():
    data = snapshot([0, 0, 0, 8, 1, 1], 20_000_000)
    tracemalloc.start()
    with pytest.raises(ImagingError):
        check_snapshot(data, SHAPE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000


def test_what_the_web_process_imports_is_light():
    code = "import sys, inference.editing.snapshots, inference.editing.names; print(*sys.modules)"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"torch", "numba", "trimesh", "skimage"} & set(found.stdout.split())
