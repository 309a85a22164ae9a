import math

import pytest
import torch

from inference.training.losses import Loss

# Five voxels, two of them liver: TP = 0.9 + 0.6, FN = 0.1 + 0.4, FP = 0.3 + 0.2 + 0.1, TN = 2.4.
PREDICTED = torch.tensor([0.9, 0.6, 0.3, 0.2, 0.1]).view(1, 1, 5, 1)
LIVER = torch.tensor([1.0, 1, 0, 0, 0]).view(1, 1, 5, 1)
DICE = 1 - (2 * 1.5 + 1e-6) / (2 + 0.81 + 0.36 + 0.09 + 0.04 + 0.01 + 1e-6)
ENTROPY = -math.log(0.9 * 0.6 * 0.7 * 0.8 * 0.9) / 5
BY_HAND = {
    "dice": DICE,
    "generalised-dice": 1 - 2 * (1.5 / 2 + 2.4 / 3) / ((2 + 2.1) / 2 + (3 + 2.9) / 3),
    "tversky-46": 1 - 1.5 / (1.5 + 0.4 * 0.6 + 0.6 * 0.5),
    "tversky-37": 1 - 1.5 / (1.5 + 0.3 * 0.6 + 0.7 * 0.5),
    "tversky-28": 1 - 1.5 / (1.5 + 0.2 * 0.6 + 0.8 * 0.5),
    "tversky-19": 1 - 1.5 / (1.5 + 0.1 * 0.6 + 0.9 * 0.5),
    "cross-entropy": ENTROPY,
    "dice-cross-entropy": DICE + ENTROPY,
}


@pytest.mark.parametrize("name", BY_HAND)
def test_a_loss_equals_its_equation(name):
    two_channels = torch.cat([1 - PREDICTED, PREDICTED], dim=1).log()
    for logits in (two_channels, PREDICTED.logit()):
        assert float(Loss(name)(logits, LIVER)) == pytest.approx(BY_HAND[name], abs=1e-6)


@pytest.mark.parametrize("name", BY_HAND)
def test_a_batch_without_liver_has_finite_gradients(name):
    logits = PREDICTED.logit().requires_grad_()
    Loss(name)(logits, 0 * LIVER).backward()
    assert logits.grad.isfinite().all()
