"""An epoch against a plain uncached MONAI loop: python -m benchmarks.training -h"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from monai import transforms
from monai.data import DataLoader, Dataset
from monai.losses import TverskyLoss
from monai.networks.nets import UNet
from monai.optimizers import Novograd
from monai.utils import set_determinism

from benchmarks.measuring import FOLDER, Cost, timed
from inference.cases.checking import Case, check_cases
from inference.cases.files import Truth, case_folders
from inference.networks.devices import best_device
from inference.training.augmentation import NAMES
from inference.training.batches import Batches
from inference.training.cache import Cache
from inference.training.learner import Learner, mixed_precision
from inference.training.plans import make_plan
from inference.training.recipe import Recipe, load_recipes

Epoch = Callable[[int], object]


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("folder", type=FOLDER)
@click.option("--shape", type=int, nargs=3, default=(96, 96, 64), show_default=True)
@click.option("--cases", "count", default=10, show_default=True)
@click.option("--epochs", default=4, show_default=True)
@click.option("--workers", default=0, show_default=True, help="The plain loop's loaders.")
def main(folder: Path, shape: tuple[int, ...], count: int, epochs: int, workers: int) -> None:
    """Train the recipe mr-unet16 at the given shape both ways, an epoch of each in turn."""
    (recipe,) = load_recipes(["mr-unet16"], {"preprocessing.shape": [shape]})
    cases, device = check_cases(case_folders(folder)[:count], Truth()), best_device()
    with TemporaryDirectory() as scratch:
        filling, ours = timed(lambda: _segjury(recipe, cases, Cache(Path(scratch)), device))
        loops = ours, _plain(recipe, cases, workers, device)
        # Means, since the augmentations that are drawn differ from epoch to epoch.
        costs = [[timed(partial(loop, n + 1))[0] for loop in loops] for n in range(epochs)]
    cached, plain = (Cost(*mean) for mean in np.mean(costs, axis=0))
    print(f"Filling the cache, once: {filling}")
    print(f"An epoch of {len(cases)} cases: {cached}; in plain MONAI {plain}")
    print(f"SegJury is faster by {plain.over(cached)}; the aim is 2")


def _segjury(recipe: Recipe, cases: list[Case], cache: Cache, device: str) -> Epoch:
    plan = make_plan(recipe, None, device)
    cache.fill(plan.feed, cases)
    batches = Batches(cases, plan.feed, cache, recipe.augmentation, 1, 1, seed=0)
    learner = Learner(plan.network(0), batches, recipe.training, device, mixed_precision(device))
    return lambda epoch: learner.learn(epoch, 0.001)


def _plain(recipe: Recipe, cases: list[Case], workers: int, device: str) -> Epoch:
    set_determinism(0)
    both, augmentation = ["image", "label"], recipe.augmentation
    steps = [
        transforms.LoadImaged(both, ensure_channel_first=True),
        transforms.Orientationd(both, "RAS", labels=None),
        transforms.Resized(both, recipe.preprocessing.shape, mode=["trilinear", "nearest"]),
        transforms.ScaleIntensityd("image"),
        *(augmentation.transform(n, 3, p) for n in NAMES if (p := getattr(augmentation, n))),
    ]
    files = [{"image": c.files.image, "label": c.files.references[0]} for c in cases]
    dataset = Dataset(files, transforms.Compose(steps))
    loader = DataLoader(dataset, num_workers=workers, shuffle=True)
    network = UNet(3, 1, 2, (16, 32, 64, 128, 256), (2, 2, 2, 2), norm="batch").to(device)
    measure = TverskyLoss(False, to_onehot_y=True, softmax=True, alpha=0.1, beta=0.9)
    optimiser = Novograd(network.parameters(), 0.001)

    def epoch(_: int) -> None:
        for batch in loader:
            optimiser.zero_grad()
            loss = measure(network(batch["image"].to(device)), batch["label"].to(device).round())
            loss.backward()
            optimiser.step()
            loss.item()

    return epoch


if __name__ == "__main__":
    main()
