"""The CT study's 3D UNet (Anderson et al.), with the options that it searched."""

from dataclasses import dataclass
from typing import Annotated

from torch import Tensor, nn
from torch.nn import functional

from inference.errors import ImagingError
from inference.networks.architectures.layers import convolution, joined
from inference.networks.settings import Between


@dataclass(frozen=True)
class Options:
    levels: Annotated[int, Between(2, 5)] = 4
    first_channels: Annotated[int, Between(2, 128)] = 16
    most_channels: Annotated[int, Between(2, 1024)] = 32
    # A block has this many plain convolutions, then this many dilated by 2, 4, 8…
    convolutions: Annotated[int, Between(0, 4)] = 1
    atrous: Annotated[int, Between(0, 4)] = 1
    residual: bool = True

    dimensions = 3

    def __post_init__(self) -> None:
        if not self.convolutions + self.atrous:
            raise ImagingError("network.convolutions and network.atrous cannot both be 0")

    @property
    def multiple(self) -> int:
        return 1 << (self.levels - 1)

    def build(self) -> nn.Module:
        return AtrousUNet(self)


class _Block(nn.Module):
    def __init__(self, given: int, made: int, options: Options) -> None:
        super().__init__()
        dilations = [1] * options.convolutions + [2 << n for n in range(options.atrous)]
        self.layers = nn.Sequential()
        for index, dilation in enumerate(dilations):
            self.layers.append(convolution(3, made if index else given, made, "elu", 3, dilation))
        self.shortcut = nn.Conv3d(given, made, 1) if options.residual else None

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.layers(features)
        return result if self.shortcut is None else result + self.shortcut(features)


class AtrousUNet(nn.Module):
    def __init__(self, options: Options) -> None:
        super().__init__()
        widths = [
            min(options.first_channels << level, options.most_channels)
            for level in range(options.levels)
        ]
        self.down = nn.ModuleList(
            _Block(given, made, options) for given, made in zip([1, *widths], widths, strict=False)
        )
        self.up = nn.ModuleList(
            _Block(widths[level + 1] + widths[level], widths[level], options)
            for level in reversed(range(options.levels - 1))
        )
        self.head = nn.Conv3d(widths[0], 2, 1)

    def forward(self, features: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for block in self.down:
            features = block(functional.max_pool3d(features, 2) if skips else features)
            skips.append(features)
        for block, skip in zip(self.up, skips[-2::-1], strict=True):
            features = block(joined(features, skip))
        logits: Tensor = self.head(features)
        return logits
