"""The series that a mask is written against, and what every file that we write has in common."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import UID
from pydicom.valuerep import format_number_as_ds

from inference.errors import ImagingError
from inference.files import replacing
from inference.formats.dicom import elements
from inference.formats.dicom.elements import code, text
from inference.formats.dicom.frames import TAGS, Frame, frames_of
from inference.formats.dicom.stack import stack_of
from inference.formats.names import unique
from inference.formats.records import Scan
from inference.volume import Array, Volume

MAKER = "SegJury"
# The patient and the study, which a planning system matches against the series.
IDENTITY = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyDate", "StudyTime"),
    *("StudyID", "AccessionNumber", "ReferringPhysicianName", "PositionReferenceIndicator"),
)
_IF_STATED = (
    *("IssuerOfPatientID", "StudyDescription", "PatientIdentityRemoved", "DeidentificationMethod"),
    *("LossyImageCompression",),
)


@dataclass(frozen=True)
class Target:
    """`frames[n]` lies at `places[n]` on the third axis of `grid`. `header` is any slice's."""

    header: Dataset
    frames: list[Frame]
    grid: Volume
    places: tuple[float, ...]

    @property
    def has_uids(self) -> bool:
        """Some anonymisers blank them, and then there is nothing to refer to."""
        series = self.frames[0].series
        named = series.study_uid and series.series_uid and code(self.header, "SOPClassUID")
        return bool(named) and all(frame.uid for frame in self.frames)

    def slices_of(self, mask: Array) -> list[tuple[Frame, Array]]:
        """Each frame on which the mask has pixels, with those as rows and columns."""
        held = np.asarray(mask.any(axis=(0, 1)))
        pairs = zip(self.frames, map(round, self.places), strict=True)
        return [(frame, mask[:, :, k].T) for frame, k in pairs if held[k]]

    def reference(self, frame: Frame, whole_file: bool = False) -> Dataset:
        named = item(
            ReferencedSOPClassUID=code(self.header, "SOPClassUID"),
            ReferencedSOPInstanceUID=frame.uid,
        )
        if "PerFrameFunctionalGroupsSequence" in self.header and not whole_file:
            named.ReferencedFrameNumber = frame.index + 1
        return named

    def references(self) -> list[Dataset]:
        files = {frame.uid: frame for frame in self.frames}
        return [self.reference(frame, whole_file=True) for frame in files.values()]


@dataclass(frozen=True)
class Stamp:
    """When a file was made, the seed of its UIDs, and whether a program drew its masks."""

    moment: datetime
    seed: str
    automatic: bool = False

    def uid(self, purpose: str) -> str:
        return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, f'{self.seed} {purpose}').int}"


def target_of(scan: Scan) -> Target:
    if scan.problem:
        raise ImagingError(scan.problem)
    held = [frames_of(elements.read(file, TAGS), file) for file in scan.files]
    frames = [held[file][index] for file, index in scan.frames]
    if not scan.frame_of_reference_uid:
        raise ImagingError("the series names no frame of reference, so no mask can refer to it")
    stack = stack_of(frames)
    grid = Volume(np.broadcast_to(False, stack.size), stack.affine)
    places = stack.acquired or tuple(range(len(frames)))
    return Target(elements.read(scan.files[0]), frames, grid, places)


def item(**attributes: Any) -> Dataset:
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def decimals(values: Iterable[float]) -> list[str]:
    return [format_number_as_ds(round(float(value), 10) + 0.0) for value in values]


def labels(names: Iterable[str]) -> list[str]:
    """Names as DICOM takes them: one line of at most 64 bytes, with no backslash."""
    lines = (" ".join(name.replace("\\", "/").split()) for name in names)
    return unique(line.encode()[:58].decode(errors="ignore") for line in lines)


def derived(target: Target, stamp: Stamp, storage: str, modality: str) -> Dataset:
    """A new object in a series of its own, with the target's patient, study and frame."""
    series = target.frames[0].series
    kept = [*IDENTITY, *(keyword for keyword in _IF_STATED if code(target.header, keyword))]
    return item(
        **{keyword: text(target.header, keyword) for keyword in kept},
        SOPClassUID=storage,
        SOPInstanceUID=stamp.uid(modality),
        StudyInstanceUID=series.study_uid or stamp.uid("study"),
        SeriesInstanceUID=stamp.uid(f"{modality} series"),
        FrameOfReferenceUID=series.frame_of_reference_uid,
        Modality=modality,
        SeriesNumber=901 if modality == "SEG" else 900,
        SeriesDescription=f"{MAKER} {modality}",
        InstanceNumber=1,
        Manufacturer=MAKER,
        ManufacturerModelName=MAKER,
        DeviceSerialNumber="0",
        SoftwareVersions=version("segjury"),
    )


def save(dataset: Dataset, path: Path | str, syntax: UID, names: Iterable[str] = ()) -> None:
    """Write it in Latin-1, which every system reads, unless its text or `names` need UTF-8."""
    words = [str(element.value) for element in dataset if element.VR in ("PN", "LO", "SH")]
    latin = all(ord(letter) < 256 for word in (*words, *names) for letter in word)
    dataset.SpecificCharacterSet = "ISO_IR 100" if latin else "ISO_IR 192"
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    with replacing(path) as file:
        dataset.save_as(file, enforce_file_format=True)
