"""A contour as its mask's voxels and a surface to draw."""

import struct
from dataclasses import dataclass

import numpy as np

from inference.display.bundle import Box, section
from inference.display.mask import encode_mask
from inference.display.packing import gzip, pack
from inference.display.surface import Surface, display_surface
from inference.volume import Volume

POSITION_STEP_MM = 1 / 32


@dataclass(frozen=True)
class EncodedContour:
    data: bytes
    box: Box | None


def encode_contour(mask: Volume) -> EncodedContour:
    """Encode a mask that lies on its image's grid. The bytes depend on its shape alone."""
    voxels, box = encode_mask(mask)
    return EncodedContour(section(voxels) + section(encode_surface(mask)), box)


def encode_surface(mask: Volume) -> bytes:
    """The mesh part of a contour, as a gzip file."""
    return gzip(_surface_bytes(display_surface(mask.canonical()) if mask.array.any() else None))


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
