# mypy: allow-untyped-calls
"""NIfTI-1 and NIfTI-2 in one file, gzipped or not.

nibabel decodes the header's fields, but does not load the file: its loader logs and repairs odd
headers, and stops short of gzip's checksum, so it can return damaged voxels.
"""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from isal import igzip
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header
from nibabel.spatialimages import HeaderDataError

from inference.errors import ImagingError
from inference.formats import checks, voxels
from inference.formats.voxels import Header
from inference.volume import Array, Volume

_MAX_EXTRA_BYTES = 64 << 20
_FORMS_AGREE_VOXELS = 0.5
_DISAGREE = "The header's sform and qform disagree; the sform was followed."
_PLACEHOLDER = "The header's sform is a placeholder; the qform was followed."


def read_header(path: Path) -> Header:
    with _opened(path) as stream:
        return _geometry(_read_fields(stream))


def read(path: Path) -> tuple[Header, Array]:
    with _opened(path) as stream:
        fields = _read_fields(stream)
        header = _geometry(fields)
        stream.seek(max(fields.get_data_offset(), fields.single_vox_offset))
        run = voxels.read_run(stream, header.size, fields.get_data_dtype())
        return header, _scaled(run.ravel("F"), fields).reshape(header.size, order="F")


def write(volume: Volume, file: BinaryIO) -> None:
    header = Nifti1Header()
    header.set_data_shape(volume.array.shape)
    header.set_data_dtype(voxels.stored_type(volume.array))
    header.set_qform(volume.affine, code="scanner")
    if _differ(volume.affine, header.get_qform(), volume.array.shape):
        header["qform_code"] = 0  # it cannot hold a shear, and would misplace the voxels
    header.set_sform(volume.affine, code="scanner")
    header.set_xyzt_units("mm")
    header.write_to(file)
    voxels.write_run(file, volume.array, header.get_data_dtype())


def write_gzipped(volume: Volume, file: BinaryIO) -> None:
    with voxels.gzipped(file) as stream:
        write(volume, stream)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    with path.open("rb") as file:
        gzipped = file.peek(2)[:2] == b"\x1f\x8b"
        try:
            yield cast(BinaryIO, igzip.GzipFile(fileobj=file)) if gzipped else file
        except HeaderDataError:
            raise ImagingError(checks.DAMAGED) from None


def _read_fields(stream: BinaryIO) -> Nifti1Header:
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
        raise ImagingError(checks.DAMAGED)
    return header


def _geometry(fields: Nifti1Header) -> Header:
    """The sform, or the qform where the sform is absent or a placeholder."""
    size = checks.spatial_shape(fields.get_data_shape())
    if int(fields["xyzt_units"]) & 7 not in (0, 2):  # unstated, millimetres
        raise ImagingError(checks.NOT_MILLIMETRES)
    sform, qform = fields.get_sform(coded=True)[0], _qform(fields)
    if sform is not None and not checks.is_placeholder(sform):
        checks.require_plausible(sform)
        return Header(
            size, sform, (_DISAGREE,) * (qform is not None and _differ(sform, qform, size))
        )
    if qform is None:
        raise ImagingError(checks.NO_GEOMETRY)
    checks.require_plausible(qform)
    return Header(size, qform, (_PLACEHOLDER,) * (sform is not None))


def _qform(fields: Nifti1Header) -> Array | None:
    fields["pixdim"][0] = -1 if fields["pixdim"][0] < 0 else 1  # the standard reads 0 as 1
    try:
        qform: Array | None = fields.get_qform(coded=True)[0]
    except (ValueError, HeaderDataError):
        return None
    return None if qform is None or checks.is_placeholder(qform) else qform


def _differ(sform: Array, qform: Array, size: tuple[int, ...]) -> bool:
    corners = np.array([(*c, 1) for c in itertools.product(*((0, side - 1) for side in size))])
    apart = np.linalg.solve(sform, (qform - sform) @ corners.T)
    return not np.abs(apart).max() < _FORMS_AGREE_VOXELS


def _scaled(run: Array, header: Nifti1Header) -> Array:
    slope, intercept = header.get_slope_inter()
    if slope is None or (slope, intercept) == (1, 0):
        return run
    scaled = np.empty(run.size, np.float32)
    step = 1 << 15  # double precision, in pieces that stay in the cache
    for start in range(0, run.size, step):
        scaled[start : start + step] = run[start : start + step] * np.float64(slope) + intercept
    return scaled
