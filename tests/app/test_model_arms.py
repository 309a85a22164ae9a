"""A site's own models as a study's arms."""

import io
import json
import re
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner

from inference import read_mask
from inference.networks.commands import Command
from inference.networks.registering import add_command, remove_model
from reviewapp.cases.models import Mask
from reviewapp.cases.storage import read_stored
from reviewapp.cli.main import main
from reviewapp.studies.models import Arm
from tests.models import python, write_threshold
from tests.world import World, ball, case_files, nifti, run_jobs, scan

pytestmark = pytest.mark.usefixtures("site")


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path / "models"))
    write_threshold(tmp_path / "models/low")
    write_threshold(tmp_path / "models/high", level=95)
    return tmp_path / "models"


def voxels(arm):
    return read_stored(read_mask, Mask.objects.get(arm__name=arm).voxel_file).array


def problems(world):
    run_jobs()
    return [problem for case in world.get("cases/") for problem in case["problems"]]


def test_two_models_each_make_their_arm_and_feed_their_level_set(models):
    world = World(cases=1, arms=("small",))
    world.post("arms/", name="first", source="network", model="low")
    assert world.post("arms/", name="first LS", source="level_set")["base"] == "first"
    refined = world.post("arms/", name="second LS", source="level_set", model="high")
    assert refined["base"] == "network high (not shown)"
    second = world.post("arms/", name="second", source="network", model="high")
    assert problems(world) == []
    assert np.array_equal(voxels("first"), ball(30))
    assert 0 < voxels("second").sum() < 0.8 * ball(30).sum()
    for arm, model in {"first LS": "low", "second LS": "high"}.items():
        assert Mask.objects.get(arm__name=arm).parent.provenance["model"] == model
    assert Mask.objects.get(arm__name="second").provenance["version"] == second["model_version"]
    assert b"Made by the model high, version" in world.coordinator.get(
        f"/studies/{world.id}/protocol/"
    )

    for arm in Arm.objects.filter(source="network"):
        world.coordinator.call("delete", f"{world.url}arms/{arm.pk}/")
    assert Arm.objects.filter(compared=False).count() == 2
    assert "several networks" in world.refused("arms/", name="x", source="level_set")
    assert "is taken" in world.refused("arms/", name="network (not shown)", source="uploaded")


def test_the_web_can_only_pick_a_registered_name(models, tmp_path):
    add_command("theirs", Command(("secret-program", "{image}", "{mask}")), ["MR"])
    (models / "broken").mkdir()
    (models / "broken/card.json").write_text("{")
    world = World(cases=0)
    listed = world.coordinator.get("/api/models/")
    assert [each["name"] for each in listed] == ["leuven-liver", "high", "low", "theirs"]
    assert not re.search(f"secret|{tmp_path}", json.dumps(listed))
    world.readers[0].get("/api/models/", 404)
    world.coordinator.post("/api/models/", 405)
    write_threshold(tmp_path / "outside")
    for model in ("../outside", str(models)[-50:], "broken"):
        assert "There is no model" in world.refused(
            "arms/", name="x", source="network", model=model
        )
    assert "Only a network" in world.refused("arms/", name="x", source="uploaded", model="low")
    world.post("arms/", name="one", source="network", model="low")
    assert "already the network" in world.refused("arms/", name="x", source="network", model="low")


def test_a_worker_without_that_very_model_says_so(models, tmp_path, monkeypatch):
    world = World(cases=1, arms=("small",))
    world.post("arms/", name="ours", source="network", model="low")
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path / "worker"))
    assert "low is not registered on the worker's machine" in problems(world)[0]
    write_threshold(tmp_path / "worker/low", cutoff=0.4)
    world.post("cases/C001/retry/")
    assert "this arm uses version" in problems(world)[0]
    write_threshold(tmp_path / "worker/low")
    world.post("cases/C001/retry/")
    assert problems(world) == []
    world.add_case(modality="MR")
    assert problems(world) == ["Mask ours: the model low is for CT, and this scan is MR"]


def test_an_arm_without_a_version_keeps_that_of_its_first_mask(models):
    world = World(cases=1, arms=("small",))
    world.post("arms/", name="ours", source="network", model="low")
    Arm.objects.update(model_version="")
    assert problems(world) == []
    write_threshold(models / "low", level=1)
    world.add_case()
    assert "this arm uses version" in problems(world)[0]


def test_what_a_command_prints_reaches_no_page_or_log(models, caplog, capfd):
    talker = python("raise SystemExit('Jane Doe')", "{image}", "{mask}")
    add_command("theirs", Command(talker), ["CT"])
    world = World(cases=1, arms=("small",))
    world.post("arms/", name="theirs", source="network", model="theirs")
    assert problems(world) == ["Mask theirs: the model's command failed with exit status 1"]
    assert "Jane" not in caplog.text + "".join(capfd.readouterr())


def test_a_scan_that_was_exported_and_trained_on_is_known_again(models, tmp_path):
    first = World(cases=0, readers=0)
    fractions = (scan(1) * np.float64(1.001))[::-1].transpose(2, 0, 1)
    turned = np.array([[0, -3, 0, 141], [0, 0, 3, 0], [6, 0, 0, 0], [0, 0, 0, 1.0]])
    original = {**case_files(1), "image.nii.gz": nifti(fractions, turned)}
    first.upload(original)
    run_jobs()
    first.open().unblind()
    archive = first.coordinator.client.get(first.url + "case-folders.zip").getvalue()
    zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path / "export")
    adding = f"models add {models / 'low'} --name ours --trained-on {tmp_path / 'export'}"
    assert CliRunner().invoke(main, adding).exit_code == 0

    world = World(first.coordinator, cases=1, readers=0, arms=("small",))
    world.upload(original)
    world.upload({**original, "image.nii.gz": (tmp_path / "export/C001/image.nii.gz").read_bytes()})
    world.post("arms/", name="other", source="network", model="low")
    world.post("arms/", name="refined", source="level_set", model="ours")
    run_jobs()
    remove_model("ours")  # the masks remember
    cases = world.get("cases/")
    assert [case["trained_arms"] for case in cases] == [[], ["refined"], ["refined"]]
    assert "This scan was used to train the arm “refined”." in cases[1]["flags"]

    def overview():
        return world.coordinator.get(f"/studies/{world.id}/").decode()

    assert "2 of 3 cases were used to train the arm “refined”" in overview()
    world.post("cases/C003/exclusion/", reason="Training case")
    assert "1 of 2 cases was used to train" in overview()

    reader = world.add_reader()
    world.open()
    urls = [url + part for url in reader.urls() for part in ("", "contours/")]
    urls += [url.replace("/api/readings/", "/read/") for url in reader.urls()]
    received = str([reader.get(url) for url in ("/", "/api/worklists/", *urls)])
    assert not re.search(r"train|\bours\b|refined", received)

    world.unblind()
    results = world.coordinator.get(f"/studies/{world.id}/results/").decode()
    assert results.count("1 of 2 cases was used to train the arm “refined”") == 2  # lead, conduct
