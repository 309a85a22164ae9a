"""Which windows of a scan the network looks at, and whether what it marks is a liver."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor
from torch.nn import functional

from inference.networks import preparation
from inference.networks.cards import Card
from inference.progress import Progress, part_of
from inference.volume import Array, Box, Modality

# A whole liver of this size, in a window that sees this share of the body, ends the search.
SURE_VOLUME_ML = 800
_SURE_SHARE_SEEN = 0.7
_ABDOMEN_MM = 315  # the makers trained on crops from the hips to just above the liver
_LEAST_CONFIDENCE = 0.8
_WHOLE_CONFIDENCE = 0.9
_WATER_HU = 20


@dataclass(frozen=True)
class Sighting:
    """The largest component in one window, on the network's grid."""

    window: Box
    probability: Array  # of the window's voxels; zero away from the component
    liver: Box | None  # within the window
    volume_ml: float
    confidence: float  # the mean probability in the component

    def median_of(self, voxels: Tensor) -> float:
        held = self.probability >= min(0.5, self.confidence)
        return float(np.median(voxels[self.window].cpu().numpy()[held]))


Look = Callable[[Tensor, Box, Progress], Sighting]


def find_liver(
    voxels: Tensor, modality: Modality, card: Card, look: Look, progress: Progress
) -> Sighting:
    first_part = part_of(progress, 0, 0.6 if modality == "MR" else 1)
    best = _search(voxels, modality, card, look, first_part)
    if modality == "MR" and best.liver is not None and (signal := best.median_of(voxels)) > 0:
        seen = preparation.folded(voxels[best.window], signal)
        again = look(seen, best.window, part_of(progress, 0.6, 1))
        # Folding helps some sequences and may harm others, so the network's confidence decides.
        best = max(best, again, key=lambda found: found.confidence)
    return best if _is_liver(best, voxels, modality) else replace(best, liver=None)


def window_for(liver: Box, shape: Sequence[int], card: Card) -> Box:
    """Where a search would end: in its first window if that holds the liver, or else round it."""
    start, stop = _ends(liver)
    abdomen = _abdomen(shape, card)
    corner = np.subtract(shape, abdomen)
    return _round(start, stop, shape, card) if (start < corner).any() else _box(corner, abdomen)


def centred(seen: Tensor, window: Sequence[int], margin: int) -> tuple[Tensor, Box]:
    """Padded to the network's input, and where `seen` then lies in its output."""
    spare = np.subtract(window, seen.shape)
    padding = np.transpose([spare // 2, spare - spare // 2])[::-1] + margin
    return functional.pad(seen, padding.ravel().tolist()), _box(spare // 2, np.array(seen.shape))


def _is_liver(found: Sighting, voxels: Tensor, modality: Modality) -> bool:
    """The network normalises its features, so it marks something in any scan.

    A small finding must not be faint. On CT it must not be water, as a bladder is, and if the scan
    shows all of it, it must be as clear as a small liver would be: a buttock's muscle is not.
    """
    if found.volume_ml >= SURE_VOLUME_ML:
        return True
    if found.liver is None or found.confidence < _LEAST_CONFIDENCE:
        return False
    if modality == "MR":
        return True
    start, stop = _ends(found.liver) + _ends(found.window)[0]
    runs_off = start[2] == 0 or stop[2] == voxels.shape[2]
    clear = found.confidence >= _WHOLE_CONFIDENCE
    return (runs_off or clear) and found.median_of(voxels) > _WATER_HU


def _search(
    voxels: Tensor, modality: Modality, card: Card, look: Look, progress: Progress
) -> Sighting:
    """Normalisation ties the network to its window's size, so a larger scan is searched."""
    shape = np.array(voxels.shape)
    widest, abdomen = np.minimum(card.window, shape), _abdomen(voxels.shape, card)
    others = _windows(shape, widest) if (abdomen < shape).any() else []
    turns = iter(itertools.pairwise(np.linspace(0, 1, len(others) + 2 + bool(others)).tolist()))

    def look_at(window: Box) -> Sighting:
        seen = preparation.scaled(voxels[window], modality)
        return look(seen, window, part_of(progress, *next(turns)))

    found = []
    if widest.prod() / shape.prod() >= _SURE_SHARE_SEEN:
        # An abdomen's liver is near its upper end.
        found.append(look_at(_box(shape - abdomen, abdomen)))
    if not found or found[0].volume_ml < SURE_VOLUME_ML:
        found += map(look_at, others)
    best = max(found, key=lambda each: (_is_liver(each, voxels, modality), each.volume_ml))
    if best.liver is None:
        return best
    corner, end = _ends(best.window)
    start, stop = _ends(best.liver) + corner
    cut = (((start == corner) & (corner > 0)) | ((stop == end) & (end < shape))).any()
    closer = _round(start, stop, voxels.shape, card)
    if cut or (end - corner > np.diff(_ends(closer), axis=0)).any():
        return look_at(closer)
    return best


def _abdomen(shape: Sequence[int], card: Card) -> Array:
    """The sides of a window like those that the network was made on."""
    sides = np.minimum(card.window, shape)
    return np.array([*sides[:2], min(sides[2], round(_ABDOMEN_MM / card.spacing_mm))])


def _round(start: Array, stop: Array, shape: Sequence[int], card: Card) -> Box:
    """A window centred on the liver, with room to spare."""
    roomy = np.maximum(_abdomen(shape, card), (1.25 * (stop - start)).astype(int))
    sizes = np.minimum(np.minimum(card.window, shape), roomy)
    return _box(((start + stop - sizes) // 2).clip(0, np.subtract(shape, sizes)), sizes)


def _windows(shape: Array, sizes: Array) -> list[Box]:
    """Windows that cover the scan, and overlap by a third or more."""
    starts = [
        np.linspace(spare, 0, math.ceil(1.5 * spare / size) + 1).round().astype(int)
        for spare, size in zip(shape - sizes, sizes, strict=True)
    ]
    return [_box(np.array(corner), sizes) for corner in itertools.product(*starts)]


def _box(corner: Array, sizes: Array) -> Box:
    return tuple(map(slice, corner, corner + sizes))


def _ends(box: Box) -> Array:
    return np.array([(side.start, side.stop) for side in box]).T
