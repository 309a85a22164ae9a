"""Small synthetic studies, built through the API as their users would."""

import csv
import gzip
import io
import json

import nibabel
import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from inference.display.bundle import section
from inference.editing.snapshots import encode_snapshot
from inference.volume import Volume
from reviewapp.accounts.services import allow_to_coordinate, create_user
from reviewapp.allocation.models import Slot
from reviewapp.jobs import leases
from reviewapp.jobs.models import Job

PASSWORD = "a long test password"
SHAPE = (48, 40, 16)
AFFINE = np.diag([3.0, 3.0, 6.0, 1.0])
RADII_MM = {"small": 24, "large": 36, "middle": 30, "tiny": 18, "huge": 40}


def ball(radius_mm, centre=(30, 20, 8)):
    """To the patient's right of the middle, like a liver."""
    offsets = np.moveaxis(np.indices(SHAPE), 0, -1) - centre
    return np.linalg.norm(offsets * np.diag(AFFINE)[:3], axis=-1) < radius_mm


def scan(seed):
    noise = np.random.default_rng(seed).normal(0, 10, SHAPE)
    return (noise + np.where(ball(30), 100, -100)).astype(np.int16)


def nifti(array, affine=AFFINE, description=""):
    image = nibabel.Nifti1Image(array.astype(np.uint8) if array.dtype == bool else array, affine)
    image.header.set_xyzt_units("mm")
    image.header["descrip"] = image.header["aux_file"] = description.encode()
    return gzip.compress(image.to_bytes(), 1)


def case_files(seed, arms=("small", "large"), description=""):
    masks = {
        f"{arm}.nii.gz": nifti(ball(RADII_MM[arm.split()[0]]), description=description)
        for arm in arms
    }
    return {"image.nii.gz": nifti(scan(seed), description=description), **masks}


def snapshot(mask):
    return encode_snapshot(Volume(mask, AFFINE))


def tool_request(mask, **parameters):
    return section(json.dumps(parameters).encode()) + section(snapshot(mask))


def run_jobs(*also):
    """Play the worker. The slow kinds `preview` and `measure` run only when named."""
    left_out = {"preview", "measure"} - set(also)
    queued = Job.objects.filter(state=Job.State.QUEUED).exclude(kind__in=left_out).order_by("pk")
    while job := queued.first():
        leases.run(job.pk)


class Person:
    """Someone signed in. Each call asserts the status that it expects."""

    def __init__(self, username, coordinator=False, email=""):
        self.user = create_user(
            username=username, name=username.title(), password=PASSWORD, email=email
        )
        if coordinator:
            allow_to_coordinate(user=self.user)
        self.client = APIClient()
        self.client.force_login(self.user)

    def call(self, method, url, body=None, status=None, **options):
        response = getattr(self.client, method)(url, body, **options)
        expected = [status] if status else [200, 201, 204]
        assert response.status_code in expected, response.content
        is_json = "json" in response.get("Content-Type", "")
        return json.loads(response.content) if is_json else response.content

    def get(self, url, status=None):
        return self.call("get", url, status=status)

    def post(self, url, status=None, **body):
        return self.call("post", url, body, status)

    def patch(self, url, status=None, **body):
        return self.call("patch", url, body, status)

    def refused(self, url, **body):
        return self.post(url, 409, **body)["detail"]

    def entries(self, round=1, task="rate"):
        lists = [w for w in self.get("/api/worklists/") if (w["round"], w["task"]) == (round, task)]
        return [entry for worklist in lists for entry in worklist["entries"]]

    def urls(self, round=1, task="rate"):
        return [f"/api/readings/{entry['token']}/" for entry in self.entries(round, task)]

    def answer(self, url, values=None, **body):
        self.post(url + "open/")
        return self.post(url + "answers/", values=values or rating(url), **body)

    def read_round(self, round=1, finish=True, **wishes):
        urls = self.urls(round)
        for url in urls:
            self.answer(url, rating(url, **wishes))
        if finish:
            self.post(urls[0] + "finish/")


def letters(url):
    """Each arm's letter. Tests may peek; readers cannot."""
    slots = Slot.objects.filter(assignment__token=url.split("/")[3])
    return dict(slots.values_list("mask__arm__name", "letter"))


def rating(url, prefers="large", **grades):
    slots = letters(url)
    values = {"preferred": slots.get(prefers, "none")} if len(slots) > 1 else {}
    for arm, letter in slots.items():
        grade = grades.get(arm, "none")
        values |= {f"edits.{letter}": grade, f"ready.{letter}": "no" if grade == "major" else "yes"}
    return values


class World:
    """One study, its coordinator and its readers."""

    def __init__(self, coordinator=None, cases=2, readers=1, arms=("small", "large"), **protocol):
        self.coordinator = coordinator or Person("coordinator", coordinator=True)
        self.arms = arms
        sources = [
            {"name": arm, "source": "uploaded", "by_machine": arm == "large"} for arm in arms
        ]
        self.id = self.coordinator.post("/api/studies/", name="Study", arms=sources, **protocol)[
            "id"
        ]
        self.url = f"/api/studies/{self.id}/"
        self.uploads = 0
        self.readers = []
        for _ in range(cases):
            self.add_case()
        for _ in range(readers):
            self.add_reader()

    def upload(self, files, to="cases/", status=None, **fields):
        files = [SimpleUploadedFile(name, content) for name, content in files.items()]
        body = {"files": files, **fields}
        return self.coordinator.call("post", self.url + to, body, status, format="multipart")

    def add_case(self, **fields):
        self.uploads += 1
        reply = self.upload(case_files(1000 * self.id + self.uploads, self.arms), **fields)
        run_jobs()
        return reply["code"]

    def invite(self, **wishes):
        return self.post("invitations/", **wishes)["link"]

    def add_reader(self, reader=None, **account):
        reader = reader or Person(f"reader{self.id}x{len(self.readers) + 1}", **account)
        reader.post(self.invite(), 302)
        self.readers.append(reader)
        return reader

    def get(self, path="", status=None):
        return self.coordinator.get(self.url + path, status)

    def post(self, path, status=None, **body):
        return self.coordinator.post(self.url + path, status, **body)

    def refused(self, path, **body):
        return self.coordinator.refused(self.url + path, **body)

    def only_corrections(self, **plan):
        self.post("rounds/", task="correct", primary=True, **plan)
        self.coordinator.call("delete", self.url + "rounds/1/")
        return self

    def open(self):
        self.post("open/")
        return self

    def unblind(self):
        self.post("unblind/", confirm=True)

    def table(self, name="ratings", query=""):
        return read_csv(self.get(f"{name}.csv{query}"))

    def states(self):
        return {case["code"]: case["state"] for case in self.get("cases/")}


def read_csv(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
