"""How a scan reaches a trained network, and how its answer gets back to the scan's grid.

Training, validation and prediction all come through here. A network sees axes that run to the
right, anterior and superior: `(batch, 1, R, A, S)`, or `(batch, 1, R, A)` for axial slices.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inference.errors import ImagingError
from inference.networks.preparation import body_box
from inference.networks.settings import Between, as_json, read_settings
from inference.progress import Progress, part_of
from inference.volume import Array, Box, Volume

Forward = Callable[[Tensor], Tensor]
_Side = Annotated[int, Between(0, 2048)]
_Step = Annotated[float, Between(0, 50)]
_Level = Annotated[float, Between(-1e6, 1e6)]

_MOST_VOXELS = 2**30
_PIXELS_AT_ONCE = 2**19
_PATCH_OVERLAP = 0.5


@dataclass(frozen=True)
class Preprocessing:
    """The steps run in the order of the fields. A 0 in `shape` or `spacing_mm` keeps that axis."""

    crop_to_body: bool = False
    window: tuple[_Level, _Level] | None = None  # intensities are clipped to this
    shape: tuple[_Side, _Side, _Side] | None = None
    spacing_mm: tuple[_Step, _Step, _Step] | None = None
    antialias: bool = True
    # To 0..1 by the scan's range; by its mean and deviation; or by `mean` and `sd`.
    intensity: Literal["minmax", "zscore", "fixed"] = "minmax"
    mean: _Level = 0.0
    sd: Annotated[float, Between(1e-6, 1e6)] = 1.0
    dimensions: Literal[2, 3] = 3
    patch: tuple[Annotated[int, Between(1, 2048)], ...] | None = None  # else all at once
    multiple: Annotated[int, Between(1, 256)] = 1  # each side is padded to a multiple of this

    def __post_init__(self) -> None:
        if self.shape and self.spacing_mm:
            raise ImagingError("preprocessing takes a shape or a spacing_mm, not both")
        if self.window and self.window[0] >= self.window[1]:
            raise ImagingError("preprocessing.window must run from low to high")
        if self.patch is not None and len(self.patch) != self.dimensions:
            raise ImagingError(f"preprocessing.patch must have {self.dimensions} sides")
        if self.intensity != "fixed" and (self.mean, self.sd) != (0, 1):
            raise ImagingError('preprocessing.mean and sd need intensity = "fixed"')

    @classmethod
    def from_dict(cls, given: Mapping[str, Any]) -> "Preprocessing":
        return read_settings(cls, given, "preprocessing")

    def to_dict(self) -> dict[str, Any]:
        return as_json(self)

    def box(self, upright: Volume) -> Box:
        """The part of a canonical scan that the network sees."""
        if self.crop_to_body:
            return body_box(upright)
        return tuple(slice(0, size) for size in upright.array.shape)

    def network_shape(self, part: Volume) -> tuple[int, ...]:
        sizes = part.array.shape
        wanted: Sequence[int] = self.shape or sizes
        if self.spacing_mm:
            steps = zip(sizes, part.spacing_mm, self.spacing_mm, strict=True)
            wanted = [max(1, round(n * old / new)) if new else n for n, old, new in steps]
        shape = tuple(side or size for side, size in zip(wanted, sizes, strict=True))
        if math.prod(shape) > _MOST_VOXELS:
            raise ImagingError(f"the model would resample this scan to {shape}, which is too large")
        return shape

    def voxels(self, part: Volume, device: str = "cpu") -> Tensor:
        """The network's input for the `box` of a canonical scan."""
        shape = self.network_shape(part)
        voxels = as_tensor(part.array, device)
        if self.window:
            voxels.clamp_(*self.window)
        voxels = resized(voxels, shape, self.antialias)
        centre, spread = self.mean, self.sd
        if self.intensity == "minmax":
            centre, spread = float(voxels.min()), float(voxels.max() - voxels.min())
        elif self.intensity == "zscore":
            centre, spread = float(voxels.mean()), float(voxels.std(correction=0))
        return voxels.sub_(centre).div_(spread or 1.0)


def predict_probability(
    image: Volume,
    forward: Forward,
    preprocessing: Preprocessing,
    device: str,
    progress: Progress | None = None,
) -> Volume:
    """The liver's probability on the scan's own grid. `forward` takes float32 and gives logits."""
    result = Volume(np.zeros(image.array.shape, np.float32, order="F"), image.affine)
    upright = image.canonical()
    box = preprocessing.box(upright)
    part = upright.crop(box)
    with torch.inference_mode():
        voxels = preprocessing.voxels(part, device)
        found = grid_probability(voxels, forward, preprocessing, part_of(progress, 0.1, 0.9))
        result.canonical().array[box] = resized(found, part.array.shape).cpu().numpy()
    part_of(progress)(1)
    return result


def grid_probability(
    voxels: Tensor, forward: Forward, preprocessing: Preprocessing, progress: Progress | None = None
) -> Tensor:
    """The liver's probability on the network's grid."""
    report, background = part_of(progress), float(voxels.min())

    def whole(batch: Tensor) -> Tensor:
        given = padded(batch, batch.shape[2:], preprocessing.multiple, background)
        logits = forward(given.contiguous())
        if logits.shape[2:] != given.shape[2:]:
            raise ImagingError(
                f"the network turned an input of {tuple(given.shape)} into {tuple(logits.shape)}: "
                "it must give one or more channels of the same size"
            )
        return liver_probability(logits[tuple(map(slice, (None, None, *batch.shape[2:])))]).to(
            voxels.device
        )

    def predict(batch: Tensor) -> Tensor:
        if not preprocessing.patch:
            return whole(batch)
        from monai.inferers.utils import sliding_window_inference  # slow to import

        found = sliding_window_inference(
            batch, preprocessing.patch, 1, whole, _PATCH_OVERLAP, "gaussian", cval=background
        )
        assert isinstance(found, Tensor)
        return found

    if preprocessing.dimensions == 3:
        return predict(voxels[None, None])[0, 0]
    at_once = max(1, _PIXELS_AT_ONCE // voxels[..., 0].numel())
    batches = torch.split(voxels.movedim(2, 0)[:, None], at_once)
    slices = []
    for done, batch in enumerate(batches, 1):
        slices.append(predict(batch)[:, 0])
        report(done / len(batches))
    return torch.cat(slices).movedim(0, 2)


def liver_probability(logits: Tensor) -> Tensor:
    """One channel is a sigmoid's. Of several, the first is background and the next liver."""
    logits = logits.float()
    return logits.sigmoid() if logits.shape[1] == 1 else logits.softmax(1)[:, 1:2]


def padded(voxels: Tensor, least: Sequence[int], multiple: int, value: float) -> Tensor:
    """The last axes grown at their far ends to `least`, and on to a multiple of `multiple`."""
    ends: list[int] = []
    for size, side in zip(reversed(voxels.shape), reversed(least), strict=False):
        ends += [0, math.ceil(max(size, side) / multiple) * multiple - size]
    return functional.pad(voxels, ends, value=value) if any(ends) else voxels


def as_tensor(array: Array, device: str = "cpu") -> Tensor:
    """A float32 copy whose slices are each in one piece, as a scan's are."""
    return torch.from_numpy(np.array(array.T, np.float32, order="C")).to(device).permute(2, 1, 0)


def resized(voxels: Tensor, shape: Sequence[int], antialias: bool = False) -> Tensor:
    """Linear resampling that keeps the outer faces in place. Torch antialiases only in a plane."""
    if voxels.shape == tuple(shape):
        return voxels

    def planes(stack: Tensor, *size: int) -> Tensor:
        return functional.interpolate(stack[None], size, mode="bilinear", antialias=antialias)[0]

    columns, rows, depth = shape
    stack = planes(voxels.permute(2, 1, 0), rows, columns)
    stack = planes(stack.reshape(1, len(stack), -1), depth, rows * columns)
    return stack.view(depth, rows, columns).permute(2, 1, 0)
