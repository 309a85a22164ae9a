"""A model folder, loaded once for each process onto the best device there is."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from inference.networks.default_model import DEFAULT_MODEL, install_default
from inference.networks.devices import best_device
from inference.networks.folders import LEUVEN, Card, models_folder, read_card, read_weights
from inference.networks.leuven_unet import LeuvenUNet


@dataclass(frozen=True)
class Model:
    card: Card
    network: Callable[..., torch.Tensor]
    device: str
    dtype: torch.dtype
    folder: Path | None = None

    def on(self, device: str) -> "Model":
        return self if device == self.device else load_model(self.folder, device)

    @property
    def name(self) -> str:
        return self.card.name

    @property
    def checksum(self) -> str:
        return self.card.checksum

    @property
    def parameters(self) -> dict[str, Any]:
        """What, besides the weights, decides a mask."""
        return {
            "architecture": self.card.architecture,
            "options": self.card.options,
            "preprocessing": self.card.preprocessing,
            "cutoff": self.card.cutoff,
            "precision": str(self.dtype).removeprefix("torch."),
        }


def load_model(name_or_folder: str | Path | None = None, device: str | None = None) -> Model:
    """An installed model by name, a model folder by path, or the default, fetched if need be."""
    if not name_or_folder or name_or_folder == DEFAULT_MODEL:
        folder = install_default()
    elif (models_folder() / name_or_folder).is_dir():
        folder = models_folder() / name_or_folder
    else:
        folder = Path(name_or_folder)
    return _load(folder.absolute(), device or best_device())


@functools.cache
def _load(folder: Path, device: str) -> Model:
    card = read_card(folder)
    weights = safetensors.torch.load(read_weights(folder, card))
    if card.architecture != LEUVEN:
        from inference.networks.architectures import build  # MONAI is slow to import

        trained = build(card.architecture, card.options)
        trained.load_state_dict(weights)
        return Model(card, trained.to(device).eval(), device, torch.float32, folder)
    network = LeuvenUNet()
    network.load_state_dict(weights)
    dtype = _fastest_dtype(device)
    network.to(device, dtype, memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
    return Model(card, network.eval().requires_grad_(False), device, dtype, folder)


def _fastest_dtype(device: str) -> torch.dtype:
    if device != "cpu":
        return torch.float16
    # Elsewhere torch emulates bfloat16, which is slower than float32.
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
