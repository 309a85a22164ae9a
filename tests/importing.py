"""Exports as hospitals make them, and an import driven through the API."""

import io
import zipfile

import numpy as np
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from inference import read_mask
from inference.volume import Volume
from reviewapp.cases.models import Step
from reviewapp.jobs.models import Job
from tests import dicom
from tests.server import eventually
from tests.world import nifti, run_jobs

GRID = (24, 20, 6)
COARSE = np.diag([10.0, 10.0, 20.0, 1.0])
LIVER = np.s_[6:20, 4:16, 1:5]
SMALLER = np.s_[7:20, 4:16, 1:5]
SPOT = np.s_[9:11, 8:10, 2:3]
BOTH = {"small": SMALLER, "large": LIVER}


def image(seed):
    return Volume(np.random.default_rng(seed).normal(0, 90, GRID).astype(np.int16), COARSE)


def filled(*boxes):
    array = np.zeros(GRID, bool)
    for box in boxes:
        array[box] = True
    return array


def patient(seed, structures, patient_id=None, **attributes):
    """A CT series and, last, its RTSTRUCT."""
    slices = dicom.series(image(seed), PatientID=patient_id or f"P{seed}", **attributes)
    contours = {name: dicom.boxes(image(seed), box) for name, box in structures.items()}
    return [*slices, dicom.rtstruct(slices, contours)]


def volumes(seed, **names):
    arrays = {"image": image(seed).array, **{arm: filled(box) for arm, box in BOTH.items()}}
    return {name: nifti(arrays[role], COARSE) for role, name in names.items()}


def folder(name, seed):
    return volumes(seed, **{role: f"{name}/{role}.nii.gz" for role in ("image", *BOTH)})


def as_files(folder, datasets):
    files = {}
    for index, dataset in enumerate(datasets):
        content = io.BytesIO()
        dataset.save_as(content, enforce_file_format=True)
        files[f"{folder}/{dataset.Modality}/{index}"] = content.getvalue()
    return files


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, held in files.items():
            archive.writestr(name, held)
    return content.getvalue()


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def stored(number, target):
    """A case's mask, by its arm or its kind."""
    steps = Step.objects.filter(case__number=number)
    step = (steps.filter(arm__name=target) or steps.filter(kind=target)).get()
    return read_mask(default_storage.path(step.mask.voxel_file)).array


def work():
    """Play the worker, once a browser has given it something to do."""
    eventually(Job.objects.filter(kind="import", state="queued").exists, 30)
    run_jobs()


def send_sheet(world, url, content, status=None):
    body = {"sheet": SimpleUploadedFile("sheet", content)}
    return world.coordinator.call("post", url + "sheet/", body, status, format="multipart")


class Batch:
    """One import. Unless `upload` is false, it is taken as far as its table."""

    def __init__(self, world, files, upload=True):
        self.world, self.person, self.content = world, world.coordinator, b"".join(files.values())
        listing = [{"name": name, "size": len(content)} for name, content in files.items()]
        self.state = world.post("imports/", files=listing)
        self.url = f"{world.url}imports/{self.state['id']}/"
        if upload:
            self.send(0, len(self.content))
            run_jobs()

    def send(self, start, stop):
        url, piece = f"{self.url}bytes/?offset={start}", self.content[start:stop]
        return self.person.call("put", url, piece, content_type="application/octet-stream")

    def table(self):
        return self.person.get(self.url + "table/")

    def rows(self):
        return self.table()["cases"]

    def choose(self, number=None, names=None, **choices):
        rule = [{"name": name, "target": target} for name, target in (names or {}).items()]
        self.person.patch(self.url + (f"table/{number}/" if number else ""), rule=rule, **choices)
        run_jobs()

    def confirm(self):
        self.person.post(self.url + "confirm/")
        run_jobs()
        return self.person.get(self.url + "outcomes/")

    def finish(self):
        outcomes = self.confirm()
        self.person.post(self.url + "linking-list/", saved=True)
        return outcomes
