import json
import re
import shutil
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy import ndimage, stats

from inference import Volume, compare, read_image, read_mask, refine, segment, write_volume
from inference.evaluation.pictures import median_and_worst
from inference.evaluation.slices import worst_slices
from inference.levelset.library import find_preset, preset_names
from inference.levelset.presets import PRESETS
from inference.volume import fingerprint
from reviewapp.cli.main import main
from tests.inference.shapes import ball, grid, stored_as
from tests.models import write_threshold
from tests.world import read_csv


@pytest.fixture
def segjury(tmp_path, monkeypatch):
    """Two cases whose contours are drawn 2 mm beyond the edge, so that growing is best."""
    affine, rng = grid((1.5, 1.5, 2), (0, 0, 0)), np.random.default_rng(0)
    for name, radius in (("a", 18), ("b", 21)):
        (case := tmp_path / "cases" / name).mkdir(parents=True)
        organ, manual, auto = (
            ball((48, 48, 36), affine, (36, 36, 36), radius + r) for r in (0, 2, -1)
        )
        scan = 150 * organ.array - 80 + rng.normal(0, 8, organ.array.shape)
        for stem, volume in {"image": Volume(scan, affine), "manual": manual, "auto": auto}.items():
            write_volume(volume, case / f"{stem}.nii.gz")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("inference.levelset.library.home", lambda: tmp_path)
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


def test_the_best_setting_is_saved_and_gives_its_score_again(segjury):
    line = "evaluate cases --start auto --alpha 2 --alpha -4 --lambda 3 --iterations 6"
    result = json.loads(segjury(f"{line} --save site --json").stdout)
    best, *others = result["search"]["CT"]
    assert best["setting"] == {"alpha": -4, "lambda_": 3, "steps": 6}
    assert [trial["setting"].get("alpha") for trial in others] == [None, 2]
    assert find_preset("site").mr == PRESETS["volume"].mr
    dice = []
    for case in ("cases/a", "cases/b"):
        segjury(f"refine {case}/image.nii.gz {case}/auto.nii.gz -o out.nii --preset site")
        dice.append(compare(read_mask(f"{case}/manual.nii.gz"), read_mask("out.nii")).dice)
    assert np.mean(dice) == pytest.approx(best["summary"]["dice"])
    saved = find_preset("site")
    assert "pick another name" in segjury("evaluate cases --start auto --save site").stderr
    assert find_preset("site") == saved


def test_the_paper_preset_is_searched_by_plane(segjury):
    line = "evaluate cases --start auto --preset paper --alpha -5 --lambda 5 --iterations 20"
    result = json.loads(segjury(f"{line} --save flat --json").stdout)
    trials = [trial for trial in result["search"]["CT"] if trial["setting"]]
    assert len({trial["summary"]["dice"] for trial in trials}) == 3
    assert (
        asdict(find_preset("flat"))
        == asdict(PRESETS["paper"]) | result["search"]["CT"][0]["setting"]
    )


def test_an_empty_mask_is_counted_and_drawn(segjury, tmp_path):
    (tmp_path / "cases/b/case.json").write_text('{"modality": "mr"}')
    mask = read_mask("cases/b/auto.nii.gz")
    write_volume(Volume(np.zeros_like(mask.array), mask.affine), "cases/b/auto.nii.gz")
    printed = segjury("evaluate cases --start auto --no-level-set -o out").stdout
    assert re.search(r"All, MR +1 +auto +0.0000 \(0.0000, 0.0000\) +undefined +undefined", printed)
    assert "Warning: auto gave 1 empty mask" in printed
    assert "level set" not in printed
    assert Path("out/tables.txt").read_text() == printed
    assert [row["hd95_mm"] == "" for row in read_csv(Path("out/scores.csv").read_bytes())][:2] == [
        False,
        True,
    ]
    assert sorted(path.name for path in Path("out").glob("*.png")) == [
        "boxes-group-all-ct.png",
        "boxes-group-all-mr.png",
        "boxes-model-auto.png",
        "cases-auto.png",
    ]
    picture = np.asarray(Image.open("out/cases-auto.png").convert("RGB"), int)
    red = (picture[..., 0] > 200) & (picture[..., 1] < 90)
    blue = (picture[..., 2] > 200) & (picture[..., 0] < 60)
    # The lower of two cases is both the median and the worst. The legend lies below these rows.
    assert (blue[:1200].any(), red[:1200].any()) == (True, False)
    assert "holds files" in segjury("evaluate cases --start auto -o out").stderr


def test_two_models_are_scored_as_compare_scores_them(segjury, tmp_path):
    images = {name: read_image(f"cases/{name}/image.nii.gz") for name in "ab"}
    write_threshold(tmp_path / "low", training_scans=[fingerprint(images["b"])])
    write_threshold(tmp_path / "high", level=62)
    result = json.loads(segjury("evaluate cases --model low --model high --json").stdout)
    rows = {(r["case"], r["model"], r["level_set"], r["border"]): r for r in result["scores"]}
    assert len(rows) == 2 * 2 * 2 * 3
    truth, image = read_mask("cases/a/manual.nii.gz"), images["a"]
    low, high = Volume(image.array > 0, image.affine), segment(image, "high")
    eroded = Volume(ndimage.binary_erosion(low.array, np.ones((5, 5, 5))), low.affine)
    for key, mask in {(False, 0): low, (False, 5): eroded, (True, 0): refine(image, low)}.items():
        expected = asdict(compare(truth, mask))
        assert {name: rows["a", "low", *key][name] for name in expected} == pytest.approx(expected)
    assert result["distances"][0]["hausdorff_mm"] == compare(low, high).hausdorff_mm > 0
    dice = [[rows[case, model, False, 0]["dice"] for case in "ab"] for model in ("low", "high")]
    assert result["paired_tests"][0]["p"] == pytest.approx(stats.ttest_rel(*dice).pvalue)
    assert {key[:2] for key, row in rows.items() if row["trained_on"]} == {("b", "low")}
    assert result["warnings"][0].startswith("low was trained on 1 of 2 cases")

    line = "evaluate cases --model high --model low --skip-trained --no-level-set --json"
    result = json.loads(segjury(line).stdout)
    assert ({row["case"] for row in result["scores"]}, result["skipped"]) == ({"a"}, ["b"])
    refusal = segjury("evaluate cases --model low --modality MR").stderr
    assert "cases/a: the model low is for CT, and this scan is MR" in refusal


def test_a_grid_is_scored_on_voted_corrections_of_patients_that_it_has_not_seen(segjury, tmp_path):
    image, auto = read_image("cases/a/image.nii.gz"), read_mask("cases/a/auto.nii.gz")
    write_threshold(tmp_path / "grid/low", training_scans=[fingerprint(image)])
    write_threshold(tmp_path / "grid/high", level=62)
    for name in "cd":  # two more scans, the first of them of a's patient
        shutil.copytree("cases/a", f"cases/{name}")
        write_volume(
            Volume(image.array + ord(name) / 99, image.affine), f"cases/{name}/image.nii.gz"
        )
    for name in "ac":
        Path(f"cases/{name}/case.json").write_text('{"patient": 7}')
    for reader, mask in enumerate([auto, auto, read_mask("cases/a/manual.nii.gz")]):
        write_volume(mask, f"cases/d/auto corrected by R{reader}.nii.gz")
    line = "evaluate cases --start auto --no-level-set --reference '* corrected by *'"
    assert segjury(line).stderr.count("has no mask named") == 3
    line += " --vote --reference manual --model grid --skip-trained --json"
    result = json.loads(segjury(line).stdout)
    assert (list(result["models"]), result["skipped"]) == (["high", "low", "auto"], ["a", "c"])
    assert result["truth"] == "The truth is “manual” in 1 case, “* corrected by *” in 1 case"
    dice = {(r["case"], r["model"], r["border"]): r["dice"] for r in result["scores"]}
    assert dice["b", "auto", 0] < dice["d", "auto", 0] == 1


def test_the_pictured_cases_and_slices():
    def scored(dice):
        return SimpleNamespace(models={"m": SimpleNamespace(start={0: SimpleNamespace(dice=dice)})})

    cases = [scored(dice) for dice in (0.9, 0.5, 0.99, 0.8, 0.95)]
    assert median_and_worst(cases, "m") == {"median": cases[0], "worst": cases[1]}
    truth = ball((20, 20, 20), grid((1, 1, 1), (0, 0, 0)), (10, 10, 10), 5)
    leaky = Volume(truth.array.copy(), truth.affine)
    leaky.array[2:9, 3, 17] = True
    masks = [stored_as(mask, (2, 0, 1), (True, True, False)) for mask in (truth, leaky)]
    axial, coronal = worst_slices(masks)
    assert (axial.index, coronal.index) == (17, 3)
    assert np.array_equal(axial.masks[1], leaky.array[:, :, 17])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("nowhere", "No such file"),
        ("cases/a", "holds no case"),
        ("cases --model absent", "no such model"),
        ("cases --model leuven-liver --model leuven-liver", "given twice"),
        ("cases --model leuven-liver --start auto --search", "takes one model"),
        ("cases --plane axial", "has no plane"),
        ("cases --alpha nan", "must be numbers"),
        ("cases --preset other", "must be volume or paper"),
        ("cases --save volume", "pick another name"),
        ("cases --save ../up", "small letters"),
    ],
)
def test_a_mistake_is_one_line_before_any_work(segjury, line, cause):
    result = segjury(f"evaluate {line}")
    (message,) = result.stderr.splitlines()
    assert (result.exit_code, cause in message) == (1, True)
    assert preset_names() == list(PRESETS)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("image.nii.gz", b"not a scan", "b/image.nii.gz"),
        ("image.nii.gz", None, "b: this case has no scan"),
        ("auto.nii.gz", b"", "b/auto.nii.gz"),
        ("case.json", b'{"modality": "PET"}', "b: case.json must give its modality"),
    ],
)
def test_a_bad_last_case_is_named_before_the_first_is_scored(
    segjury, monkeypatch, name, content, cause
):
    path = Path("cases/b", name)
    path.unlink() if content is None else path.write_bytes(content)
    monkeypatch.setattr("inference.refine", lambda *_: pytest.fail("the long work began"))
    result = segjury("evaluate cases --start auto --save site")
    assert (result.exit_code, cause in result.stderr.splitlines()[-1]) == (1, True)
    assert preset_names() == list(PRESETS)


@pytest.mark.parametrize("change", [{"steps": 1.5}, {"cell_mm": 0}, {"alpha": "1"}, {"new": 1}])
def test_a_damaged_preset_is_refused(segjury, tmp_path, change):
    fields = asdict(PRESETS["volume"])
    fields["ct"] |= change
    (tmp_path / "presets").mkdir()
    (tmp_path / "presets/bad.json").write_text(json.dumps(fields))
    assert "file is damaged" in segjury("evaluate cases --preset bad").stderr
