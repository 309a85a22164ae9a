"""The MR study's six losses (its equations 1 to 3), and the CT study's cross entropy.

Sums run over the whole batch, as a slice or a patch may hold no liver.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

import torch
from monai.losses.dice import DiceCELoss, DiceLoss, GeneralizedDiceLoss
from monai.losses.tversky import TverskyLoss
from torch import Tensor, nn

LossName = Literal[
    "dice",
    "generalised-dice",
    "tversky-46",
    "tversky-37",
    "tversky-28",
    "tversky-19",
    "cross-entropy",
    "dice-cross-entropy",
]

_EPSILON = 1e-6


def _on_liver(kind: Callable[..., nn.Module], **options: float) -> Callable[[], nn.Module]:
    options |= {"smooth_nr": _EPSILON, "smooth_dr": _EPSILON}
    return partial(kind, include_background=False, softmax=True, batch=True, **options)


_LOSSES: dict[str, Callable[[], nn.Module]] = {
    "dice": _on_liver(DiceLoss, squared_pred=True),
    "generalised-dice": partial(
        GeneralizedDiceLoss, softmax=True, w_type="simple", smooth_nr=0, smooth_dr=0, batch=True
    ),
    # α weighs false positives, and β false negatives.
    **{
        f"tversky-{alpha}{10 - alpha}": _on_liver(
            TverskyLoss, alpha=alpha / 10, beta=1 - alpha / 10
        )
        for alpha in (4, 3, 2, 1)
    },
    "cross-entropy": nn.CrossEntropyLoss,
    "dice-cross-entropy": _on_liver(DiceCELoss, squared_pred=True),
}


class Loss(nn.Module):
    def __init__(self, name: LossName) -> None:
        super().__init__()
        self.measure = _LOSSES[name]()

    def forward(self, logits: Tensor, liver: Tensor) -> Tensor:
        """`liver` has one channel, of each voxel's share of liver. `logits` has one or two."""
        logits = logits.float().contiguous()
        if logits.shape[1] == 1:  # a sigmoid is a softmax against zero
            logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
        loss: Tensor = self.measure(logits, torch.cat([1 - liver, liver], dim=1))
        return loss
