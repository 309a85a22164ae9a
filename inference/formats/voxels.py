"""What NIfTI, NRRD and MetaImage share: a header, then one run of voxels."""

import io
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from inference.errors import ImagingError
from inference.formats.checks import DAMAGED
from inference.volume import Array

_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Header:
    """`segments` gives each named segment's layer and label, where the file has such names."""

    size: tuple[int, int, int]
    affine: Array
    notes: tuple[str, ...] = ()
    segments: dict[str, tuple[int, int | None]] = field(default_factory=dict)


def read_run(stream: io.BufferedIOBase, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Voxels with the first axis fastest. Never more is unpacked than the header announced."""
    if dtype.kind not in "iuf":
        raise ImagingError("the voxels are colours or complex numbers, not a CT or MR scan")
    voxels = np.empty(math.prod(shape), dtype)
    space = memoryview(voxels.view(np.uint8).data)
    for start in range(0, len(space), _CHUNK_BYTES):
        chunk = space[start : start + _CHUNK_BYTES]
        if stream.readinto(chunk) < len(chunk):
            raise EOFError
    # Reading on makes gzip check its sum. Voxels left over mean that the shape is wrong.
    if len(stream.read(_CHUNK_BYTES)) >= min(_CHUNK_BYTES, shape[0] * shape[1] * dtype.itemsize):
        raise ImagingError(DAMAGED)
    return voxels.astype(dtype.newbyteorder("="), copy=False).reshape(shape, order="F")
