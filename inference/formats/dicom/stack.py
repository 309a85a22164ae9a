"""The even grid that a set of parallel slices makes, from their positions alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from inference.errors import ImagingError
from inference.formats import checks
from inference.formats.dicom.frames import Frame, Plane
from inference.volume import LPS, Array

SAME_PLACE_MM = 0.02
# Some scanners write positions to a tenth of a millimetre.
_ROUNDING_MM = 0.11
MAX_GAP_MM = 10.0


@dataclass(frozen=True)
class Stack:
    """`acquired` is where each slice lies on the third axis; it is empty if they are that axis."""

    size: tuple[int, int, int]
    affine: Array
    acquired: tuple[float, ...]
    notes: tuple[str, ...]


def normal(plane: Plane) -> Array:
    across = np.cross(plane.orientation[:3], plane.orientation[3:])
    if not abs(np.linalg.norm(across) - 1) < 0.01:
        raise ImagingError("the slices' orientation is damaged")
    return np.asarray(across / np.linalg.norm(across))


def heights(frames: Sequence[Frame]) -> Array:
    """How far along the slices' normal each lies, in millimetres."""
    return np.asarray(np.array([frame.position for frame in frames]) @ normal(frames[0].plane))


def affine_of(plane: Plane, origin: ArrayLike, step: ArrayLike) -> Array:
    """From column, row and slice to RAS, given the first position and the step in LPS."""
    affine = np.eye(4)
    affine[:3] = np.column_stack([*plane.axes, step, origin])
    checks.require_plausible(affine)
    return np.asarray(LPS @ affine)


def direction(plane: Plane, positions: Array) -> Array:
    """From the lowest position to the highest, on which line all the others must lie."""
    along = positions @ normal(plane)
    first, last = positions[along.argmin()], positions[along.argmax()]
    astray = positions - first - np.outer((along - along.min()) / np.ptp(along), last - first)
    if np.abs(astray).max() > max(_ROUNDING_MM, min(plane.spacing_mm) / 4):
        raise ImagingError("the slices are shifted against each other, and form no straight stack")
    return np.asarray(last - first)


def stack_of(frames: Sequence[Frame]) -> Stack:
    """The grid of frames that are sorted by height. A tilted gantry gives a sheared affine."""
    if len(frames) < 2:
        raise ImagingError(checks.SINGLE_SLICE)
    plane, along = frames[0].plane, heights(frames)
    along -= along[0]
    if np.diff(along).min() < SAME_PLACE_MM:
        raise ImagingError("several images lie at the same place, and nothing tells them apart")
    positions = np.array([frame.position for frame in frames])
    travel = direction(plane, positions)
    count, acquired, notes = _spaced(along)
    size = (*plane.size, count)
    checks.spatial_shape(size)
    affine = affine_of(plane, positions[0], travel / (count - 1))
    return Stack(size, affine, acquired, notes + checks.tilt_notes(affine))


def _spaced(along: Array) -> tuple[int, tuple[float, ...], tuple[str, ...]]:
    """How many even slices span these heights, where the heights lie on them, and a note."""
    gaps = np.diff(along)
    slack = min(_ROUNDING_MM, gaps.mean() / 5)
    if np.abs(along - np.linspace(0, along[-1], len(along))).max() <= slack:
        return len(along), (), ()
    fine = np.quantile(gaps, 0.1, method="lower")
    fine = gaps[np.abs(gaps - fine) <= slack].mean()
    if gaps.max() > max(MAX_GAP_MM, 2 * fine) + slack:
        raise ImagingError(
            f"slices are missing: there is a gap of {gaps.max():.1f} mm "
            f"among slices {fine:.3g} mm apart"
        )
    count = round(along[-1] / fine) + 1
    step = along[-1] / (count - 1)
    places = along / step
    places = np.where(np.abs(places - np.rint(places)) * step <= slack, np.rint(places), places)
    note = (
        f"The slices are {gaps.min():.3g} to {gaps.max():.3g} mm apart (missing or uneven), "
        f"and were resampled to {step:.3g} mm."
    )
    return count, tuple(places.tolist()), (note,)
