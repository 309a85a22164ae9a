import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import ndimage

from inference import ImagingError, Volume, read_image, read_mask, segment
from inference.networks import leuven_unet, models, preparation
from inference.networks.default_model import DEFAULT_MODEL, install_default
from inference.networks.models import load_model
from inference.networks.prediction import segment_and_record
from inference.volume import bounding_box
from tests.inference.references import PlainUNet, dice
from tests.inference.shapes import ball, centres, grid, stored_as


class BrightVoxels:
    """In place of the network, to test the geometry round it: the liver is whatever is bright."""

    MARGIN = 2

    def __call__(self, window, progress, slab_voxels):
        progress(1)
        return (window[2:-2, 2:-2, 2:-2] - 0.25) * 24


@pytest.fixture(scope="module")
def threshold_model():
    model = load_model(device="cpu")
    card = replace(model.card, preprocessing={"spacing_mm": 3, "window": [40, 36, 36]})
    return replace(model, card=card, network=BrightVoxels(), dtype=torch.float32)


def scan_of(bright):
    return Volume(np.where(bright.array, 200, 0).astype(np.int16), bright.affine)


@pytest.mark.parametrize(("case", "least"), [("ct/btcv_11", 0.92), ("mr/chaos_mr_01", 0.92)])
def test_a_real_scan(shared, case, least):
    folder = shared / "data" / case
    mask = segment(read_image(folder / "image.nii.gz"))
    assert dice(mask.array, read_mask(folder / "manual.nii.gz").array) > least
    assert ndimage.label(mask.array)[1] == 1


def test_the_phantom_in_another_axis_order(phantom):
    storage = (2, 0, 1), (True, False, True)
    image = stored_as(phantom.image, *storage)
    mask = segment(image)
    assert np.array_equal(mask.affine, image.affine)
    assert dice(mask.array, stored_as(phantom.liver, *storage).array) > 0.95


def test_the_network_in_slabs_equals_its_plain_form():
    torch.manual_seed(0)
    network, window = leuven_unet.LeuvenUNet(), torch.rand(81, 54, 54) - 0.5
    # A tensor that ignored the window's device would land on "meta", and fail as on a GPU.
    with torch.inference_mode(), torch.device("meta"):
        expected = PlainUNet(network.state_dict())(window)
        torch.testing.assert_close(network(window, None, 5000), expected, atol=2e-3, rtol=0)


def test_the_median_equals_scipys():
    voxels = np.random.default_rng(0).integers(-50, 50, (9, 21, 34), dtype=np.int16)
    expected = ndimage.median_filter(voxels, 3)[1:-1, 1:-1, 1:-1]
    assert np.array_equal(preparation.median27(torch.from_numpy(voxels)), expected)


@pytest.mark.parametrize(
    ("shape", "centre"),
    [
        ((60, 60, 25), (42, 45, 50)),
        ((60, 60, 100), (42, 45, 40)),
        ((60, 60, 100), (42, 45, 175)),
        ((60, 60, 100), (42, 45, 360)),
        ((150, 130, 25), (135, 60, 50)),
    ],
)
def test_the_liver_is_found_whole_and_in_place_in_any_size_of_scan(threshold_model, shape, centre):
    affine = grid((1.5, 1.5, 4), (0, 0, 0))
    liver, decoy = ball(shape, affine, centre, 36), ball(shape, affine, (8, 8, 90), 10)
    shares = []
    image = scan_of(Volume(liver.array | decoy.array, affine))
    found = segment(image, threshold_model, "CT", shares.append).array
    assert dice(found, liver.array) > 0.97
    assert np.linalg.norm(centres(shape, affine)[found].mean(axis=0) - centre) < 0.5
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize("case", ["btcv_01", "btcv_06"], ids=["muscle", "a full bladder"])
def test_a_ct_below_the_liver_gives_an_empty_mask(shared, case):
    image = read_image(shared / "data/ct" / case / "image.nii.gz").canonical()
    liver = bounding_box(read_mask(shared / "data/ct" / case / "manual.nii.gz", image).array)
    pelvis = image.crop((*map(slice, (0, 0), image.array.shape), slice(0, liver[2].start - 8)))
    assert not segment(pelvis).array.any()


@pytest.mark.parametrize(
    ("hu", "height_mm", "kept"),
    [(200, 50, True), (130, 50, False), (130, 90, True), (110, 90, False)],
)
def test_a_small_finding_must_be_clear_or_run_off_the_scan(threshold_model, hu, height_mm, kept):
    organ = ball((60, 60, 25), grid((1.5, 1.5, 4), (0, 0, 0)), (42, 45, height_mm), 30)
    image = Volume(organ.array * np.int16(hu), organ.affine)
    assert segment(image, threshold_model, "CT").array.any() == kept


@pytest.mark.parametrize(("radius_mm", "warned"), [(50, True), (62, False), (0, False)])
def test_a_mask_too_small_for_a_whole_liver_has_a_warning(
    threshold_model, caplog, radius_mm, warned
):
    card = replace(threshold_model.card, preprocessing={"spacing_mm": 3, "window": [50, 50, 50]})
    model = replace(threshold_model, card=card)
    organ = ball((48, 48, 48), grid((3, 3, 3), (0, 0, 0)), (70, 70, 70), radius_mm)
    mask, record = segment_and_record(scan_of(organ), model, "CT")
    assert mask.array.any() == bool(radius_mm)
    assert caplog.messages == ([record["warning"]] if warned else [])
    assert ("warning" in record) == warned


def test_a_broken_gpu_hands_over_to_the_cpu_and_the_record_says_so(threshold_model, monkeypatch):
    monkeypatch.setattr(models, "load_model", lambda folder, device: threshold_model)
    liver = ball((60, 60, 25), grid((1.5, 1.5, 4), (0, 0, 0)), (42, 45, 50), 36)
    # The device "meta" holds no data, so it fails as a broken GPU does.
    mask, record = segment_and_record(scan_of(liver), replace(threshold_model, device="meta"), "CT")
    assert record["device"] == "cpu"
    assert dice(mask.array, liver.array) > 0.97


@pytest.mark.parametrize("modality", ["CT", "MR"])
def test_seeing_nothing_gives_an_empty_mask(threshold_model, modality):
    image = Volume(np.zeros((20, 20, 2)), grid())
    assert not segment(image, threshold_model, modality).array.any()


def test_a_model_loads_once_and_describes_itself():
    model = load_model()
    assert load_model(DEFAULT_MODEL) is load_model(install_default()) is model
    assert (model.name, len(model.checksum)) == (DEFAULT_MODEL, 64)
    assert json.loads(json.dumps(model.parameters)) == model.parameters


def test_a_missing_or_altered_model_is_refused(tmp_path):
    with pytest.raises(ImagingError, match="no such model"):
        load_model("unheard-of")
    folder = shutil.copytree(install_default(), tmp_path / "copy")
    with (folder / "weights.safetensors").open("ab") as weights:
        weights.write(b"\0")
    with pytest.raises(ImagingError, match="do not match"):
        load_model(folder)
