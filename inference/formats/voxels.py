"""What NIfTI, NRRD and MetaImage share: a header, then one run of voxels."""

import io
import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
from isal import igzip

from inference.errors import ImagingError
from inference.formats.checks import DAMAGED
from inference.volume import Array

UNSUPPORTED = "its voxels are stored as text or after a gap, which is not supported"
_CHUNK_BYTES = 1 << 20
_MAX_HEADER_BYTES = 4 << 20
_RAW_SUFFIXES = (".raw", ".zraw", ".raw.gz", ".raw.bz2")


@dataclass(frozen=True)
class Header:
    """`segments` gives each named segment's layer and label, where the file has such names."""

    size: tuple[int, int, int]
    affine: Array
    notes: tuple[str, ...] = ()
    segments: dict[str, tuple[int, int | None]] = field(default_factory=dict)


def read_run(stream: BinaryIO, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Voxels with the first axis fastest. Never more is unpacked than the header announced."""
    if dtype.kind not in "iuf":
        raise ImagingError("the voxels are colours or complex numbers, not a CT or MR scan")
    voxels = np.empty(math.prod(shape), dtype)
    space = memoryview(voxels.view(np.uint8).data)
    for start in range(0, len(space), _CHUNK_BYTES):
        chunk = space[start : start + _CHUNK_BYTES]
        if cast(io.BufferedIOBase, stream).readinto(chunk) < len(chunk):
            raise EOFError
    # Reading on makes gzip check its sum. Voxels left over mean that the shape is wrong.
    if len(stream.read(_CHUNK_BYTES)) >= min(_CHUNK_BYTES, shape[0] * shape[1] * dtype.itemsize):
        raise ImagingError(DAMAGED)
    return voxels.astype(dtype.newbyteorder("="), copy=False).reshape(shape, order="F")


def write_run(file: BinaryIO, array: Array, dtype: np.dtype[Any]) -> None:
    for plane in array.T:
        file.write(plane.astype(dtype, copy=False).tobytes())


def stored_type(array: Array) -> np.dtype[Any]:
    return np.dtype(np.uint8) if array.dtype == bool else array.dtype.newbyteorder("=")


def gzipped(file: BinaryIO) -> BinaryIO:
    """A stream that packs into the file, and records no name or time."""
    stream = igzip.GzipFile(filename="", mode="wb", fileobj=file, mtime=0)  # type: ignore[no-untyped-call]
    return cast(BinaryIO, stream)


def text_lines(file: BinaryIO, magic: bytes, format_name: str) -> Iterator[str]:
    """The lines at the start of a file, which is left just after the last that was taken."""
    line = file.readline(_MAX_HEADER_BYTES)
    if not (line and line.startswith(magic)):
        raise ImagingError(
            f"this is not a {format_name} scan or mask" if line else "the file is empty"
        )
    while line:
        if file.tell() >= _MAX_HEADER_BYTES:
            raise ImagingError(DAMAGED)
        yield line.decode(errors="replace")
        line = file.readline(_MAX_HEADER_BYTES)


def data_file(path: Path, file: BinaryIO, name: str | None) -> AbstractContextManager[BinaryIO]:
    """Where the voxels are. A header may name only a raw file beside it, never any other."""
    if name is None:
        return nullcontext(file)
    beside = path.parent / name
    if Path(name).name != name or not name.lower().endswith(_RAW_SUFFIXES) or not beside.is_file():
        raise ImagingError("its voxels are not in a .raw file beside it: save it as one file")
    return beside.open("rb")
