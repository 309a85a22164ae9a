"""DeepLabv3+ as the CT study changed it (Anderson et al.): ELU throughout, and no dropout."""

from dataclasses import dataclass
from typing import Annotated, Literal

from monai.networks.blocks.aspp import SimpleASPP
from monai.networks.layers.utils import get_act_layer
from monai.networks.nets.resnet import ResNet, ResNetBottleneck
from torch import Tensor, nn

from inference.networks.architectures.layers import as_colour, convolution, joined, upsampled
from inference.networks.settings import Between

_RATES = (1, 6, 12, 18)


@dataclass(frozen=True)
class Options:
    first_channels: Annotated[int, Between(2, 128)] = 64  # ImageNet's weights need 64
    activation: Literal["elu", "relu"] = "elu"

    dimensions = 2
    multiple = 16

    def build(self) -> nn.Module:
        return DeepLab(self.first_channels, self.activation)


class ResNetEncoder(nn.Module):
    """ResNet-50 with its last stride turned into dilation. Its weights are named as timm's are."""

    def __init__(self, first_channels: int, act: str) -> None:
        super().__init__()
        planes = [first_channels << stage for stage in range(4)]
        resnet = ResNet(
            "bottleneck",
            [3, 4, 6, 3],
            planes,
            spatial_dims=2,
            conv1_t_stride=2,
            feed_forward=False,
            bias_downsample=False,
        )
        for block in resnet.modules():  # MONAI does not hand `act` on to the blocks
            if isinstance(block, ResNet | ResNetBottleneck):
                block.act = get_act_layer(act)
        for name, layer in resnet.layer4.named_modules():
            if isinstance(layer, nn.Conv2d):
                layer.stride = (1, 1)
                if layer.kernel_size == (3, 3) and not name.startswith("0."):
                    layer.dilation = layer.padding = (2, 2)
        self.conv1, self.bn1, self.act = resnet.conv1, resnet.bn1, resnet.act
        self.maxpool, self.layer1, self.layer2 = resnet.maxpool, resnet.layer1, resnet.layer2
        self.layer3, self.layer4 = resnet.layer3, resnet.layer4

    def forward(self, images: Tensor) -> list[Tensor]:
        """The features at a quarter and at a sixteenth of the size."""
        fine = self.layer1(self.maxpool(self.act(self.bn1(self.conv1(images)))))
        return [fine, self.layer4(self.layer3(self.layer2(fine)))]


class DeepLab(nn.Module):
    def __init__(self, first_channels: int, act: str) -> None:
        super().__init__()
        width, deep, skip = 4 * first_channels, 32 * first_channels, 3 * first_channels // 4
        self.encoder = ResNetEncoder(first_channels, act)
        self.pyramid = SimpleASPP(2, deep, width, dilations=_RATES, acti_type=act)
        self.pooled = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(deep, width, 1), get_act_layer(act)
        )
        self.projection = convolution(2, (len(_RATES) + 1) * width, width, act, kernel=1)
        self.skip = convolution(2, width, skip, act, kernel=1)
        self.decoder = nn.Sequential(
            convolution(2, width + skip, width, act),
            convolution(2, width, width, act),
            nn.Conv2d(width, 2, 1),
        )

    def forward(self, slices: Tensor) -> Tensor:
        fine, deep = self.encoder(as_colour(slices))
        context = self.projection(joined(self.pooled(deep), self.pyramid(deep)))
        return upsampled(self.decoder(joined(context, self.skip(fine))), slices)
