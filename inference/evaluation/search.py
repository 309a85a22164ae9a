"""A grid search over a level set's α, λ, iterations and plane."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from inference.errors import ImagingError
from inference.evaluation.scores import CaseScores
from inference.levelset.presets import PLANES, Preset, SlicePreset, VolumePreset
from inference.metrics import Comparison
from inference.volume import Modality

Setting = dict[str, Any]  # values for some fields of a preset; the rest stay as they are

SLICE_GRID: dict[str, Sequence[Any]] = {
    "alpha": (-5.0, -2.0, 0.0),
    "lambda_": (2.0, 5.0),
    "steps": (225, 1125),
    "plane": PLANES,
}
VOLUME_GRID: dict[str, Sequence[Any]] = {
    "alpha": (-1.5, -0.75, 0.0, 0.75),
    "lambda_": (1.5, 3.0, 6.0, 14.0),
    "steps": (6, 30),
}


@dataclass(frozen=True)
class Summary:
    """Means over the cases. Distances leave out the `undefined` cases, whose mask is empty."""

    dice: float
    lowest_dice: float
    mean_surface_distance_mm: float | None
    hd95_mm: float | None
    undefined: int


@dataclass(frozen=True)
class Trial:
    setting: Setting
    summary: Summary


def settings_to_try(base: Preset, given: Mapping[str, Sequence[Any]]) -> list[Setting]:
    """The preset as it is, then each combination of the given values and the usual ones."""
    grid = SLICE_GRID if isinstance(base, SlicePreset) else VOLUME_GRID
    if given.get("plane") and "plane" not in grid:
        raise ImagingError("a 3D level set has no plane: search planes with the preset paper")
    values = [dict.fromkeys(given.get(name) or usual) for name, usual in grid.items()]
    return [{}, *(dict(zip(grid, each, strict=True)) for each in itertools.product(*values))]


def with_settings(base: Preset, settings: Mapping[Modality, Setting]) -> Preset:
    """A modality without a setting keeps its parameters, where the preset tells them apart."""
    if isinstance(base, SlicePreset):
        return replace(base, **next(iter(settings.values())))
    return VolumePreset(
        ct=replace(base.ct, **settings.get("CT", {})), mr=replace(base.mr, **settings.get("MR", {}))
    )


def ranked(
    base: Preset, settings: Sequence[Setting], scores: Sequence[CaseScores]
) -> dict[Modality, list[Trial]]:
    """For each modality, one model's settings by mean Dice. A tie goes to the earlier setting."""
    tried = [(each.case.modality, found.tried) for each in scores for found in each.models.values()]
    ranking = {}
    for modality in sorted({kind for kind, _ in tried}):
        # A slice preset has one set of parameters, which all the cases choose together.
        cases = [row for kind, row in tried if kind == modality or isinstance(base, SlicePreset)]
        trials = [
            Trial(setting, summarise([row[index] for row in cases]))
            for index, setting in enumerate(settings)
        ]
        ranking[modality] = sorted(trials, key=lambda trial: -trial.summary.dice)
    return ranking


def summarise(comparisons: Sequence[Comparison]) -> Summary:
    dice = [each.dice or 0.0 for each in comparisons]
    means = [d for each in comparisons if (d := each.mean_surface_distance_mm) is not None]
    hd95 = [each.hd95_mm for each in comparisons if each.hd95_mm is not None]
    return Summary(
        dice=fmean(dice),
        lowest_dice=min(dice),
        mean_surface_distance_mm=fmean(means) if means else None,
        hd95_mm=fmean(hd95) if hd95 else None,
        undefined=len(dice) - len(means),
    )
