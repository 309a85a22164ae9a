"""Each model's masks, and what each level set makes of them, against the reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import inference
from inference.cases.checking import Case
from inference.cases.files import LabelledCase
from inference.editing.sizes import remove_border
from inference.errors import ImagingError
from inference.evaluation.entrants import Entrant
from inference.evaluation.slices import Slice, worst_slices
from inference.levelset.presets import Preset
from inference.metrics import Comparison, compare
from inference.progress import Progress, part_of
from inference.volume import Volume, bounding_box

BORDERS = (0, 3, 5)
_ALL_PAIRS_UP_TO = 4


@dataclass(frozen=True)
class ModelScores:
    """One model on one case. `start` and `refined` are by the border removed, where 0 is none."""

    start: dict[int, Comparison]
    refined: dict[int, Comparison]  # by the first preset; empty without one
    tried: list[Comparison]  # one for each preset
    slices: list[Slice] = field(repr=False)


@dataclass(frozen=True)
class CaseScores:
    case: Case
    models: dict[str, ModelScores]
    between: dict[tuple[str, str], Comparison]  # two models' masks, before any level set


def without_training_scans(cases: Sequence[Case], entrants: Sequence[Entrant]) -> list[Case]:
    seen = {case for entrant in entrants for case in entrant.trained_on(cases)}
    unseen = [case for case in cases if case not in seen]
    if not unseen:
        raise ImagingError("every case was used to train one of these models")
    return unseen


def model_pairs(names: Sequence[str]) -> list[tuple[str, str]]:
    """Every two of a few models. Of a whole grid, the first with each other one."""
    if len(names) <= _ALL_PAIRS_UP_TO:
        return list(combinations(names, 2))
    return [(names[0], other) for other in names[1:]]


def score_cases(
    cases: Sequence[Case],
    entrants: Sequence[Entrant],
    presets: Sequence[Preset],
    progress: Progress | None = None,
) -> list[CaseScores]:
    """One case is in memory at a time, and each model runs once for it."""
    steps, done = len(cases) * len(entrants) * (1 + len(presets)), 0

    def step() -> None:
        nonlocal done
        done += 1
        part_of(progress)(done / steps)

    scores = []
    for checked in cases:
        case, models, masks = checked.files.load(), {}, {}
        for entrant in entrants:
            start = entrant.mask(case, checked.folder)
            step()
            models[entrant.name] = _score(case, start, presets, step)
            masks[entrant.name] = _trimmed(start)
        between = {(a, b): _between(masks[a], masks[b], case) for a, b in model_pairs([*masks])}
        scores.append(CaseScores(checked, models, between))
    return scores


def _score(
    case: LabelledCase, start: Volume, presets: Sequence[Preset], step: Callable[[], None]
) -> ModelScores:
    shown, refined = [case.reference, start], {}
    tried: list[Comparison] = []
    for preset in presets:
        mask = inference.refine(case.image, start, preset, case.modality)
        if not tried:
            shown.append(mask)
            refined = _by_border(case.reference, mask)
        tried.append(compare(case.reference, mask) if tried else refined[0])
        step()
    return ModelScores(_by_border(case.reference, start), refined, tried, worst_slices(shown))


def _by_border(reference: Volume, mask: Volume) -> dict[int, Comparison]:
    """Only the candidate is eroded."""
    box = bounding_box(reference.array | mask.array)
    assert box  # a reference is never empty
    reference, mask = reference.crop(box), mask.crop(box)
    return {n: compare(reference, remove_border(mask, n) if n else mask) for n in BORDERS}


def _trimmed(mask: Volume) -> Volume:
    """A copy of its box alone, since a grid of models would otherwise hold gigabytes."""
    part = mask.crop(bounding_box(mask.array) or (slice(0, 1),) * 3)
    return Volume(part.array.copy("F"), part.affine)


def _between(first: Volume, second: Volume, case: LabelledCase) -> Comparison:
    return compare(inference.place_on(first, case.image), inference.place_on(second, case.image))
