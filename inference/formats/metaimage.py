"""MetaImage: `.mha`, or `.mhd` with its voxels in a file beside it. Positions are in LPS."""

import io
import math
from pathlib import Path
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from inference.errors import ImagingError
from inference.formats import checks, voxels
from inference.formats.voxels import Header
from inference.volume import LPS, Array

_TYPES = {
    f"MET_{sign}{name}": f"{kind}{size}"
    for name, size in (("CHAR", 1), ("SHORT", 2), ("INT", 4), ("LONG", 4), ("LONG_LONG", 8))
    for sign, kind in (("", "i"), ("U", "u"))
} | {"MET_FLOAT": "f4", "MET_DOUBLE": "f8"}


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        return _header(_fields(file))


def read(path: Path) -> tuple[Header, Array]:
    with path.open("rb") as file:
        fields = _fields(file)
        header = _header(fields)
        if fields.get("HeaderSize", "0") != "0" or fields.get("BinaryData", "").lower() == "false":
            raise ImagingError(voxels.UNSUPPORTED)
        big = _is_true(fields, "BinaryDataByteOrderMSB") or _is_true(fields, "ElementByteOrderMSB")
        dtype = np.dtype(_TYPES[fields["ElementType"]]).newbyteorder(">" if big else "<")
        name = fields["ElementDataFile"]
        with voxels.data_file(path, file, None if name.upper() == "LOCAL" else name) as data:
            length = math.prod(header.size) * dtype.itemsize
            stream = _inflated(data, length) if _is_true(fields, "CompressedData") else data
            return header, voxels.read_run(stream, header.size, dtype)


def _fields(file: BinaryIO) -> dict[str, str]:
    fields = {}
    for line in voxels.text_lines(file, b"", "MetaImage"):
        name, equals, value = map(str.strip, line.partition("="))
        if name and not equals:
            break
        fields[name] = value
        if name == "ElementDataFile":
            return fields
    raise ImagingError("this is not a MetaImage scan or mask")


def _header(fields: dict[str, str]) -> Header:
    def stated(*names: str) -> Array:
        for name in names:
            if name in fields:
                return np.array(fields[name].split(), float)
        raise ImagingError(checks.NO_GEOMETRY)

    shape = tuple(map(int, fields["DimSize"].split()))
    size = checks.spatial_shape(shape)
    checks.spatial_shape((*size, int(fields.get("ElementNumberOfChannels", 1))))
    if fields.get("DistanceUnits", "mm") not in ("mm", "?"):
        raise ImagingError(checks.NOT_MILLIMETRES)
    axes = stated("TransformMatrix", "Rotation", "Orientation").reshape(len(shape), len(shape))
    affine = np.eye(4)
    affine[:3, :3] = axes[:3, :3].T * stated("ElementSpacing", "ElementSize")[:3]
    affine[:3, 3] = stated("Offset", "Position", "Origin")[:3]
    return Header(size, checks.real_geometry(LPS @ affine))


def _is_true(fields: dict[str, str], name: str) -> bool:
    return fields.get(name, "").lower() in ("true", "1")


def _inflated(file: BinaryIO, length: int) -> BinaryIO:
    inflater = isal_zlib.decompressobj()
    content = inflater.decompress(file.read(), length + 1)
    if len(content) > length:
        raise ImagingError(checks.DAMAGED)
    if not inflater.eof:
        raise EOFError
    return io.BytesIO(content)
