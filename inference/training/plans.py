"""A recipe joined with its starting weights, and checked as far as it can be without cases."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from inference.errors import ImagingError
from inference.networks.architectures import build
from inference.networks.cards import LEUVEN, Card
from inference.networks.default_model import find_model
from inference.networks.folders import read_card, read_weights
from inference.networks.leuven_unet import LeuvenUNet
from inference.networks.models import load_model
from inference.networks.preprocessing import Preprocessing
from inference.training.encoders import find_encoder, load_encoder
from inference.training.feeds import CardFeed, Feed
from inference.training.learner import freeze
from inference.training.leuven_feed import LeuvenFeed
from inference.training.recipe import Recipe


@dataclass(frozen=True)
class Start:
    """An existing model to go on from."""

    card: Card
    weights: bytes


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    card: Card  # of the model before it is trained
    feed: Feed
    start: Start | None
    encoder: Path | None

    def network(self, seed: int) -> nn.Module:
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            leuven = self.card.architecture == LEUVEN
            network = LeuvenUNet() if leuven else build(self.card.architecture, self.card.options)
        if self.start:
            network.load_state_dict(safetensors.torch.load(self.start.weights))
        if self.encoder:
            load_encoder(network, self.encoder)
        freeze(network, self.recipe.training.frozen)
        return network

    @property
    def first_weights(self) -> str | None:
        """The SHA-256 of the weights that it starts from, unless they are random."""
        if self.encoder:
            return hashlib.sha256(self.encoder.read_bytes()).hexdigest()
        return self.start.card.checksum if self.start else None


def find_start(name_or_folder: str) -> Start:
    folder = find_model(name_or_folder)
    card = read_card(folder)
    if card.kind != "network":
        raise ImagingError("an ONNX file or a command cannot be trained further", name_or_folder)
    load_model(folder, "cpu")  # which checks that the weights fit the card
    return Start(card, read_weights(folder, card))


def make_plan(recipe: Recipe, start: Start | None, device: str) -> Plan:
    training, card = recipe.training, _card(recipe, start)
    encoder = find_encoder(training.encoder) if training.encoder and not start else None
    feed: Feed
    if card.architecture == LEUVEN:
        if training.batch_size not in (None, 1):
            raise ImagingError("training.batch_size must be 1 for the default model's network")
        feed = LeuvenFeed(card, device)
    else:
        feed = CardFeed(Preprocessing.from_dict(card.preprocessing), training.liver_share, device)
    if isinstance(training.cutoff, float):
        card = replace(card, cutoff=training.cutoff)
    plan = Plan(recipe, card, feed, start, encoder)
    if encoder or training.frozen:
        plan.network(0)  # so that a grid's last run cannot fail on them hours from now
    return plan


def _card(recipe: Recipe, start: Start | None) -> Card:
    if recipe.architecture is None or recipe.preprocessing is None:
        if start is None:
            raise ImagingError(f"the recipe {recipe.name} names no network, so it needs --start")
        return replace(start.card, credit=f"From {start.card.name}: {start.card.credit}")
    card = Card(
        name=recipe.name,
        modalities=[],
        architecture=recipe.architecture,
        options=recipe.options,
        preprocessing=recipe.preprocessing.to_dict(),
    )
    if start is None:
        source = recipe.training.encoder
        source = Path(source).name if Path(source).expanduser().is_file() else source
        return replace(card, credit=source and f"Its encoder started from {source}")
    if any(
        getattr(card, key) != getattr(start.card, key)
        for key in ("architecture", "options", "preprocessing")
    ):
        raise ImagingError(
            f"the recipe {recipe.name} has another network or preprocessing than the starting "
            "model: leave those two tables out, as the recipe fine-tune does"
        )
    return _card(replace(recipe, architecture=None), start)
