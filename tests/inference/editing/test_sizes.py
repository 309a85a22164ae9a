from dataclasses import astuple

import numpy as np
import pytest
from scipy import ndimage

from inference.editing.sizes import edit_sizes, remove_border
from inference.errors import ImagingError
from inference.volume import Volume

# Stored with the head-to-foot axis first, and flipped: 0.5 mm across, 2 mm deep, 5 mm slices.
AFFINE = np.diag([-0.5, 2, 5, 1])[:, [2, 0, 1, 3]]


def stored(*boxes):
    array = np.zeros((30, 20, 8), bool)
    for box in boxes:
        array[box] = True
    return Volume(array[::-1].transpose(2, 0, 1), AFFINE)


BLOCK = np.s_[5:15, 5:10, 2:6]
ISLAND = np.s_[26:30, 0:2, 7:8]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([BLOCK], [BLOCK], (0, 0, 0, 0)),
        ([], [], (0, 0, 0, 0)),
        # A tab 3 voxels out and 2 wide, on two slices: two sides of 1.5 mm and an end of 4 mm.
        ([BLOCK], [BLOCK, np.s_[15:18, 6:8, 2:4]], (12 * 0.005, 0, 2, 2 * 7)),
        # One wall moves in; the two beside it only get shorter.
        ([BLOCK], [np.s_[5:12, 5:10, 2:6]], (0, 60 * 0.005, 4, 4 * 10)),
        ([BLOCK, ISLAND], [BLOCK], (0, 8 * 0.005, 1, 0)),
        ([BLOCK], [BLOCK, ISLAND], (8 * 0.005, 0, 1, 2 * (2 + 4))),
        # The wall that they share faces the other way.
        ([np.s_[5:7, 5:6, 2:3]], [np.s_[7:9, 5:6, 2:3]], (0.01, 0.01, 1, 2 * (1 + 2))),
    ],
)
def test_sizes_of_edits_that_can_be_counted_by_hand(before, after, expected):
    assert astuple(edit_sizes(stored(*before), stored(*after))) == pytest.approx(expected)


@pytest.mark.parametrize("size", [1, 3, 5, 7])
def test_border_removal_is_scipys_erosion(size):
    noise = np.random.default_rng(size).normal(size=(40, 30, 25))
    mask = Volume(ndimage.gaussian_filter(noise, 5) > 0, AFFINE)
    untouched = mask.array.copy()
    expected = ndimage.binary_erosion(mask.array, np.ones((size,) * 3))
    assert expected.any()
    assert np.array_equal(remove_border(mask, size).array, expected)
    assert np.array_equal(mask.array, untouched)


def test_a_cube_without_a_centre_is_refused():
    with pytest.raises(ImagingError, match="odd"):
        remove_border(stored(BLOCK), 4)
