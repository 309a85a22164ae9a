"""Writing masks as an RT Structure Set."""

import itertools
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import ImplicitVRLittleEndian, RTStructureSetStorage

from inference.formats.dicom import polygons
from inference.formats.dicom.frames import Frame
from inference.formats.dicom.target import MAKER, Stamp, Target, derived, item, save
from inference.volume import Array

_DETACHED_STUDY = "1.2.840.10008.3.1.2.3.1"
_COLOURS = ([230, 159, 0], [86, 180, 233], [0, 158, 115], [240, 228, 66], [204, 121, 167])


def write(masks: dict[str, Array], target: Target, stamp: Stamp, path: Path | str) -> None:
    dataset = derived(target, stamp, RTStructureSetStorage, "RTSTRUCT")
    dataset.pop("LossyImageCompression", None)
    dataset.update(
        item(
            OperatorsName="",
            StructureSetLabel=MAKER,
            StructureSetDate=f"{stamp.moment:%Y%m%d}",
            StructureSetTime=f"{stamp.moment:%H%M%S}",
            ApprovalStatus="UNAPPROVED",
            ReferencedFrameOfReferenceSequence=[_frame_of_reference(target)],
        )
    )
    dataset.StructureSetROISequence = [
        item(
            ROINumber=number,
            ROIName=name,
            ReferencedFrameOfReferenceUID=dataset.FrameOfReferenceUID,
            ROIGenerationAlgorithm="AUTOMATIC" if stamp.automatic else "",
        )
        for number, name in enumerate(masks, 1)
    ]
    dataset.ROIContourSequence = [
        _region(number, mask, colour, target)
        for number, mask, colour in zip(
            itertools.count(1), masks.values(), itertools.cycle(_COLOURS)
        )
    ]
    dataset.RTROIObservationsSequence = [
        item(
            ObservationNumber=n, ReferencedROINumber=n, RTROIInterpretedType=kind, ROIInterpreter=""
        )
        for n, kind in enumerate(("ORGAN" * (name.lower() == "liver") for name in masks), 1)
    ]
    # With explicit VR, a contour could not be longer than 64 kB.
    save(dataset, path, ImplicitVRLittleEndian, masks)


def _frame_of_reference(target: Target) -> Dataset:
    series = target.frames[0].series
    frame = item(FrameOfReferenceUID=series.frame_of_reference_uid)
    if target.has_uids:
        images = item(SeriesInstanceUID=series.series_uid, ContourImageSequence=target.references())
        study = item(
            ReferencedSOPClassUID=_DETACHED_STUDY,
            ReferencedSOPInstanceUID=series.study_uid,
            RTReferencedSeriesSequence=[images],
        )
        frame.RTReferencedStudySequence = [study]
    return frame


def _region(number: int, mask: Array, colour: list[int], target: Target) -> Dataset:
    region = item(ReferencedROINumber=number, ROIDisplayColor=colour)
    contours = [
        _contour(polygon, frame, target)
        for frame, pixels in target.slices_of(mask)
        for polygon in polygons.trace(pixels)
    ]
    if contours:
        region.ContourSequence = contours
    return region


def _contour(polygon: Array, frame: Frame, target: Target) -> Dataset:
    points = polygon @ frame.plane.axes + frame.position
    contour = item(ContourGeometricType="CLOSED_PLANAR", NumberOfContourPoints=len(points))
    if target.has_uids:
        contour.ContourImageSequence = [target.reference(frame)]
    written = "\\".join(map(str, np.round(points, 6).ravel().tolist())).encode()
    # As bytes, which implicit VR leaves unmarked: pydicom would make an object of each number.
    contour.add_new("ContourData", "OB", written + b" " * (len(written) % 2))
    return contour
