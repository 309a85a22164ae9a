"""Telling apart the acquisitions that one series may hold, so that none is interleaved."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from inference.errors import ImagingError
from inference.formats.dicom.frames import Frame, Plane
from inference.formats.dicom.stack import SAME_PLACE_MM, heights, stack_of
from inference.formats.records import Scan, SetAside

Part = tuple[list[str], list[Frame]]

# A label may quote numbers, but no text: a trait that is text is counted instead.
_TRAITS = {
    "series_number": "series {value:g}",
    "echo_ms": "echo {value:g} ms",
    "echo_number": "echo {value:g}",
    "image_type": "image type {count}",
    "b_value": "b = {value:g}",
    "time_point": "time point {value:g}",
    "acquisition": "acquisition {value:g}",
}
_PAUSE_SECONDS = 2
_FEW_SLICES = 16


def scans_of(frames: list[Frame]) -> list[Scan | SetAside]:
    """Each acquisition among the frames of one series, and the localisers hidden in it."""
    stacks = _by_plane(frames)
    # A localiser need not call itself one: a lone picture in another plane, or an MR's three views.
    views = len(stacks) > 2 and frames[0].series.modality == "MR" and len(stacks[0]) < _FEW_SLICES
    kept = [held for held in stacks if not views and (len(held) > 1 or len(stacks) == 1)]
    parts = [([f"stack {n}"] * (len(kept) > 1), held) for n, held in enumerate(kept, 1)]
    with suppress(ImagingError):  # a damaged orientation, which the scan reports as its problem
        for trait, wording in _TRAITS.items():
            parts = [new for part in parts for new in _split(part, wording, _values(trait))]
        parts = [new for part in parts for new in _split(part, "phase {count}", _bursts)]
    unused = {frame.file for frame in frames} - {frame.file for held in kept for frame in held}
    return [
        *(_scan(", ".join(labels), held) for labels, held in parts),
        *(SetAside(file, "localiser", "a localiser") for file in sorted(unused)),
    ]


def _by_plane(frames: list[Frame]) -> list[list[Frame]]:
    groups: dict[Plane, list[Frame]] = {}
    for frame in frames:
        known = filter(frame.plane.matches, groups)
        plane = frame.plane if frame.plane in groups else next(known, frame.plane)
        groups.setdefault(plane, []).append(frame)
    return sorted(groups.values(), key=lambda held: (-len(held), held[0].plane.orientation))


def _values(trait: str) -> Callable[[list[Frame]], list[Any]]:
    return lambda frames: [getattr(frame.traits, trait) or 0 for frame in frames]


def _bursts(frames: list[Frame]) -> list[Any]:
    """For each frame, how many pauses came before it."""
    # An MR scanner often takes the odd and the even slices of one scan in separate breaths. It
    # then states the spacing that they have together.
    gaps, stated = np.diff(np.sort(heights(frames))), abs(frames[0].traits.stated_step_mm or 0)
    if frames[0].series.modality == "MR" and stated and (gaps > 0.9 * stated).all():
        return [0] * len(frames)
    times = np.array([frame.seconds or 0 for frame in frames])
    moments = np.unique(times)
    return list(np.searchsorted(moments[1:][np.diff(moments) > _PAUSE_SECONDS], times, "right"))


def _split(part: Part, wording: str, values_of: Callable[[list[Frame]], list[Any]]) -> list[Part]:
    labels, frames = part
    groups = defaultdict(list)
    for value, frame in zip(values_of(frames), frames, strict=True):
        groups[value].append(frame)
    runs = list(_runs(groups)) if len(groups) > 1 else []
    if len(runs) < 2:
        return [part]
    return [
        ([*labels, wording.format(value=value, count=count)], held)
        for count, (value, held) in enumerate(runs, 1)
    ]


def _runs(groups: dict[Any, list[Frame]]) -> Iterator[tuple[Any, list[Frame]]]:
    """Join the groups that carry on from each other, as the steps of one table movement do."""
    spans = {value: (min(h := heights(held)), max(h)) for value, held in groups.items()}
    ordered = sorted(groups)
    if all(a[1] + SAME_PLACE_MM < b[0] for a, b in itertools.pairwise(sorted(spans.values()))):
        return  # none overlaps another, whatever their order
    first, run, heading = ordered[0], list(groups[ordered[0]]), 0
    for before, value in itertools.pairwise(ordered):
        (low, high), (next_low, next_high) = spans[before], spans[value]
        step = int(next_low > high + SAME_PLACE_MM) - int(next_high < low - SAME_PLACE_MM)
        if step and heading in (0, step):
            heading = step
        else:
            yield first, run
            first, run, heading = value, [], 0
        run += groups[value]
    yield first, run


def _scan(label: str, frames: list[Frame]) -> Scan:
    first, stack, problem = frames[0], None, None
    try:
        frames = [frames[index] for index in np.argsort(heights(frames), kind="stable")]
        stack = stack_of(frames)
    except ImagingError as error:
        problem = error.cause
    uids = {frame.file: frame.uid for frame in frames}
    numbers = {file: index for index, file in enumerate(uids)}
    spacing = tuple(np.linalg.norm(stack.affine[:3, :3], axis=0).tolist()) if stack else None
    return Scan(
        files=tuple(uids),
        frames=tuple((numbers[frame.file], frame.index) for frame in frames),
        image_uids=tuple(uids.values()),
        patient_id=first.series.patient_id,
        study_uid=first.series.study_uid,
        series_uid=first.series.series_uid,
        frame_of_reference_uid=first.series.frame_of_reference_uid,
        series_number=None
        if first.traits.series_number is None
        else int(first.traits.series_number),
        label=label,
        modality=first.series.modality,
        size=stack.size if stack else (*first.plane.size, len(frames)),
        spacing_mm=spacing,
        acquired=stack.acquired if stack else (),
        affine=tuple(stack.affine.ravel().tolist()) if stack else (),
        encodings=tuple(frame.encoding for frame in frames),
        offsets=tuple(frame.offset for frame in frames),
        facts=frames[0].facts,
        problem=problem,
        notes=stack.notes if stack else (),
    )
