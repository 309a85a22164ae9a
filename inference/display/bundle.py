"""Putting a reading's contours into one body. Imports nothing heavy: the web process uses it."""

import struct
from collections.abc import Iterable, Sequence
from typing import TypedDict

_LENGTH = struct.Struct("<I")


class Box(TypedDict):
    """Voxels of the display grid from `start` up to, but without, `stop`."""

    start: list[int]
    stop: list[int]


def union_box(boxes: Iterable[Box | None]) -> Box | None:
    """The smallest box that holds all the others; None if every mask is empty."""
    present = [box for box in boxes if box]
    if not present:
        return None
    return {
        "start": [min(box["start"][axis] for box in present) for axis in range(3)],
        "stop": [max(box["stop"][axis] for box in present) for axis in range(3)],
    }


def section(content: bytes) -> bytes:
    """`content` behind its length."""
    return _LENGTH.pack(len(content)) + content


def join_contours(parts: Sequence[bytes]) -> bytes:
    """Every slot's mask, then every slot's mesh, so that slices need not wait for meshes."""
    masks, meshes = [], []
    for part in parts:
        mask_end = _LENGTH.size + _LENGTH.unpack_from(part)[0]
        masks.append(part[:mask_end])
        meshes.append(part[mask_end:])
    return b"".join([_LENGTH.pack(len(parts)), *masks, *meshes])
