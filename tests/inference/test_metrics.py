from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from scipy import ndimage

from inference import ImagingError, Volume, compare
from inference.volume import bounding_box
from tests.inference.references import monai_metrics
from tests.inference.shapes import grid, grids, moved, seeds, spacings, storages, stored_as


def blobs(seed, affine):
    noise = np.random.default_rng(seed).normal(size=(2, 22, 18, 11))
    fields = ndimage.gaussian_filter(noise, (0, 2, 2, 1))
    return [Volume(field > np.quantile(field, 0.7), affine) for field in fields]


def block(start, stop):
    array = np.zeros((20, 6, 6), bool)
    array[start:stop, 1:5, 1:5] = True
    return Volume(array, grid((2, 1, 5)))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@given(seeds, spacings)
def test_equal_to_monai_on_anisotropic_voxels(seed, spacing):
    reference, candidate = blobs(seed, grid(spacing))
    ours = asdict(compare(reference, candidate))
    for name, expected in monai_metrics(reference.array, candidate.array, spacing, 2.0).items():
        assert ours[name] == pytest.approx(expected, abs=1e-4), name


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_equal_to_monai_on_a_liver_with_a_far_island(phantom):
    liver = phantom.liver
    other = np.roll(liver.array, (3, -2, 1), axis=(0, 1, 2))
    other[2:30, 2:30, 1:9] = True
    ours = asdict(compare(liver, Volume(other, liver.affine)))
    for name, expected in monai_metrics(liver.array, other, liver.spacing_mm, 2.0).items():
        assert ours[name] == pytest.approx(expected, abs=1e-4), name


def test_one_far_voxel_sets_the_hausdorff_distance_and_not_hd95():
    other = block(2, 12)
    other.array[18, 2, 2] = True  # 7 planes of 2 mm beyond the last
    for scores in (compare(block(2, 12), other), compare(other, block(2, 12))):
        assert (scores.hausdorff_mm, scores.hd95_mm) == (14, 0)


def test_overlap_by_hand():
    scores = compare(block(2, 12), block(4, 18))  # 10 and 14 planes, of which 8 are shared
    assert scores.dice == 16 / 24
    assert scores.jaccard == 8 / 16
    assert scores.over_segmentation == 12 / 24
    assert scores.under_segmentation == 4 / 24
    assert scores.reference_volume_ml == pytest.approx(10 * 16 * 10 / 1000)


def test_distances_by_hand():
    planes = block(3, 4), block(6, 7)
    scores = compare(*planes)
    assert (scores.hd95_mm, scores.mean_surface_distance_mm, scores.surface_dice) == (6, 6, 0)
    assert compare(*planes, tolerance_mm=6).surface_dice == 1


@given(seeds, grids, storages, storages)
def test_axis_order_and_cropping_change_nothing(seed, affine, first, second):
    reference, candidate = blobs(seed, affine)
    reference.array[:6] = False  # so the candidate reaches outside the cropped reference
    cropped = reference.crop(bounding_box(reference.array))
    scores = compare(stored_as(cropped, *first), stored_as(candidate, *second))
    assert asdict(scores) == pytest.approx(asdict(compare(reference, candidate)))


def test_empty_masks_have_no_distances():
    empty, full = block(0, 0), block(2, 9)
    for scores in (compare(empty, full), compare(full, empty)):
        assert (scores.dice, scores.surface_dice) == (0, 0)
        assert (scores.hd95_mm, scores.mean_surface_distance_mm) == (None, None)
    neither = compare(empty, empty)
    assert {neither.dice, neither.jaccard, neither.surface_dice, neither.hd95_mm} == {None}


def test_masks_of_different_places_are_refused():
    with pytest.raises(ImagingError, match="different places"):
        compare(block(2, 9), moved(block(2, 9), (0, 0, 900)))
