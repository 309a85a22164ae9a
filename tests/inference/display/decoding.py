"""The wire format read back as docs/viewer.md describes it."""

import gzip
import struct

import numpy as np


def unpack(content, width):
    planes = np.frombuffer(content, np.uint8).reshape(width, -1).astype(np.int64)
    codes = sum(plane << 8 * n for n, plane in enumerate(planes))
    return np.cumsum(np.where(codes % 2, -(codes + 1) // 2, codes // 2)) % 256**width


def sections(content):
    while content:
        (length,) = struct.unpack_from("<I", content)
        yield gzip.decompress(content[4 : 4 + length])
        content = content[4 + length :]


def decode_mask(content, shape):
    i0, j0, k0, i1, j1, k1 = struct.unpack_from("<6I", content)
    rows = np.frombuffer(content[24:], np.uint8).reshape(k1 - k0, j1 - j0, -(-(i1 - i0) // 8))
    mask = np.zeros(shape, bool)
    mask[i0:i1, j0:j1, k0:k1] = np.unpackbits(rows, axis=2, count=i1 - i0, bitorder="little").T
    return mask


def decode_mesh(content):
    """Vertices, normals, openness and faces."""
    count, _, *origin, step = struct.unpack_from("<2I4f", content)
    body = content[24:]
    return (
        unpack(body[: 6 * count], 2).reshape(3, -1).T * step + origin,
        (unpack(body[6 * count : 9 * count], 1).reshape(3, -1).T - 128) / 127,
        unpack(body[9 * count : 10 * count], 1) / 255,
        unpack(body[10 * count :], 4).reshape(3, -1).T,
    )
