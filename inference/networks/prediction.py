"""From a scan to the network's liver, through as few windows as will find it."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from inference.networks import preparation
from inference.networks.models import Model, load_model
from inference.progress import Progress, part_of
from inference.volume import Array, Box, Modality, Volume, bounding_box, place_on, resolve_modality

# A whole liver of this size, in a window that sees this share of the body, ends the search.
_SURE_VOLUME_ML = 800
_SURE_SHARE_SEEN = 0.7


@dataclass(frozen=True)
class _Sighting:
    """The largest component in one window, on the network's grid."""

    window: Box
    probability: Array  # of the window's voxels; zero away from the component
    liver: Box | None  # within the window
    volume_ml: float


def segment(
    image: Volume,
    model: Model | str | Path | None = None,
    modality: str | None = None,
    progress: Progress | None = None,
) -> Volume:
    """The liver as one connected mask on the scan's grid; empty if the network sees none."""
    kind = resolve_modality(image, modality)
    if not isinstance(model, Model):
        model = load_model(model)
    report = part_of(progress)
    upright = image.canonical()
    body = upright.crop(preparation.body_box(upright))
    with torch.inference_mode():
        voxels = preparation.coarsened(body, model.card.spacing_mm, model.device)
        report(0.1)
        sighting = _search(voxels, kind, model, part_of(progress, 0.1, 0.95))
        mask = place_on(_on_scan(sighting, body, voxels.shape, model), image)
    report(1)
    return mask


def _search(voxels: Tensor, modality: Modality, model: Model, progress: Progress) -> _Sighting:
    """Normalisation ties the network to its window's size, so a larger scan is searched."""
    sizes = np.minimum(model.card.window, voxels.shape)
    room = voxels.shape - sizes
    # Windows overlap by half or more, and start at the head, as an abdomen's liver is near it.
    starts = [
        np.linspace(spare, 0, math.ceil(2 * spare / size) + 1).round()
        for spare, size in zip(room, sizes, strict=True)
    ]
    corners = np.array(list(itertools.product(*starts)), int)
    shares = np.linspace(0, 1, len(corners) + 1 + (len(corners) > 1)).tolist()

    def look(corner: Array, turn: int) -> _Sighting:
        window = tuple(map(slice, corner, corner + sizes))
        return _look(voxels, window, modality, model, part_of(progress, *shares[turn : turn + 2]))

    best = look(corners[0], 0)
    seen = sizes.prod() / voxels.numel()
    if best.volume_ml < _SURE_VOLUME_ML or seen < _SURE_SHARE_SEEN:
        for turn in range(1, len(corners)):
            best = max(best, look(corners[turn], turn), key=lambda found: found.volume_ml)
    if best.liver is not None:
        corner = np.array([side.start for side in best.window])
        start, stop = np.array([(side.start, side.stop) for side in best.liver]).T
        if (((start == 0) & (corner > 0)) | ((stop == sizes) & (corner < room))).any():
            # The window cuts the liver, so look once more with the liver in the middle.
            best = look((corner + (start + stop - sizes) // 2).clip(0, room), len(corners))
    return best


def _look(
    voxels: Tensor, window: Box, modality: Modality, model: Model, progress: Progress
) -> _Sighting:
    seen = preparation.scaled(voxels[window], modality)
    spare = np.subtract(model.card.window, seen.shape)
    padding = np.transpose([spare // 2, spare - spare // 2])[::-1] + model.network.MARGIN
    logits = model.network(functional.pad(seen, padding.ravel().tolist()).to(model.dtype), progress)
    logits = logits[tuple(map(slice, spare // 2, spare // 2 + seen.shape))]
    probability = logits.float().sigmoid().cpu().numpy()
    liver = preparation.largest_component(probability > model.card.cutoff)
    probability *= ndimage.maximum_filter(liver, 3)
    volume_ml = np.count_nonzero(liver) * model.card.spacing_mm**3 / 1000
    return _Sighting(window, probability, bounding_box(liver), volume_ml)


def _on_scan(sighting: _Sighting, body: Volume, shape: torch.Size, model: Model) -> Volume:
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
