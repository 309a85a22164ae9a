"""One run: from a plan and a split to a model folder, going on from wherever it was stopped."""

import json
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import safetensors.torch

from inference.errors import ImagingError
from inference.files import replacing
from inference.networks.cards import Card
from inference.networks.folders import CARD, read_card, write_model
from inference.progress import Progress
from inference.training import checkpoints, curves, validation
from inference.training.batches import Batches
from inference.training.cache import Cache
from inference.training.checkpoints import State
from inference.training.learner import Learner, chosen_rate, mixed_precision
from inference.training.plans import Plan
from inference.training.split import Split

RECORD = "run.json"
CHECKPOINT = "checkpoint.safetensors"

# A checkpoint follows an epoch once this many times the last one's cost has been spent learning.
_WORK_PER_SAVE = 20


@dataclass(frozen=True)
class Console:
    say: Callable[[str], None]
    bar: Callable[[str], AbstractContextManager[Progress]]


@dataclass(frozen=True)
class Run:
    folder: Path
    plan: Plan
    split: Split
    seed: int

    @property
    def finished(self) -> bool:
        return (self.folder / CARD).exists()

    def record(self) -> dict[str, Any]:
        """Everything that decides the weights. It names no case, as the folder may be shared."""
        recipe = self.plan.recipe.to_dict()
        recipe["training"]["encoder"] = Path(recipe["training"]["encoder"]).name
        return {
            "recipe": recipe,
            "seed": self.seed,
            "starting weights": self.plan.first_weights,
            "data": {
                "training": [case.digest for case in self.split.training],
                "validation": [case.digest for case in self.split.validation],
            },
        }

    def require_same_run(self) -> None:
        """The folder must be new, or else hold this very run."""
        if not (path := self.folder / RECORD).exists():
            if any(self.folder.glob("[!.]*")):
                raise ImagingError("this folder holds other files: name a new one", self.folder)
            return
        try:
            before = dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise ImagingError("this record is damaged: name a new folder", path) from None
        if changed := _differences(before, self.record()):
            raise ImagingError(
                f"this run began with a different {', '.join(changed)}: "
                "repeat its command to go on, or name a new folder",
                self.folder,
            )

    def complete(self, cache: Cache, device: str, console: Console) -> Card:
        if not self.finished:
            self.folder.mkdir(parents=True, exist_ok=True)
            for leftover in self.folder.glob(".*.partial"):
                leftover.unlink()
            with replacing(self.folder / RECORD) as file:
                file.write(json.dumps(self.record(), indent=2).encode())
            learner = self._learner(cache, device)
            state = self._first_state(learner, console)
            self._learn(learner, state, console)
            self._write_model(learner, state, console)
        (self.folder / CHECKPOINT).unlink(missing_ok=True)
        return read_card(self.folder)

    def _learner(self, cache: Cache, device: str) -> Learner:
        recipe, feed = self.plan.recipe, self.plan.feed
        size = recipe.training.batch_size or feed.usual_sizes[0]
        samples = recipe.training.samples_per_case or feed.usual_sizes[1]
        batches = Batches(
            self.split.training, feed, cache, recipe.augmentation, size, samples, self.seed
        )
        network = self.plan.network(self.seed)
        return Learner(network, batches, recipe.training, device, mixed_precision(device))

    def _first_state(self, learner: Learner, console: Console) -> State:
        if (self.folder / CHECKPOINT).exists():
            state = checkpoints.restore(self.folder / CHECKPOINT, learner)
            console.say(f"Going on after epoch {state.history[-1]['epoch']}")
            return state
        rate = learner.plan.learning_rate
        if isinstance(rate, str):
            with console.bar("Range test") as progress:
                curve = learner.range_test(progress)
            rate = chosen_rate(curve)
            curves.write_range_test(self.folder, curve, rate)
            console.say(f"The range test chose a learning rate of {rate:g}")
        state = State(rate)
        if self.plan.start:  # epoch 0 is the starting model, which is kept if nothing beats it
            self._validate(learner, state, 0, None, time.monotonic(), console)
        return state

    def _learn(self, learner: Learner, state: State, console: Console) -> None:
        epoch, next_save = state.history[-1]["epoch"] if state.history else 0, 0.0
        while not self._done(state):
            epoch, began = epoch + 1, time.monotonic()
            with console.bar(f"Epoch {epoch}") as progress:
                loss = learner.learn(epoch, state.rate, progress)
            self._validate(learner, state, epoch, loss, began, console)
            curves.write_table(self.folder / "learning.csv", state.history)
            if (began := time.monotonic()) >= next_save or self._done(state):
                checkpoints.save(self.folder / CHECKPOINT, learner, state)
                curves.write_learning(self.folder, state.history, state.best_row["epoch"])
                next_save = time.monotonic() + _WORK_PER_SAVE * (time.monotonic() - began)

    def _done(self, state: State) -> bool:
        if not state.history:
            return False
        epoch, training = state.history[-1]["epoch"], self.plan.recipe.training
        stale = epoch - state.best_row["epoch"]
        return bool(epoch >= training.epochs or (training.patience and stale >= training.patience))

    def _validate(
        self,
        learner: Learner,
        state: State,
        epoch: int,
        loss: float | None,
        began: float,
        console: Console,
    ) -> None:
        dice, held_loss = validation.check(learner, self.split.validation, self.plan.card.cutoff)
        row = {
            "epoch": epoch,
            "learning_rate": learner.optimiser.param_groups[0]["lr"] if epoch else None,
            "training_loss": loss,
            "validation_loss": held_loss,
            "validation_dice": dice,
            "seconds": round(time.monotonic() - began, 2),
        }
        state.history.append(row)
        if best := state.best_row is row:
            state.best = checkpoints.weights_of(learner.network)
        stage = f"Epoch {epoch} of {learner.plan.epochs}: loss {loss:.4f}," if epoch else "Before:"
        console.say(f"{stage} validation Dice {dice:.4f}{' (best)' * best}, {row['seconds']:.0f} s")

    def _write_model(self, learner: Learner, state: State, console: Console) -> None:
        card, cases, best = self.plan.card, self.split.validation, state.best_row
        curves.write_learning(self.folder, state.history, best["epoch"])
        if not best["epoch"]:
            console.say("No epoch beat the starting model, so its weights are kept")
        learner.network.load_state_dict(state.best)
        if learner.plan.cutoff == "sweep":
            dice = validation.sweep(learner, cases, validation.CUTOFFS)
            card = replace(card, cutoff=validation.best_cutoff(dice))
            curve = dict(zip(validation.CUTOFFS, dice, strict=True))
            curves.write_sweep(self.folder, curve, card.cutoff)
        scores = validation.final_scores(learner, cases, card.cutoff)
        trained = f"Trained with SegJury on {len(self.split.training)} scans"
        card = replace(
            card,
            name=self.folder.resolve().name,
            modalities=sorted({case.modality for case in self.split.training}),
            credit=". ".join(filter(None, [trained, card.credit])),
            validation=scores | {"epoch": best["epoch"], "loss": best["validation_loss"]},
            training_scans=sorted(
                {*card.training_scans, *(case.fingerprint for case in self.split.cases)}
            ),
        )
        write_model(self.folder, card, safetensors.torch.save(state.best))


def _differences(before: dict[str, Any], now: dict[str, Any], within: str = "") -> list[str]:
    changed = []
    for key, value in now.items():
        if key == "data" and before.get(key) != value:
            changed.append("set or split of scans and masks")
        elif isinstance(value, dict) and isinstance(before.get(key), dict):
            changed += _differences(before[key], value, "" if key == "recipe" else f"{key}.")
        elif before.get(key) != value:
            changed.append(f"{within}{key}")
    return changed
