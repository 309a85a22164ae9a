# mypy: allow-untyped-calls
"""NIfTI-1 and NIfTI-2 in one file, gzipped or not.

nibabel decodes the header's fields, but does not load the file: its loader logs and repairs odd
headers, and stops short of gzip's checksum, so it can return damaged voxels.
"""

import io
import math
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from isal import igzip, isal_zlib
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header
from nibabel.spatialimages import HeaderDataError

from inference.errors import ImagingError
from inference.formats import checks
from inference.volume import Array, Volume

_CHUNK_BYTES = 1 << 20
_MAX_EXTRA_BYTES = 64 << 20
_INFLATE_ERROR = cast(type[Exception], isal_zlib.error)  # its stub calls it an instance
_DECODING_ERRORS = (igzip.BadGzipFile, _INFLATE_ERROR, HeaderDataError, KeyError, ValueError)
_TRUNCATED = "the file is cut short: copy or export it again"
_DAMAGED = "the file is damaged: copy or export it again"


def read(path: Path) -> Volume:
    with path.open("rb") as file:
        gzipped = file.peek(2)[:2] == b"\x1f\x8b"
        try:
            # A damaged header's NaNs and overflows end in a refusal, and need no warning too.
            with np.errstate(all="ignore"):
                return _decode(igzip.GzipFile(fileobj=file) if gzipped else file)
        except EOFError:
            raise ImagingError(_TRUNCATED) from None
        except ImagingError:
            raise
        except _DECODING_ERRORS:
            raise ImagingError(_DAMAGED) from None


def write(volume: Volume, file: BinaryIO) -> None:
    array = volume.array.view(np.uint8) if volume.array.dtype == bool else volume.array
    header = Nifti1Header()
    header.set_data_shape(array.shape)
    header.set_data_dtype(array.dtype.newbyteorder("="))
    header.set_qform(volume.affine, code="scanner")
    header.set_sform(volume.affine, code="scanner")
    header.set_xyzt_units("mm")
    header.write_to(file)
    for plane in array.T:
        file.write(plane.astype(header.get_data_dtype(), copy=False).tobytes())


def write_gzipped(volume: Volume, file: BinaryIO) -> None:
    with igzip.GzipFile(filename="", mode="wb", fileobj=file, mtime=0) as stream:
        write(volume, cast(BinaryIO, stream))


def _decode(stream: io.BufferedIOBase) -> Volume:
    header = _read_header(stream)
    shape = checks.spatial_shape(header.get_data_shape())
    affine = _affine(header)
    dtype = header.get_data_dtype()
    if dtype.kind not in "iuf":
        raise ImagingError("the voxels are colours or complex numbers, not a CT or MR scan")
    stream.seek(max(header.get_data_offset(), header.single_vox_offset))
    voxels = np.empty(math.prod(shape), dtype)
    space = memoryview(voxels.view(np.uint8).data)
    for start in range(0, len(space), _CHUNK_BYTES):
        chunk = space[start : start + _CHUNK_BYTES]
        if stream.readinto(chunk) < len(chunk):
            raise EOFError
    # Reading on makes gzip check its sum. Voxels left over mean that the shape is wrong.
    if len(stream.read(_CHUNK_BYTES)) >= min(_CHUNK_BYTES, shape[0] * shape[1] * dtype.itemsize):
        raise ImagingError(_DAMAGED)
    return Volume(_scaled(voxels, header).reshape(shape, order="F"), affine)


def _read_header(stream: io.BufferedIOBase) -> Nifti1Header:
    block = stream.read(Nifti1Header.sizeof_hdr)
    header: Nifti1Header
    if block[4:8] == b"n+2\0":
        block += stream.read(Nifti2Header.sizeof_hdr - len(block))
        if len(block) < Nifti2Header.sizeof_hdr:
            raise EOFError
        header = Nifti2Header(block, check=False)
    elif block[344:] == b"n+1\0":
        header = Nifti1Header(block, check=False)
    else:
        raise ImagingError("this is not a NIfTI scan or mask" if block else "the file is empty")
    axes = header["dim"][0]
    sound = 1 <= axes <= 7 and header["dim"][1 : axes + 1].min() > 0
    if not (sound and 0 <= header["vox_offset"] <= _MAX_EXTRA_BYTES):
        raise ImagingError(_DAMAGED)
    return header


def _affine(header: Nifti1Header) -> Array:
    """The sform, or the qform where the sform is absent or a placeholder."""
    unit = int(header["xyzt_units"]) & 7
    if unit not in (0, 2):  # unstated, millimetres
        raise ImagingError("the header's unit of length is not the millimetre")
    header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1  # the standard reads 0 as 1
    for code, form in (("sform_code", header.get_sform), ("qform_code", header.get_qform)):
        if header[code] > 0 and not checks.is_placeholder(affine := np.asarray(form())):
            checks.require_plausible(affine)
            return affine
    raise ImagingError("the header has no real geometry: voxel size and orientation are unknown")


def _scaled(voxels: Array, header: Nifti1Header) -> Array:
    slope, intercept = header.get_slope_inter()
    if slope is None or (slope, intercept) == (1, 0):
        return voxels.astype(voxels.dtype.newbyteorder("="), copy=False)
    scaled = np.empty(voxels.size, np.float32)
    step = 1 << 15  # double precision, in pieces that stay in the cache
    for start in range(0, voxels.size, step):
        scaled[start : start + step] = voxels[start : start + step] * np.float64(slope) + intercept
    return scaled
