"""What the CT study's three networks share."""

import torch
from monai.networks.blocks.convolutions import Convolution
from torch import Tensor, nn
from torch.nn import functional


def convolution(
    dimensions: int, given: int, made: int, act: str, kernel: int = 3, dilation: int = 1
) -> nn.Module:
    """With batch norm and the activation."""
    return Convolution(
        dimensions, given, made, 1, kernel, act=act, norm="batch", dilation=dilation, bias=False
    )


def upsampled(coarse: Tensor, like: Tensor) -> Tensor:
    """Linear, since transposed convolutions leave a chequerboard."""
    mode = "bilinear" if like.ndim == 4 else "trilinear"
    return functional.interpolate(coarse, like.shape[2:], mode=mode)


def joined(coarse: Tensor, skip: Tensor) -> Tensor:
    return torch.cat([upsampled(coarse, skip), skip], dim=1)


def as_colour(slices: Tensor) -> Tensor:
    return slices.expand(-1, 3, -1, -1)
