"""The voxels of one acquisition."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from inference.errors import ImagingError
from inference.formats import checks
from inference.formats.dicom import elements
from inference.formats.dicom.frames import TAGS
from inference.formats.dicom.pixels import UNDECODABLE, Decoder
from inference.formats.records import Loaded, Scan
from inference.volume import Array, Volume

_WITH_PIXELS = [*TAGS, elements.tag("PixelData")]


def load(scan: Scan) -> Loaded:
    if scan.problem:
        raise ImagingError(scan.problem)
    slices = np.empty((len(scan.frames), scan.size[1], scan.size[0]), np.int16)
    with elements.quietly(UNDECODABLE):
        for place, stored in itertools.chain(_plain(scan), _decoded(scan)):
            slope, intercept, _, _ = scan.encodings[place]
            if slices.dtype == np.int16 and not _fits_int16(stored, slope, intercept):
                slices = slices.astype(np.float32)
            _rescale(stored, slope, intercept, out=slices[place])
    if scan.acquired:
        slices = _evened(slices, scan.acquired, scan.size[2])
    return Loaded(Volume(checks.as_scan(slices.T), np.reshape(scan.affine, (4, 4))), scan.notes)


def _plain(scan: Scan) -> Iterator[tuple[int, Array]]:
    """The slices that are unpacked 16-bit words, for which pydicom takes longer than the disk."""
    columns, rows, _ = scan.size
    for place, offset in enumerate(scan.offsets):
        if offset is not None:
            file, (_, _, bits, signed) = scan.files[scan.frames[place][0]], scan.encodings[place]
            stored = np.fromfile(file, "<i2" if signed else "<u2", columns * rows, offset=offset)
            if bits < 16:  # the spare bits may hold anything
                stored <<= 16 - bits
                stored >>= 16 - bits
            yield place, stored.reshape(rows, columns)


def _decoded(scan: Scan) -> Iterator[tuple[int, Array]]:
    wanted: dict[str, dict[int, int]] = defaultdict(dict)
    for place, (file, index) in enumerate(scan.frames):
        if scan.offsets[place] is None:
            wanted[scan.files[file]][index] = place
    with Decoder() as decoder:
        for name, places in wanted.items():
            dataset, indices = elements.read(name, _WITH_PIXELS, pixels=True), sorted(places)
            for index, stored in zip(indices, decoder.frames(dataset, indices), strict=True):
                if stored.shape[::-1] != scan.size[:2]:
                    raise ImagingError(UNDECODABLE)
                yield places[index], stored


def _fits_int16(stored: Array, slope: float, intercept: float) -> bool:
    if not (slope.is_integer() and intercept.is_integer() and stored.dtype.kind in "iu"):
        return False
    ends = [float(end) * slope + intercept for end in (stored.min(), stored.max())]
    return all(-(2**15) <= end < 2**15 for end in ends)


def _rescale(stored: Array, slope: float, intercept: float, out: Array) -> None:
    if out.dtype == np.int16 and slope == 1:
        # Sixteen bits may wrap on the way, but the result is known to fit.
        np.add(stored, np.int64(intercept).astype(np.int16), out, dtype=np.int16, casting="unsafe")
    else:
        out[:] = stored * slope + intercept


def _evened(slices: Array, acquired: tuple[float, ...], count: int) -> Array:
    """Linear interpolation between the two nearest slices. One that lies on the grid is kept."""
    even = np.empty((count, *slices.shape[1:]), slices.dtype)
    for place, source in enumerate(np.interp(range(count), acquired, range(len(slices)))):
        below, share = int(source), source % 1
        blend = slices[below] * (1 - share) + slices[below + 1] * share if share else slices[below]
        even[place] = np.rint(blend) if share and even.dtype.kind == "i" else blend
    return even
