"""Filling the slices between drawn ones, by shape-based interpolation."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from inference.editing.morphology import within
from inference.errors import ImagingError
from inference.volume import Array, bounding_box

MOST_EDIT_GAP_MM = 25
_SIDEWAYS_MM = 25  # how far beside the drawn area a fault is followed


def fill_between(mask: Array, axis: int, spacing_mm: Sequence[float]) -> None:
    """Fill each run of empty slices across `axis`, in place. Drawn slices stay as they are."""
    box = bounding_box(mask)
    slices = np.moveaxis(mask[box or np.s_[:0]], axis, 0)
    gaps = _gaps(slices)
    if not gaps:
        raise ImagingError("there is no empty slice between two drawn ones in that plane")
    pixel_mm = np.delete(spacing_mm, axis)
    for low, high in gaps:
        shapes = _blends(slices[low], slices[high], high - low, pixel_mm)
        for index, shape in enumerate(shapes, low + 1):
            slices[index] = shape


def fill_edits(mask: Array, before: Array, axis: int, spacing_mm: Sequence[float]) -> None:
    """Carry what has changed since `before` across the untouched slices between changed ones.

    Those slices gain only what joins an addition, and lose only what joins a removal.
    """
    box = bounding_box(mask | before) or np.s_[:0]
    slices, old = (np.moveaxis(each[box], axis, 0) for each in (mask, before))
    step_mm, pixel_mm = spacing_mm[axis], np.delete(spacing_mm, axis)
    gaps = [gap for gap in _gaps(slices != old) if np.ptp(gap) * step_mm <= MOST_EDIT_GAP_MM]
    if not gaps:
        raise ImagingError(f"first edit two slices of that plane up to {MOST_EDIT_GAP_MM} mm apart")
    for low, high in gaps:
        now, was = slices[[low, high]], old[[low, high]]
        shapes = list(_blends(now[0], now[1], high - low, pixel_mm))
        for inside in (True, False):
            drawn = np.logical_or(*((now == inside) & (was != inside)))
            near = within(drawn[..., None], _SIDEWAYS_MM, [*pixel_mm, 2 * _SIDEWAYS_MM])[..., 0]
            for plane, shape in zip(slices[low + 1 : high], shapes, strict=True):
                wrong = near & (shape == inside) & (plane != inside)
                plane[ndimage.binary_propagation(drawn & wrong, mask=wrong)] = inside


def _gaps(slices: Array) -> list[tuple[int, int]]:
    """The slices on either side of each run of empty ones."""
    drawn = np.flatnonzero(slices.any(axis=(1, 2))).tolist()
    return [(low, high) for low, high in itertools.pairwise(drawn) if high > low + 1]


def _blends(first: Array, last: Array, steps: int, pixel_mm: Array) -> Iterator[Array]:
    """The shapes on the way. Two that do not meet would fade, so those slide as they change."""
    if not (first.any() and last.any()):
        yield from (first if 2 * step < steps else last for step in range(1, steps))
        return
    slide = np.zeros(2, int)
    if not (first & last).any():
        slide = np.rint(np.argwhere(last).mean(0) - np.argwhere(first).mean(0)).astype(int)
    room = np.abs(slide) + 1
    inner = tuple(slice(more, -more) for more in room)
    first, last = (np.pad(shape, room[:, None]) for shape in (first, last))
    last = np.roll(last, -slide, (0, 1))
    differ = np.nonzero(first != last)
    from_first, from_last = (_signed_mm(shape, differ, pixel_mm) for shape in (first, last))
    for step in range(1, steps):
        share = step / steps
        shape = first.copy()
        shape[differ] = (1 - share) * from_first + share * from_last > 0
        yield np.roll(shape, np.rint(share * slide).astype(int), (0, 1))[inner]


def _signed_mm(shape: Array, pixels: tuple[Array, ...], pixel_mm: Array) -> Array:
    """From some pixels to the nearest on the outline's other side; positive inside."""
    inside = shape[pixels]
    points = np.transpose(pixels) * pixel_mm
    signed = np.empty(len(points))
    for sign, here, own in ((1, inside, shape), (-1, ~inside, ~shape)):
        across = ndimage.binary_dilation(own) & ~own
        signed[here] = sign * KDTree(np.argwhere(across) * pixel_mm).query(points[here])[0]
    return signed
