"""Small scans and masks, and short ways to read them back."""

import itertools

import numpy as np
from nibabel.affines import from_matvec

from inference import Volume
from inference.formats import find_scan, load_mask
from inference.formats.survey import load_scan
from tests.inference.shapes import grid

SECRET = "Doe^Jane"
SHAPE = (21, 17, 9)
BOX = np.s_[3:12, 2:9, 2:6]


def _turned(columns, step=None):
    """An affine from the steps, in LPS, along a row and down a column."""
    along, down = np.array(columns, float) * [[0.8], [1.1]]
    step = 2.5 * np.cross(*np.array(columns, float)) if step is None else step
    return np.diag([-1, -1, 1, 1]) @ from_matvec(
        np.column_stack([along, down, step]), (-9, 31, -70)
    )


POSES = {
    "head first": _turned([(1, 0, 0), (0, 1, 0)]),
    "feet first": _turned([(-1, 0, 0), (0, 1, 0)]),
    "prone": _turned([(-1, 0, 0), (0, -1, 0)]),
    "stored downwards": _turned([(1, 0, 0), (0, 1, 0)], (0, 0, -2.5)),
    "coronal": _turned([(1, 0, 0), (0, 0, -1)]),
    "sagittal": _turned([(0, 1, 0), (0, 0, -1)]),
    "oblique": grid((0.8, 1.1, 2.5), degrees=(12, -20, 160)),
    "tilted": _turned([(1, 0, 0), (0, 0.96, -0.28)], (0, 0, 2.5)),
}


def noise(affine=POSES["head first"], shape=SHAPE, seed=0):
    return Volume(np.random.default_rng(seed).integers(-1000, 1000, shape, np.int16), affine)


def filled(image, *boxes):
    """The voxels that lie in an odd number of the boxes."""
    array = np.zeros(image.array.shape, bool)
    for box in boxes:
        array[box] ^= True
    return Volume(array, image.affine)


def assert_same(one, other, millimetres=1e-3):
    """The same values in the same places, whatever the order of the axes."""
    one, other = one.canonical(), other.canonical()
    assert np.array_equal(one.array, other.array)
    corners = np.array(list(itertools.product(*((0, n - 1) for n in one.array.shape), [1])))
    assert np.abs(corners @ (one.affine - other.affine).T).max() < millimetres


def on_series(path, folder, structure=None, acquisition=None):
    scan = find_scan(folder, acquisition)
    return load_mask(path, load_scan(scan).volume, structure, scan)


def noted(loaded, *phrases):
    """Whether there is one note for each phrase, and no other."""
    found = [phrase for phrase in phrases if any(phrase in note for note in loaded.notes)]
    return len(found) == len(phrases) == len(loaded.notes)
