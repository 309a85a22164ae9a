"""The manual's examples, run as they are written on small synthetic files.

A small network stands in for the default model, and training is cut to one epoch on a coarse grid.
"""

import json
import os
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pyrage
import pytest
from click.testing import CliRunner

from inference import Volume, compare, read_mask, write_volume
from inference.networks.default_model import DEFAULT_MODEL
from inference.networks.folders import read_card
from reviewapp.accounts.services import create_token
from reviewapp.cases.models import Case
from reviewapp.cli.main import main
from tests import dicom
from tests.importing import LIVER, SMALLER, as_files, patient, write_files
from tests.inference.training.cases import RECIPE, write_case
from tests.manual.pages import PAGES, ROOT, blocks, lines
from tests.server import SEGJURY, environment
from tests.world import Person, World, read_csv, run_jobs

RUN_HERE = {
    "data",
    "formats",
    "importing",
    "levelset",
    "models",
    "security",
    "statistics",
    "training",
}
# These show only `segjury models --from WHEEL`, which tests/inference/test_default_model.py runs.
RUN_ELSEWHERE = {"deployment", "imaging"}
BALL = np.s_[7:17, 7:17, 6:14]


def run(line, *added):
    result = CliRunner().invoke(main, [*shlex.split(line, comments=True)[1:], *added])
    assert result.exit_code == 0, (line, result.output, result.exception)
    return result.stdout


def run_python(page):
    names = {}
    for code in blocks(page, "python"):
        exec(code, names)
    return names


def write_cases(folder, seeds, **options):
    for seed in seeds:
        write_case(Path(folder, f"case {seed}"), seed, **options)


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-in")
    write_cases(folder / "cases", range(4))
    (folder / "small.toml").write_text(RECIPE)
    made = folder / DEFAULT_MODEL
    run(f"segjury train {folder}/cases -o {made} --recipe {folder}/small.toml --cache {folder}")
    return made


@pytest.fixture
def desk(stand_in, tmp_path, monkeypatch):
    """An empty working folder and home, with one case's files at hand."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEGJURY_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path / "models"))
    shutil.copytree(stand_in, tmp_path / "models" / DEFAULT_MODEL)
    return write_case(Path("case"), 10)


def test_no_page_has_examples_that_nothing_runs():
    assert {page.stem for page in PAGES if lines(page)} == RUN_HERE | RUN_ELSEWHERE


def test_formats(desk):
    image, liver = desk
    slices = dicom.series(image)
    dicom.save(Path("ct"), slices)
    contours = {"Leber": dicom.boxes(image, BALL)}
    dicom.rtstruct(slices, contours).save_as("rs.dcm", enforce_file_format=True)
    first = dicom.series(image, AcquisitionNumber=1)
    later = Volume(image.array + 50, image.affine)
    second = dicom.series(later, AcquisitionNumber=2, **dicom.same_series(first[0]))
    dicom.save(Path("phases"), [*first, *second])
    write_volume(Volume(6 * liver.array.astype(np.uint8), liver.affine), "labels.nii.gz")
    for line in lines("docs/formats.md"):
        run(line)
    assert read_mask("liver.nii.gz").array.sum() == liver.array[BALL].size
    assert compare(liver, read_mask("seg.dcm")).dice == 1
    assert compare(liver, run_python("docs/formats.md")["liver"]).dice > 0.8


def test_imaging(desk):
    shutil.copy("case/image.nii.gz", "ct.nii.gz")
    shutil.copy("case/manual.nii.gz", ".")
    assert compare(desk[1], run_python("docs/imaging.md")["auto"]).dice > 0.8


def test_level_sets(desk):
    write_cases("tuning-cases", [11])
    write_cases("other-cases", [12])
    shutil.copy("case/image.nii.gz", "scan.nii.gz")
    shutil.copy("case/manual.nii.gz", "mask.nii.gz")
    for line in lines("docs/levelset.md"):
        run(line)
    assert compare(desk[1], read_mask("refined.nii.gz")).dice > 0.9


def test_training(desk):
    for folder in ("CASES", "CT_HALF", "MR_HALF", "EXPORT"):
        write_cases(folder, [11, 12])
    write_case(Path("EXPORT/corrected"), 13, masks=["network corrected by R1 (round 2)"])
    for folder in ("OTHER_CASES", "OTHER_CT_HALF", "OTHER_MR_HALF"):
        write_cases(folder, [14])
    for line in lines("docs/training.md"):
        smaller = ["training.epochs=1", "training.samples_per_case=1"] if " train " in line else []
        if "--recipe mr-" in line:
            smaller += ["preprocessing.shape=[16, 16, 16]", "network.levels=2"]
        # The stand-in's layers have other names, and a key given twice would make a grid.
        line = line.replace('"layers.0", "layers.1"', '"model.0"')
        line = line.replace("--set training.epochs=4", "")
        run(line, *(f"--set={each}" for each in smaller))
    assert len(read_card(Path("next")).training_scans) == 4 + 3
    assert len(read_csv(Path("grid/summary.csv").read_bytes())) == 4


def test_models(desk, stand_in, tmp_path):
    """nnU-Net and TotalSegmentator are not installed, so they are registered but not called."""
    write_cases("test-cases", [11, 12])
    shutil.copytree(stand_in, "runs/unet32")
    write_cases("srv/nnunet/raw/Dataset003_Liver/imagesTr", [13])
    for program in ("nnunet/bin/nnUNetv2_predict", "totalseg/bin/TotalSegmentator"):
        (write_files(tmp_path / "opt", {program: b"#!/bin/sh\n"}) / program).chmod(0o700)
    for line in lines("docs/models.md"):
        run(line.replace("/opt/", f"{tmp_path}/opt/").replace("/srv/", f"{tmp_path}/srv/"))
    assert {"nnunet", "totalseg", "totalseg-mr"} <= set(run("segjury models").split())
    assert list(Path("results").glob("*.png"))


def test_statistics(tmp_path, monkeypatch):
    import pandas

    monkeypatch.chdir(tmp_path)
    (table,) = [code for code in blocks("docs/statistics.md", "") if code.startswith("case,")]
    Path("ratings.csv").write_text(table)
    pandas.read_csv("ratings.csv").to_excel("ratings.xlsx", index=False)
    _, as_json, _ = map(run, lines("docs/statistics.md"))
    assert json.loads(as_json)["votes"]
    assert Path("out.pdf").read_bytes().startswith(b"%PDF")
    assert run_python("docs/statistics.md")["pdf"].startswith(b"%PDF")


def test_importing(site, tmp_path, monkeypatch):
    monkeypatch.setattr("reviewapp.cli.importing.prepare", lambda: None)
    monkeypatch.chdir(tmp_path)
    world = World(cases=0, readers=0, arms=("manual", "auto"))
    write_files(
        tmp_path / "export", as_files("a", patient(1, {"Leber": LIVER, "DL Liver": SMALLER}))
    )
    for line in lines("docs/importing.md"):
        run(line.replace(" 3 ", f" {world.id} ").replace("/data/", ""))
    assert world.states() == {"C001": "ready"}
    assert read_csv(Path("codes.csv").read_bytes())[0]["patient_id"] == "P1"


def test_backing_up_restoring_and_resetting(tmp_path):
    with tarfile.open(max(ROOT.glob("tests/releases/*/home.tar.xz"))) as archive:
        archive.extractall(tmp_path / "home", filter="data")
    key = pyrage.x25519.Identity.generate()  # in place of age-keygen
    write_files(
        tmp_path, {"key.txt": str(key).encode(), "recipient.txt": str(key.to_public()).encode()}
    )
    script = "\n".join(["set -e", *lines("docs/data.md"), *lines("docs/security.md")])
    places = {"/backups/": "", "/srv/": "", "$(date +%F)": "2027-01-31", "USERNAME": "coordinator"}
    for shown, here in places.items():
        script = script.replace(shown, here)
    path = f"{SEGJURY.parent}{os.pathsep}{os.environ['PATH']}"
    variables = environment(tmp_path / "home", PATH=path, SEGJURY_MODELS="")
    done = subprocess.run(["sh", "-c", script], env=variables, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert list(tmp_path.glob("new/files/scans/*/image.nii.gz"))
    assert b"/reset/" in done.stdout


def test_the_api_with_curl(site, live_server, desk):
    coordinator = Person("coordinator", coordinator=True)
    variables = {"SITE": live_server.url, "PATH": os.environ["PATH"]}
    variables["TOKEN"] = create_token(user=coordinator.user, name="script")[1]
    (function,) = lines("docs/api.md", r"api\(\)")
    study = {}
    for line in lines("docs/api.md", "api"):
        script = function + "\n" + line.replace("studies/1/", f"studies/{study.get('id')}/")
        done = subprocess.run(
            ["bash", "-c", script], env=variables, cwd="case", capture_output=True
        )
        assert done.returncode == 0, (line, done.stdout)
        study = study or json.loads(done.stdout)
        run_jobs()
        if "invitations/" in line:
            reader = Person("reader")
            reader.post(json.loads(done.stdout)["link"], 302)
        if "progress/" in line:
            reader.read_round(prefers="manual")
    rows = read_csv(Path("case/ratings.csv").read_bytes())
    assert {row["source"]: row["preferred"] for row in rows} == {"manual": "1", "network": "0"}
    assert Case.objects.get().masks.count() == 2
