"""From a scan to the network's liver."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from inference.errors import ImagingError
from inference.networks import preparation
from inference.networks.cards import LEUVEN
from inference.networks.commands import Command, run_command
from inference.networks.default_model import find_model
from inference.networks.devices import best_device, with_retries
from inference.networks.finding import SURE_VOLUME_ML, Sighting, centred, find_liver
from inference.networks.folders import read_card, require_allowed
from inference.networks.models import Model, load_model
from inference.networks.preprocessing import Preprocessing, predict_probability
from inference.progress import Progress, part_of
from inference.volume import Box, Modality, Volume, bounding_box, place_on, resolve_modality

_CPU_SLAB_VOXELS = 120_000  # what stays in the cache
_GPU_SLAB_VOXELS = 6_000_000  # a whole window
_LOG = logging.getLogger(__name__)


def segment(
    image: Volume,
    model: Model | str | Path | None = None,
    modality: str | None = None,
    progress: Progress | None = None,
) -> Volume:
    """The liver on the scan's grid; empty if the model sees none. A network's is in one piece."""
    return segment_and_record(image, model, modality, progress)[0]


def segment_and_record(
    image: Volume,
    model: Model | str | Path | None = None,
    modality: str | None = None,
    progress: Progress | None = None,
    scratch: Path | None = None,
) -> tuple[Volume, dict[str, Any]]:
    """As `segment`, with what made the mask. A command's files are kept under `scratch`."""
    kind = resolve_modality(image, modality)
    if isinstance(model, Model):
        card = model.card
    else:
        model = find_model(model)
        card = read_card(model)
        require_allowed(card, model)
    card.require_modality(kind)
    if card.kind == "command":
        mask = run_command(Command.from_dict(card.options), image, scratch)
        # Not its arguments or variables, which may hold a licence key.
        record: dict[str, Any] = {"checksum": card.version, "parameters": {"kind": card.kind}}
    else:
        mask, used = _by_network(image, model, kind, part_of(progress))
        card = used.card
        record = {"checksum": used.checksum, "parameters": used.parameters, "device": used.device}
    part_of(progress)(1)
    if warning := _warning(mask):
        _LOG.warning(warning)
        record["warning"] = warning
    return place_on(mask, image), {"model": card.name, "version": card.version, **record}


def _by_network(
    image: Volume, model: Model | Path, modality: Modality, report: Progress
) -> tuple[Volume, Model]:
    def work(device: str, share: float) -> tuple[Volume, Model]:
        used = model.on(device) if isinstance(model, Model) else load_model(model, device)
        if used.card.architecture != LEUVEN or used.card.kind != "network":
            return predict_by_card(image, used, report), used
        with torch.inference_mode():
            return _by_search(image.canonical(), used, modality, share, report), used

    return with_retries(work, model.device if isinstance(model, Model) else best_device())


def predict_by_card(image: Volume, model: Model, progress: Progress | None = None) -> Volume:
    """The card's preprocessing, the network, the cutoff, and then the largest component."""
    steps = Preprocessing.from_dict(model.card.preprocessing)
    probability = predict_probability(image, model.network, steps, model.device, progress)
    if np.isnan(probability.array.max()):
        raise ImagingError("the model gave values that are not numbers (NaN)")
    return Volume(preparation.liver_above(probability.array, model.card.cutoff), image.affine)


def _by_search(
    upright: Volume, model: Model, modality: Modality, share: float, report: Progress
) -> Volume:
    body = upright.crop(preparation.body_box(upright))
    slab_voxels = _CPU_SLAB_VOXELS if model.device == "cpu" else int(share * _GPU_SLAB_VOXELS)
    voxels = preparation.coarsened(body, model.card.spacing_mm, model.device, slab_voxels)
    report(0.1)
    look = partial(_look, model, slab_voxels)
    found = find_liver(voxels, modality, model.card, look, part_of(report, 0.1, 0.95))
    return _on_scan(found, body, voxels.shape, model)


def _warning(mask: Volume) -> str | None:
    """Size cannot tell a child's liver, or part of one, from other tissue: a person must look."""
    volume_ml = np.count_nonzero(mask.array) * mask.voxel_ml
    if not 0 < volume_ml < SURE_VOLUME_ML:
        return None
    return f"The network's mask holds only {volume_ml:.0f} mL: check that it is the liver"


def _look(
    model: Model, slab_voxels: int, seen: Tensor, window: Box, progress: Progress
) -> Sighting:
    padded, inner = centred(seen, model.card.window, model.network.MARGIN)
    logits = model.network(padded.to(model.dtype), progress, slab_voxels)[inner]
    probability = logits.float().sigmoid().cpu().numpy()
    liver = preparation.largest_component(probability > model.card.cutoff)
    probability *= ndimage.maximum_filter(liver, 3)
    volume_ml = np.count_nonzero(liver) * model.card.spacing_mm**3 / 1000
    confidence = float(probability[liver].mean()) if volume_ml else 0.0
    return Sighting(window, probability, bounding_box(liver), volume_ml, confidence)


def _on_scan(sighting: Sighting, body: Volume, shape: torch.Size, model: Model) -> Volume:
    """Resample the probabilities before the cutoff, and only round the liver."""
    nothing = Volume(np.zeros(body.array.shape, bool), body.affine)
    if sighting.liver is None:
        return nothing
    box, places = [], []
    for axis, (side, window) in enumerate(zip(sighting.liver, sighting.window, strict=True)):
        step = body.spacing_mm[axis] / model.card.spacing_mm
        place = preparation.positions(body.array.shape[axis], step, shape[axis]) - window.start
        box.append(slice(*np.searchsorted(place, [side.start - 1, side.stop])))
        places.append(place[box[-1]])
    if not all(map(len, places)):
        return nothing
    probability = torch.from_numpy(sighting.probability).to(model.device)
    liver = preparation.sample(probability, tuple(places)) > model.card.cutoff
    return Volume(preparation.largest_component(liver.cpu().numpy()), body.crop(tuple(box)).affine)
