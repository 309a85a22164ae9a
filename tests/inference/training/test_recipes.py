import re

import pytest

from inference import ImagingError
from inference.training.augmentation import NAMES
from inference.training.library import shipped_recipes
from inference.training.recipe import load_recipes, read_changes
from tests.inference.training.cases import RECIPE


def test_every_shipped_recipe_loads():
    runs = {name: len(load_recipes([name])) for name in shipped_recipes()}
    grids = {name: count for name, count in runs.items() if count > 1}
    assert grids == {"mr-grid": 24, "ct-unet3d-search": 24}


def test_the_mr_grid_is_the_studys_first_table():
    recipes = load_recipes(["mr-grid"])
    rows = {(r.options["first_channels"], r.options["attention"], r.training.loss) for r in recipes}
    assert len(rows) == 24
    for recipe in recipes:
        plan = recipe.training
        assert (plan.optimiser, plan.learning_rate) == ("novograd", 0.001)
        assert (plan.epochs, plan.patience, recipe.preprocessing.shape) == (300, 25, (256,) * 3)
        assert [getattr(recipe.augmentation, name) for name in NAMES].count(0.3) == 7


def test_a_change_overrules_the_grid():
    changes = read_changes(["training.loss=dice", "Network.attention = True", "training.epochs=3"])
    recipes = load_recipes(["mr-grid"], changes)
    assert [r.name for r in recipes] == ["mr-grid_first-channels-16", "mr-grid_first-channels-32"]
    assert {(r.training.epochs, r.options["attention"]) for r in recipes} == {(3, True)}


def test_an_empty_change_takes_a_key_out():
    changes = read_changes(["training.encoder=", "training.patience="])
    (recipe,) = load_recipes(["ct-vgg16-unet"], changes)
    assert (recipe.training.encoder, recipe.training.patience) == ("", None)


def test_a_recipe_saved_by_notepad_in_other_letter_case_reads_the_same(tmp_path):
    (tmp_path / "a.toml").write_text(RECIPE)
    typed = RECIPE.title() + 'loss = "Dice"\nmodalities = ["ct", "mr"]\n'
    (tmp_path / "b.toml").write_text(typed, "utf-8-sig", newline="\r\n")
    plain, saved = load_recipes([str(tmp_path / "a.toml"), str(tmp_path / "b.toml")])
    assert plain.to_dict() == saved.to_dict()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("epochs =", "epoch =", "'epoch' is not a known key in training: did you mean epochs?"),
        ("[training]", "[trainng]", "did you mean training?"),
        ('"unet"', '"u-net"', "did you mean unet?"),
        ("epochs = 4", "epochs = 0", "training.epochs must be a whole number from 1"),
        ("epochs = 4", "epochs = true", "not true"),
        ("epochs = 4", "epochs = 2.5", "not 2.5"),
        ("epochs = 4", 'loss = "tl19"', '"tversky-19"'),
        ("0.03", "nan", 'or "range-test", not NaN'),
        ("0.03", "0,03", "not valid TOML"),
        ("[16, 16, 16]", "[16, 16]", "preprocessing.shape must be a list of 3"),
        ("[16, 16, 16]", "[8, 8, 8]\nspacing_mm = [1, 1, 1]", "not both"),
        ("[16, 16, 16]", "[8, 8, 8]\ndimensions = 2", "must be 3 for this network"),
        ("[16, 16, 16]", "[8, 8, 8]\nmean = 80", 'need intensity = "fixed"'),
        ("[training]", "[grid]\ntraining.epochs = 3\n[training]", "list of the values to try"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, old, new, message):
    (path := tmp_path / "mine.toml").write_text(RECIPE.replace(old, new))
    with pytest.raises(ImagingError, match=f"mine.toml: .*{re.escape(message)}"):
        load_recipes([str(path)])
