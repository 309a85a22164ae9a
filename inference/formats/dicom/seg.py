"""Reading a DICOM Segmentation: binary, fractional or label map. Frames go by their positions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pydicom import Dataset

from inference.errors import ImagingError
from inference.formats import checks
from inference.formats.dicom import elements, slabs
from inference.formats.dicom.elements import code, frame_groups, holder, items, number, text
from inference.formats.dicom.frames import Plane, plane_of, position_of
from inference.formats.dicom.pixels import UNDECODABLE, Decoder
from inference.formats.dicom.slabs import Kinship
from inference.formats.dicom.stack import SAME_PLACE_MM, affine_of, direction, normal
from inference.formats.names import unique
from inference.formats.records import RESAMPLED, Loaded, Structure, StructureSet
from inference.volume import LPS, Array, Volume

_FRACTIONAL = "The segment was stored as fractions, and was cut at one half."
_PARALLEL = 1e-3


def describe(dataset: Dataset, file: str) -> StructureSet:
    groups = _groups(dataset)
    series = items(dataset, "ReferencedSeriesSequence")
    images = items(dataset, "ReferencedSeriesSequence", "ReferencedInstanceSequence")
    sample = {code(image, "ReferencedSOPInstanceUID") for image in images[:: len(images) // 8 + 1]}
    return StructureSet(
        file=file,
        kind="SEG",
        uid=code(dataset, "SOPInstanceUID"),
        patient_id=text(dataset, "PatientID"),
        frame_of_reference_uid=code(dataset, "FrameOfReferenceUID"),
        referenced_series=tuple(code(one, "SeriesInstanceUID") for one in series),
        referenced_images=tuple(sorted(sample - {""})),
        structures=tuple(
            Structure(name, empty=not _frames_of(segment, groups))
            for name, segment in _segments(dataset).items()
        ),
    )


def load(dataset: Dataset, name: str, image: Volume | None, kinship: Kinship) -> Loaded:
    """The segment on the scan's grid, or else on a grid that holds all the file's frames."""
    groups, segment = _groups(dataset), _segments(dataset)[name]
    plane = plane_of(groups[0])
    if not all(plane.matches(plane_of(places)) for places in groups):
        raise ImagingError("the segmentation's frames differ in orientation or pixel size")
    positions = np.array([position_of(places) for places in groups])
    affine, slab, plane_of_frame = _layout(plane, positions, groups[0], image, kinship)
    count = int(slab.slices[-1]) + 1 if slab.slices.size else 1
    mask = np.zeros(checks.spatial_shape((*plane.size, count))[::-1], bool)
    for index, inside in _decoded(dataset, _frames_of(segment, groups), segment):
        mask[slab.slices[slab.sources == plane_of_frame[index]]] |= inside
    fractional = code(dataset, "SegmentationType") == "FRACTIONAL"
    notes = (_FRACTIONAL,) * fractional + (RESAMPLED,) * slab.resampled
    loaded = Loaded(Volume(mask.T, affine), notes)
    return loaded if image is None else loaded.placed_on(image, kinship.max_outside)


def _groups(dataset: Dataset) -> list[list[Dataset]]:
    groups = frame_groups(dataset)
    if len(groups) != (number(dataset, "NumberOfFrames") or 1):
        raise ImagingError(checks.DAMAGED)
    checks.spatial_shape((*plane_of(groups[0]).size, 1))
    return groups


def _segments(dataset: Dataset) -> dict[str, int]:
    held = [item for item in items(dataset, "SegmentSequence") if item.SegmentNumber != 0]
    names = unique(text(item, "SegmentLabel") for item in held)
    return {name: int(item.SegmentNumber) for name, item in zip(names, held, strict=True)}


def _frames_of(segment: int, groups: list[list[Dataset]]) -> list[int]:
    if code(groups[0][-1], "SegmentationType") == "LABELMAP":
        return list(range(len(groups)))
    owners = (holder(places, "ReferencedSegmentNumber") for places in groups)
    return [n for n, owner in enumerate(owners) if owner.ReferencedSegmentNumber == segment]


def _layout(
    plane: Plane, positions: Array, places: list[Dataset], image: Volume | None, kinship: Kinship
) -> tuple[Array, slabs.Slabs, Array]:
    """The mask's affine, which plane each of its slices takes, and each frame's plane."""
    across = normal(plane)
    axis = None if image is None else _parallel_axis(image, across)
    if image is not None and axis is not None:
        scan_step, scan_origin = across @ (LPS @ image.affine)[:3, [axis, 3]]
        across, scan_origin = across * np.sign(scan_step), scan_origin * np.sign(scan_step)
    heights = positions @ across
    ordered = np.sort(heights)
    planes = ordered[np.r_[True, np.diff(ordered) > SAME_PLACE_MM]]
    own_step, sure = _own_step(planes, places)
    step, origin = (own_step, planes[0]) if axis is None else (abs(scan_step), scan_origin)
    acquired = kinship.acquired if axis == 2 else ()
    coarser = sure and not acquired and own_step > 1.5 * step
    kinship = replace(kinship, acquired=acquired, own=kinship.own and not coarser)
    slab = slabs.assign((planes - origin) / step, step, kinship, own_step)
    first = int(slab.slices[0]) if slab.slices.size else 0
    travel = direction(plane, positions) if len(planes) > 1 else across
    travel = travel / (travel @ across)
    start = positions[0] + travel * (origin + first * step - heights[0])
    slab = replace(slab, slices=slab.slices - first)
    return (
        affine_of(plane, start, travel * step),
        slab,
        np.searchsorted(planes, heights, "right") - 1,
    )


def _parallel_axis(image: Volume, across: Array) -> int | None:
    """The axis of the scan whose slices are parallel to the frames, if there is one."""
    rise = np.abs(across @ (LPS @ image.affine)[:3, :3]) / image.spacing_mm
    return int(rise.argmax()) if np.sort(rise)[1] < _PARALLEL else None


def _own_step(planes: Array, places: list[Dataset]) -> tuple[float, bool]:
    """The frames' spacing, and whether their positions and the header agree on it.

    Empty frames are left out, so the positions alone give only a multiple of the spacing.
    """
    stated, thickness = (
        abs(number(holder(places, keyword), keyword) or 0)
        for keyword in ("SpacingBetweenSlices", "SliceThickness")
    )
    if len(planes) == 1:
        if not (stated or thickness):
            raise ImagingError("the segmentation has one frame, and does not say how thick it is")
        return stated or thickness, False
    gaps = np.diff(planes)
    for guess in filter(None, (stated, gaps.min())):
        counts = np.rint(gaps / guess)
        if counts.min() > 0 and np.abs(gaps / guess - counts).max() < slabs.ON_SLICE:
            return float(gaps.sum() / counts.sum()), bool(guess == stated and counts.min() == 1)
    return float(np.median(gaps)), False


def _decoded(dataset: Dataset, indices: list[int], segment: int) -> Iterator[tuple[int, Array]]:
    if not indices:
        return
    kind = code(dataset, "SegmentationType")
    half = int(dataset.get("MaximumFractionalValue") or 255) / 2 if kind == "FRACTIONAL" else 0.5
    with elements.quietly(UNDECODABLE), Decoder() as decoder:
        packed = (
            dataset.BitsAllocated == 1 and not dataset.file_meta.TransferSyntaxUID.is_compressed
        )
        frames = _unpacked(dataset, indices) if packed else decoder.frames(dataset, indices)
        for index, frame in zip(indices, frames, strict=True):
            yield index, frame == segment if kind == "LABELMAP" else frame >= half


def _unpacked(dataset: Dataset, indices: list[int]) -> Iterator[Array]:
    """Frames of single bits follow each other within a byte, though some writers pad each."""
    content = np.frombuffer(dataset.PixelData, np.uint8)
    count, size = int(dataset.get("NumberOfFrames") or 1), dataset.Rows * dataset.Columns
    padded = -(-size // 8) * 8
    fits = [bits for bits in (size, padded) if 0 <= len(content) * 8 - count * bits < 16]
    for index in indices:
        start, skip = divmod(index * fits[0], 8)
        bits = np.unpackbits(content[start : start + padded // 8 + 1], bitorder="little")
        yield bits[skip : skip + size].reshape(dataset.Rows, dataset.Columns)
