"""Each case's start, and what each level set makes of it, against the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import inference
from inference.evaluation.cases import CaseFiles
from inference.levelset.presets import Preset
from inference.metrics import Comparison, compare
from inference.progress import Progress, part_of
from inference.volume import Modality


@dataclass(frozen=True)
class CaseScores:
    name: str
    modality: Modality
    start: Comparison
    refined: list[Comparison]  # one for each preset


@dataclass(frozen=True)
class Summary:
    """Means over the cases. Distances leave out the `undefined` cases, whose mask is empty."""

    dice: float
    lowest_dice: float
    mean_surface_distance_mm: float | None
    hd95_mm: float | None
    undefined: int


def score_cases(
    cases: Sequence[CaseFiles],
    presets: Sequence[Preset],
    model: str | None = None,
    progress: Progress | None = None,
) -> list[CaseScores]:
    """One case is in memory at a time, and the network runs once for it."""
    checking, scoring = part_of(progress, 0, 0.05), part_of(progress, 0.05, 1)
    for index, files in enumerate(cases):
        files.load()  # so that a bad case stops the work at its start, and not hours into it
        checking((index + 1) / len(cases))
    scores = []
    for index, files in enumerate(cases):
        report = part_of(scoring, index / len(cases), (index + 1) / len(cases))
        case = files.load()
        start = case.start or inference.segment(case.image, model, case.modality)
        refined = []
        for done, preset in enumerate(presets):
            report((done + 1) / (len(presets) + 1))
            mask = inference.refine(case.image, start, preset, case.modality)
            refined.append(compare(case.reference, mask))
        scores.append(CaseScores(case.name, case.modality, compare(case.reference, start), refined))
        report(1)
    return scores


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
