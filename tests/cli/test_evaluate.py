import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from inference import Volume, compare, read_mask, write_volume
from inference.levelset.library import find_preset, preset_names
from inference.levelset.presets import PRESETS
from reviewapp.cli.main import main
from tests.inference.shapes import ball, grid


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


def test_the_table_has_each_modalitys_mean_and_counts_empty_masks(segjury, tmp_path):
    (tmp_path / "cases/b/case.json").write_text('{"modality": "mr"}')
    mask = read_mask("cases/b/auto.nii.gz")
    write_volume(Volume(np.zeros_like(mask.array), mask.affine), "cases/b/auto.nii.gz")
    *_, ct, mr, note = segjury("evaluate cases --start auto").stdout.splitlines()
    assert float(ct.split()[5]) > float(ct.split()[2])
    assert mr.split()[:4] == ["Mean,", "MR", "0.0000", "undefined"]
    assert note.endswith("left out of the mean distances: 1")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("nowhere", "No such file"),
        ("cases/a", "holds no case"),
        ("cases --reference expert", "no mask named expert"),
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
        ("case.json", b'{"modality": "PET"}', "b: the modality must be"),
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
