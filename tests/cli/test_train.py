import csv
import io
import os
import shlex
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from click.testing import CliRunner
from filelock import FileLock

from inference import Volume, compare, read_image, read_mask, segment, write_volume
from inference.networks.cards import LEUVEN, Card
from inference.networks.folders import read_card, write_model
from inference.networks.leuven_unet import LeuvenUNet
from inference.training.losses import Loss
from inference.volume import fingerprint
from reviewapp.cases.models import Case
from reviewapp.cli.main import main
from tests.app.corrected import CORRECTED, corrected_study
from tests.inference.training.cases import RECIPE, small_case, write_case
from tests.world import AFFINE, run_jobs, scan

ROOT = Path(__file__).parents[2]
TRAIN = "train cases --recipe small.toml"


@pytest.fixture
def segjury(tmp_path, monkeypatch):
    for seed in range(4):
        write_case(tmp_path / "cases" / f"Smith {seed}", seed)
    (tmp_path / "small.toml").write_text(RECIPE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEGJURY_HOME", str(tmp_path / "home"))

    def run(line, exit_code=0):
        result = CliRunner().invoke(main, line, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def weights(folder):
    return Path(folder, "weights.safetensors").read_bytes()


def test_a_trained_folder_is_a_model_with_its_curves_and_no_patients_in_it(segjury):
    changes = "learning_rate=range-test", "range_test_steps=20", "cutoff=sweep", "epochs=6"
    said = segjury(f"{TRAIN} -o model" + "".join(f" --set training.{each}" for each in changes))
    card = read_card(Path("model"))
    assert card.modalities == ["CT"]
    assert card.training_scans == sorted(fingerprint(small_case(seed)[0]) for seed in range(4))
    unseen, liver = small_case(9)
    assert compare(liver, segment(unseen, "model")).dice > 0.85
    held = Path("cases", said.split("Validating on ")[1].splitlines()[0])
    found = segment(read_image(held / "image.nii.gz"), "model")
    dice = compare(read_mask(held / "manual.nii.gz"), found).dice
    assert card.validation["dice"] == pytest.approx(dice, abs=1e-4)
    swept = {float(r["cutoff"]): float(r["validation_dice"]) for r in table("model/cutoffs.csv")}
    assert (len(swept), min(swept), max(swept)) == (19, 0.05, 0.95)
    assert swept[card.cutoff] == max(swept.values()) == pytest.approx(dice)
    assert [row["epoch"] for row in table("model/learning.csv")] == list("123456")
    curves = {f"{n}.{end}" for n in ("learning", "cutoffs", "range-test") for end in ("csv", "png")}
    files = {path.name: path.read_bytes() for path in Path("model").glob("[!.]*")}
    assert set(files) == {"card.json", "weights.safetensors", "run.json", *curves}
    assert not any(b"Smith" in content for content in files.values())
    assert not list(Path("home/cache").iterdir())


def test_a_studys_export_trains_the_next_model_on_its_corrections(site, segjury):
    world = corrected_study(cases=2, left_undone=0)
    run_jobs()
    world.unblind()
    response = world.coordinator.client.get(world.url + "case-folders.zip")
    zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content))).extractall("export")
    line = "train export -o model --recipe small.toml --set training.epochs=6"
    assert "--vote" in segjury(f"{line} --reference '* corrected by *'", 1)
    held = segjury(f"{line} --reference 'small corrected by *'").split("Validating on C")[1][:3]
    card = read_card(Path("model"))
    assert set(card.training_scans) == set(Case.objects.values_list("fingerprint", flat=True))
    found = segment(Volume(scan(int(held) - 1), AFFINE), "model")
    dice = compare(Volume(CORRECTED["small"], AFFINE), found).dice
    assert 0 < card.validation["dice"] == pytest.approx(dice, abs=1e-4)


def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(segjury):
    line = f"{TRAIN} --set training.epochs=8 --set training.schedule=cosine"
    program = "from reviewapp.cli.training import train; train()"
    environment = {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": str(torch.get_num_threads())}
    arguments = [sys.executable, "-c", program, *shlex.split(line)[1:], "-o", "killed"]
    with subprocess.Popen(arguments, env=os.environ | environment) as process:
        while process.poll() is None and not Path("killed/checkpoint.safetensors").exists():
            time.sleep(0.005)
        process.kill()
    assert not Path("killed/card.json").exists()

    assert "different training.loss" in segjury(f"{line} -o killed --loss tversky-19", 1)
    assert "different seed" in segjury(f"{line} -o killed --seed 1", 1)
    write_volume(small_case(9)[1], "cases/Smith 0/manual.nii.gz")
    assert "scans and masks" in segjury(f"{line} -o killed", 1)
    write_volume(small_case(0)[1], "cases/Smith 0/manual.nii.gz")

    assert "Going on after epoch" in segjury(f"{line} -o killed")
    segjury(f"{line} -o unbroken")
    assert weights("killed") == weights("unbroken")
    assert [row["epoch"] for row in table("killed/learning.csv")] == list("12345678")
    assert not list(Path("home/cache").iterdir())


def test_a_grid_is_one_command_and_is_not_trained_twice(segjury):
    line = f"{TRAIN} -o grid --set training.epochs=1 --loss dice --loss tversky-19"
    line += " --set network.attention=false --set network.attention=true"
    said = segjury(line)
    rows = table("grid/summary.csv")
    assert len({weights(f"grid/{row['model']}") for row in rows}) == 4
    assert rows[-1]["model"] == "small_attention-true_loss-tversky-19"
    assert read_card(Path("grid", rows[-1]["model"])).options["attention"]
    again = segjury(line)
    assert "Epoch 1" not in again
    assert again.splitlines()[-7:] == said.splitlines()[-7:]


def test_a_run_that_fails_does_not_stop_the_grid(segjury, monkeypatch):
    measure = Loss.forward
    monkeypatch.setattr(
        Loss, "forward", lambda loss, *given: measure(loss, *given) / ("Tversky" in repr(loss))
    )
    said = segjury(f"{TRAIN} -o grid --set training.epochs=1 --loss dice --loss tversky-19", 1)
    assert "small_loss-dice: the loss overflowed in epoch 1" in said.splitlines()[-1]
    assert [row["model"] for row in table("grid/summary.csv")] == ["small_loss-tversky-19"]


def test_going_on_from_a_model_keeps_it_unless_an_epoch_is_better(segjury):
    segjury(f"{TRAIN} -o first")
    for seed in (4, 5):
        write_case(Path("more", str(seed)), seed)
    ruinous = "--set training.learning_rate=10 --set training.patience=2"
    assert "No epoch beat" in segjury(f"train more --start first -o second {ruinous}")
    assert [row["epoch"] for row in table("second/learning.csv")] == list("012")
    assert weights("second") == weights("first")
    first, second = (set(read_card(Path(name)).training_scans) for name in ("first", "second"))
    assert first < second
    assert len(second) == 6
    assert "another network" in segjury("train more --start first --recipe mr-unet16 -o x", 1)


def test_the_default_models_network_can_be_fine_tuned(segjury):
    torch.manual_seed(0)
    steps = {"spacing_mm": 4.0, "window": [28, 28, 28]}
    card = Card(name="tiny", modalities=["MR"], architecture=LEUVEN, preprocessing=steps)
    write_model(Path("tiny"), card, safetensors.torch.save(LeuvenUNet().state_dict()))
    changes = "--set training.epochs=1"
    segjury(f"train cases --start tiny -o tuned --validation 0.25 {changes}")
    assert weights("tuned") != weights("tiny")
    tuned = read_card(Path("tuned"))
    assert (tuned.preprocessing, tuned.modalities) == (steps, ["CT"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train cases -o model", "give a --recipe"),
        ("train cases -o model --recipe mr-unet61", "did you mean mr-unet16?"),
        ("train cases -o model --recipe fine-tune", "needs --start"),
        ("train small.toml -o model --recipe small.toml", "unpack an export first"),
        (f"{TRAIN} -o cases", "holds other files"),
        (f"{TRAIN} -o model --set epochs=3", "as in training.epochs"),
        (f"{TRAIN} -o model --cache model/cache", "patients' voxels"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(segjury, line, message):
    before = set(Path().rglob("*"))
    (said,) = segjury(line, 1).splitlines()
    assert message in said
    assert set(Path().rglob("*")) == before


def test_a_bad_case_stops_everything_before_any_work(segjury):
    liver = small_case(0)[1]
    write_volume(Volume(np.zeros_like(liver.array), liver.affine), "cases/Smith 3/manual.nii.gz")
    assert "Smith 3/manual.nii.gz: the reference mask is empty" in segjury(f"{TRAIN} -o model", 1)
    assert not Path("model").exists()


def test_two_commands_cannot_share_a_folder(segjury):
    with FileLock("model/.training.lock"):
        assert "another `segjury train`" in segjury(f"{TRAIN} -o model", 1)


def test_a_recipe_is_printed_to_be_copied(segjury):
    assert "ct-deeplabv3plus" in segjury("recipes")
    assert 'optimiser = "novograd"' in segjury("recipes mr-unet32")
