"""Scores on the validation patients: after each epoch, for each cutoff, and at the end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from inference.cases.checking import Case
from inference.metrics import compare
from inference.networks.preparation import liver_above
from inference.training.learner import Learner
from inference.volume import Array

CUTOFFS = [step / 20 for step in range(1, 20)]

_MEASURES = ("dice", "jaccard", "mean_surface_distance_mm", "hd95_mm")


@torch.no_grad()
def check(learner: Learner, cases: Sequence[Case], cutoff: float) -> tuple[float, float | None]:
    """The mean Dice and loss on the network's grid; or Dice alone on the scan's, if it has none."""
    feed, cache, network = learner.batches.feed, learner.batches.cache, learner.network.eval()
    dice, losses = [], []
    for case in cases:
        seen = feed.quick_look(network, cache.read(feed, case))
        if seen is None:
            return sweep(learner, cases, [cutoff])[0], None
        probability, label = seen
        liver = liver_above(probability.cpu().numpy(), cutoff)
        dice.append(_dice(liver, (label >= 0.5).cpu().numpy()))
        losses.append(float(learner.loss(probability.logit(1e-6)[None, None], label[None, None])))
    return float(np.mean(dice)), float(np.mean(losses))


def sweep(learner: Learner, cases: Sequence[Case], cutoffs: Sequence[float]) -> list[float]:
    """The mean Dice at each cutoff, of the largest component on the scan's grid."""
    dice = []
    for case in (each.files.load() for each in cases):
        masks = learner.batches.feed.masks(learner.network.eval(), case, cutoffs)
        dice.append([_dice(mask.array, case.reference.array) for mask in masks])
    return [float(mean) for mean in np.mean(dice, axis=0)]


def best_cutoff(dice: Sequence[float]) -> float:
    """Of equals, the one nearest to a half."""
    return max(zip(dice, CUTOFFS, strict=True), key=lambda at: (at[0], -abs(at[1] - 0.5)))[1]


def final_scores(learner: Learner, cases: Sequence[Case], cutoff: float) -> dict[str, Any]:
    """Means on the scan's grid. An empty mask has no distances, and is counted."""
    scores = []
    for case in (each.files.load() for each in cases):
        (mask,) = learner.batches.feed.masks(learner.network.eval(), case, [cutoff])
        scores.append(compare(case.reference, mask))
    result: dict[str, Any] = {"cases": len(scores)}
    for measure in _MEASURES:
        values = [value for each in scores if (value := getattr(each, measure)) is not None]
        result[measure] = round(float(np.mean(values)), 4) if values else None
    return result | {"empty_masks": sum(each.hd95_mm is None for each in scores)}


def _dice(mask: Array, reference: Array) -> float:
    total = np.count_nonzero(mask) + np.count_nonzero(reference)
    return float(2 * np.count_nonzero(mask & reference) / total)
