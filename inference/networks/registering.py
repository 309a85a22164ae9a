"""Adding and removing a site's models. Only the command line calls this."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock

from inference.errors import ImagingError
from inference.files import replacing
from inference.formats.checks import blaming
from inference.networks import folders
from inference.networks.cards import Card
from inference.networks.commands import Command
from inference.networks.settings import as_json
from inference.volume import Volume

_PICKLES = (".pt", ".pth", ".pkl", ".ckpt", ".bin")


def add_model(
    source: Path,
    card_file: Path | None = None,
    name: str | None = None,
    training_scans: Sequence[str] = (),
) -> Card:
    """Copy a model folder, or an ONNX file with its card, once it is seen to load."""
    card, weights = _read(source.resolve(strict=True), card_file)
    scans = sorted({*card.training_scans, *training_scans})
    card = replace(card, name=name or card.name, training_scans=scans)
    try:
        check_new_name(card.name)
    except ImagingError as error:
        raise ImagingError(error.cause + ", with --name" * (not name)) from None
    with blaming(source):
        _try(card, weights)
    return _install(card, weights)


def add_command(
    name: str,
    command: Command,
    modalities: Sequence[str],
    credit: str = "",
    training_scans: Sequence[str] = (),
) -> Card:
    if not credit.isprintable():
        raise ImagingError("the credit must be one plain line")
    card = Card(
        name=name,
        kind="command",
        modalities=sorted(set(modalities)),
        options=as_json(command),
        credit=credit,
        training_scans=sorted(set(training_scans)),
    )
    return _install(card, None)


def remove_model(name: str) -> None:
    folder = folders.models_folder() / name
    if name not in [each.name for each in folders.installed_models()]:
        raise ImagingError(f"no model named {name!r} is installed: see `segjury models`")
    folders.permit_file(name).unlink(missing_ok=True)
    if folder.is_symlink():
        folder.unlink()
    else:
        (folder / folders.CARD).unlink()  # first, so that nothing meets half a model
        shutil.rmtree(folder)


def check_new_name(name: str) -> None:
    folders.check_name(name)
    if name == folders.DEFAULT_MODEL or (folders.models_folder() / name / folders.CARD).exists():
        raise ImagingError(f"the name {name} is taken, and studies may use it: give another")


def _read(source: Path, card_file: Path | None) -> tuple[Card, bytes]:
    if source.is_dir() and not card_file:
        if not (source / folders.CARD).is_file():
            raise ImagingError(f"this is no model folder: it has no {folders.CARD}", source)
        card = folders.read_card(source)
        if card.kind == "command":
            raise ImagingError(
                "this card names a command, which could do anything: "
                "read it, and if you trust it, type it into `segjury models add-command`",
                source,
            )
        return card, folders.read_weights(source, card)
    if source.suffix.lower() in _PICKLES:
        raise ImagingError("a pickle can run code, so it is never read: export it to ONNX", source)
    if source.suffix.lower() != ".onnx" or not card_file:
        raise ImagingError("give a model folder, or an .onnx file and its --card", source)
    card = folders.read_card_file(card_file, name=source.stem.lower(), kind="onnx")
    if card.kind != "onnx" or not card.preprocessing:
        raise ImagingError(
            'an ONNX card needs its preprocessing, and no kind but "onnx"', card_file
        )
    weights = source.read_bytes()
    if card.checksum not in ("", hashlib.sha256(weights).hexdigest()):
        raise ImagingError("the file does not match its card's checksum", source)
    return card, weights


def _try(card: Card, weights: bytes) -> None:
    """An ONNX file also runs once, as only that shows whether its card describes it."""
    from inference.networks.models import build_model  # a command is added without torch
    from inference.networks.prediction import predict_by_card

    model = build_model(card, weights, "cpu")
    if card.kind == "onnx":
        noise = np.random.default_rng(0).uniform(0, 200, (64, 48, 32))
        predict_by_card(Volume(noise, np.diag([2, 2, 2, 1.0])), model)


def _install(card: Card, weights: bytes | None) -> Card:
    folder = folders.models_folder() / card.name
    folders.models_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(folders.models_folder() / ".lock"):
        check_new_name(card.name)
        if card.kind == "command":
            with replacing(folders.permit_file(card.name)) as file:
                file.write(card.version.encode())
        folders.write_model(folder, card, weights)
    return folders.installed_card(card.name)
