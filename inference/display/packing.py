"""Lossless packing of slowly changing integers; frontend/viewer/wire.js undoes it."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray


def pack(values: NDArray[np.unsignedinteger[Any]]) -> bytes:
    """Differences between neighbours, zigzag-coded, with the lowest bytes of all first."""
    flat = values.ravel()
    width = flat.itemsize
    steps = np.diff(flat, prepend=flat.dtype.type(0)).view(f"i{width}")
    zigzag: NDArray[Any] = (steps << 1) ^ (steps >> (8 * width - 1))
    return zigzag.astype(f"<i{width}").view(np.uint8).reshape(-1, width).T.tobytes()


def gzip(content: bytes, *, noisy: bool = False) -> bytes:
    """Gzip with no name and no time. In noise, looking for repeats is slow and gains nothing."""
    packer = zlib.compressobj(wbits=31, strategy=zlib.Z_RLE if noisy else zlib.Z_DEFAULT_STRATEGY)
    return packer.compress(content) + packer.flush()
