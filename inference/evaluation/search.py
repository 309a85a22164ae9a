"""A grid search over a level set's α, λ, iterations and plane."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from inference.errors import ImagingError
from inference.evaluation.scores import CaseScores, Summary, summarise
from inference.levelset.presets import PLANES, Preset, SlicePreset, VolumePreset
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
    """For each modality, the settings by mean Dice. A tie goes to the earlier setting."""
    ranking = {}
    for modality in sorted({case.modality for case in scores}):
        # A slice preset has one set of parameters, which all the cases choose together.
        cases = [c for c in scores if c.modality == modality or isinstance(base, SlicePreset)]
        trials = [
            Trial(setting, summarise([case.refined[index] for case in cases]))
            for index, setting in enumerate(settings)
        ]
        ranking[modality] = sorted(trials, key=lambda trial: -trial.summary.dice)
    return ranking
