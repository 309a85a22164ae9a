import nibabel
import numpy as np
import pytest
from hypothesis import given

from inference import ImagingError, Volume, place_on, read_image
from inference.volume import bounding_box, fingerprint, guess_modality, same_lattice
from tests.inference.references import dice
from tests.inference.shapes import ball, grid, grids, moved, seeds, speckle, storages, stored_as


@given(seeds, grids, storages)
def test_canonical_equals_nibabels(seed, affine, storage):
    volume = stored_as(speckle(seed, affine), *storage)
    expected = nibabel.as_closest_canonical(
        nibabel.Nifti1Image(volume.array.astype(np.uint8), volume.affine)
    )
    assert np.array_equal(volume.canonical().array, expected.dataobj)
    assert np.allclose(volume.canonical().affine, expected.affine)


@given(seeds, grids, storages, storages)
def test_a_reordered_cropped_rounded_mask_lands_exactly(seed, affine, for_scan, for_mask):
    truth = Volume(np.pad(speckle(seed, affine).array, ((2, 1), (0, 3), (4, 0))), affine)
    scan = stored_as(truth, *for_scan)
    mask = stored_as(truth.crop(bounding_box(truth.array)), *for_mask)
    mask = Volume(mask.array * np.uint8(255), mask.affine.round(3))
    placed = place_on(mask, scan)
    assert same_lattice(mask, scan)
    assert placed.array.dtype == bool
    assert np.array_equal(placed.array, scan.array)
    assert np.array_equal(placed.affine, scan.affine)


@given(seeds, storages)
def test_a_mask_on_a_larger_grid_is_cut_to_the_scan(seed, storage):
    larger = Volume(np.pad(speckle(seed, grid()).array, 3), grid())
    scan = larger.crop((slice(2, 11), slice(3, 9), slice(0, 9)))
    assert np.array_equal(place_on(stored_as(larger, *storage), scan).array, scan.array)


@pytest.mark.parametrize(
    "affine",
    [
        grid((2, 2, 2), (0, 0, 0)),
        grid((1, 1, 2), (0.5, 0, 0)),
        grid((1, 1, 1), (5, -5, 0), (0, 0, 12)),
    ],
)
def test_another_grid_is_resampled(affine):
    scan = ball((60, 60, 30), grid((1, 1, 2), (0, 0, 0)), (26, 30, 32), 19)
    mask = ball((64, 64, 64), affine, (26, 30, 32), 19)
    assert not same_lattice(mask, scan)
    placed = place_on(mask, scan).array
    assert dice(placed, scan.array) > 0.97
    assert placed.sum() * 2 == pytest.approx(mask.array.sum() * np.prod(mask.spacing_mm), rel=0.01)


@pytest.mark.parametrize(
    ("shift", "cause"),
    [(500, "misses its scan"), (32, "misses its scan"), (20, "% of it lies"), (20.5, "% of it")],
)
def test_a_mask_off_its_scan_is_refused(shift, cause):
    scan = ball((40, 40, 40), grid((1, 1, 1), (0, 0, 0)), (20, 20, 20), 10)
    with pytest.raises(ImagingError, match=cause):
        place_on(moved(scan, (shift, 0, 0)), scan)


def test_an_empty_mask_stays_empty():
    empty = Volume(np.zeros((3, 3, 3)), grid())
    assert not place_on(empty, speckle(0, grid())).array.any()


@given(seeds, storages)
def test_fingerprint_sees_values_not_storage(seed, storage):
    array = np.random.default_rng(seed).integers(-2, 3, (5, 4, 3), dtype=np.int16)
    expected = fingerprint(Volume(array, grid()))
    floats = np.where(array == 0, -0.0, array).astype(">f8")
    assert fingerprint(stored_as(Volume(floats, grid()), *storage)) == expected
    array[1, 2, 0] += 1
    assert fingerprint(Volume(array, grid())) != expected


def test_modality_of_the_phantom(phantom):
    assert guess_modality(phantom.image) == "CT"
    magnitude = np.abs(phantom.image.array + 1000) * 30.0 - 40  # interpolation rings below zero
    assert guess_modality(Volume(magnitude, phantom.image.affine)) == "MR"


@pytest.mark.parametrize(
    ("case", "modality"),
    [("ct/btcv_11", "CT"), ("ct-full/lits_01", "CT"), ("mr/chaos_mr_01", "MR")],
)
def test_modality_of_real_scans(shared, case, modality):
    assert guess_modality(read_image(shared / "data" / case / "image.nii.gz")) == modality


def test_a_tilted_voxel_holds_its_base_times_its_height():
    affine = np.diag([1.0, 2.0, 5.0, 1.0])
    affine[1, 2] = 3
    assert Volume(np.zeros((2, 2, 2)), affine).voxel_ml == pytest.approx(0.01)
