"""A whole mask on the display grid, as the viewer's mask section: a gzip file of a box of bits."""

import math
import zlib
from collections.abc import Sequence

import numpy as np

from inference.display.mask import CORNERS, encode_mask
from inference.errors import ImagingError
from inference.volume import Array, Box, Volume

_DAMAGED = "the edited mask is damaged"


def check_snapshot(data: bytes, shape: Sequence[int]) -> None:
    """Refuse what is not a well-formed snapshot within a display grid of this shape."""
    _read(data, shape)


def decode_snapshot(data: bytes, like: Volume) -> Volume:
    """The mask as booleans on `like`'s own grid, in its own axis order."""
    mask = Volume(np.zeros(like.array.shape, dtype=bool, order="F"), like.affine)
    upright = mask.canonical().array  # a view, so writing to it undoes the reorientation
    box, rows = _read(data, upright.shape)
    width = box[0].stop - box[0].start
    upright[box] = np.unpackbits(rows, axis=2, count=width, bitorder="little").view(bool).T
    return mask


def encode_snapshot(mask: Volume) -> bytes:
    """The same voxels give the same bytes, whatever the mask's axis order."""
    return encode_mask(mask)[0]


def _read(data: bytes, shape: Sequence[int]) -> tuple[Box, Array]:
    content = _unzipped(data, CORNERS.size + math.prod(_packed_shape(shape)))
    if len(content) < CORNERS.size:
        raise ImagingError(_DAMAGED)
    corners = CORNERS.unpack_from(content)
    start, stop = corners[:3], corners[3:]
    if any(end > size for end, size in zip(stop, shape, strict=True)):
        raise ImagingError("the edited mask reaches outside its scan")
    sides = [end - first for first, end in zip(start, stop, strict=True)]
    packed = _packed_shape(sides)
    if min(sides) < 0 or start[0] % 8 or len(content) != CORNERS.size + math.prod(packed):
        raise ImagingError(_DAMAGED)
    rows = np.frombuffer(content, np.uint8, offset=CORNERS.size).reshape(packed)
    if sides[0] % 8 and (rows[..., -1] >> sides[0] % 8).any():
        raise ImagingError(_DAMAGED)
    return tuple(map(slice, start, stop)), rows


def _packed_shape(sides: Sequence[int]) -> tuple[int, int, int]:
    return sides[2], sides[1], -(-sides[0] // 8)


def _unzipped(data: bytes, most_bytes: int) -> bytes:
    unpacker = zlib.decompressobj(wbits=31)
    try:
        content = unpacker.decompress(data, most_bytes + 1)
    except zlib.error:
        raise ImagingError(_DAMAGED) from None
    if not unpacker.eof or unpacker.unused_data:
        raise ImagingError(_DAMAGED)
    return content
