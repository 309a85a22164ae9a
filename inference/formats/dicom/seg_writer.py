"""Writing masks as a binary DICOM Segmentation, whose segments may overlap."""

from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import ExplicitVRLittleEndian, SegmentationStorage

from inference.formats.dicom.elements import tag
from inference.formats.dicom.frames import Frame
from inference.formats.dicom.stack import heights
from inference.formats.dicom.target import MAKER, Stamp, Target, decimals, derived, item, save
from inference.volume import Array

_TISSUE = ("85756007", "SCT", "Tissue")
_ANATOMY = ("91723000", "SCT", "Anatomical Structure")
_LIVER = ("10200004", "SCT", "Liver")
_SOURCE = ("121322", "DCM", "Source image for image processing operation")
_SEGMENTATION = ("113076", "DCM", "Segmentation")
_CONSTANTS = {
    "ImageType": ["DERIVED", "PRIMARY"],
    "ContentLabel": "SEGMENTATION",
    "ContentDescription": "",
    "ContentCreatorName": "",
    "SegmentationType": "BINARY",
    "SamplesPerPixel": 1,
    "PhotometricInterpretation": "MONOCHROME2",
    "BitsAllocated": 1,
    "BitsStored": 1,
    "HighBit": 0,
    "PixelRepresentation": 0,
}


def write(masks: dict[str, Array], target: Target, stamp: Stamp, path: Path | str) -> None:
    # An empty segment keeps one frame, since a file with none is not valid.
    blank = [(target.frames[0], np.zeros(target.frames[0].plane.size[::-1], bool))]
    frames = [
        (number, frame, pixels)
        for number, mask in enumerate(masks.values(), 1)
        for frame, pixels in target.slices_of(mask) or blank
    ]
    used = {id(frame) for _, frame, _ in frames}
    ranks = {key: n for n, key in enumerate((id(f) for f in target.frames if id(f) in used), 1)}
    dataset = derived(target, stamp, SegmentationStorage, "SEG")
    dataset.update(item(**_CONSTANTS))
    dataset.update(_dimensions(stamp))
    dataset.setdefault("LossyImageCompression", "00")
    dataset.ContentDate, dataset.ContentTime = f"{stamp.moment:%Y%m%d %H%M%S}".split()
    dataset.Columns, dataset.Rows = target.frames[0].plane.size
    dataset.NumberOfFrames = len(frames)
    dataset.SegmentSequence = [_segment(n, name, stamp) for n, name in enumerate(masks, 1)]
    dataset.SharedFunctionalGroupsSequence = [_shared_groups(target)]
    dataset.PerFrameFunctionalGroupsSequence = [
        _frame_groups(number, frame, ranks[id(frame)], target) for number, frame, _ in frames
    ]
    if target.has_uids:
        series = target.frames[0].series.series_uid
        dataset.ReferencedSeriesSequence = [
            item(SeriesInstanceUID=series, ReferencedInstanceSequence=target.references())
        ]
    dataset.add_new("PixelData", "OB", _packed([pixels for _, _, pixels in frames]))
    save(dataset, path, ExplicitVRLittleEndian, masks)


def _packed(frames: list[Array]) -> bytes:
    """Eight frames always fill whole bytes, so no more need be unpacked at once."""
    eights = (np.stack(frames[start : start + 8]) for start in range(0, len(frames), 8))
    return b"".join(np.packbits(eight, bitorder="little").tobytes() for eight in eights)


def _coded(concept: tuple[str, str, str]) -> list[Dataset]:
    value, scheme, meaning = concept
    return [item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)]


def _segment(number: int, name: str, stamp: Stamp) -> Dataset:
    category, kind = (_ANATOMY, _LIVER) if name.lower() == "liver" else (_TISSUE, _TISSUE)
    return item(
        SegmentNumber=number,
        SegmentLabel=name,
        SegmentAlgorithmType="AUTOMATIC" if stamp.automatic else "SEMIAUTOMATIC",
        SegmentAlgorithmName=MAKER,
        SegmentedPropertyCategoryCodeSequence=_coded(category),
        SegmentedPropertyTypeCodeSequence=_coded(kind),
    )


def _dimensions(stamp: Stamp) -> Dataset:
    uid = stamp.uid("dimensions")
    pointers = {
        "ReferencedSegmentNumber": "SegmentIdentificationSequence",
        "ImagePositionPatient": "PlanePositionSequence",
    }
    return item(
        DimensionOrganizationSequence=[item(DimensionOrganizationUID=uid)],
        DimensionIndexSequence=[
            item(
                DimensionOrganizationUID=uid,
                DimensionIndexPointer=tag(attribute),
                FunctionalGroupPointer=tag(group),
            )
            for attribute, group in pointers.items()
        ],
    )


def _shared_groups(target: Target) -> Dataset:
    plane = target.frames[0].plane
    (step,) = decimals([np.ptp(heights(target.frames)) / (target.grid.array.shape[2] - 1)])
    measures = item(PixelSpacing=decimals(plane.spacing_mm[::-1]), SliceThickness=step)
    if all(place == round(place) for place in target.places):
        measures.SpacingBetweenSlices = step
    return item(
        PixelMeasuresSequence=[measures],
        PlaneOrientationSequence=[item(ImageOrientationPatient=decimals(plane.orientation))],
    )


def _frame_groups(number: int, frame: Frame, rank: int, target: Target) -> Dataset:
    groups = item(
        FrameContentSequence=[item(DimensionIndexValues=[number, rank])],
        PlanePositionSequence=[item(ImagePositionPatient=decimals(frame.position))],
        SegmentIdentificationSequence=[item(ReferencedSegmentNumber=number)],
    )
    if target.has_uids:
        source = target.reference(frame)
        source.PurposeOfReferenceCodeSequence = _coded(_SOURCE)
        source.SpatialLocationsPreserved = "YES"
        groups.DerivationImageSequence = [
            item(DerivationCodeSequence=_coded(_SEGMENTATION), SourceImageSequence=[source])
        ]
    return groups
