import gzip
import json

import numpy as np
import pytest
from django.apps import apps
from django.core import serializers
from django.core.files.storage import default_storage

from inference import read_mask
from reviewapp.cases import handlers
from reviewapp.cases.models import Case, Mask
from reviewapp.jobs import leases
from reviewapp.jobs.models import Job
from tests.world import AFFINE, World, ball, case_files, nifti, run_jobs

pytestmark = pytest.mark.usefixtures("site")

FAR_AWAY = AFFINE + np.outer([1, 0, 0, 0], [0, 0, 0, 5000])


def stored_mask(arm):
    mask = Mask.objects.filter(arm__name=arm).latest("pk")
    return read_mask(default_storage.path(mask.voxel_file)).array


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_each_bad_file_gets_one_line_and_the_other_cases_go_on(settings):
    world = World(cases=0)
    good = case_files(1)
    world.upload({**good, "image.nii.gz": good["image.nii.gz"][:9000]})
    world.upload({**good, "image.nii.gz": b"Dear colleague"})
    world.upload({**good, "small.nii.gz": nifti(ball(20), FAR_AWAY)})
    world.upload({name: good[name] for name in ("image.nii.gz", "large.nii.gz")})
    world.add_case()
    cases = world.get("cases/")
    assert [case["state"] for case in cases] == ["blocked"] * 4 + ["ready"]
    causes = ["Scan: the file is cut short", "Scan: this is not", "misses its scan", "no file"]
    for case, cause in zip(cases, causes, strict=False):
        (line,) = case["problems"]
        assert cause in line
    assert "C001, C002, C003, C004 must be fixed" in world.refused("open/")

    world.upload({"image.nii.gz": good["image.nii.gz"]}, "cases/C001/files/")
    world.upload({"small.nii.gz": good["small.nii.gz"]}, "cases/C004/files/")
    assert "still being prepared" in world.refused("open/")
    run_jobs()
    world.post("cases/C002/exclusion/", 400, reason=" ")
    for code in ("C002", "C003"):
        world.post(f"cases/{code}/exclusion/", reason="No usable file")
    assert len(world.open().readers[0].entries()) == 3
    assert not files_in(settings.HOME / "staging")


def test_nothing_of_an_upload_s_names_or_headers_is_kept(settings):
    world = World(cases=0)
    files = {
        **case_files(1, description="MARKER"),
        "MARKER.txt": b"MARKER",
        "case.json": json.dumps({"Patient": "MARKER", "modality": "ct", "group": "HCC"}).encode(),
    }
    assert world.upload(files)["unused"] == ["MARKER.txt"]
    world.upload({**files, "large.nii.gz": nifti(ball(20), FAR_AWAY, "MARKER")})
    run_jobs()
    rows = [row for model in apps.get_models() for row in model.objects.all()]
    assert "MARKER" not in serializers.serialize("json", rows)
    stored = files_in(settings.HOME / "files") + files_in(settings.HOME / "staging")
    assert len(stored) > 5
    for path in stored:
        content = path.read_bytes()
        assert b"MARKER" not in (
            gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content
        )
        assert path.stat().st_mode & 0o077 == 0
    first, second = Case.objects.all()
    assert (first.group, first.modality) == ("HCC", "CT")
    assert first.patient_hash == second.patient_hash != ""
    assert world.get("cases/")[1]["same_scan_as"] == "C001"


def test_a_cropped_mask_in_another_axis_order_and_letter_case_lands_in_place():
    world = World(cases=0)
    moved = AFFINE @ [[0, 0, -1, 45], [0, 1, 0, 5], [1, 0, 0, 2], [0, 0, 0, 1]]
    stored = ball(24)[45:10:-1, 5:, 2:].transpose(2, 1, 0)
    files = case_files(1, ["large"])
    world.upload({**files, "SMALL.NII.GZ": nifti(stored, moved)})
    run_jobs()
    assert np.array_equal(stored_mask("small"), ball(24))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"small.nii.gz": b"x"}, "There is no scan"),
        ({"image.nii.gz": b"x", "Image.nii": b"x"}, "Two files"),
        ({"image.nii.gz": b"x", "case.json": b"[" * 50_000}, "not a JSON object"),
        ({"image.nii.gz": b"x", "case.json": b'{"modality": "PET"}'}, "CT or MR"),
    ],
)
def test_an_ambiguous_folder_is_refused_and_leaves_nothing(files, cause, settings):
    world = World(cases=0)
    assert cause in world.upload(files, status=409)["detail"]
    assert not world.get("cases/")
    assert not files_in(settings.HOME / "staging")


def test_a_job_that_crashed_can_be_tried_again(monkeypatch):
    world = World(cases=0)
    with monkeypatch.context() as broken:
        broken.setattr(handlers, "encode_contour", lambda mask: bytearray(2**60))
        world.add_case()
    assert "Unexpected MemoryError" in world.get("cases/")[0]["problems"][0]
    world.post("cases/C001/retry/")
    run_jobs()
    assert world.states() == {"C001": "ready"}
    assert "nothing to try again" in world.refused("cases/C001/retry/")


def test_a_level_set_follows_its_base_when_that_is_replaced():
    world = World(cases=1)
    world.post("arms/", name="refined", source="level_set", base="small")
    run_jobs()
    first = Mask.objects.get(arm__name="refined")
    assert first.parent.arm.name == "small"
    assert first.provenance["preset"]
    assert first.provenance["software"].startswith("segjury ")
    world.upload({"small.nii.gz": nifti(ball(12, (10, 10, 8)))}, "cases/C001/files/")
    run_jobs()
    assert stored_mask("refined")[10, 10, 8]
    assert not stored_mask("refined")[30, 20, 8]
    world.open()
    world.upload({"small.nii.gz": nifti(ball(9))}, "cases/C001/files/", status=409)


def test_a_result_for_a_case_excluded_meanwhile_is_dropped(monkeypatch, settings):
    world = World(cases=0)
    world.upload(case_files(1))

    def exclude_meanwhile(image):
        world.post("cases/C001/exclusion/", reason="Wrong patient")
        return "0"

    monkeypatch.setattr(handlers, "fingerprint", exclude_meanwhile)
    leases.run(Job.objects.get(kind="step").pk)
    assert Case.objects.get().folder == ""
    assert not files_in(settings.HOME / "files")


def test_a_follow_up_study_shares_the_cases_without_importing_them():
    world = World(cases=2, arms=("small", "large", "tiny"))
    world.post("cases/C002/exclusion/", reason="Motion")
    first = world.id
    follow_up = world.post("follow-up/", name="Panel", design="panel")
    world.url = f"/api/studies/{follow_up['id']}/"
    assert world.states() == {"C001": "ready"}
    assert follow_up["rounds"][0]["kind"] == "panel"
    world.coordinator.call("delete", f"{world.url}arms/{follow_up['arms'][2]['id']}/")
    assert not Mask.objects.filter(case__study=follow_up["id"], arm__name="tiny")
    assert all(default_storage.exists(m.voxel_file) for m in Mask.objects.filter(case__study=first))
    assert len(world.open().coordinator.entries()) == 1


def test_the_network_is_hidden_while_only_a_level_set_needs_it():
    world = World(cases=0, arms=("small",))
    refined = world.post("arms/", name="refined", source="level_set")
    assert [arm["compared"] for arm in world.get()["arms"]] == [True, False, True]
    network = world.post("arms/", name="network", source="network")
    assert [arm["name"] for arm in world.get()["arms"]] == ["small", "network", "refined"]
    for arm in (network, refined):
        world.coordinator.call("delete", f"{world.url}arms/{arm['id']}/")
    assert [arm["name"] for arm in world.get()["arms"]] == ["small"]
    assert "at least two arms" in world.refused("open/")
    assert "is taken" in world.refused("arms/", name="Image", source="uploaded")
