"""A model is a folder that describes itself: `card.json`, and its weights if it has any.

Nothing here imports torch, so the web server can list the models.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from inference.errors import ImagingError
from inference.files import replacing
from inference.home import home
from inference.networks.cards import Card, parse_card

DEFAULT_MODEL = "leuven-liver"
CARD = "card.json"

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
_WEIGHTS = {"network": "weights.safetensors", "onnx": "model.onnx"}
_CARD_BYTES = 2**24
_MISSING = "no such model is installed: see `segjury models`"


def models_folder() -> Path:
    """`SEGJURY_MODELS`, or else `models` in the data folder."""
    return Path(os.environ.get("SEGJURY_MODELS") or home() / "models").expanduser().absolute()


def installed_models() -> list[Path]:
    return sorted(card.parent for card in models_folder().glob(f"[!.]*/{CARD}"))


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise ImagingError(
            f"{name!r} cannot name a model: use up to 40 small letters, digits and . - _"
        )


def installed_card(name: str) -> Card:
    """The card of a registered model. The name is never taken for a path."""
    check_name(name)
    card = read_card(models_folder() / name)
    require_allowed(card, models_folder() / name)
    return card


def usable_cards() -> list[Card]:
    """Those of the registered models that have a sound name and card."""
    cards = []
    for folder in installed_models():
        with suppress(ImagingError, OSError):  # `segjury models` says what is wrong with it
            cards.append(installed_card(folder.name))
    return cards


def read_card(folder: Path) -> Card:
    """A registered model goes by the name of its folder."""
    try:
        card = read_card_file(folder / CARD, name=folder.name)
    except (FileNotFoundError, NotADirectoryError):
        raise ImagingError(_MISSING, folder) from None
    return replace(card, name=folder.name) if folder.parent == models_folder() else card


def read_card_file(path: Path, **defaults: Any) -> Card:
    if path.stat().st_size > _CARD_BYTES:
        raise ImagingError(f"a card may hold at most {_CARD_BYTES >> 20} MB", path)
    try:
        return parse_card(path.read_bytes(), **defaults)
    except ImagingError as error:
        raise ImagingError(error.cause, path) from None


def weights_file(folder: Path, card: Card) -> Path:
    return folder / _WEIGHTS[card.kind]


def read_weights(folder: Path, card: Card) -> bytes:
    path = weights_file(folder, card)
    if not path.is_file():
        raise ImagingError(f"the model's {path.name} is missing", folder)
    weights = path.read_bytes()
    if hashlib.sha256(weights).hexdigest() != card.checksum:
        raise ImagingError("the model's weights do not match its card's checksum", folder)
    return weights


def write_model(folder: Path, card: Card, weights: bytes | None) -> None:
    """The card comes last, so a folder that has one is whole. A command has no weights."""
    folder.mkdir(parents=True, exist_ok=True)
    if weights is not None:
        card = replace(card, checksum=hashlib.sha256(weights).hexdigest())
        with replacing(weights_file(folder, card)) as file:
            file.write(weights)
    with replacing(folder / CARD) as file:
        file.write(json.dumps(asdict(card), indent=2).encode())


def permit_file(name: str) -> Path:
    """Holds the version of a registered command. A copied folder cannot bring it along."""
    return models_folder() / f".{name}.permit"


def require_allowed(card: Card, folder: Path) -> None:
    if card.kind != "command":
        return
    permit = permit_file(folder.name)
    registered = folder.parent == models_folder() and permit.is_file()
    if not registered or permit.read_text() != card.version:
        raise ImagingError(
            "the model's card names a command that was not registered here: "
            "read it, and if you trust it, type it into `segjury models add-command`",
            folder,
        )
