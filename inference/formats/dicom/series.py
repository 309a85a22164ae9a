"""The voxels of one acquisition."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from inference.errors import ImagingError
from inference.formats import checks
from inference.formats.dicom import elements
from inference.formats.dicom.frames import TAGS, Frame, frames_of
from inference.formats.dicom.pixels import UNDECODABLE, Decoder
from inference.formats.dicom.stack import stack_of
from inference.formats.records import Loaded, Scan
from inference.volume import Array, Volume

_WITH_PIXELS = [*TAGS, elements.tag("PixelData")]


def load(scan: Scan) -> Loaded:
    if scan.problem:
        raise ImagingError(scan.problem)
    slices = np.empty((len(scan.frames), scan.size[1], scan.size[0]), np.int16)
    frames = {}
    for place, frame, stored in _decoded(scan):
        frames[place] = frame
        if slices.dtype == np.int16 and not _fits_int16(stored, *frame.rescale):
            slices = slices.astype(np.float32)
        _rescale(stored, *frame.rescale, out=slices[place])
    stack = stack_of([frames[place] for place in range(len(slices))])
    if stack.acquired:
        slices = _evened(slices, stack.acquired, stack.size[2])
    return Loaded(Volume(checks.as_scan(slices.T), stack.affine), scan.notes)


def _decoded(scan: Scan) -> Iterator[tuple[int, Frame, Array]]:
    wanted: dict[str, dict[int, int]] = defaultdict(dict)
    for place, (file, index) in enumerate(scan.frames):
        wanted[scan.files[file]][index] = place
    with elements.quietly(UNDECODABLE), Decoder() as decoder:
        for name, places in wanted.items():
            dataset = elements.read(name, _WITH_PIXELS, pixels=len(places) == 1)
            if dataset.file_meta.TransferSyntaxUID.is_deflated and len(places) > 1:
                dataset = elements.read(name, _WITH_PIXELS, pixels=True)  # it cannot be streamed
            frames, indices = frames_of(dataset, name), sorted(places)
            for index, stored in zip(indices, decoder.frames(name, dataset, indices), strict=True):
                if stored.shape[::-1] != scan.size[:2]:
                    raise ImagingError(UNDECODABLE)
                yield places[index], frames[index], stored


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
