"""The MR study's seven augmentations, with zoom and a shift of intensity, from MONAI."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import torch
from monai.networks.layers.convutils import gaussian_1d
from monai.transforms.intensity import dictionary as intensity
from monai.transforms.spatial import dictionary as spatial
from torch import Tensor
from torch.nn import functional

from inference.networks.settings import Between

_Chance = Annotated[float, Between(0, 1)]
NAMES = ("scale", "shift", "contrast", "smooth", "sharpen", "flip", "rotate", "zoom", "elastic")

# In voxels: how smooth the elastic field is, and its strength before smoothing.
_ELASTIC_SIGMA, _ELASTIC_MAGNITUDE = (5, 8), (100, 200)
_ELASTIC_SPACING_2D, _ELASTIC_MAGNITUDE_2D = (32, 32), (0.5, 1.5)


@dataclass(frozen=True)
class Augmentation:
    """The chance of each in a sample, then their sizes."""

    scale: _Chance = 0.0
    shift: _Chance = 0.0
    contrast: _Chance = 0.0
    smooth: _Chance = 0.0
    sharpen: _Chance = 0.0
    flip: _Chance = 0.0
    rotate: _Chance = 0.0
    zoom: _Chance = 0.0
    elastic: _Chance = 0.0
    scale_share: Annotated[float, Between(0, 0.9)] = 0.1
    shift_by: Annotated[float, Between(0, 1000)] = 0.1
    rotate_radians: Annotated[float, Between(0, 3.2)] = 0.4
    zoom_share: Annotated[float, Between(0, 0.9)] = 0.2

    def transform(self, name: str, dimensions: int, chance: float) -> Any:
        """MONAI's transform of a dictionary with an `image` and a `label`."""
        both = ["image", "label"]
        # A label is each voxel's share of liver, so it is interpolated as the image is.
        moved: dict[str, Any] = {"prob": chance, "mode": "bilinear", "padding_mode": "border"}
        angle = self.rotate_radians  # about each axis; a slice takes only the first
        makers: dict[str, Callable[[], Any]] = {
            "scale": lambda: intensity.RandScaleIntensityd("image", self.scale_share, chance),
            "shift": lambda: intensity.RandShiftIntensityd("image", self.shift_by, prob=chance),
            "contrast": lambda: intensity.RandAdjustContrastd("image", chance, (0.7, 1.5)),
            "smooth": lambda: intensity.RandGaussianSmoothd("image", prob=chance),
            "sharpen": lambda: intensity.RandGaussianSharpend("image", prob=chance),
            "flip": lambda: spatial.RandAxisFlipd(both, chance),
            "rotate": lambda: spatial.RandRotated(both, angle, angle, angle, **moved),
            "zoom": lambda: spatial.RandAffined(
                both, scale_range=[self.zoom_share] * dimensions, **moved
            ),
            "elastic": lambda: (
                spatial.Rand3DElasticd(both, _ELASTIC_SIGMA, _ELASTIC_MAGNITUDE, **moved)
                if dimensions == 3
                else spatial.Rand2DElasticd(
                    both, _ELASTIC_SPACING_2D, _ELASTIC_MAGNITUDE_2D, **moved
                )
            ),
        }
        return makers[name]()

    def apply(
        self, image: Tensor, label: Tensor, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """The chances are drawn here, since MONAI's elastic resamples even when it is not drawn."""
        sample = {"image": image, "label": label}
        for name in NAMES:
            if rng.random() < getattr(self, name):
                transform = self.transform(name, image.ndim - 1, chance=1.0)
                transform.set_random_state(int(rng.integers(2**32)))
                slow = isinstance(transform, spatial.Rand3DElasticd)
                sample = deformed(transform, sample) if slow else transform(sample)
        image, label = (sample[key].as_subclass(torch.Tensor) for key in ("image", "label"))
        return image, label


def deformed(transform: spatial.Rand3DElasticd, sample: dict[str, Tensor]) -> dict[str, Tensor]:
    """What `transform` gives, with its field smoothed by matrix products.

    MONAI's own convolutions for that take longer than a step of the network.
    """
    both = torch.cat([sample[key].as_subclass(Tensor) for key in ("image", "label")])
    drawn = transform.rand_3d_elastic
    drawn.randomize(both.shape[1:])
    field = torch.as_tensor(drawn.rand_offset, device=both.device)
    kernel = gaussian_1d(torch.tensor(drawn.sigma), truncated=3.0).to(both.device)
    axes = [torch.arange(size, device=both.device) for size in both.shape[1:]]
    for axis in axes:  # each product moves its axis to the end
        apart = (axis[:, None] - axis).abs()
        weights = functional.pad(kernel[len(kernel) // 2 :], (0, len(axis)))[apart]
        field = torch.tensordot(field, weights, dims=([1], [0]))
    places = zip(torch.meshgrid(*axes, indexing="ij"), field, both.shape[1:], strict=True)
    grid = [(at + drawn.magnitude * by + 0.5) * (2 / size) - 1 for at, by, size in places]
    moved = functional.grid_sample(
        both[None], torch.stack(grid[::-1], -1)[None], padding_mode="border", align_corners=False
    )
    return {"image": moved[0, :1], "label": moved[0, 1:]}
