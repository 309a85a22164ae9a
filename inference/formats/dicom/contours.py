"""From closed contours in patient space to a mask on a scan's grid."""

from dataclasses import replace

import numpy as np

from inference.errors import ImagingError
from inference.formats import checks
from inference.formats.dicom import polygons, slabs
from inference.formats.dicom.slabs import Kinship
from inference.formats.dicom.stack import MAX_GAP_MM
from inference.formats.records import RESAMPLED, Loaded, outside_notes
from inference.volume import Array, Volume, require_mostly_inside

_FLAT_SLICES = 0.2
_SAME_PLANE_SLICES = 0.05


def rasterise(contours: list[Array], image: Volume, kinship: Kinship, xor: bool) -> Loaded:
    """Fill contours whose points are in RAS millimetres."""
    to_index = np.linalg.inv(image.affine)
    points = [contour @ to_index[:3, :3].T + to_index[:3, 3] for contour in contours]
    starts = np.cumsum([0, *map(len, points[:-1])])
    joined = np.concatenate(points)
    depth = (np.maximum.reduceat(joined, starts) - np.minimum.reduceat(joined, starts)).max(axis=0)
    axis = 2 if depth[2] < _FLAT_SLICES else int(depth.argmin())
    if depth[axis] >= _FLAT_SLICES:
        return _across(contours, image, xor).placed_on(image, kinship.max_outside)
    order = [other for other in range(3) if other != axis] + [axis]
    grid = Volume(image.array.transpose(order), image.affine[:, [*order, 3]])
    drawn = _along(
        [p[:, order] for p in points],
        grid,
        kinship if axis == 2 else replace(kinship, acquired=()),
        xor,
    )
    return Loaded(
        Volume(drawn.volume.array.transpose(np.argsort(order)), image.affine), drawn.notes
    )


def _along(points: list[Array], grid: Volume, kinship: Kinship, xor: bool) -> Loaded:
    """The contours are parallel to the grid's slices, and are given in its indices."""
    planes, held = _by_plane(points)
    columns, rows, count = grid.array.shape
    slab = slabs.assign(planes, grid.spacing_mm[2], kinship)
    share = _share_outside(planes, held, grid)
    require_mostly_inside(share, kinship.max_outside)
    mask = np.zeros((count, rows, columns), bool)
    for k, source in zip(slab.slices, slab.sources, strict=True):
        if 0 <= k < count:
            mask[k] = polygons.fill(held[source], (rows, columns), xor)
    notes = outside_notes(share) + (RESAMPLED,) * slab.resampled
    if slab.skips:
        where = "one place" if slab.skips == 1 else f"{slab.skips} places"
        notes += (f"The contours skip slices in {where}; those slices were left empty.",)
    if not mask.any():
        notes += ("The contours are too small to hold a voxel, so the mask is empty.",)
    return Loaded(Volume(mask.T, grid.affine), notes)


def _by_plane(points: list[Array]) -> tuple[Array, list[list[Array]]]:
    planes: list[float] = []
    held: list[list[Array]] = []
    for height, index in sorted((float(p[:, 2].mean()), n) for n, p in enumerate(points)):
        if not planes or height - planes[-1] > _SAME_PLANE_SLICES:
            planes.append(height)
            held.append([])
        held[-1].append(points[index][:, :2])
    return np.array(planes), held


def _share_outside(planes: Array, held: list[list[Array]], grid: Volume) -> float:
    last = np.subtract(grid.array.shape, 0.5)
    beyond = (planes < -0.5) | (planes > last[2])
    flat = np.concatenate([polygon for plane in held for polygon in plane])
    if not beyond.any() and flat.min() >= -1 and (flat.max(axis=0) <= last[:2] + 0.5).all():
        return 0.0
    whole = lost = 0.0
    for plane, missed in zip(held, beyond, strict=True):
        for polygon in plane:
            area = _area(polygon)
            whole += area
            lost += area if missed else max(0, area - _area(polygon.clip(-0.5, last[:2])))
    return lost / whole if whole else 1.0


def _area(polygon: Array) -> float:
    x, y = polygon.T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


def _across(contours: list[Array], image: Volume, xor: bool) -> Loaded:
    """The contours cut through the scan's slices: fill them on a grid of their own."""
    widest = max(contours, key=lambda contour: float(np.ptp(contour, axis=0).sum()))
    axes = np.linalg.svd(widest - widest.mean(axis=0), full_matrices=False)[2]
    # Finer than the scan within the planes, where the contours are exact.
    step = min(image.spacing_mm) * np.array([0.5, 0.5, 1])
    points = [contour @ axes.T / step for contour in contours]
    if max(np.ptp(p[:, 2]) for p in points) > 1:
        raise ImagingError("the contours do not lie in parallel planes")
    joined = np.concatenate(points)
    margin = np.array([1.5, 1.5, np.ceil(MAX_GAP_MM / step[2])])
    start = joined.min(axis=0) - margin
    shape = checks.spatial_shape(tuple(map(int, joined.max(axis=0) + margin - start + 2)))
    affine = np.eye(4)
    affine[:3] = np.column_stack([axes.T * step, axes.T @ (start * step)])
    grid = Volume(np.broadcast_to(False, shape), affine)
    return _along([p - start for p in points], grid, Kinship(own=False), xor)
