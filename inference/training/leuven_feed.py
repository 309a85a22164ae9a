"""Cases for the default model's architecture, as `inference.networks.prediction` shows them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from inference.cases.files import LabelledCase
from inference.errors import ImagingError
from inference.networks import preparation
from inference.networks.cards import Card
from inference.networks.finding import centred, window_for
from inference.networks.leuven_unet import LeuvenUNet
from inference.networks.models import Model
from inference.networks.prediction import segment
from inference.networks.preprocessing import as_tensor
from inference.training.feeds import Sample, as_bytes, as_shares
from inference.volume import Volume, bounding_box

_SLAB_VOXELS = 120_000


@dataclass(frozen=True)
class LeuvenFeed:
    card: Card
    device: str

    usual_sizes = (1, 1)

    @property
    def cache_key(self) -> Any:
        return self.card.preprocessing

    def prepare(self, case: LabelledCase) -> dict[str, Tensor]:
        """The window that holds the liver. An MR has two views, as prediction looks twice."""
        upright = case.image.canonical()
        box = preparation.body_box(upright)
        body, spacing_mm = upright.crop(box), self.card.spacing_mm
        voxels = preparation.coarsened(body, spacing_mm, "cpu", _SLAB_VOXELS)
        axes = zip(voxels.shape, body.spacing_mm, body.array.shape, strict=True)
        places = tuple(preparation.positions(n, spacing_mm / step, size) for n, step, size in axes)
        label = preparation.sample(as_tensor(case.reference.canonical().array[box]), places)
        liver = bounding_box((label >= 0.5).numpy())
        if liver is None:
            raise ImagingError("nothing is left of the reference mask on the network's grid")
        window = window_for(liver, voxels.shape, self.card)
        views = [preparation.scaled(voxels[window], case.modality)]
        if case.modality == "MR" and (signal := float(voxels[label >= 0.5].median())) > 0:
            views.append(preparation.folded(voxels[window], signal))
        return {"views": torch.stack(views), "label": as_bytes(label[window]).contiguous()}

    def draw(self, kept: Mapping[str, Tensor], rng: np.random.Generator) -> Sample:
        view = kept["views"][int(rng.integers(len(kept["views"])))]
        return view[None].to(self.device), as_shares(kept["label"][None].to(self.device))

    def batch(self, samples: Sequence[Sample]) -> Sample:
        ((image, label),) = samples
        return image[None], label[None]

    def logits(self, network: nn.Module, images: Tensor) -> Tensor:
        assert isinstance(network, LeuvenUNet)
        padded, inner = centred(images[0, 0], self.card.window, network.MARGIN)
        return network.differentiable(padded)[inner][None, None]

    def quick_look(self, network: nn.Module, kept: Mapping[str, Tensor]) -> None:
        """Which window and view count is for the search to say."""

    def masks(
        self, network: nn.Module, case: LabelledCase, cutoffs: Sequence[float]
    ) -> Iterator[Volume]:
        for cutoff in cutoffs:
            card = replace(self.card, cutoff=cutoff, modalities=[case.modality])
            model = _Unsaved(card, network, self.device, torch.float32)
            yield segment(case.image, model, case.modality)


class _Unsaved(Model):
    """It has no folder from which the CPU could load it, should the GPU fail."""

    def on(self, device: str) -> Model:
        if device != self.device:
            raise ImagingError("the GPU failed in validation: repeat the command to go on")
        return self
