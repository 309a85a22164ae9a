from dataclasses import asdict, replace

import pytest

from inference.levelset.library import save_preset
from inference.levelset.presets import PRESETS
from reviewapp.cases.models import Mask
from tests.world import World, run_jobs

pytestmark = pytest.mark.usefixtures("site")


def test_an_arm_names_a_saved_preset_and_its_masks_record_it(tmp_path, monkeypatch):
    monkeypatch.setattr("inference.levelset.library.home", lambda: tmp_path)
    saved = replace(PRESETS["paper"], steps=5, plane="coronal")
    save_preset("ours", saved)
    world = World(cases=1)
    arm = {"source": "level_set", "base": "small"}
    assert world.post("arms/", name="usual", **arm)["preset"] == "volume"
    assert world.post("arms/", name="tuned", preset="ours", **arm)["preset"] == "ours"
    run_jobs()
    record = Mask.objects.get(arm__name="tuned").provenance
    assert (record["preset"], record["device"]) == ("ours", "cpu")
    assert record["parameters"] == asdict(saved)
    assert Mask.objects.get(arm__name="usual").provenance["device"] in ("cpu", "cuda")
    assert "volume, paper, ours" in world.refused("arms/", name="x", preset="theirs", **arm)
    assert "Only a level set" in world.refused("arms/", name="x", source="uploaded", preset="ours")
