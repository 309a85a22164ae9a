"""The MR study's 3D UNet (Nainamalai et al.): strided convolutions, batch norm and PReLU."""

from dataclasses import dataclass
from typing import Annotated

import torch
from monai.networks.nets.attentionunet import AttentionBlock
from monai.networks.nets.unet import UNet
from torch import Tensor, nn

from inference.networks.settings import Between


@dataclass(frozen=True)
class Options:
    first_channels: Annotated[int, Between(2, 128)] = 16
    levels: Annotated[int, Between(2, 6)] = 5
    attention: bool = False
    residual_units: Annotated[int, Between(0, 4)] = 0

    dimensions = 3

    @property
    def multiple(self) -> int:
        return 1 << (self.levels - 1)

    def build(self) -> nn.Module:
        channels = [self.first_channels << level for level in range(self.levels)]
        strides = [2] * (self.levels - 1)
        network = UNet(3, 1, 2, channels, strides, num_res_units=self.residual_units, norm="batch")
        # MONAI's AttentionUnet has other layers too, so it would not show what the gates alone do.
        block = network.model
        for level, skipped in enumerate(channels[:-1] if self.attention else []):
            assert isinstance(block, nn.Sequential)
            deeper = block[1].get_submodule("submodule")
            returned = channels[-1] if level == self.levels - 2 else skipped
            block[1] = _GatedSkip(deeper, skipped, returned)
            block = deeper
        return network


class _GatedSkip(nn.Module):
    """A skip connection weighted by what comes back from the deeper levels."""

    def __init__(self, deeper: nn.Module, skipped: int, returned: int) -> None:
        super().__init__()
        self.submodule = deeper
        self.gate = AttentionBlock(3, f_int=skipped // 2, f_g=returned, f_l=skipped)

    def forward(self, features: Tensor) -> Tensor:
        deep = self.submodule(features)
        return torch.cat([self.gate(deep, features), deep], dim=1)
