"""One picture of a CT or MR series, whether it has a file to itself or is a frame of one."""

import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO, TypeVar

import numpy as np
from pydicom import Dataset

from inference.errors import ImagingError
from inference.formats.dicom.elements import (
    code,
    frame_groups,
    holder,
    number,
    numbers,
    plain_pixels,
    tag,
    text,
)
from inference.formats.records import Encoding, Facts
from inference.volume import Array, Modality

Value = TypeVar("Value")

TAGS = [
    tag(keyword)
    for line in (
        "SOPClassUID SOPInstanceUID Modality ImageType PatientID StudyInstanceUID",
        "SeriesInstanceUID SeriesNumber FrameOfReferenceUID Manufacturer ManufacturerModelName",
        "KVP MagneticFieldStrength ContrastBolusAgent ContrastBolusAgentSequence",
        "ContrastBolusVolume ImagePositionPatient ImageOrientationPatient PixelSpacing",
        "RescaleSlope RescaleIntercept ModalityLUTSequence EchoTime EchoNumbers DiffusionBValue",
        "TemporalPositionIdentifier AcquisitionNumber AcquisitionTime TriggerTime",
        "SharedFunctionalGroupsSequence PerFrameFunctionalGroupsSequence NumberOfFrames Rows",
        "Columns SamplesPerPixel PhotometricInterpretation BitsAllocated BitsStored",
        "PixelRepresentation SpacingBetweenSlices",
    )
    for keyword in line.split()
]
_NO_AGENT = ("none", "no", "n", "0", "nil", "native", "n/a")


@dataclass(frozen=True, slots=True)
class Series:
    patient_id: str
    study_uid: str
    series_uid: str
    frame_of_reference_uid: str
    modality: Modality


@dataclass(frozen=True, slots=True)
class Plane:
    """The pixel grid: the direction and the step in LPS along a row, then down a column."""

    size: tuple[int, int]
    orientation: tuple[float, ...]
    spacing_mm: tuple[float, float]

    @property
    def axes(self) -> Array:
        """From one pixel to the next along a row, and down a column."""
        return np.asarray(np.diag(self.spacing_mm) @ np.reshape(self.orientation, (2, 3)))

    def matches(self, other: "Plane") -> bool:
        """Whether they differ by no more than rounding."""
        ours, theirs = self.orientation + self.spacing_mm, other.orientation + other.spacing_mm
        close = all(abs(a - b) < 5e-4 for a, b in zip(ours, theirs, strict=True))
        return close and self.size == other.size


@dataclass(frozen=True, slots=True)
class Traits:
    """What may tell two acquisitions of one series apart."""

    series_number: float | None
    image_type: str
    echo_ms: float | None
    echo_number: float | None
    b_value: float | None
    time_point: float | None
    acquisition: float | None
    stated_step_mm: float | None


@dataclass(frozen=True, slots=True)
class Frame:
    file: str
    index: int
    uid: str
    series: Series
    facts: Facts
    plane: Plane
    position: tuple[float, ...]
    encoding: Encoding
    offset: int | None
    traits: Traits
    seconds: float | None

    @property
    def identity(self) -> int:
        """The same for copies. Careless anonymisers give every image one UID, or none."""
        return hash((self.uid or self.file, self.index, self.position, self.traits, self.seconds))


def frames_of(dataset: Dataset, file: str, stream: BinaryIO | None = None) -> list[Frame]:
    """The frames of a CT or MR file. With the `stream` that was parsed, they have offsets."""
    groups = frame_groups(dataset)
    if len(groups) != (number(dataset, "NumberOfFrames") or 1):
        raise ImagingError("its frames do not say where they lie")
    if tag("ModalityLUTSequence") in dataset:
        raise ImagingError("its values need a look-up table, which is not supported")
    series = Series(
        text(dataset, "PatientID"),
        code(dataset, "StudyInstanceUID"),
        code(dataset, "SeriesInstanceUID"),
        code(dataset, "FrameOfReferenceUID"),
        "CT" if code(dataset, "Modality") == "CT" else "MR",
    )
    length, start = 2 * int(dataset.Rows) * int(dataset.Columns), None
    if stream and dataset.BitsAllocated == 16 and 0 < dataset.BitsStored <= 16:
        start = plain_pixels(stream, dataset, length * len(groups))
    bits = int(dataset.BitsStored), bool(dataset.PixelRepresentation)
    return [
        Frame(
            file,
            index,
            code(dataset, "SOPInstanceUID"),
            _shared(series),
            _shared(_facts(places)),
            _shared(plane_of(places)),
            position_of(places),
            _shared((*_rescale(places), *bits)),
            None if start is None else start + index * length,
            _shared(_traits(places)),
            _seconds(places),
        )
        for index, places in enumerate(groups)
    ]


def plane_of(places: list[Dataset]) -> Plane:
    down, along = _geometry(places, "PixelSpacing", 2)
    columns, rows = int(places[-1].Columns), int(places[-1].Rows)
    return Plane((columns, rows), _geometry(places, "ImageOrientationPatient", 6), (along, down))


def position_of(places: list[Dataset]) -> tuple[float, ...]:
    return _geometry(places, "ImagePositionPatient", 3)


@lru_cache(maxsize=256)
def _shared(value: Value) -> Value:
    """One copy of what a series' frames have in common, as a survey holds very many."""
    return value


def _geometry(places: list[Dataset], keyword: str, count: int) -> tuple[float, ...]:
    values = numbers(holder(places, keyword), keyword)
    if len(values) != count or not all(abs(value) < 1e6 for value in values):
        raise ImagingError("it does not state its position, orientation and pixel size")
    return values


def _first(places: list[Dataset], *keywords: str) -> float | None:
    values = (number(holder(places, keyword), keyword) for keyword in keywords)
    return next((value for value in values if value is not None), None)


def _rescale(places: list[Dataset]) -> tuple[float, float]:
    slope, intercept = (numbers(holder(places, k), k) for k in ("RescaleSlope", "RescaleIntercept"))
    return slope[0] if slope and slope[0] else 1.0, intercept[0] if intercept else 0.0


def _facts(places: list[Dataset]) -> Facts:
    dataset = places[-1]
    agent = text(dataset, "ContrastBolusAgent").lower()
    contrast = agent not in _NO_AGENT if agent else None
    if dataset.get(tag("ContrastBolusAgentSequence")) or number(dataset, "ContrastBolusVolume"):
        contrast = contrast is not False
    return Facts(
        text(dataset, "Manufacturer")[:64],
        text(dataset, "ManufacturerModelName")[:64],
        _first(places, "KVP"),
        number(dataset, "MagneticFieldStrength"),
        contrast,
    )


def _traits(places: list[Dataset]) -> Traits:
    kind = code(holder(places, "FrameType"), "FrameType") or code(places[-1], "ImageType")
    part = code(holder(places, "ComplexImageComponent"), "ComplexImageComponent")
    return Traits(
        number(places[-1], "SeriesNumber"),
        sys.intern(f"{kind}\\{part}"),
        _first(places, "EffectiveEchoTime", "EchoTime"),
        _first(places, "EchoNumbers"),
        _first(places, "DiffusionBValue"),
        _first(places, "TemporalPositionIndex", "TemporalPositionIdentifier"),
        _first(places, "FrameAcquisitionNumber", "AcquisitionNumber"),
        _first(places, "SpacingBetweenSlices"),
    )


def _seconds(places: list[Dataset]) -> float | None:
    stamp = code(holder(places, "FrameAcquisitionDateTime"), "FrameAcquisitionDateTime")
    clock = (stamp[8:14] or code(places[-1], "AcquisitionTime").replace(":", ""))[:6]
    if not (len(clock) == 6 and clock.isdecimal()):
        return None
    delay = (number(places[-1], "TriggerTime") or 0) / 1000
    return int(clock[:2]) * 3600 + int(clock[2:4]) * 60 + int(clock[4:]) + delay
