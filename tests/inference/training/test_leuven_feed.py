import numpy as np
import pytest
import torch

from inference import Volume
from inference.cases.files import LabelledCase
from inference.networks.cards import LEUVEN, Card
from inference.networks.leuven_unet import LeuvenUNet
from inference.training.feeds import as_shares
from inference.training.leuven_feed import LeuvenFeed


class Spy(LeuvenUNet):
    """Notes each window, and answers with the true liver."""

    def __init__(self):
        super().__init__()
        self.windows, self.answer = [], None

    def forward(self, window, *_):
        self.windows.append(window)
        return self.answer

    differentiable = forward


def test_the_two_ways_through_the_network_agree():
    torch.manual_seed(0)
    network, window = LeuvenUNet(), torch.rand(54, 54, 54) - 0.5
    with torch.no_grad():
        predicted, trained = network(window, None, 50_000), network.differentiable(window)
    torch.testing.assert_close(trained, predicted, atol=1e-3, rtol=0)


@pytest.mark.parametrize("modality", ["CT", "MR"])
def test_training_shows_the_network_what_prediction_does(phantom, modality):
    steps = {"spacing_mm": 6.0, "window": [82, 55, 55]}
    card = Card(name="coarse", modalities=[modality], architecture=LEUVEN, preprocessing=steps)
    offset = 1100 * (modality == "MR")
    image = Volume(phantom.image.array + offset, phantom.image.affine)
    case, feed = LabelledCase(image, phantom.liver, modality), LeuvenFeed(card, "cpu")
    kept, network = feed.prepare(case), Spy()
    network.answer = torch.full(card.window, -9.0)
    for view in kept["views"]:
        feed.logits(network, view[None, None]).copy_(9 * (as_shares(kept["label"]) - 0.5))
    trained, network.windows = network.windows, []
    (mask,) = feed.masks(network, case, [0.5])
    assert len(trained) == (2 if modality == "MR" else 1)
    torch.testing.assert_close(network.windows, trained, atol=2e-3, rtol=0)
    # The label, sent back by prediction's own way, lands on the liver.
    assert np.sum(mask.array != phantom.liver.array) < 0.04 * phantom.liver.array.sum()
