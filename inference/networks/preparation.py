"""A scan as the default model saw scans in training, and the way back to the scan's grid."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from inference.volume import Array, Box, Modality, Volume, bounding_box

_CT_WINDOW_HU = (-200.0, 200.0)
_MR_WINDOW_SHARE = 0.8
# In units of the liver's own signal: where bright turns back, how dark it may get, and the scale.
_FOLD_AT, _FOLD_FLOOR, _FOLD_SCALE = 1.4, 0.3, 0.45
_BODY_STEP_MM = 4.0
_LEVELS = 32767  # the median runs on 16-bit integers, twice as many to an instruction


def largest_component(mask: Array) -> Array:
    """The largest group of voxels joined by their faces."""
    labels, count = ndimage.label(mask)
    return mask if count < 2 else labels == np.bincount(labels[mask]).argmax()


def liver_above(probability: Array, cutoff: float) -> Array:
    """The largest component above the cutoff, labelled only within its box."""
    mask = np.asarray(probability > cutoff)
    if box := bounding_box(mask):
        mask[box] = largest_component(mask[box])
    return mask


def body_box(image: Volume) -> Box:
    """The canonical scan without the air and the couch around the patient."""
    steps = [max(1, round(_BODY_STEP_MM / step)) for step in image.spacing_mm]
    coarse = image.array[:: steps[0], :: steps[1], :: steps[2]]
    low, high = np.percentile(coarse, [0.5, 99.5])
    tissue = coarse > max(-300, low + 0.02 * (high - low))
    # The erosion parts the body from the couch, and is given back by the margin.
    box = bounding_box(largest_component(ndimage.binary_erosion(tissue, border_value=1)))
    whole = [slice(0, size) for size in image.array.shape]
    if box is None:
        return tuple(whole)
    across = [
        slice(max(0, (side.start - 2) * step), min(full.stop, (side.stop + 1) * step))
        for side, step, full in zip(box[:2], steps[:2], whole[:2], strict=True)
    ]
    return (*across, whole[2])


def coarsened(body: Volume, spacing_mm: float, device: str, slab_voxels: int) -> Tensor:
    """Resample to half the spacing, take the median of 3×3×3 voxels, and average 2×2×2."""
    shape, steps = body.array.shape, body.spacing_mm
    counts = [max(1, round(n * step / spacing_mm)) for n, step in zip(shape, steps, strict=True)]
    # One more sample at each end feeds the median.
    x, y, z = (
        positions(2 * count + 2, spacing_mm / 2 / step, size).clip(0, size - 1)
        for count, step, size in zip(counts, steps, shape, strict=True)
    )
    low, high = float(body.array.min()), float(body.array.max())
    unit = (high - low) / _LEVELS or 1.0
    planes = 2 * max(2, slab_voxels // (len(x) * len(y)))
    slabs = []
    for start in range(0, len(z) - 2, planes):
        heights = z[start : start + planes + 2]
        first = int(heights[0])
        source = _on_device(body.array.T[first : int(heights[-1]) + 2], device)
        fine = sample(source, (heights - first, y, x)).sub_(low).div_(unit).round_().short()
        slabs.append(functional.avg_pool3d(median27(fine)[None].float(), 2)[0])
    return (torch.cat(slabs) * unit + low).permute(2, 1, 0)


def scaled(voxels: Tensor, modality: Modality) -> Tensor:
    """Intensities in -0.5..0.5: a fixed window for CT, and most of its own range for MR."""
    low, high = _CT_WINDOW_HU
    if modality == "MR":
        low = float(voxels.min())
        high = low + _MR_WINDOW_SHARE * (float(voxels.max()) - low)
    return ((voxels - low) / (high - low or 1.0)).clamp_(0, 1) - 0.5


def folded(voxels: Tensor, liver_signal: float) -> Tensor:
    """An MR in -0.5..0.5, with what is much brighter than the liver turned dark.

    On T2 the liver's vessels and bile are bright, and the network cuts the liver apart along them.
    """
    signal = voxels / liver_signal
    signal = torch.minimum(signal, (2 * _FOLD_AT - signal).clamp_(min=_FOLD_FLOOR))
    return (signal * _FOLD_SCALE).clamp_(0, 1) - 0.5


def positions(count: int, step: float, size: int) -> Array:
    """`count` points `step` apart, centred on an axis of `size` voxels."""
    return (np.arange(count) - (count - 1) / 2) * step + (size - 1) / 2


def sample(voxels: Tensor, places: tuple[Array, ...]) -> Tensor:
    """Linear interpolation at the given places on each axis; beyond its ends an axis repeats."""
    first, second, third = (
        _interpolation(place, size, voxels.device)
        for place, size in zip(places, voxels.shape, strict=True)
    )
    return torch.einsum("ai,ijk->ajk", first, second @ voxels @ third.T)


def _interpolation(places: Array, size: int, device: torch.device) -> Tensor:
    at = torch.from_numpy(places.clip(0, size - 1)).to(device, torch.float32)
    return (1 - (at[:, None] - torch.arange(size, device=device)).abs()).clamp_(min=0)


def median27(voxels: Tensor) -> Tensor:
    """The median of each whole 3×3×3 block, by forgetful selection.

    Of any 15 of the 27 values, neither the least nor the greatest is needed to find the median.
    Drop both, take in one more, and repeat. This needs only minima and maxima of whole arrays.
    """
    depth, rows, columns = voxels.shape
    # Flat views keep each operation in one run of memory; what wraps round is cut off below.
    flat = functional.pad(voxels.flatten(), (0, 2 * columns + 2))
    offsets = [(i * rows + j) * columns + k for i, j, k in np.ndindex(3, 3, 3)]
    waiting = [flat[offset : offset + (depth - 2) * rows * columns] for offset in offsets]
    held = [waiting.pop() for _ in range(14)]
    while waiting:
        held = _without_extremes([*held, waiting.pop()])
    return held[0].view(-1, rows, columns)[:, :-2, :-2]


def _without_extremes(values: list[Tensor]) -> list[Tensor]:
    def order(low: int, high: int) -> None:
        pair = values[low], values[high]
        values[low], values[high] = torch.minimum(*pair), torch.maximum(*pair)

    half = len(values) // 2
    for index in range(half):
        order(index, -1 - index)
    for index in range(1, len(values) - half):
        order(0, index)
    for index in range(half, len(values) - 1):
        order(index, -1)
    return values[1:-1]


def _on_device(array: Array, device: str) -> Tensor:
    return torch.from_numpy(np.array(array, dtype=np.float32, order="C")).to(device)
