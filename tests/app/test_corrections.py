import gzip
from base64 import b64decode, b64encode
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import nibabel
import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F

from inference import read_mask
from reviewapp.allocation.models import Assignment
from reviewapp.cases.models import Exposure, Mask
from reviewapp.corrections import services, tools
from reviewapp.corrections.models import Correction, Sitting, ToolRun
from reviewapp.jobs.models import Job
from tests.world import (
    AFFINE,
    RADII_MM,
    World,
    ball,
    letters,
    nifti,
    run_jobs,
    snapshot,
    tool_request,
)

pytestmark = pytest.mark.usefixtures("site")


class Tab:
    """One sitting, which by the server's clock began an hour ago."""

    def __init__(self, reader, url):
        self.reader, self.url, self.events, self.saves = reader, url, 0, 0
        self.opened = reader.post(url + "sittings/")
        self.key = self.opened["sitting"]
        Sitting.objects.update(started_at=F("started_at") - timedelta(hours=1))

    def work(self, mask=None, now_s=0, **events):
        numbered = enumerate(events.items(), self.events + 1)
        listed = [{"number": n, "kind": kind, "at_ms": 1000 * at} for n, (kind, at) in numbered]
        self.events, self.saves = self.events + len(events), self.saves + 1
        body = {"sitting": self.key, "now_ms": 1000 * now_s, "events": listed}
        if mask is not None:
            body |= {"snapshot": b64encode(snapshot(mask)).decode(), "snapshot_number": self.saves}
        return body

    def save(self, *mask, status=None, **more):
        return self.reader.post(self.url + "work/", status, **self.work(*mask, **more))

    def accept(self, at_s=0, status=None):
        return self.reader.post(self.url + "accept/", status, sitting=self.key, at_ms=1000 * at_s)


@pytest.fixture
def world():
    return World(cases=1).only_corrections().open()


@pytest.fixture
def tab(world):
    return Tab(world.readers[0], world.readers[0].urls(1, "correct")[0])


def voxels(mask):
    return read_mask(default_storage.path(mask.voxel_file)).array


def original(url):
    (arm,) = letters(url)
    return ball(RADII_MM[arm])


def upload(tab, content, name="mine.nii.gz", status=None, minutes="12.5"):
    body = {"mask": SimpleUploadedFile(name, content), "minutes": minutes}
    return tab.reader.call("post", tab.url + "outside/", body, status, format="multipart")


@pytest.mark.parametrize(("fixed", "first"), [(False, [2, 2]), (True, [4])])
def test_a_crossover_starts_half_the_cases_with_each_arm(fixed, first):
    world = World(cases=4, readers=2, fixed_order=fixed).only_corrections().open()
    for reader in world.readers:
        entries, urls = reader.entries(1, "correct"), reader.urls(1, "correct")
        assert [bool(entry["wait"]) for entry in entries] == [False] * 4 + [True] * 4
        assert list(Counter(arm for url in urls[:4] for arm in letters(url)).values()) == first


def test_the_second_arm_waits_for_the_first_and_then_five_weeks(world, tab):
    second = tab.reader.urls(1, "correct")[1]
    assert "comes first" in tab.reader.refused(second + "sittings/")
    tab.accept()
    assert "accepted" in tab.reader.refused(tab.url + "sittings/")
    Exposure.objects.update(last_at=F("last_at") - timedelta(days=34))
    assert "washout" in tab.reader.refused(second + "sittings/")
    Exposure.objects.update(last_at=F("last_at") - timedelta(days=1))
    assert Tab(tab.reader, second).opened["snapshot"] is None
    assert letters(second).keys() != letters(tab.url).keys()


def test_a_case_is_rated_before_it_is_corrected():
    world = World(cases=1, corrections=True)
    world.coordinator.patch(world.url + "rounds/2/", washout_days=0)
    (reader,) = world.open().readers
    url = reader.urls(2, "correct")[0]
    assert reader.refused(url + "sittings/") == "Finish round 1 first."
    reader.post(reader.urls()[0] + "sittings/", 404)
    reader.read_round()
    Tab(reader, url)
    assert "not rated" in reader.refused(url + "answers/", values={})
    world.coordinator.patch(world.url, 409, primary_time="active")


def test_accepting_stores_a_new_version_and_leaves_the_original(tab):
    edited = original(tab.url)
    edited[2:5, 2:6, 3:5] = True
    tab.save(edited, now_s=100, open=1, change=11)
    assert tab.accept(71) == tab.accept(90) == {"late": False}
    run_jobs()
    correction = Correction.objects.get()
    assert (correction.from_first_change_ms, correction.from_opening_ms) == (60_000, 70_000)
    assert np.array_equal(voxels(correction.mask), edited)
    assert np.array_equal(voxels(correction.mask.parent), original(tab.url))
    assert correction.sizes["added_ml"] == pytest.approx(24 * 54 / 1000)
    assert (correction.sizes["removed_ml"], correction.sizes["slices_touched"]) == (0, 2)
    tab.save(ball(9), status=409)


def test_accepting_without_an_edit_is_a_time_of_zero(tab):
    tab.save(now_s=30, open=0)
    tab.accept(30)
    run_jobs()
    correction = Correction.objects.get()
    assert (correction.from_first_change_ms, correction.from_opening_ms) == (0, 30_000)
    assert np.array_equal(voxels(correction.mask), original(tab.url))


def test_a_resumed_draft_and_repeated_requests_count_nothing_twice(tab):
    first, second = tab.work(ball(10), 20, open=0, change=5), tab.work(ball(15), 30, input=29)
    for body in (first, second, first, second):
        tab.reader.post(tab.url + "work/", **body)
    resumed = Tab(tab.reader, tab.url)
    assert b64decode(resumed.opened["snapshot"]) == snapshot(ball(15))
    resumed.save(now_s=12, open=2)
    resumed.accept(12)
    assert Correction.objects.get().from_first_change_ms == 35_000


def test_a_reader_s_racing_clock_cannot_outrun_the_server_s(tab):
    tab.save(ball(10), now_s=10**6, open=0, change=0)
    tab.accept(10**6)
    assert Correction.objects.get().from_first_change_ms == pytest.approx(3_600_000, abs=60_000)


def test_a_second_tab_cannot_overwrite_the_first(tab):
    other = Tab(tab.reader, tab.url)
    tab.save(ball(10))
    assert "another tab" in other.save(ball(20), status=409)["detail"]
    other.accept(status=409)
    tab.accept()
    run_jobs()
    assert np.array_equal(voxels(Correction.objects.get().mask), ball(10))


def test_a_damaged_snapshot_is_refused_and_the_last_one_stays(tab):
    tab.save(ball(10))
    body = {**tab.work(ball(20)), "snapshot": b64encode(snapshot(ball(20))[:-9]).decode()}
    assert "damaged" in tab.reader.post(tab.url + "work/", 400, **body)["detail"]
    assert b64decode(Tab(tab.reader, tab.url).opened["snapshot"]) == snapshot(ball(10))


def test_work_after_unblinding_is_stored_as_late(world, tab):
    world.unblind()
    tab.save(ball(10))
    assert tab.accept() == {"late": True}
    assert world.get("progress/")[0]["answered"] == 0


def test_work_in_another_program_is_self_reported(tab):
    downloaded = tab.reader.client.get(tab.url + "mask.nii.gz").getvalue()
    mask = nibabel.Nifti1Image.from_bytes(gzip.decompress(downloaded))
    assert np.array_equal(mask.get_fdata(), original(tab.url))
    far_away = AFFINE + np.outer([1, 0, 0, 0], [0, 0, 0, 5000])
    assert "misses its scan" in upload(tab, nifti(ball(12), far_away), status=400)["detail"]
    assert "must end in" in upload(tab, b"x", "mask.stl", 400)["detail"]
    upload(tab, nifti(ball(12)), status=400, minutes="nan")
    assert "is empty" in upload(tab, nifti(ball(0)), status=400)["detail"]
    assert "not overlap" in upload(tab, nifti(ball(7, (3, 3, 3))), status=400)["detail"]
    flipped = AFFINE @ [[-1, 0, 0, 47], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    upload(tab, nifti(ball(12)[::-1], flipped))
    run_jobs()
    correction = Correction.objects.get()
    assert (correction.self_reported_minutes, correction.from_first_change_ms) == (12.5, None)
    assert np.array_equal(voxels(correction.mask), ball(12))
    tab.accept(status=409)


def use_tool(tab, name, status=None):
    body, options = tool_request(ball(20)), {"content_type": "application/octet-stream"}
    return tab.reader.call("post", f"{tab.url}tools/{name}/", body, status, **options)


def test_a_tool_goes_to_the_interactive_queue_and_leaves_nothing_behind(tab, monkeypatch):
    queues = []
    monkeypatch.setattr(tools, "_wait_for", lambda job: queues.append(job.queue))
    use_tool(tab, "fill-holes")
    assert queues == ["interactive"]
    assert not ToolRun.objects.exists()
    assert not Job.objects.filter(kind="tool").exists()


def test_a_tool_says_why_it_gave_nothing(tab, monkeypatch):
    assert "does not allow" in use_tool(tab, "snap", 409)["detail"]
    use_tool(tab, "unknown", 404)
    monkeypatch.setattr(tools, "PATIENCE_S", 0.05)
    assert "interactive worker" in use_tool(tab, "fill-holes", 409)["detail"]


def test_a_correction_waits_for_the_panel_but_not_for_a_round_added_since_it_was_opened():
    world = World(cases=1, design="panel", required_specialties=[], corrections=True).open()
    (reader,), (panel,) = world.readers, world.coordinator.urls()
    url = reader.urls(2, "correct")[0]
    assert "verdict first" in reader.refused(url + "sittings/")
    attendees = [{"name": name, "specialty": "other"} for name in ("One", "Two")]
    world.coordinator.post(panel + "meeting/", attendees=attendees)
    world.coordinator.answer(panel, {"ready.A": "yes", "ready.B": "no"})
    tab = Tab(reader, url)
    world.post("rounds/", washout_days=120)
    tab.accept()


def test_a_case_half_done_by_a_withdrawn_corrector_goes_to_another():
    world = World(cases=1, readers_per_case=1).only_corrections().open()
    Tab(world.readers[0], world.readers[0].urls(1, "correct")[0]).accept()
    other = world.add_reader()
    assert other.entries(1, "correct") == []
    world.post("readers/R1/withdraw/", reason="Moved away")
    assert len(other.entries(1, "correct")) == 2


def test_a_follow_up_study_gets_no_corrections(world, tab):
    tab.accept()
    run_jobs()
    follow_up = world.post("follow-up/", name="Again")
    assert not Mask.objects.filter(case__study=follow_up["id"], kind="correction").exists()


def test_opening_while_another_tab_saves_does_not_deadlock(tab):
    def in_turn(act):
        for _ in range(12):
            act(
                assignment=Assignment.objects.get(token=tab.url.split("/")[3]), user=tab.reader.user
            )
        connection.close()

    events = [{"number": 1, "at_ms": 0, "kind": "input"}]
    work = {
        "sitting": tab.key,
        "now_ms": 0,
        "events": events,
        "snapshot": None,
        "snapshot_number": 0,
    }
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(in_turn, [services.open_sitting, partial(services.save_work, **work)]))
    assert Sitting.objects.count() == 13
