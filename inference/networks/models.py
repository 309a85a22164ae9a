"""A model folder, loaded onto the best device there is. A process keeps the last few."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import nn

from inference.errors import ImagingError
from inference.formats.checks import blaming
from inference.networks import architectures
from inference.networks.cards import LEUVEN, Card
from inference.networks.default_model import find_model
from inference.networks.devices import best_device
from inference.networks.folders import read_card, read_weights
from inference.networks.leuven_unet import LeuvenUNet
from inference.networks.preprocessing import Preprocessing

_KEPT_LOADED = 4
_LEUVEN_SIDES = range(28, 515, 27)  # with its margins, each is a multiple of 27


@dataclass(frozen=True)
class Model:
    card: Card
    network: Any  # gives logits; a LeuvenUNet takes more arguments than the others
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
            "architecture": self.card.architecture or self.card.kind,
            "options": self.card.options,
            "preprocessing": self.card.preprocessing,
            "cutoff": self.card.cutoff,
            "precision": str(self.dtype).removeprefix("torch."),
        }


def load_model(name_or_folder: str | Path | None = None, device: str | None = None) -> Model:
    """An installed model by name, a model folder by path, or the default, fetched if need be."""
    folder = find_model(name_or_folder)
    return _load(folder, device or best_device(), read_card(folder).version)


@functools.lru_cache(_KEPT_LOADED)
def _load(folder: Path, device: str, _version: str) -> Model:
    """The version is in the key, since a folder may be replaced while a worker runs."""
    card = read_card(folder)
    if card.kind == "command":
        raise ImagingError("this model is a command, and has no network to load", folder)
    with blaming(folder):
        return build_model(card, read_weights(folder, card), device, folder)


def build_model(card: Card, weights: bytes, device: str, folder: Path | None = None) -> Model:
    if card.kind == "onnx":
        from inference.networks.onnx_models import OnnxNetwork  # only these wait for its runtime

        return Model(card, OnnxNetwork(weights, card), "cpu", torch.float32, folder)
    if card.architecture == LEUVEN:
        network, dtype = _filled(LeuvenUNet(), weights), _fastest_dtype(device)
        if not 0.5 <= card.spacing_mm <= 50 or any(n not in _LEUVEN_SIDES for n in card.window):
            raise ImagingError(
                "this network needs a spacing_mm from 0.5 to 50, "
                "and a window whose sides are among 28, 55, 82 and so on to 514"
            )
        network.to(device, dtype, memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
        return Model(card, network, device, dtype, folder)
    options = architectures.read_options(card.architecture, card.options)
    steps = Preprocessing.from_dict(card.preprocessing)
    if steps.dimensions != options.dimensions or steps.multiple % options.multiple:
        raise ImagingError(
            f"this network needs preprocessing with dimensions {options.dimensions} "
            f"and multiple {options.multiple}"
        )
    return Model(card, _filled(options.build(), weights).to(device), device, torch.float32, folder)


def _filled(network: nn.Module, weights: bytes) -> nn.Module:
    try:
        network.load_state_dict(safetensors.torch.load(weights))
    except SafetensorError:
        raise ImagingError("the weights are not safetensors, and a pickle is never read") from None
    except RuntimeError:
        raise ImagingError("the weights do not fit the card's architecture and options") from None
    return network.eval().requires_grad_(False)


def _fastest_dtype(device: str) -> torch.dtype:
    if device != "cpu":
        return torch.float16
    # Elsewhere torch emulates bfloat16, which is slower than float32.
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
