from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from inference import ImagingError, Volume, read_image, read_mask, refine
from inference.levelset.presets import PRESETS
from inference.levelset.slices import evolve_slice
from tests.inference.references import dense_level_set, dice
from tests.inference.shapes import stored_as

PAPER = PRESETS["paper"]


@pytest.fixture(scope="module")
def case(phantom):
    """Three slices, their liver, and a start that is two pixels short of it."""
    box = (slice(0, 256), slice(0, 208), slice(43, 46))
    image, liver = phantom.image.crop(box), phantom.liver.crop(box)
    start = ndimage.binary_erosion(liver.array, np.ones((5, 5, 1)))
    return image, liver, Volume(start, liver.affine)


def assert_agrees_with_dense(image, start, preset):
    dense = dense_level_set(image, start, preset)
    assert dice(dense, start) < 0.998  # or standing still would pass
    assert dice(evolve_slice(image, start, preset), dense) >= 0.999


def test_the_kernel_agrees_with_dense_numpy_on_a_real_slice(shared):
    folder = shared / "data/ct/btcv_00"
    image, liver = read_image(folder / "image.nii.gz"), read_mask(folder / "manual.nii.gz")
    k = liver.array.sum(axis=(0, 1)).argmax()
    assert_agrees_with_dense(image.array[..., k], liver.array[..., k], PAPER)


def test_the_kernel_agrees_with_dense_numpy_on_the_phantom(case):
    # From the liver's edge. A contour that crosses flat noise is chaotic, also in the dense form.
    image, liver, _ = case
    box = np.s_[20:170, 30:170, 1]
    assert_agrees_with_dense(image.array[box], liver.array[box], PAPER)


def test_the_kernel_agrees_with_dense_numpy_at_the_border(case):
    image, _, start = case
    box = np.s_[50:113, 70:151, 1]
    assert_agrees_with_dense(image.array[box], start.array[box], PAPER)


def test_the_band_follows_a_contour_that_travels_far():
    distance = np.hypot(*np.ogrid[-45:46, -45:46])
    image = np.where(distance < 36, 0, 200) + 1.5 * np.arange(91)
    found = evolve_slice(image, distance < 8, replace(PAPER, epsilon=1.5, sigma=0.8))
    assert dice(found, distance < 35) > 0.97


def test_a_short_contour_moves_towards_the_liver(case):
    image, liver, start = case
    before, shares = start.array.copy(), []
    refined = refine(image, start, "paper", progress=shares.append)
    assert dice(refined.array, liver.array) > dice(start.array, liver.array) + 0.01
    assert np.array_equal(start.array, before)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_slices_are_axial_whatever_the_axis_order(case):
    image, _, start = case
    storage = (2, 0, 1), (True, False, True)
    refined = refine(stored_as(image, *storage), start, "paper")
    assert np.array_equal(refined.array, stored_as(refine(image, start, "paper"), *storage).array)


@pytest.mark.parametrize("gain", [0.001, 37.3])
def test_the_gain_of_an_mr_scanner_changes_nothing(case, gain):
    image, _, start = case
    signal = np.abs(image.array + 200).astype(np.float32)
    plain, scaled = (refine(Volume(signal * g, image.affine), start, "paper") for g in (1, gain))
    assert np.array_equal(plain.array, scaled.array)
    assert not np.array_equal(plain.array, start.array)


@pytest.mark.parametrize("modality", ["CT", "MR"])
def test_an_empty_mask_stays_empty(case, modality):
    image, liver, _ = case
    empty = Volume(np.zeros_like(liver.array), liver.affine)
    assert not refine(image, empty, modality=modality).array.any()


@pytest.mark.parametrize("option", ["preset", "modality"])
def test_an_unknown_option_is_refused(case, option):
    with pytest.raises(ImagingError, match=f"the {option} must be"):
        refine(*case[:2], **{option: "PET"})
