from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from scipy import ndimage
from torch.utils._python_dispatch import TorchDispatchMode

from inference import Volume, read_image, read_mask, refine
from inference.levelset import evolution
from inference.levelset.band import REACH_MM, Band, signed_distance
from inference.levelset.presets import PRESETS
from inference.levelset.refinement import refine_and_record
from tests.inference.references import dice
from tests.inference.shapes import ball, grid, stored_as

CENTRE = np.array([50.0, 50.0, 60.0])
both_modalities = pytest.mark.parametrize("modality", ["CT", "MR"])


def scene(spacing=(1.2, 1.2, 3.0)):
    """A noisy ball of radius 30 mm in darker tissue, and a maker of other balls on its grid."""
    shape = tuple(int(size / step) for size, step in zip((100, 100, 120), spacing, strict=True))
    affine = grid(spacing, (0, 0, 0))

    def sphere(radius, offset=(0, 0, 0)):
        return ball(shape, affine, CENTRE + offset, radius)

    noise = np.random.default_rng(0).normal(0, 10, shape)
    return Volume(30 + 100 * sphere(30).array + noise, affine), sphere


def radius_mm(mask):
    return (mask.array.sum() * np.prod(mask.spacing_mm) * 3 / 4 / np.pi) ** (1 / 3)


def test_distances_run_to_the_faces_of_voxels():
    spacing, share = (4.0, 1.0, 1.5), torch.zeros(7, 30, 9)
    share[3, 5, 4] = 1
    apart = np.abs(np.indices(share.shape).T - (3, 5, 4))
    expected = np.linalg.norm((apart - 0.5).clip(0) * spacing, axis=-1).T.clip(max=REACH_MM)
    expected[3, 5, 4] = -0.5
    np.testing.assert_allclose(signed_distance(share, spacing), expected, atol=0.03)


def test_the_bands_laplacian_is_in_millimetres():
    spacing = (5.0, 1.0, 2.0)
    squares = torch.tensor(((np.indices((5, 6, 7)).T * spacing) ** 2).sum(-1).T.copy())
    band = Band(torch.zeros(squares.shape), spacing)
    values = band.take(squares)
    laplacian = (band.around(values) - band.centre * values).view(squares.shape)
    np.testing.assert_allclose(laplacian[1:-1, 1:-1, 1:-1], 6)


@both_modalities
@pytest.mark.parametrize("spacing", [(1.2, 1.2, 3), (0.55, 0.8, 2), (1.2, 1.2, 0.8), (1.2, 1.2, 7)])
def test_a_short_surface_moves_as_far_on_any_grid(spacing, modality):
    image, sphere = scene(spacing)
    start, shares = sphere(27), []
    before = start.array.copy()
    refined = refine(image, start, modality=modality, progress=shares.append)
    usual, usual_sphere = scene()
    expected = radius_mm(refine(usual, usual_sphere(27), modality=modality))
    assert radius_mm(refined) == pytest.approx(expected, abs=0.6)  # half a pixel
    # On MR, whose edges are less sure, the forces are weaker against curvature.
    assert {"CT": 29, "MR": 28.5}[modality] < radius_mm(refined) < 31
    assert np.array_equal(start.array, before)
    assert shares == sorted(shares)
    assert shares[-1] == 1


@both_modalities
def test_a_surface_in_other_tissue_draws_back(modality):
    image, sphere = scene()
    assert 29.5 < radius_mm(refine(image, sphere(33), modality=modality)) < 32.5


@both_modalities
@pytest.mark.parametrize("contrast", [-70, 150])
@pytest.mark.parametrize("offset", [0, 21], ids=["deep", "at the surface"])
def test_a_lesion_in_the_mask_stays_in_it(modality, contrast, offset):
    image, sphere = scene()
    lesion = sphere(9, (offset, 0, 0)).array
    refined = refine(
        Volume(image.array + contrast * lesion, image.affine), sphere(30), modality=modality
    )
    assert refined.array[lesion].mean() > 0.97


def test_the_lesions_of_a_real_liver_stay_in_it(shared):
    folder = shared / "data/ct-full/lits_01"
    image = read_image(folder / "image.nii.gz")
    liver, lesions = (read_mask(folder / f"{n}.nii.gz", image) for n in ("manual", "lesion"))
    assert refine(image, liver).array[lesions.array & liver.array].mean() > 0.99


def test_like_tissue_beyond_a_gap_is_left_out():
    image, sphere = scene()
    neighbour = sphere(6, (39, 0, 0)).array
    refined = refine(Volume(image.array + 100 * neighbour, image.affine), sphere(30), modality="CT")
    assert ndimage.label(refined.array)[1] == 1
    assert not refined.array[neighbour].any()


@pytest.mark.parametrize("gain", [0.001, 37.3])
def test_the_gain_of_an_mr_scanner_changes_nothing(gain):
    image, sphere = scene()
    plain, scaled = (
        refine(Volume(image.array * each, image.affine), sphere(27), modality="MR")
        for each in (1, gain)
    )
    assert dice(plain.array, scaled.array) > 0.9999


def test_the_axis_order_changes_nothing():
    image, sphere = scene((0.8, 0.8, 3))
    storage = (2, 0, 1), (True, False, True)
    expected = stored_as(refine(image, sphere(27)), *storage)
    assert np.array_equal(refine(stored_as(image, *storage), sphere(27)).array, expected.array)


@both_modalities
def test_pieces_give_the_result_of_the_whole(modality):
    image, sphere = scene((0.8, 0.8, 0.8))
    image, start = (Volume(np.tile(v.array, 3), v.affine) for v in (image, sphere(27, (2, 0, 1))))
    forces, turns = getattr(PRESETS["volume"], modality.lower()), []
    whole, pieces = (
        evolution.evolve_volume(image, start.array, forces, "cpu", share, turns.append)
        for share in (1, 0.01)
    )
    assert len(turns) > 3
    assert dice(whole, pieces) > 0.9999


@pytest.mark.parametrize("box", [np.s_[:], np.s_[9, 9, 9], np.s_[:, :, 4], np.s_[:0]])
def test_any_mask_on_a_blank_scan_gains_nothing(box):
    mask = np.zeros((21, 20, 12), bool)
    mask[box] = True
    affine = grid((0.7, 0.7, 2))
    refined = refine(Volume(np.zeros(mask.shape), affine), Volume(mask, affine), modality="CT")
    assert np.array_equal(refined.array, mask)


def test_no_tensor_is_made_away_from_the_chosen_device():
    # One code serves CUDA and the CPU, so what can differ is where a tensor is made.
    image, sphere = scene((0.8, 0.8, 0.8))
    expected = refine(image, sphere(27))
    with torch.device("meta"):
        refined, _ = refine_and_record(image, sphere(27), device="cpu")
    assert dice(refined.array, expected.array) >= 0.999


class DividingAsCuda(TorchDispatchMode):
    """CUDA divides by a plain number by multiplying with its reciprocal, so 49 / 49 is under 1."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        aten = torch.ops.aten
        product = {aten.div.Tensor: torch.mul, aten.div_.Tensor: torch.Tensor.mul_}.get(func)
        if product and not torch.is_tensor(args[1]):
            return product(args[0], 1 / args[1])
        return func(*args, **(kwargs or {}))


@pytest.mark.parametrize(("shape", "cell_mm"), [((30, 49, 49), 7.0), ((30, 48, 48), 41.0)])
def test_the_rounding_of_cudas_division_changes_nothing(shape, cell_mm):
    affine = grid((1, 1, 1), (0, 0, 0))
    organ, start = (ball(shape[::-1], affine, (24, 24, 15), radius).array for radius in (23, 20))
    image = Volume(100 * organ + np.random.default_rng(0).normal(0, 40, organ.shape), affine)
    forces = replace(PRESETS["volume"].ct, cell_mm=cell_mm)
    expected = evolution.evolve_volume(image, start, forces, "cpu", 1, lambda share: None)
    with DividingAsCuda():
        found = evolution.evolve_volume(image, start, forces, "cpu", 1, lambda share: None)
    assert np.array_equal(found, expected)


def test_the_record_holds_the_modalitys_parameters_and_the_device_that_did_the_work():
    image, sphere = scene()
    # The device "meta" holds no data, so it fails as a broken GPU does.
    refined, record = refine_and_record(image, sphere(27), modality="MR", device="meta")
    assert record == {"parameters": asdict(PRESETS["volume"].mr), "device": "cpu"}
    assert radius_mm(refined) > 28
