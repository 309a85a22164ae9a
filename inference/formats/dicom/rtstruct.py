"""Reading an RT Structure Set. Contours are placed by their coordinates, never by references."""

import numpy as np
from pydicom import Dataset

from inference.errors import ImagingError
from inference.formats.checks import DAMAGED, TRUNCATED
from inference.formats.dicom import contours
from inference.formats.dicom.elements import code, items, number, text
from inference.formats.dicom.slabs import Kinship
from inference.formats.names import unique
from inference.formats.records import Loaded, Structure, StructureSet
from inference.volume import LPS, Array, Volume

_SERIES = (
    "ReferencedFrameOfReferenceSequence",
    "RTReferencedStudySequence",
    "RTReferencedSeriesSequence",
)


def describe(dataset: Dataset, file: str) -> StructureSet:
    regions = _regions(dataset)
    structures, images = [], []
    for name, (_, drawn) in regions.items():
        closed = next(filter(_is_closed, drawn), None)
        structures.append(Structure(name, empty=not drawn, points=bool(drawn) and closed is None))
        images += items(drawn[len(drawn) // 2], "ContourImageSequence") if drawn else []
    frames = [frame_of(dataset, name) for name in list(regions)[:1]]
    return StructureSet(
        file=file,
        kind="RTSTRUCT",
        uid=code(dataset, "SOPInstanceUID"),
        patient_id=text(dataset, "PatientID"),
        frame_of_reference_uid=frames[0] if frames else "",
        referenced_series=tuple(code(s, "SeriesInstanceUID") for s in items(dataset, *_SERIES)),
        referenced_images=tuple(
            sorted({code(i, "ReferencedSOPInstanceUID") for i in images} - {""})
        ),
        structures=tuple(structures),
    )


def frame_of(dataset: Dataset, name: str) -> str:
    """Each structure names its own frame of reference; a set may mix several."""
    stated = [dataset, *items(dataset, "ReferencedFrameOfReferenceSequence")]
    fallback = next(filter(None, (code(item, "FrameOfReferenceUID") for item in stated)), "")
    return code(_regions(dataset)[name][0], "ReferencedFrameOfReferenceUID") or fallback


def load(dataset: Dataset, name: str, image: Volume | None, kinship: Kinship) -> Loaded:
    if image is None:
        raise ImagingError("an RTSTRUCT has no grid of its own: give the scan that it was drawn on")
    drawn = _regions(dataset)[name][1]
    if not drawn:
        return Loaded(Volume(np.zeros(image.array.shape, bool, "F"), image.affine))
    closed = list(filter(_is_closed, drawn))
    points = [found for found in map(_points, closed) if len(found) > 2]
    if not points:
        raise ImagingError("this structure is points or open lines, and encloses no volume")
    xor = all(code(contour, "ContourGeometricType") == "CLOSEDPLANAR_XOR" for contour in closed)
    loaded = contours.rasterise(points, image, kinship, xor)
    left_out = ("The structure's points and open lines were left out.",) * (
        len(closed) < len(drawn)
    )
    return Loaded(loaded.volume, loaded.notes + left_out)


def _regions(dataset: Dataset) -> dict[str, tuple[Dataset, list[Dataset]]]:
    """Each structure's definition and contours, which are matched by number and not by order."""
    if "ROIContourSequence" not in dataset:
        raise ImagingError(TRUNCATED)
    drawn: dict[float | None, list[Dataset]] = {}
    for region in items(dataset, "ROIContourSequence"):
        held = drawn.setdefault(number(region, "ReferencedROINumber"), [])
        held += items(region, "ContourSequence")
    defined = items(dataset, "StructureSetROISequence")
    numbers = [number(region, "ROINumber") for region in defined]
    if len(set(numbers)) < len(numbers):
        raise ImagingError("two structures share a number, so their contours cannot be told apart")
    names = unique(text(region, "ROIName") for region in defined)
    return {
        name: (region, drawn.get(key, []))
        for name, region, key in zip(names, defined, numbers, strict=True)
    }


def _is_closed(contour: Dataset) -> bool:
    return code(contour, "ContourGeometricType").startswith("CLOSED")


def _points(contour: Dataset) -> Array:
    values = np.fromstring(code(contour, "ContourData"), sep="\\")
    stated = number(contour, "NumberOfContourPoints") or 0
    if len(values) % 3 or len(values) < 3 * stated or not (np.abs(values) < 1e6).all():
        raise ImagingError(DAMAGED)
    return np.asarray(values.reshape(-1, 3) * LPS.diagonal()[:3])
