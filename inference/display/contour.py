"""A contour as its mask's voxels and a surface to draw."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.display.bundle import Box, section
from inference.display.packing import gzip, pack
from inference.display.surface import Surface, display_surface
from inference.volume import Volume, bounding_box

POSITION_STEP_MM = 1 / 32


@dataclass(frozen=True)
class EncodedContour:
    data: bytes
    box: Box | None


def encode_contour(mask: Volume) -> EncodedContour:
    """Encode a mask that lies on its image's grid. The bytes depend on its shape alone."""
    mask = mask.canonical()
    inside = mask.array != 0
    held = bounding_box(inside)
    box = Box(start=[s.start for s in held], stop=[s.stop for s in held]) if held else None
    surface = display_surface(mask) if box else None
    sections = (_mask_bytes(inside, box), _surface_bytes(surface))
    return EncodedContour(b"".join(section(gzip(content)) for content in sections), box)


def _mask_bytes(inside: NDArray[Any], box: Box | None) -> bytes:
    if not box:
        return struct.pack("<6I", *[0] * 6)
    (i0, j0, k0), (i1, j1, k1) = box["start"], box["stop"]
    i0 -= i0 % 8  # so that the viewer can compare masks byte by byte
    bits = np.packbits(inside[i0:i1, j0:j1, k0:k1].T, axis=2, bitorder="little")
    return struct.pack("<6I", i0, j0, k0, i1, j1, k1) + bits.tobytes()


def _surface_bytes(surface: Surface | None) -> bytes:
    if surface is None:
        return struct.pack("<2I4f", *[0] * 6)
    origin = surface.vertices.min(axis=0)
    offsets = surface.vertices - origin
    step = max(POSITION_STEP_MM, float(offsets.max()) / 65535)
    return b"".join(
        [
            struct.pack("<2I4f", len(offsets), len(surface.faces), *origin, step),
            pack(np.rint(offsets.T / step).astype(np.uint16)),
            pack(np.rint(surface.normals.T * 127 + 128).astype(np.uint8)),
            pack(np.rint(surface.openness * 255).astype(np.uint8)),
            pack(surface.faces.T.astype(np.uint32)),
        ]
    )
