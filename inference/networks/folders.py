"""A model is a folder that describes itself: `card.json` and `weights.safetensors`."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from inference.errors import ImagingError
from inference.files import replacing
from inference.home import home

_CARD = "card.json"
_WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class Card:
    name: str
    architecture: str
    checksum: str  # SHA-256 of the weights file
    spacing_mm: float
    window: list[int]  # the voxels predicted at once, along right, anterior and superior
    cutoff: float
    credit: str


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
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / _WEIGHTS) as file:
        file.write(weights)
    with replacing(folder / _CARD) as file:
        file.write(json.dumps(asdict(card), indent=2).encode())
