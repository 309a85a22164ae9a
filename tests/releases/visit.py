"""Opens the site in SEGJURY_HOME as its users would, and prints what they get.

`python -m tests.releases.visit SITE.json`
"""

import gzip
import hashlib
import io
import json
import sys
import zipfile
from pathlib import Path

import nibabel

TABLES = ("ratings", "panel", "times", "geometry")


def start():
    from django.test.utils import setup_test_environment

    from reviewapp.cli.site import prepare

    prepare()
    setup_test_environment()


def sign_in(keys):
    from tests.signing_in import code_for, is_in, signed_in

    client = signed_in("coordinator", keys["password"])
    assert not is_in(client), "the second factor was not asked for"
    prompt = client.post("/sign-in/", {"login": "coordinator", "password": keys["password"]}).url
    client.post(prompt, {"code": code_for(keys["second_factor"], 30)})
    assert is_in(client)
    return client


def voxels_in(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    names = [name for name in archive.namelist() if name.endswith(".nii.gz")]
    images = {n: nibabel.Nifti1Image.from_bytes(gzip.decompress(archive.read(n))) for n in names}
    return {
        name: hashlib.sha256(image.get_fdata().tobytes() + image.affine.tobytes()).hexdigest()
        for name, image in images.items()
    }


def look(keys):
    from django.test import Client

    from inference.levelset.library import find_preset
    from tests.world import read_csv

    browser, url = sign_in(keys), f"/api/studies/{keys['study']}/"
    script = Client(headers={"Authorization": f"Bearer {keys['token']}"})
    for page in ("", "protocol/", "cases/", "people/", "results/cases/C001/"):
        assert browser.get(url.removeprefix("/api") + page).status_code == 200, page
    found = script.post(url + "find-patient/", {"patient_id": "P2"}, "application/json")
    plan = ("number", "kind", "task", "washout_days", "due_on")
    return {
        "tables": {n: read_csv(script.get(f"{url}{n}.csv?free_text=true").content) for n in TABLES},
        "voxels": voxels_in(b"".join(browser.get(url + "case-folders.zip"))),
        "rounds": [[each[name] for name in plan] for each in script.get(url).json()["rounds"]],
        "patient": found.json()["codes"],
        "preset_steps": find_preset("ours").steps,
    }


def carry_on():
    """The site takes new work, and all of its log still verifies."""
    from reviewapp.accounts.models import User
    from reviewapp.audit.models import Entry
    from reviewapp.coordination.setup import start_study
    from reviewapp.operations.evidence.verification import verify

    used = set(Entry.objects.values_list("study_id", flat=True))
    assert start_study(by=User.objects.get(username="coordinator"), name="Next").pk not in used
    found = verify()
    assert found.problems == []
    assert min(found.checked[kind] for kind in ("block", "submission", "correction", "folder")) > 0


if __name__ == "__main__":
    start()
    seen = look(json.loads(Path(sys.argv[1]).read_text())["keys"])
    carry_on()
    print(json.dumps(seen))
