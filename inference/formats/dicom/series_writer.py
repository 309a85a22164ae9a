"""Writing a volume as a CT or MR series that holds nothing of a patient but a study code."""

from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, MRImageStorage

from inference.errors import ImagingError
from inference.formats.dicom.frames import frames_of
from inference.formats.dicom.target import IDENTITY, Stamp, Target, decimals, item, labels, save
from inference.formats.records import Facts
from inference.volume import LPS, Array, Modality, Volume

_MAX_SKEW = np.sin(np.radians(1))
_MR_UNKNOWN = ("ScanOptions", "MRAcquisitionType", "RepetitionTime", "EchoTime", "EchoTrainLength")


def as_slices(image: Volume) -> Volume:
    """The same voxels as scanners lay them out: axial, rows running left, columns backwards.

    A slice's own axes must be square to each other, so a sheared scan keeps its slices.
    """
    upright = image.canonical()
    flip = np.diag([-1.0, -1.0, 1.0, 1.0])
    flip[:2, 3] = np.subtract(upright.array.shape[:2], 1)
    array, affine = upright.array[::-1, ::-1], upright.affine @ flip
    units = affine[:3, :3] / upright.spacing_mm
    orders = ([0, 1, 2], [0, 2, 1], [1, 2, 0])
    skews = [abs(units[:, i] @ units[:, j]) for i, j, _ in orders]
    order = orders[0 if skews[0] < 1e-3 else int(np.argmin(skews))]
    if min(skews) > _MAX_SKEW:
        raise ImagingError("no two of the scan's axes are at right angles, as DICOM's must be")
    return Volume(array.transpose(order), affine[:, [*order, 3]])


def write(
    image: Volume, folder: Path, code: str, modality: Modality, facts: Facts, stamp: Stamp
) -> Target:
    """One file for each slice of a volume that `as_slices` has laid out."""
    affine = LPS @ image.affine
    dataset = _identity(code, stamp)
    dataset.update(_equipment(modality, facts))
    dataset.update(_geometry(affine, image.array.shape))
    slope, intercept, dtype = _storage(image.array)
    dataset.PixelRepresentation = int(dtype == "<i2")
    if modality == "CT" or (slope, intercept) != (1, 0):
        dataset.RescaleSlope, dataset.RescaleIntercept = f"{slope:.9g}", f"{intercept:.9g}"
    frames = []
    for k, plane in enumerate(image.array.T):
        dataset.SOPInstanceUID, dataset.InstanceNumber = stamp.uid(f"slice {k}"), k + 1
        dataset.ImagePositionPatient = decimals(affine[:3] @ (0, 0, k, 1))
        stored = np.rint((plane - np.float64(intercept)) / slope).astype(dtype)
        dataset.add_new("PixelData", "OW", stored.tobytes())
        path = folder / f"{k + 1:04d}.dcm"
        save(dataset, path, ExplicitVRLittleEndian)
        frames += frames_of(dataset, str(path))
    return Target(dataset, frames, image, tuple(range(len(frames))))


def _identity(code: str, stamp: Stamp) -> Dataset:
    (name,) = labels([code])
    dataset = item(**dict.fromkeys(IDENTITY, ""))
    dataset.PatientName, dataset.PatientID, dataset.StudyID = f"{name}^", name, "1"
    dataset.StudyDate, dataset.StudyTime = f"{stamp.moment:%Y%m%d %H%M%S}".split()
    dataset.PatientIdentityRemoved = "YES"
    dataset.DeidentificationMethod = "Pseudonymised: written afresh from voxels and geometry"
    dataset.StudyInstanceUID = stamp.uid("study")
    dataset.SeriesInstanceUID = stamp.uid("series")
    dataset.FrameOfReferenceUID = stamp.uid("frame of reference")
    return dataset


def _equipment(modality: Modality, facts: Facts) -> Dataset:
    dataset = item(
        SOPClassUID=CTImageStorage if modality == "CT" else MRImageStorage,
        Modality=modality,
        ImageType=["DERIVED", "SECONDARY", "AXIAL" if modality == "CT" else "OTHER"],
        SeriesNumber=1,
        AcquisitionNumber=1,
        BodyPartExamined="ABDOMEN",
        PatientPosition="HFS",  # how the voxels are laid out; planning systems demand a value
        Manufacturer=labels([facts.maker])[0] if facts.maker else "",
        ManufacturerModelName=labels([facts.model])[0] if facts.model else "",
    )
    if facts.contrast is not None:
        dataset.ContrastBolusAgent = "Given" if facts.contrast else "None"
    if modality == "CT":
        dataset.KVP = decimals([facts.kvp])[0] if facts.kvp else ""
        return dataset
    dataset.update(item(ScanningSequence="RM", SequenceVariant="NONE"))
    dataset.update(item(**dict.fromkeys(_MR_UNKNOWN, "")))
    if facts.field_strength_t:
        (dataset.MagneticFieldStrength,) = decimals([facts.field_strength_t])
    return dataset


def _geometry(affine: Array, shape: tuple[int, ...]) -> Dataset:
    # Squaring the axes up moves the scan and its masks alike.
    directions, lengths = np.linalg.qr(affine[:3, :3])
    directions = directions * np.sign(lengths.diagonal())
    along, down, across = decimals(np.abs(lengths.diagonal()))
    return item(
        ImageOrientationPatient=decimals(directions[:, :2].T.ravel()),
        PixelSpacing=[down, along],
        SliceThickness=across,
        Columns=shape[0],
        Rows=shape[1],
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        BitsAllocated=16,
        BitsStored=16,
        HighBit=15,
    )


def _storage(array: Array) -> tuple[float, float, str]:
    """A slope, an intercept and a type of 16 bits. Whole numbers that fit are kept exactly."""
    low, high = float(array.min()), float(array.max())
    whole = array.dtype.kind != "f" or all(np.array_equal(p, np.rint(p)) for p in array.T)
    if whole and low >= -(2**15) and high < 2**15:
        return 1, 0, "<i2"
    if whole and high - low < 2**16:
        return 1, 0 if low >= 0 and high < 2**16 else low, "<u2"
    return float(f"{(high - low) / 65534 or 1:.9g}"), float(f"{low:.9g}"), "<u2"
