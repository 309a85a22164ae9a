"""Writes this release's fixture: `python -m tests.releases.build`. Run it once, when releasing.

Everything in it is synthetic, its keys too. Later versions must open it, so it never changes.
"""

import json
import os
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

KEPT = ("segjury.sqlite3", "secrets", "presets", "files")


def add_cases(world):
    from tests.world import ball, case_files, nifti, run_jobs

    for number in (1, 2, 3):
        image = np.where(ball(30), 100 + number, -100).astype(np.int16)  # no noise, so it is small
        details = json.dumps({"patient": f"P{number}", "group": "Phantöm"}).encode()
        world.upload(case_files(number) | {"image.nii.gz": nifti(image), "case.json": details})
    run_jobs()


def run_study():
    """Ratings, a panel, a correction and an erased case. Before it, a study that was deleted."""
    from tests.app.corrected import CORRECTED, PANEL, PIN, correct
    from tests.world import World, letters, rating, run_jobs

    world = World(cases=0, readers=2)
    World(world.coordinator, cases=0, readers=0).post("deletion/", confirm="Study")
    add_cases(world)
    world.post("rounds/", kind="panel", washout_days=0)
    world.post("rounds/", task="correct", washout_days=0.000001, due_on="2031-01-31")
    world.open()
    for reader, prefers in zip(world.readers, ("large", "small"), strict=True):
        for url in reader.urls():
            texts = {"comment": "Dome “cut” off,\nby 3 mm", "pins": [PIN]}
            reader.answer(url, rating(url, prefers, small="minor") | texts)
    world.post("rounds/1/close/")
    scribe = world.coordinator
    scribe.post(scribe.urls(2)[0] + "meeting/", attendees=PANEL)
    for url in scribe.urls(2):
        slots = letters(url)
        scribe.answer(url, {f"ready.{slots['large']}": "yes", f"ready.{slots['small']}": "no"})
    world.post("rounds/2/close/")
    world.post("cases/C003/erasure/", confirm="C003")
    url = world.readers[0].urls(3, "correct")[0]
    correct(world.readers[0], url, CORRECTED[next(iter(letters(url)))], 12.5)
    run_jobs("measure")
    world.unblind()
    return world


def fill_site():
    """What a visitor needs to get in."""
    from inference.levelset.library import save_preset
    from inference.levelset.presets import PRESETS
    from tests.signing_in import enrol, signed_in
    from tests.world import PASSWORD

    world = run_study()
    save_preset("ours", replace(PRESETS["paper"], steps=5))
    token = world.coordinator.post("/api/account/tokens/", name="script")["token"]
    key, _ = enrol(signed_in("coordinator"))
    return {"study": world.id, "password": PASSWORD, "token": token, "second_factor": key}


def build(target, home):
    os.environ.update(SEGJURY_HOME=str(home), SEGJURY_MODELS=str(home / "models"))
    os.environ.pop("SEGJURY_DATABASE_URL", None)
    from tests.releases import visit

    visit.start()
    from django.core.cache import cache
    from django.db import connection

    from reviewapp.operations.backup.encryption import Keys
    from reviewapp.operations.backup.saving import back_up
    from reviewapp.operations.machines import found_site

    found_site()
    keys = fill_site()
    record = {"keys": keys, "seen": visit.look(keys)}
    cache.clear()  # of the code that was just used
    target.mkdir(exist_ok=True)
    (target / "site.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    (target / "backup.tar").unlink(missing_ok=True)
    back_up(path=target / "backup.tar", keys=Keys())
    connection.close()
    with closing(sqlite3.connect(home / KEPT[0])) as database:
        database.execute("VACUUM")
    with tarfile.open(target / "home.tar.xz", "w:xz") as archive:
        for name in KEPT:
            archive.add(home / name, name)


if __name__ == "__main__":
    folder = Path(__file__).with_name(version("segjury"))
    with tempfile.TemporaryDirectory() as scratch:
        build(folder, Path(scratch))
    for path in sorted(folder.iterdir()):
        path.chmod(0o644)
        print(f"{path}: {path.stat().st_size // 1000} kB")
    folder.chmod(0o755)
