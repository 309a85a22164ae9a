"""The promise: nothing that a reader receives depends on which arm a mask came from."""

import gzip
import json
import re
from itertools import product

import pytest
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from rest_framework.test import APIClient

from reviewapp.cases.models import Mask, Step
from reviewapp.corrections.models import Sitting
from reviewapp.studies.models import Study
from tests.endpoints import METHODS, routes
from tests.world import World, ball, case_files, nifti, rating, run_jobs, tool_request

pytestmark = pytest.mark.usefixtures("site")

PANEL = [{"name": "One", "specialty": "surgeon"}, {"name": "Two", "specialty": "radiologist"}]
CHANGE = {"writer": "tab", "number": 1, "edits": [{"field": "comment", "base": None, "value": "x"}]}
SITTING = "a" * 32


def every_url(world, tokens):
    """A new kind of URL parameter fails here until it is given values to try."""
    study = world.get()
    values = {
        "token": tokens,
        "study_id": [world.id],
        "index": [0, 99],
        "kind": ["individual"],
        "table": ["ratings", "panel"],
        "code": ["C001", "R1"],
        "number": [1],
        "arm_id": [study["arms"][0]["id"]],
        "question_id": [study["questions"][-1]["id"]],
        "invitation_id": [world.invitation["id"]],
        "secret": [world.invitation["link"].split("/")[-2]],
        "token_id": [1],
        "account_id": [world.coordinator.user.pk],
        "import_id": [world.post("imports/", files=[{"name": "MARKER", "size": 1}])["id"]],
        "figure": ["votes"],
        "suffix": ["svg"],
        "mask_id": [Mask.objects.earliest("pk").pk],
        "tool": ["fill-holes"],
        "part": ["scan", "mask"],
    }
    for route in routes():
        for chosen in product(*(values[parameter] for parameter in route.parameters)):
            yield route.name, route.url(dict(zip(route.parameters, chosen, strict=True)))


def request_for(name):
    """A body that the endpoint accepts, and how it is sent."""
    mask = ball(20)
    if name == "api-tool":
        return {"data": tool_request(mask), "content_type": "application/octet-stream"}
    if name == "api-outside":
        upload = SimpleUploadedFile("mask.nii.gz", nifti(mask))
        return {"data": {"mask": upload, "minutes": 3}, "format": "multipart"}
    bodies = {
        "api-finish": {"leave_unanswered": True},
        "api-work": {"sitting": SITTING, "now_ms": 0},
        "api-accept": {"sitting": SITTING, "at_ms": 0},
        "api-answers": {"values": {"unreadable": "Motion"}},
        "api-changes": {"changes": [CHANGE]},
        "api-meeting": {"attendees": PANEL},
    }
    return {"data": bodies.get(name, {})}


def everything_received(person, urls):
    """Each request is undone, so that none changes what the next one gets."""
    received, client = {}, APIClient()
    for (name, url), method in product(urls, METHODS):
        cache.clear()  # the rate limits
        client.cookies.clear()
        client.cookies["sessionid"] = person.client.cookies["sessionid"].value
        with transaction.atomic():
            response = getattr(client, method)(url, **request_for(name) if method == "post" else {})
            transaction.set_rollback(True)
        body = response.getvalue()
        if body.startswith(b"\x1f\x8b"):
            body += gzip.decompress(body)
        body = re.sub(rb"(csrfmiddlewaretoken\W+value|\"sitting)\W+\w+", b"", body)
        headers = {key: value for key, value in response.items() if key != "Expires"}
        received[method, url] = (response.status_code, headers, body)
    return received


@pytest.fixture
def world(tools_run_at_once):
    """A reader with every kind of assignment, in every state."""
    arms = ("small MARKER", "large")
    world = World(cases=0, readers=1, arms=arms, ask_machine=True, show_differences=True)
    world.post("questions/", text="Image quality", kind="scale", scope="case", required=False)
    world.post("rounds/", kind="panel", scribe="R1")

    def add_case(seed):
        details = json.dumps({"patient": "MARKER", "group": "MARKER"}).encode()
        files = {**case_files(seed, arms, "MARKER"), "case.json": details, "MARKER.nii": b""}
        world.upload({**files, "lesion.nii.gz": files["large.nii.gz"]}, author="MARKER")
        run_jobs()

    add_case(1)
    (reader,) = world.open().readers
    finished = reader.entries()
    reader.read_round()
    add_case(2)
    add_case(3)
    world.post("admit/")
    world.post("rounds/", washout_days=7)
    reader.answer(reader.urls()[0])
    reader.post(reader.urls(2)[0] + "meeting/", attendees=PANEL)
    lists = reader.get("/api/worklists/")
    assert len(lists) == 4
    entries = finished + [entry for each in lists for entry in each["entries"]]

    corrections = World(world.coordinator, cases=1, readers=0, arms=arms)
    corrections.add_reader(reader)
    corrections.only_corrections().open()
    reader.post(reader.urls(1, "correct")[0] + "sittings/")
    Sitting.objects.update(key=SITTING)
    entries += reader.entries(1, "correct")
    world.tokens = [entry["token"] for entry in entries]
    world.invitation = world.post("invitations/")
    return world


def relabel_the_arms():
    """Each slot keeps its mask and token, but every mask now belongs to the other arm."""
    for study in Study.objects.all():
        first, second = study.arms.all()
        spare = study.arms.create(name="spare", by_machine=False)
        for model in (Mask, Step):
            for old, new in ((first, spare), (second, first), (spare, second)):
                model.objects.filter(arm=old).update(arm=new)
        spare.delete()


def test_swapping_the_arms_changes_no_byte_and_no_marker_reaches_a_reader(world, monkeypatch):
    monkeypatch.setattr("allauth.mfa.totp.internal.auth.generate_totp_secret", lambda: "A" * 32)
    (reader,) = world.readers
    urls = list(every_url(world, world.tokens))
    before = everything_received(reader, urls)
    relabel_the_arms()
    after = everything_received(reader, urls)
    for request in before:
        assert before[request] == after[request], request

    served = {name for (name, url), m in product(urls, METHODS) if before[m, url][0] < 300}
    assert {route.name for route in routes() if "token" in route.parameters} <= served
    for request, (status, headers, body) in before.items():
        assert status < 500, request
        assert b"marker" not in (str(headers).encode() + body).lower(), request
        assert not re.search(rb"\bC00\d\b", body), request
        assert "no-store" in headers["Cache-Control"]
        assert not {"ETag", "Last-Modified"} & set(headers)


def test_the_swap_test_notices_a_leak(world, monkeypatch):
    monkeypatch.setattr("reviewapp.allocation.models.Slot._meta.ordering", ["mask__arm"])
    urls = [("", world.readers[0].urls()[0] + "contours/")]
    before = everything_received(world.readers[0], urls)
    relabel_the_arms()
    assert everything_received(world.readers[0], urls) != before


def test_someone_elses_token_looks_like_an_unknown_one():
    reader, other = World(cases=1, readers=2).open().readers
    assert other.get(reader.urls()[0], 404) == other.get(f"/api/readings/{'0' * 32}/", 404)


def test_a_coordinator_sees_progress_only_until_a_release_or_unblinding():
    world = World(cases=1).open()
    world.post("rounds/")
    (reader,) = world.readers
    reader.read_round()
    reader.answer(reader.urls(2)[0], rating(reader.urls(2)[0], "small"))
    for path in ("results/", "ratings.csv", "panel.csv"):
        assert "still blind" in world.get(path, 409)["detail"]
    assert b"still blind" in world.coordinator.get(f"/studies/{world.id}/results/")
    assert "still open" in world.refused("rounds/1/release/")
    world.post("rounds/1/close/")
    world.get("ratings.csv", 409)
    world.post("rounds/1/release/")
    assert {row["round"] for row in world.table()} == {"1"}
    assert b"released" in world.coordinator.get(f"/studies/{world.id}/results/")
