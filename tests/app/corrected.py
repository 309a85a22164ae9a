"""A study like the MR study: a panel's verdicts, then timed corrections."""

import base64
from datetime import timedelta

from django.db.models import F

from reviewapp.corrections.models import Sitting
from tests.world import World, ball, case_files, letters, nifti, run_jobs, snapshot

PANEL = [{"name": "One", "specialty": "surgeon"}, {"name": "Two", "specialty": "radiologist"}]
PIN = {"point": [30, 29, 10], "reason": "leak", "text": "Into the <b>heart</b>"}
REFERENCE, LESION = ball(30), ball(9, centre=(38, 20, 8))
CORRECTED = {"small": ball(28), "large": ball(32, centre=(32, 20, 8))}
MINUTES = {"small": 18, "large": 16}


def correct(reader, url, mask, minutes):
    key = reader.post(url + "sittings/")["sitting"]
    Sitting.objects.filter(key=key).update(started_at=F("started_at") - timedelta(hours=1))
    end = 60_000 + round(60_000 * minutes)
    work = {"snapshot": base64.b64encode(snapshot(mask)).decode(), "snapshot_number": 1}
    events = [
        {"number": 1, "at_ms": 0, "kind": "open"},
        {"number": 2, "at_ms": 60_000, "kind": "change"},
    ]
    reader.post(url + "work/", sitting=key, now_ms=end, events=events, **work)
    reader.post(url + "accept/", sitting=key, at_ms=end)


def corrected_study(cases=2, left_undone=1, **protocol):
    """Still blind. The corrector leaves the last of their work undone."""
    world = World(cases=0, design="panel", **protocol)
    for seed in range(cases):
        others = {"reference.nii.gz": nifti(REFERENCE), "lesion.nii.gz": nifti(LESION)}
        world.upload(case_files(seed) | others | {"case.json": b'{"group": "HCC"}'})
    run_jobs()
    world.post("rounds/", task="correct", washout_days=0)
    scribe, (reader,) = world.open().coordinator, world.readers
    scribe.post(scribe.urls()[0] + "meeting/", attendees=PANEL)
    for url in scribe.urls():
        slots = letters(url)
        verdicts = {f"ready.{slots['large']}": "yes", f"ready.{slots['small']}": "no"}
        scribe.answer(url, verdicts | {"pins": [PIN | {"contour": slots["large"]}]})
    world.post("rounds/1/close/")
    urls = reader.urls(2, "correct")
    for url in urls[: len(urls) - left_undone]:
        (arm,) = letters(url)
        correct(reader, url, CORRECTED[arm], MINUTES[arm])
    return world
