"""The CT study's 2D UNet on VGG-16 (Anderson et al.)."""

from dataclasses import dataclass
from typing import Annotated

from torch import Tensor, nn

from inference.networks.architectures.layers import as_colour, convolution, joined
from inference.networks.settings import Between

# Each stage's convolutions, and its channels as a multiple of the first's.
_STAGES = ((2, 1), (2, 2), (3, 4), (3, 8), (3, 8))


@dataclass(frozen=True)
class Options:
    first_channels: Annotated[int, Between(2, 128)] = 64  # ImageNet's weights need 64

    dimensions = 2
    multiple = 16

    def build(self) -> nn.Module:
        return VggUNet(self.first_channels)


class VggEncoder(nn.Module):
    """Its weights are named as timm and torchvision name VGG-16's."""

    def __init__(self, first_channels: int) -> None:
        super().__init__()
        self.features = nn.Sequential()
        given = 3
        for count, factor in _STAGES:
            for _ in range(count):
                layer = nn.Conv2d(given, given := factor * first_channels, 3, padding=1)
                # With no normalisation, torch's default start fades away over thirteen layers.
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                self.features.extend([layer, nn.ReLU(inplace=True)])
            self.features.append(nn.MaxPool2d(2))

    def forward(self, features: Tensor) -> list[Tensor]:
        """Each stage's output before its pooling."""
        stages = []
        for layer in list(self.features)[:-1]:
            if isinstance(layer, nn.MaxPool2d):
                stages.append(features)
            features = layer(features)
        return [*stages, features]


class VggUNet(nn.Module):
    def __init__(self, first_channels: int) -> None:
        super().__init__()
        self.encoder = VggEncoder(first_channels)
        *skips, given = (factor * first_channels for _, factor in _STAGES)
        self.decoder = nn.ModuleList()
        for skip in reversed(skips):
            made = max(skip // 2, 8)
            first = convolution(2, given + skip, made, "relu")
            self.decoder.append(nn.Sequential(first, convolution(2, made, made, "relu")))
            given = made
        self.head = nn.Conv2d(given, 2, 1)

    def forward(self, slices: Tensor) -> Tensor:
        *skips, features = self.encoder(as_colour(slices))
        for block in self.decoder:
            features = block(joined(features, skips.pop()))
        logits: Tensor = self.head(features)
        return logits
