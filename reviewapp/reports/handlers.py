"""The workers' side of the results: scoring a case's masks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cache, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from inference.editing.sizes import remove_border
from inference.errors import ImagingError
from inference.formats import read_mask
from inference.metrics import compare
from inference.volume import Volume, bounding_box
from reviewapp.cases.models import Case, Mask
from reviewapp.cases.storage import read_stored
from reviewapp.corrections.models import Correction
from reviewapp.errors import Refusal
from reviewapp.jobs import services as jobs
from reviewapp.jobs.leases import Attempt, LeaseLostError
from reviewapp.jobs.models import Job
from reviewapp.reports.models import Measurement
from reviewapp.reports.plan import person_drawn
from reviewapp.stats.study import Metrics

Against = Measurement.Against
BORDERS = (0, 3, 5)


class Wanted(NamedTuple):
    """`mask` is scored against `others`, combined if they are several."""

    mask: Mask
    against: str
    others: Sequence[Mask]
    border: int = 0

    @property
    def key(self) -> tuple[int, str, int, int]:
        return self.mask.pk, self.against, self.others[0].pk, self.border


def measure(attempt: Attempt, case_id: int) -> None:
    """Store the measurements that the case lacks."""
    case = Case.objects.select_related("study").filter(pk=case_id).first()
    if case is None:
        raise LeaseLostError
    stored = Measurement.objects.filter(mask__case=case)
    known = set(stored.values_list("mask", "against", "other", "border"))
    wanted = [] if case.practice else [*_of_arms(case), *_of_corrections(case)]
    lacking = [each for each in wanted if each.key not in known]
    load = cache(_voxels)
    made = []
    for done, each in enumerate(lacking):
        attempt.report(done / len(lacking))
        names = {"mask": each.mask, "against": each.against, "other": each.others[0]}
        made.append(Measurement(**names, border=each.border, metrics=_score(each, load)))
    with attempt.finishing():
        Measurement.objects.bulk_create(made, ignore_conflicts=True)
        for job in Job.objects.filter(
            kind="measure", state=Job.State.FAILED, keys=attempt.job.keys
        ):
            jobs.cancel(job=job)  # its work is done now


def _of_arms(case: Case) -> Iterator[Wanted]:
    steps = case.steps.filter(done=True).exclude(arm__compared=False).select_related("mask")
    masks = [step.mask for step in steps if step.mask]
    arms = {mask.arm_id: mask for mask in masks if mask.kind == Mask.Kind.ARM}
    by_kind = {mask.kind: mask for mask in masks}
    stand_in = person_drawn(case.study)
    reference = by_kind.get(Mask.Kind.REFERENCE) or (arms.get(stand_in.pk) if stand_in else None)
    for mask in arms.values():
        if reference and reference != mask:
            yield from (Wanted(mask, Against.REFERENCE, [reference], side) for side in BORDERS)
        if lesions := by_kind.get(Mask.Kind.LESIONS):
            yield Wanted(mask, Against.LESIONS, [lesions])


def _of_corrections(case: Case) -> Iterator[Wanted]:
    """Each corrector's work in a round is compared only with itself."""
    accepted = Correction.objects.filter(assignment__case=case, late=False).order_by("mask__arm")
    by_corrector = defaultdict(list)
    for each in accepted.select_related("assignment", "mask__parent"):
        if each.mask:
            by_corrector[each.assignment.round_id, each.assignment.reader_id].append(each.mask)
    arms = case.study.arms.filter(compared=True).count()
    for made in by_corrector.values():
        for mask in made:
            assert mask.parent
            yield Wanted(mask.parent, Against.OWN, [mask])
            if len(made) == arms:  # a union of some would change when the rest came
                others = [mask, *(other for other in made if other != mask)]
                yield Wanted(mask.parent, Against.UNION, others)
                yield Wanted(mask.parent, Against.INTERSECTION, others)
        for first, second in combinations(made, 2):
            yield Wanted(first, Against.CORRECTION, [second])


def _voxels(mask: Mask) -> Volume:
    try:
        return read_stored(read_mask, mask.voxel_file)
    except ImagingError as error:
        raise Refusal(f"A stored mask cannot be read: {error.cause}.") from None


def _score(wanted: Wanted, load: Callable[[Mask], Volume]) -> Metrics:
    candidate = load(wanted.mask)
    combine = np.logical_and if wanted.against == Against.INTERSECTION else np.logical_or
    # All of a case's masks are stored on its scan's grid.
    other = Volume(reduce(combine, (load(mask).array for mask in wanted.others)), candidate.affine)
    if wanted.against == Against.LESIONS:
        size = np.count_nonzero(other.array)
        return {"covered": np.count_nonzero(other.array & candidate.array) / size if size else None}
    if box := bounding_box(candidate.array | other.array):
        candidate, other = candidate.crop(box), other.crop(box)
    if wanted.border:
        candidate = remove_border(candidate, wanted.border)
    return asdict(compare(other, candidate))
