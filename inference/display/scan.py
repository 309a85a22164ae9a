"""A scan as a small header and slabs of a few axial slices."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.display.packing import gzip, pack
from inference.volume import Volume

SLAB_VOXELS = 4 * 512 * 512
# The browser holds this many voxels at full resolution. A larger scan also gets an overview.
RESIDENT_VOXELS = 128 * 512 * 512
OVERVIEW_VOXELS = 32 * 512 * 512
_TOP_CODE = 65535


@dataclass(frozen=True)
class EncodedScan:
    """`slabs` are gzip files, numbered from 0, and are encoded as they are iterated."""

    header: dict[str, Any]
    slabs: Iterable[bytes]


@dataclass(frozen=True)
class _Scale:
    """value = offset + step × code, where a code is a 16-bit unsigned integer."""

    offset: float
    step: float

    def codes(self, values: NDArray[Any]) -> NDArray[np.uint16]:
        return np.rint((values.astype(np.float64) - self.offset) / self.step).astype(np.uint16)

    def holds(self, values: NDArray[Any], tolerance: float) -> bool:
        return bool(
            np.abs(self.codes(values) * self.step + self.offset - values).max() <= tolerance
        )


@dataclass(frozen=True)
class _Slabs:
    levels: list[NDArray[Any]]
    scale: _Scale

    def __iter__(self) -> Iterator[bytes]:
        for level in self.levels:
            for slab in _split(level):
                yield gzip(pack(self.scale.codes(slab.T)), noisy=True)


def encode_scan(image: Volume, modality: str) -> EncodedScan:
    """Encode a scan on its display grid, whose axes run to the right, front and head."""
    image = image.canonical()
    voxels = image.array
    scale = _choose_scale(voxels)
    strides = [[1, 1, 1]]
    if voxels.size > RESIDENT_VOXELS:
        strides.append(_overview_stride(voxels.shape, image.spacing_mm))
    levels = [voxels[::i, ::j, ::k] for i, j, k in strides]
    header = {
        "axes": image.affine[:3, :3].T.tolist(),
        "levels": [
            {"shape": list(level.shape), "stride": stride, "slab_slices": _slab_slices(level)}
            for level, stride in zip(levels, strides, strict=True)
        ],
        "resident_slices": RESIDENT_VOXELS // voxels[:, :, 0].size,
        "offset": scale.offset,
        "step": scale.step,
        "modality": str(modality),
        "window": _automatic_window(voxels),
    }
    return EncodedScan(header, _Slabs(levels, scale))


def _slab_slices(level: NDArray[Any]) -> int:
    return max(1, min(8, SLAB_VOXELS // level[:, :, 0].size))


def _split(level: NDArray[Any]) -> Iterator[NDArray[Any]]:
    slices = _slab_slices(level)
    return (level[:, :, k : k + slices] for k in range(0, level.shape[2], slices))


def _sample(voxels: NDArray[Any]) -> NDArray[np.float64]:
    stride = math.ceil((voxels.size / 1e6) ** (1 / 3))
    return voxels[::stride, ::stride, ::stride].astype(np.float64).ravel()


def _choose_scale(voxels: NDArray[Any]) -> _Scale:
    """The scan's own steps if it has any (whole numbers, or scaled ones); else the finest."""
    low = float(voxels.min())
    span = float(voxels.max()) - low
    steps = [1.0]
    gaps = np.diff(np.unique(_sample(voxels)))
    if gaps.size:
        steps.append(span / round(span / float(gaps.min())))
    finest = span / _TOP_CODE
    for step in steps:
        scale = _Scale(low, step)
        if step >= finest and all(scale.holds(slab, finest / 2) for slab in _split(voxels)):
            return scale
    return _Scale(low, finest)


def _overview_stride(shape: tuple[int, ...], spacing_mm: Iterable[float]) -> list[int]:
    """Thin the finest axis, again and again, until the overview fits."""
    stride = np.ones(3, dtype=int)
    spacing = np.array(list(spacing_mm))
    while np.ceil(shape / stride).prod() > OVERVIEW_VOXELS:
        stride[np.argmin(stride * spacing)] += 1
    return [int(step) for step in stride]


def _automatic_window(voxels: NDArray[Any]) -> dict[str, float]:
    """From the background to the body's 99th percentile, however much air surrounds the body."""
    sample = _sample(voxels)
    low = float(np.percentile(sample, 1))
    body = sample[sample > sample.mean()]
    high = float(np.percentile(body, 99)) if body.size else low
    width = high - low if high > low else 1.0
    return {"level": low + width / 2, "width": width}
