"""A mask as a box of bits. Needs no meshing library: the web process uses it."""

import struct

import numpy as np

from inference.display.bundle import Box
from inference.display.packing import gzip
from inference.volume import Volume, bounding_box

CORNERS = struct.Struct("<6I")


def encode_mask(mask: Volume) -> tuple[bytes, Box | None]:
    """The mask part of a contour, as a gzip file, and its box on the display grid."""
    inside = mask.canonical().array
    held = bounding_box(inside)
    if held is None:
        return gzip(bytes(CORNERS.size)), None
    box = Box(start=[side.start for side in held], stop=[side.stop for side in held])
    (i0, j0, k0), (i1, j1, k1) = box["start"], box["stop"]
    i0 -= i0 % 8  # so that the viewer can compare masks byte by byte
    bits = np.packbits(inside[i0:i1, j0:j1, k0:k1].T != 0, axis=2, bitorder="little")
    return gzip(CORNERS.pack(i0, j0, k0, i1, j1, k1) + bits.tobytes()), box
