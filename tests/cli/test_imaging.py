import json
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from click.testing import CliRunner

from inference import Volume, write_volume
from inference.phantom import make_phantom
from reviewapp.cli.main import main
from tests.inference.shapes import moved


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, phantom = tmp_path_factory.mktemp("imaging"), make_phantom(2)
    volumes = {
        "image": phantom.image,
        "liver": phantom.liver,
        "empty": Volume(np.zeros_like(phantom.liver.array), phantom.liver.affine),
        "far": moved(phantom.liver, (0, 0, 900)),
    }
    for name, volume in volumes.items():
        write_volume(volume, folder / f"{name}.nii.gz")
    (folder / "cut.nii.gz").write_bytes((folder / "image.nii.gz").read_bytes()[:99999])
    return folder


@pytest.fixture
def segjury(files, monkeypatch):
    monkeypatch.chdir(files)
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


def test_from_scan_to_mesh_and_scores(segjury):
    for line in (
        "segment image.nii.gz -o network.nii.gz --modality ct",
        "refine image.nii.gz network.nii.gz -o refined.nii --preset paper",
    ):
        result = segjury(line)
        assert (result.exit_code, result.stdout) == (0, "")
        assert "100%" in result.stderr
    scores = json.loads(segjury("compare liver.nii.gz refined.nii --json").stdout)
    assert 0.95 < scores["dice"] < 1
    assert segjury("mesh refined.nii -o liver.stl").exit_code == 0
    surface = trimesh.load_mesh("liver.stl")
    assert surface.volume / 1000 == pytest.approx(scores["candidate_volume_ml"], rel=0.01)


def test_undefined_scores_are_said_so(segjury):
    assert json.loads(segjury("compare liver.nii.gz empty.nii.gz --json").stdout)["hd95_mm"] is None
    lines = segjury("compare liver.nii.gz empty.nii.gz --tolerance 0").stdout.splitlines()
    table = dict(line.split() for line in lines)
    assert (table["hd95_mm"], table["surface_dice_tolerance_mm"]) == ("undefined", "0.0000")


def test_models_credits_the_makers(segjury):
    assert "Tang and Georg Schramm" in segjury("models").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("segment cut.nii.gz -o out.nii", "cut.nii.gz: the file is cut short"),
        ("segment absent.nii -o out.nii", "absent.nii: No such file"),
        ("segment liver.nii.gz -o out.nii", "liver.nii.gz: this is a mask"),
        ("segment image.nii.gz -o out.png", "out.png: unknown kind of file"),
        ("segment image.nii.gz -o no/out.nii", "out.nii: its folder does not exist"),
        ("segment image.nii.gz -o image.nii.gz", "image.nii.gz: the output would overwrite"),
        ("segment image.nii.gz -o out.nii --model other", "other: no such model"),
        ("refine image.nii.gz far.nii.gz -o out.nii", "far.nii.gz: the mask misses its scan"),
        ("mesh empty.nii.gz -o out.stl", "empty.nii.gz: the mask is empty"),
        ("compare liver.nii.gz far.nii.gz", "far.nii.gz: the two masks lie in different places"),
        ("models --from liver.nii.gz", "liver.nii.gz: this is not the wheel"),
    ],
)
def test_a_failure_is_one_line_with_the_file_and_the_cause(segjury, files, line, message):
    result = segjury(line)
    assert result.exit_code == 1
    assert len(result.output.splitlines()) == 1
    assert message in result.stderr
    assert not list(files.glob("out.*"))


def test_comparing_and_meshing_never_load_torch_or_numba(files):
    script = """
import sys, inference.phantom
from reviewapp.cli.main import main
for line in ("--help", "compare liver.nii.gz liver.nii.gz", "mesh liver.nii.gz -o light.ply"):
    main(line.split(), standalone_mode=False)
assert not {"torch", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=files, check=True, capture_output=True)
