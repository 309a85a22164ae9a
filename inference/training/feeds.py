"""How cases reach a network in training. A feed gives it what prediction will give it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from inference.cases.files import LabelledCase
from inference.errors import ImagingError
from inference.networks.preparation import liver_above
from inference.networks.preprocessing import (
    Preprocessing,
    as_tensor,
    grid_probability,
    padded,
    predict_probability,
    resized,
)
from inference.volume import Volume

Sample = tuple[Tensor, Tensor]  # an image and each voxel's share of liver, both with a channel

_AIMS = 2000  # liver voxels kept for each case, to centre patches on
_FULL = 255  # a label's byte where a voxel is all liver


class Feed(Protocol):
    @property
    def cache_key(self) -> Any:
        """Everything that `prepare` depends on, as JSON."""

    @property
    def usual_sizes(self) -> tuple[int, int]:
        """The batch size and the samples of a case in an epoch, where a recipe gives none."""

    def prepare(self, case: LabelledCase) -> dict[str, Tensor]: ...

    def draw(self, kept: Mapping[str, Tensor], rng: np.random.Generator) -> Sample: ...

    def batch(self, samples: Sequence[Sample]) -> Sample: ...

    def logits(self, network: nn.Module, images: Tensor) -> Tensor: ...

    def quick_look(self, network: nn.Module, kept: Mapping[str, Tensor]) -> Sample | None:
        """The probability and the label on the network's grid, if `masks` is not needed for it."""

    def masks(
        self, network: nn.Module, case: LabelledCase, cutoffs: Sequence[float]
    ) -> Iterator[Volume]:
        """What `segjury segment` would give at each cutoff."""


@dataclass(frozen=True)
class CardFeed:
    """For a network whose card holds a `Preprocessing`."""

    steps: Preprocessing
    liver_share: float
    device: str

    @property
    def cache_key(self) -> Any:
        return self.steps.to_dict() | dict.fromkeys(["dimensions", "patch", "multiple"])

    @property
    def usual_sizes(self) -> tuple[int, int]:
        if self.steps.dimensions == 2:
            return 8, 32
        return (2, 4) if self.steps.patch else (1, 1)

    def prepare(self, case: LabelledCase) -> dict[str, Tensor]:
        upright = case.image.canonical()
        box = self.steps.box(upright)
        image = self.steps.voxels(upright.crop(box))
        label = resized(as_tensor(case.reference.canonical().array[box]), image.shape, True)
        aims = (label >= 0.5).nonzero()
        if not len(aims):
            raise ImagingError("nothing is left of the reference mask on the network's grid")
        return {
            # Slice after slice, so that one slice is one read.
            "image": image.permute(2, 1, 0).contiguous(),
            "label": as_bytes(label).permute(2, 1, 0).contiguous(),
            "aims": aims[np.random.default_rng(0).integers(len(aims), size=_AIMS)],
            "background": image.min(),
        }

    def draw(self, kept: Mapping[str, Tensor], rng: np.random.Generator) -> Sample:
        image, label = kept["image"].permute(2, 1, 0), kept["label"].permute(2, 1, 0)
        shape, flat = np.array(image.shape), self.steps.dimensions == 2
        sides = self.steps.patch or image.shape[: self.steps.dimensions]
        size = np.array([*sides, 1][:3])
        aimed = rng.random() < self.liver_share
        centre = kept["aims"][rng.integers(_AIMS)].numpy() if aimed else rng.integers(shape)
        start = (centre - size // 2).clip(0, np.maximum(shape - size, 0))
        box = [*map(slice, start, start + size)]
        part = (None, box[0], box[1], int(start[2]) if flat else box[2])
        return (
            padded(image[part].to(self.device), sides, 1, float(kept["background"])).contiguous(),
            padded(as_shares(label[part].to(self.device)), sides, 1, 0).contiguous(),
        )

    def batch(self, samples: Sequence[Sample]) -> Sample:
        sides, multiple = np.max([image.shape[1:] for image, _ in samples], 0), self.steps.multiple
        sides[0] = max(sides[0], 2 * multiple)  # batch norm needs two values at the deepest level
        least = sides.tolist()
        return (
            torch.stack([padded(each, least, multiple, float(each.min())) for each, _ in samples]),
            torch.stack([padded(label, least, multiple, 0) for _, label in samples]),
        )

    def logits(self, network: nn.Module, images: Tensor) -> Tensor:
        logits: Tensor = network(images)
        return logits

    def quick_look(self, network: nn.Module, kept: Mapping[str, Tensor]) -> Sample:
        image, label = (kept[key].to(self.device).permute(2, 1, 0) for key in ("image", "label"))
        return grid_probability(image, network, self.steps), as_shares(label)

    def masks(
        self, network: nn.Module, case: LabelledCase, cutoffs: Sequence[float]
    ) -> Iterator[Volume]:
        probability = predict_probability(case.image, network, self.steps, self.device)
        for cutoff in cutoffs:
            yield Volume(liver_above(probability.array, cutoff), probability.affine)


def as_bytes(shares: Tensor) -> Tensor:
    return (shares * _FULL).round_().byte()


def as_shares(label: Tensor) -> Tensor:
    return label / _FULL
