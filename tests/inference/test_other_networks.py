"""Trained networks and ONNX files, from their folders."""

import numpy as np
import pytest
import safetensors.torch
import torch
from scipy import ndimage

from inference import ImagingError, Volume, segment
from inference.networks.cards import LEUVEN, Card
from inference.networks.default_model import find_model
from inference.networks.leuven_unet import LeuvenUNet
from inference.networks.models import build_model
from inference.networks.registering import add_model
from tests.inference.shapes import ball, grid, stored_as
from tests.models import AS_IT_IS, write_card, write_onnx, write_threshold, write_untrained

LIVER = ball((24, 20, 16), grid((2, 2, 3), (0, 0, 0)), (28, 20, 20), 11)
DECOY = ball((24, 20, 16), LIVER.affine, (5, 5, 40), 4)
IMAGE = Volume(np.where(LIVER.array | DECOY.array, 100, -100).astype(np.int16), LIVER.affine)
ONE = np.ones((1, 1, 1, 1, 1))


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def add(tmp_path):
    def added(kernel, bias, shape=None, **keys):
        path = write_onnx(tmp_path / "Ours.onnx", np.array(kernel), np.array(bias), shape)
        return add_model(path, write_card(tmp_path / "card.json", **keys)).name

    return added


def test_a_trained_network_is_cut_at_its_cutoff_and_keeps_its_largest_part(tmp_path):
    torch.manual_seed(0)
    image = Volume(np.random.default_rng(0).normal(size=(32, 32, 16)), grid())
    voxels = torch.tensor((image.array - image.array.min()) / np.ptp(image.array)).float()
    network = write_untrained(tmp_path / "net", "unet", {})
    probability = network(voxels[None, None]).softmax(1)[0, 1].detach().numpy()
    cutoff = float(np.quantile(probability, 0.7))
    torch.manual_seed(0)
    write_untrained(tmp_path / "net", "unet", {}, cutoff=cutoff)
    parts, count = ndimage.label(probability > cutoff)
    largest = parts == 1 + np.bincount(parts.ravel())[1:].argmax()
    assert count > 1
    assert (segment(image, add_model(tmp_path / "net").name, "CT").array != largest).mean() < 0.002
    write_untrained(tmp_path / "net", "unet", {}, preprocessing={"dimensions": 3})
    with pytest.raises(ImagingError, match="multiple 16"):
        add_model(tmp_path / "net", name="second")


@pytest.mark.parametrize(
    ("kernel", "bias", "keys"),
    [
        (ONE, [0], {}),
        ([-ONE[0], ONE[0]], [0, 0], {}),
        ([-ONE[0], ONE[0], ONE[0]], [0, 0, 0], {"options": {"channels": [1, 2]}, "cutoff": 0.9}),
        (ONE / 1000, [0.5], {"options": {"output": "probabilities"}, "cutoff": 0.58}),
        (ONE[0], [0], {"preprocessing": {**AS_IT_IS, "dimensions": 2}}),
    ],
    ids=["sigmoid", "softmax", "liver and lesion", "probabilities", "2D"],
)
def test_an_onnx_file_gives_the_liver_in_any_axis_order(add, kernel, bias, keys):
    storage = (2, 0, 1), (True, False, True)
    mask = segment(stored_as(IMAGE, *storage), add(kernel, bias, **keys))
    assert np.array_equal(mask.array, stored_as(LIVER, *storage).array)


@pytest.mark.parametrize(
    ("axes", "shift"), [("", (-1, 0, 0)), ("SPL", (0, 0, -1)), ("PSR", (0, 1, 0))]
)
def test_the_cards_axes_are_those_that_the_network_sees(add, axes, shift):
    kernel = np.reshape([0, 0, 1], (1, 1, 3, 1, 1))  # it looks one voxel along its first axis
    mask = segment(IMAGE, add(kernel, [-1], options={"axes": axes}))
    assert np.array_equal(mask.array, np.roll(LIVER.array, shift, (0, 1, 2)))


@pytest.mark.parametrize(
    ("kernel", "shape", "keys", "cause"),
    [
        (ONE, [1, 1, 8, 8, 8], {}, r"input is \[1, 1, 8, 8, 8\], failed on \[1, 1, 64, 48, 32\]"),
        (ONE[0], None, {}, "check the card's dimensions"),
        ([ONE[0]] * 3, None, {}, "gives 3 channels"),
        (ONE, None, {"options": {"output": "probabilities"}}, "gives no probabilities"),
        (ONE, None, {"options": {"axes": "RLS"}}, "R or L, A or P, S or I"),
        (ONE, None, {"preprocessing": {"spacing": [1, 1, 1]}}, "did you mean spacing_mm"),
        (ONE, None, {"preprocessing": {}}, "needs its preprocessing"),
        (ONE, None, {"checksum": "0" * 64}, "does not match"),
        (ONE * np.nan, None, {}, "not numbers"),
    ],
)
def test_a_card_that_does_not_fit_is_refused_when_it_is_added(
    add, models, kernel, shape, keys, cause
):
    with pytest.raises(ImagingError, match=cause):
        add(kernel, [0] * len(kernel), shape, **keys)
    assert not list(models.glob("*/*"))


def test_weights_in_another_file_are_never_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    apart = {"save_as_external_data": True, "location": "ours.data", "size_threshold": 0}
    path = write_onnx(tmp_path / "ours.onnx", ONE, np.zeros(1), **apart)
    assert (tmp_path / "ours.data").exists()
    with pytest.raises(ImagingError, match="weights inside"):
        add_model(path, write_card(tmp_path / "card.json"))


def test_a_name_that_two_different_models_answer_to_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path / "registered"))
    monkeypatch.chdir(tmp_path)
    for folder in ("registered/ours", "ours"):
        write_threshold(tmp_path / folder)
    assert find_model("ours") == tmp_path / "registered/ours"
    write_threshold(tmp_path / "ours", level=50)  # trained again
    with pytest.raises(ImagingError, match=r"or \./ours"):
        find_model("ours")
    assert find_model("./ours") == tmp_path / "ours"


def test_a_window_that_the_default_network_cannot_take_is_refused():
    steps = {"spacing_mm": 3, "window": [160, 136, 136]}
    card = Card(name="x", modalities=["CT"], architecture=LEUVEN, preprocessing=steps)
    with pytest.raises(ImagingError, match="28, 55, 82"):
        build_model(card, safetensors.torch.save(LeuvenUNet().state_dict()), "cpu")


def test_a_replaced_folder_is_loaded_again_and_another_modality_is_refused(models):
    assert segment(IMAGE, write_threshold(models / "ours").name).array.any()
    assert not segment(IMAGE, write_threshold(models / "ours", level=150).name).array.any()
    with pytest.raises(ImagingError, match="ours is for CT, and this scan is MR"):
        segment(IMAGE, "ours", "MR")
