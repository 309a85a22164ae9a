"""A model is a folder that describes itself: `card.json` and `weights.safetensors`."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from inference.errors import ImagingError
from inference.files import replacing
from inference.home import home

LEUVEN = "leuven-unet"  # the default model's architecture, which has its own way to predict

_CARD = "card.json"
_WEIGHTS = "weights.safetensors"


@dataclass(frozen=True, kw_only=True)
class Card:
    format: int = 1
    name: str
    kind: Literal["network", "onnx", "command"] = "network"
    modalities: list[str]
    architecture: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    preprocessing: dict[str, Any] = field(default_factory=dict)
    cutoff: float = 0.5
    checksum: str = ""  # SHA-256 of the weights file; `write_model` fills it in
    credit: str = ""
    validation: dict[str, Any] = field(default_factory=dict)
    training_scans: list[str] = field(default_factory=list)  # each a `volume.fingerprint`

    @property
    def spacing_mm(self) -> float:
        """Only for the architecture `LEUVEN`, like `window`."""
        return float(self.preprocessing["spacing_mm"])

    @property
    def window(self) -> list[int]:
        """The voxels predicted at once, along right, anterior and superior."""
        return list(self.preprocessing["window"])


def models_folder() -> Path:
    """`SEGJURY_MODELS`, or else `models` in the data folder."""
    return Path(os.environ.get("SEGJURY_MODELS") or home() / "models").expanduser().absolute()


def installed_models() -> list[Path]:
    return sorted(card.parent for card in models_folder().glob(f"[!.]*/{_CARD}"))


def read_card(folder: Path) -> Card:
    try:
        return Card(**json.loads((folder / _CARD).read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        raise ImagingError("no such model is installed: see `segjury models`", folder) from None
    except (ValueError, TypeError):
        raise ImagingError("the model's card is damaged: delete its folder", folder) from None


def read_weights(folder: Path, card: Card) -> bytes:
    path = folder / _WEIGHTS
    weights = path.read_bytes() if path.exists() else b""
    if hashlib.sha256(weights).hexdigest() != card.checksum:
        raise ImagingError("the model's weights do not match its card: delete its folder", folder)
    return weights


def write_model(folder: Path, card: Card, weights: bytes) -> None:
    """The card comes last, so a folder that has one is whole."""
    card = replace(card, checksum=hashlib.sha256(weights).hexdigest())
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / _WEIGHTS) as file:
        file.write(weights)
    with replacing(folder / _CARD) as file:
        file.write(json.dumps(asdict(card), indent=2).encode())
