import copy
import stat

import numpy as np
import pytest
import torch

from inference import ImagingError
from inference.cases.checking import check_cases
from inference.cases.files import Truth, case_folders
from inference.networks.preprocessing import Preprocessing
from inference.training import checkpoints, validation
from inference.training.batches import Batches
from inference.training.cache import private_cache
from inference.training.feeds import CardFeed
from inference.training.learner import Learner, chosen_rate
from inference.training.plans import make_plan
from inference.training.recipe import load_recipes, read_changes
from tests.inference.training.cases import RECIPE, write_case


@pytest.fixture
def cases(tmp_path):
    for seed in range(2):
        write_case(tmp_path / "cases" / str(seed), seed)
    return check_cases(case_folders(tmp_path / "cases"), Truth())


@pytest.fixture
def learner_with(tmp_path, cases):
    (tmp_path / "small.toml").write_text(RECIPE)
    with private_cache(tmp_path / "model", tmp_path) as cache:

        def make(*changes, precision=None):
            (recipe,) = load_recipes([str(tmp_path / "small.toml")], read_changes(changes))
            plan = make_plan(recipe, None, "cpu")
            cache.fill(plan.feed, cases)
            batches = Batches(cases, plan.feed, cache, recipe.augmentation, 2, 2, seed=0)
            return Learner(plan.network(0), batches, recipe.training, "cpu", precision)

        yield make


@pytest.mark.parametrize(
    ("optimiser", "precision"),
    [("novograd", None), ("adam", torch.bfloat16), ("novograd", torch.float16)],
)
def test_a_checkpoint_holds_everything_in_each_precision(
    learner_with, tmp_path, optimiser, precision
):
    changes = f"training.optimiser={optimiser}", "training.schedule=cosine"
    unbroken, resumed = (learner_with(*changes, precision=precision) for _ in range(2))
    assert unbroken(torch.rand(2, 1, 4, 4, 4)).dtype == (precision or torch.float32)
    first = unbroken.learn(1, 0.03)
    checkpoints.save(tmp_path / "checkpoint", unbroken, checkpoints.State(0.03))
    checkpoints.restore(tmp_path / "checkpoint", resumed)
    assert unbroken.learn(2, 0.03) == resumed.learn(2, 0.03) < first
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)
    assert resumed.scaler.state_dict() == unbroken.scaler.state_dict()


def test_the_range_test_leaves_the_weights_and_finds_a_rate_that_learns(learner_with, cases):
    learner = learner_with("training.range_test_steps=30")
    before = copy.deepcopy(learner.state_dict())
    curve = learner.range_test()
    torch.testing.assert_close(learner.state_dict(), before, atol=0, rtol=0)
    assert curve[0][0] < 2e-6 < 0.1 < curve[-1][0]
    for epoch in range(1, 11):
        learner.learn(epoch, chosen_rate(curve))
    assert validation.check(learner, cases, 0.5)[0] > 0.85


@pytest.mark.parametrize(("climbs_at", "expected"), [(10, 1e-3 / 3), (2e-3, 2e-4)])
def test_the_chosen_rate_starts_the_steep_fall_unless_the_loss_climbs_soon_after(
    climbs_at, expected
):
    rates = np.geomspace(1e-6, 1, 101)
    # A logistic curve has three quarters of its greatest slope a quarter of the way down.
    losses = 1 / (1 + rates / 1e-3) + (rates > climbs_at)
    assert chosen_rate(list(zip(rates, losses, strict=True))) == pytest.approx(expected, rel=0.15)


def test_a_frozen_part_keeps_its_weights_and_statistics(learner_with):
    learner = learner_with('training.frozen=["model.0"]')
    before = checkpoints.weights_of(learner.network)
    learner.learn(1, 0.03)
    for name, weight in learner.network.state_dict().items():
        if name.startswith(("model.0", "model.2")):
            assert torch.equal(weight, before[name]) == name.startswith("model.0")
    with pytest.raises(ImagingError, match="not a known part"):
        learner_with('training.frozen=["encoder"]')


@pytest.mark.parametrize("layout", [{"patch": (8, 32, 6)}, {"dimensions": 2}])
def test_aimed_patches_and_slices_hold_liver_under_their_labels(cases, layout):
    feed = CardFeed(Preprocessing(multiple=4, **layout), liver_share=1, device="cpu")
    kept, rng = feed.prepare(cases[0].files.load()), np.random.default_rng(0)
    images, labels = feed.batch([feed.draw(kept, rng) for _ in range(20)])
    assert images.shape[2:] == ((8, 32, 8) if "patch" in layout else (24, 24))
    assert labels.flatten(1).any(1).all()
    assert torch.equal(images > 0.5, labels > 0.5)


def test_the_cache_is_private_and_goes_even_after_a_fault(tmp_path):
    with pytest.raises(KeyError), private_cache(tmp_path / "model", tmp_path) as cache:
        raise KeyError(mode := stat.S_IMODE(cache.folder.stat().st_mode))
    assert mode == 0o700
    assert not cache.folder.exists()
