"""What one DICOM file is, from its header."""

from pathlib import Path
from typing import Literal

from pydicom import Dataset

from inference.formats.dicom import elements, rtstruct, seg
from inference.formats.dicom.elements import code, number
from inference.formats.dicom.frames import TAGS, Frame, frames_of
from inference.formats.records import SetAside, StructureSet

_STORAGE = "1.2.840.10008.5.1.4.1.1."
_SECONDARY_CAPTURE = _STORAGE + "7"
_SPECTROSCOPY_AND_RAW = (_STORAGE + "4.2", _STORAGE + "66")
_OTHERS: dict[str, tuple[Literal["report", "dose", "stray"], str]] = {
    "SR": ("report", "a report"),
    "DOC": ("report", "a document"),
    "KO": ("report", "a note on key images"),
    "RTDOSE": ("dose", "a dose file"),
    "RTPLAN": ("dose", "a treatment plan"),
    "RTRECORD": ("dose", "a treatment record"),
    "REG": ("stray", "a registration, which is not applied"),
    "PT": ("stray", "a PET image"),
}


def examine(file: str) -> list[Frame] | StructureSet | SetAside:
    with elements.quietly(), Path(file).open("rb") as stream:
        dataset = elements.parse(stream, TAGS)
        modality = code(dataset, "Modality")
        if modality == "RTSTRUCT":
            return rtstruct.describe(elements.read(file), file)
        if modality == "SEG":
            return seg.describe(elements.read(file), file)
        if modality not in ("CT", "MR"):
            other = _OTHERS.get(modality, ("stray", "DICOM, but not CT, MR, RTSTRUCT or SEG"))
            return SetAside(file, *other)
        return _not_a_slice(dataset, file) or frames_of(dataset, file, stream)


def _not_a_slice(dataset: Dataset, file: str) -> SetAside | None:
    kinds, storage = set(code(dataset, "ImageType").split("\\")), code(dataset, "SOPClassUID")
    if kinds & {"LOCALIZER", "SCOUT"}:
        return SetAside(file, "localiser", "a localiser")
    if "MOSAIC" in kinds:
        return SetAside(file, "stray", "a mosaic of slices, which is not supported")
    if storage in _SPECTROSCOPY_AND_RAW:
        return SetAside(file, "stray", "raw data or a spectrum")
    captured = storage.startswith(_SECONDARY_CAPTURE) and not code(dataset, "ImagePositionPatient")
    if captured or (number(dataset, "SamplesPerPixel") or 1) > 1:
        return SetAside(file, "report", "a screen capture or a colour picture")
    return None
