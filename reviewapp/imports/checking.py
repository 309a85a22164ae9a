"""Loading each found case once, for its picture and its warnings, before anything is created."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from inference.formats.records import Loaded
from inference.progress import Progress
from inference.volume import fingerprint, resolve_modality
from reviewapp.errors import Refusal
from reviewapp.imports import thumbnail
from reviewapp.imports.loading import OpenScan, at_most_twice
from reviewapp.imports.naming import LESION, Targets
from reviewapp.imports.plans import Choices, Plan, plan_for
from reviewapp.imports.records import Check, Checks, Contour, Source, found_in
from reviewapp.imports.workspace import Workspace

LIVER_ML = (400, 6000)
GATHER_EVERY = 25


def check_cases(space: Workspace, targets: Targets, progress: Progress) -> None:
    choices, total = Choices.read(space), sum(1 for _ in found_in(space))
    checks = Checks(space)
    for found in found_in(space):
        plan = plan_for(found, choices, targets)
        if plan.source and not plan.source.problem and not checks.get(plan.check_file):
            progress((found.number - 1) / total)
            try:
                with at_most_twice(space, plan.check_file):
                    check = _check(space, plan, plan.source, targets)
            except Refusal as refusal:
                check = Check(problems=(str(refusal),))
            checks.add(plan.check_file, check)
            if found.number % GATHER_EVERY == 0:
                checks.gather()
    checks.gather()


def _check(space: Workspace, plan: Plan, source: Source, targets: Targets) -> Check:
    scan = OpenScan.load(space, source)
    image, masks, problems = scan.loaded.volume, {}, []
    for target, contours in plan.uses.items():
        try:
            masks[target] = scan.mask(contours)
        except Refusal as refusal:
            problems.append(str(refusal))
    modality = resolve_modality(image, plan.modality or None)
    with space.writing(f"{plan.check_file}.png") as file:
        file.write(thumbnail.draw(image, modality, {t: m.volume for t, m in masks.items()}))
    warnings = (*scan.loaded.notes, *_warnings(scan, plan, masks, targets))
    return Check(fingerprint(image), modality, tuple(problems), warnings)


def _warnings(
    scan: OpenScan, plan: Plan, masks: dict[str, Loaded], targets: Targets
) -> Iterator[str]:
    """None gives a figure or a direction: a volume could tell the arms apart."""
    for target, mask in masks.items():
        name = f"“{plan.uses[target][0].name}”"
        yield from (f"{name}: {note}" for note in mask.notes)
        volume_ml = np.count_nonzero(mask.volume.array) * mask.volume.voxel_ml
        if not volume_ml:
            yield f"{name} is empty."
        elif target != LESION and targets.is_liver and not LIVER_ML[0] <= volume_ml <= LIVER_ML[1]:
            yield f"{name} has an implausible volume for a liver."
    for first, second in combinations((arm.name for arm in targets.arms if arm.name in masks), 2):
        if np.array_equal(masks[first].volume.array, masks[second].volume.array):
            yield f"The arms {first} and {second} are identical."
    for target, rivals in plan.rivals.items():
        used = plan.uses[target][0].name
        if differing := [
            f"“{r.name}”" for r in rivals if target in masks and _differs(scan, r, masks[target])
        ]:
            yield f"The rule also gives {', '.join(differing)} to {target}. “{used}” is used."


def _differs(scan: OpenScan, rival: Contour, used: Loaded) -> bool:
    """An export often holds the same mask twice, as an RTSTRUCT and as a SEG."""
    try:
        return not np.array_equal(scan.mask([rival]).volume.array, used.volume.array)
    except Refusal:
        return True
