"""The UNet of Tang et al. (2020).

It has four levels, each three times coarser than the last. Every convolution but the first comes
after instance normalisation and a leaky ReLU. A tensor of the finest level takes hundreds of
megabytes, so in prediction on a CPU each layer works through it in slabs that stay in the cache.
"""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.progress import Progress, part_of

# Channels in, channels out, and the kernel's depth along the last axis.
_LAYERS = (
    *((1, 20, 1), (20, 40, 3), (40, 40, 1), (40, 80, 3)),
    *((80, 80, 1), (80, 160, 3), (160, 160, 3), (160, 160, 3)),
    *((320, 160, 3), (160, 80, 1), (160, 80, 3), (80, 40, 1), (80, 40, 3), (40, 20, 1)),
)
_LAYOUT = torch.channels_last_3d


class LeuvenUNet(nn.Module):
    MARGIN = 13  # voxels on each side of the input that get no prediction

    def __init__(self) -> None:
        super().__init__()
        hidden = [nn.Conv3d(given, made, (3, 3, depth)) for given, made, depth in _LAYERS]
        self.layers = nn.ModuleList([*hidden, nn.Conv3d(20, 1, 1)])

    def forward(self, window: Tensor, progress: Progress | None, slab_voxels: int) -> Tensor:
        """Logits for a 3D window whose sides are multiples of 27. Slabs change no result."""
        report = part_of(progress)
        layers = (partial(_apply, layer, slab_voxels) for layer in self.layers)
        features = window[None, None]
        skips = []
        for level in range(4):
            if level:
                skips.append(features)
                features = functional.max_pool3d(features, 3)
            features = next(layers)([features], normalise=level > 0)
            features = next(layers)([features])
        report(0.35)
        while skips:
            features = _upsampled(features)
            features = next(layers)([_centre(skips.pop(), features.shape), features])
            features = next(layers)([features])
        logits = next(layers)([features])[0, 0]
        report(1)
        return logits

    def differentiable(self, window: Tensor) -> Tensor:
        """The same logits with gradients, which need every layer's whole output kept."""
        layers = iter(self.layers)

        def apply(features: Tensor, normalise: bool = True) -> Tensor:
            layer = next(layers)
            assert isinstance(layer, nn.Conv3d)
            if normalise:  # in a batch of one this is instance normalisation, and it is faster
                features = functional.batch_norm(features, None, None, training=True, eps=1e-14)
                features = functional.leaky_relu_(features, 0.01)
            return functional.conv3d(features, layer.weight, layer.bias, padding="same")

        features = apply(apply(window[None, None], normalise=False).to(memory_format=_LAYOUT))
        skips = []
        for _ in range(3):
            skips.append(features)
            features = apply(apply(functional.max_pool3d(features, 3)))
        while skips:
            size = [3 * side - 2 for side in features.shape[2:]]
            features = functional.interpolate(features, size, mode="trilinear", align_corners=True)
            features = torch.cat([_centre(skips.pop(), features.shape), features], dim=1)
            features = apply(apply(features))
        return apply(features)[0, 0]


def _apply(
    layer: nn.Module, slab_voxels: int, parts: Sequence[Tensor], normalise: bool = True
) -> Tensor:
    """Normalise, rectify and convolve the `parts`, whose channels follow one another."""
    assert isinstance(layer, nn.Conv3d)
    reach = [side // 2 for side in layer.kernel_size]
    if normalise:
        variance, mean = torch.cat([_moments(part, slab_voxels) for part in parts], dim=1)
    shape = parts[0].shape[2:]
    result = _empty(parts[0], layer.out_channels, shape)
    for start, stop in _slabs(result, slab_voxels):
        first, last = max(start - reach[0], 0), min(stop + reach[0], shape[0])
        slab = torch.cat([part[:, :, first:last] for part in parts], dim=1)
        if normalise:
            slab = functional.batch_norm(slab, mean, variance, eps=1e-14)
            functional.leaky_relu_(slab, 0.01)
        beyond = (0, 0, 0, 0, first - start + reach[0], stop + reach[0] - last)
        slab = functional.pad(slab, beyond) if any(beyond) else slab
        result[:, :, start:stop] = functional.conv3d(
            slab, layer.weight, layer.bias, padding=(0, *reach[1:])
        )
    return result


def _moments(features: Tensor, slab_voxels: int) -> Tensor:
    """Each channel's variance and mean, summed with more precision than the features have."""
    sums = features.new_zeros((2, features.shape[1]), dtype=torch.float64)
    for start, stop in _slabs(features, slab_voxels):
        slab = features[0, :, start:stop].movedim(0, -1).to(torch.float32, copy=True)
        rows = slab.flatten(0, 1).flatten(1)
        sums[1] += rows.sum(0).view(-1, features.shape[1]).sum(0)
        sums[0] += rows.square_().sum(0).view(-1, features.shape[1]).sum(0)
    square, mean = sums / features[0, 0].numel()
    return torch.stack([(square - mean**2).clamp(min=0), mean]).float()


def _upsampled(features: Tensor) -> Tensor:
    """Linear interpolation at thirds between the voxels, one axis at a time."""
    for axis in (4, 3, 2):
        shape = list(features.shape)
        shape[axis] = 3 * shape[axis] - 2
        result = _empty(features, shape[1], shape[2:])
        coarse, fine = features.movedim(axis, 0), result.movedim(axis, 0)
        fine[::3] = coarse
        for third in (1, 2):
            torch.lerp(coarse[:-1], coarse[1:], third / 3, out=fine[third::3])
        features = result
    return features


def _centre(features: Tensor, shape: Sequence[int]) -> Tensor:
    cut = (features.shape[2] - shape[2]) // 2
    return features[:, :, cut:-cut, cut:-cut, cut:-cut]


def _empty(like: Tensor, channels: int, shape: Sequence[int]) -> Tensor:
    size = (1, channels, *shape)
    return torch.empty(size, dtype=like.dtype, device=like.device, memory_format=_LAYOUT)


def _slabs(features: Tensor, voxels: int) -> list[tuple[int, int]]:
    depth, rows, columns = features.shape[2:]
    step = max(1, voxels // (rows * columns))
    return [(start, min(start + step, depth)) for start in range(0, depth, step)]
