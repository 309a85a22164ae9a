"""A planning system's export of any size, made from a few scans."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from skimage.measure import find_contours

from inference.formats import read_image, read_mask
from inference.volume import Array, Volume
from tests import dicom

GROUPS = ("HCC", "Metastases")
TRIM_VOXELS = 6


@dataclass(frozen=True)
class Patient:
    """`outlines` holds, for each axial slice, the manual contour's loops in voxels."""

    number: int
    source: Path
    outlines: list[list[Array]]

    @property
    def id(self) -> str:
        return f"{4200 + self.number:07}"

    @property
    def group(self) -> str:
        return GROUPS[self.number % 2]


def make_patients(scans: Path, count: int) -> list[Patient]:
    """Once the scans run out they come again, voxel for voxel, under new identities."""
    sources = sorted(folder for folder in scans.iterdir() if folder.is_dir())
    patients = []
    for index in range(count):
        repeat, which = divmod(index, len(sources))
        liver = read_mask(sources[which] / "manual.nii.gz").canonical().array
        outlines = [_loops(_trimmed(plane, repeat)) for plane in np.moveaxis(liver, 2, 0)]
        patients.append(Patient(index + 1, sources[which], outlines))
    return patients


def _trimmed(plane: Array, repeat: int) -> Array:
    """A repeat's contour lacks a sliver on one side, or no reader could tell it from the first."""
    if not repeat or not plane.any():
        return plane
    plane = plane.copy()
    turned = np.rot90(plane[::-1], repeat - 1)
    turned[: np.flatnonzero(turned.any(axis=1))[0] + TRIM_VOXELS] = False
    return plane


def _loops(plane: Array) -> list[Array]:
    return [loop[:-1] - 1 for loop in find_contours(np.pad(plane, 1), 0.5)] if plane.any() else []


def write_export(patients: list[Patient], folder: Path, sheet: Path) -> None:
    """A folder of CT slices and an RTSTRUCT for each patient, and a sheet of their groups."""
    for patient in patients:
        scan = read_image(patient.source / "image.nii.gz").canonical()
        scan = Volume(np.rint(scan.array), scan.affine)
        slices = dicom.series(scan, PatientID=patient.id, PatientName=f"Rehearsal^{patient.number}")
        liver = [
            (np.c_[loop, np.tile((k, 1), (len(loop), 1))] @ (dicom.LPS @ scan.affine).T)[:, :3]
            for k, loops in enumerate(patient.outlines)
            for loop in loops
        ]
        couch = dicom.boxes(scan, np.s_[20:230, 2:6, 0:3])
        structures = dicom.rtstruct(slices, {"Liver": liver, "Couch": couch})
        dicom.save(folder / patient.id, slices, "CT{:04d}.dcm")
        dicom.save(folder / patient.id, [structures], "RS{:04d}.dcm")
    rows = [f"{patient.id},{patient.group}" for patient in patients]
    sheet.write_text("\n".join(["patient ID,group", *rows]))
