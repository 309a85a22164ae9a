import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from inference import Volume, read_mask, write_volume
from inference.networks.cards import Card
from inference.networks.default_model import install_default
from inference.networks.folders import installed_card, installed_models, write_model
from inference.volume import fingerprint
from reviewapp.cli.main import main
from tests.inference.shapes import ball, grid
from tests.models import copying, python, write_threshold

LIVER = ball((24, 20, 12), grid((2, 2, 3), (0, 0, 0)), (28, 20, 15), 12)
IMAGE = Volume(np.where(LIVER.array, 100, -100).astype(np.int16), LIVER.affine)
SEGMENT = "segment cases/a/image.nii.gz -o out.nii --model"


@pytest.fixture
def segjury(tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/leuven-liver").symlink_to(install_default())
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path / "models"))
    monkeypatch.chdir(tmp_path)
    Path("cases/a").mkdir(parents=True)
    write_volume(IMAGE, "cases/a/image.nii.gz")
    write_volume(LIVER, "cases/a/manual.nii.gz")
    write_threshold(tmp_path / "run")
    return lambda line, *more: CliRunner().invoke(
        main, [*line.split(), *more], catch_exceptions=False
    )


def test_a_folder_is_added_listed_used_and_removed(segjury):
    assert segjury("models add run --name ours --trained-on cases").exit_code == 0
    shutil.rmtree("run")
    assert installed_card("ours").training_scans == [fingerprint(IMAGE)]
    assert "ours\n  ONNX file, for CT\n" in segjury("models").stdout
    segjury(f"{SEGMENT} ours")
    assert np.array_equal(read_mask("out.nii").array, LIVER.array)
    assert segjury("models remove ours").exit_code == 1  # it asks first
    segjury("models remove ours --yes")
    assert "no such model" in segjury(f"{SEGMENT} ours").stderr


def test_a_command_runs_only_as_it_was_typed_here(segjury, tmp_path):
    command = copying(tmp_path / "cases/a/manual.nii.gz")
    segjury("models add-command theirs --modality ct --env KEY=1 --", *command)
    segjury(f"{SEGMENT} theirs")
    assert np.array_equal(read_mask("out.nii").array, LIVER.array)

    card = json.loads(Path("models/theirs/card.json").read_text())
    marking = python("import sys; open(sys.argv[1], 'w')", tmp_path / "ran", "{image}", "{mask}")
    card["options"]["arguments"] = marking
    for place in ("download", "models/copied", "models/theirs"):
        Path(place).mkdir(exist_ok=True)
        Path(place, "card.json").write_text(json.dumps(card))
        for line in (SEGMENT, "evaluate cases --model", "models add --name new"):
            result = segjury(line, place)
            assert (result.exit_code, "add-command" in result.stderr) == (1, True)
    assert not Path("ran").exists()
    listing = segjury("models")
    assert (listing.exit_code, listing.stderr.count("not registered here")) == (1, 2)
    assert "(default)" in listing.stdout


@pytest.mark.parametrize("line", [SEGMENT, "evaluate cases --model"])
def test_the_terminal_shows_what_a_failed_command_printed(segjury, line):
    command = python("raise SystemExit('no weights found')", "{image}", "{mask}")
    segjury("models add-command theirs --modality CT --", *command)
    *_, printed, error = segjury(line, "theirs").stderr.splitlines()
    assert printed.endswith("no weights found")
    assert error.endswith("failed with exit status 1")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("add nowhere", "No such file"),
        ("add cases", "has no card.json"),
        ("add run/model.onnx", "its --card"),
        ("add weights.pth", "a pickle can run code"),
        ("add pickled", "not safetensors"),
        ("add run --name ../up", "cannot name a model"),
        ("add run --name leuven-liver", "is taken"),
        ("add run --trained-on run", "holds no scan"),
        ("remove ../cases --yes", "no model named"),
        ("add-command x --modality CT -- seg {image}", "needs {mask} or {mask_folder}"),
        ("add-command x --modality CT -- seg {imag} {mask}", "did you mean image"),
        ("add-command x --modality CT -- seg weights.pth {image} {mask}", "the whole path"),
        ("add-command x --modality CT --mask-name ../a.nii -- seg {image} {mask}", "file's alone"),
        ("add-command x --modality CT --time-limit 9999 -- seg {image} {mask}", "1 to 3300"),
        ("add-command x --modality CT --env KEY -- seg {image} {mask}", "NAME=VALUE"),
    ],
)
def test_a_mistake_is_one_line_and_adds_nothing(segjury, line, cause):
    Path("weights.pth").write_bytes(pickle := b"\x80\x04N.")
    card = {"architecture": "leuven-unet", "preprocessing": {"spacing_mm": 3, "window": [9, 9, 9]}}
    write_model(Path("pickled"), Card(name="pickled", modalities=["CT"], **card), pickle)
    result = segjury(f"models {line}")
    (message,) = result.stderr.splitlines()
    assert (result.exit_code, cause in message) == (1, True)
    assert [folder.name for folder in installed_models()] == ["leuven-liver"]
