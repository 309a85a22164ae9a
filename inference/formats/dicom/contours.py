"""From closed contours in patient space to a mask on a scan's grid."""

import numpy as np

from inference.errors import ImagingError
from inference.formats import checks
from inference.formats.dicom import polygons, slabs
from inference.formats.dicom.stack import MAX_GAP_MM
from inference.formats.records import RESAMPLED, Loaded
from inference.volume import MISSES, Array, Volume, require_mostly_inside

_FLAT_SLICES = 0.2
_SAME_PLANE_SLICES = 0.05


def rasterise(
    contours: list[Array], image: Volume, acquired: tuple[float, ...], own: bool, xor: bool
) -> Loaded:
    """`contours` are points in RAS. `own` says that they may have been drawn on this very scan."""
    to_index = np.linalg.inv(image.affine)
    points = [contour @ to_index[:3, :3].T + to_index[:3, 3] for contour in contours]
    starts = np.cumsum([0, *map(len, points[:-1])])
    joined = np.concatenate(points)
    depth = (np.maximum.reduceat(joined, starts) - np.minimum.reduceat(joined, starts)).max(axis=0)
    axis = 2 if depth[2] < _FLAT_SLICES else int(depth.argmin())
    if depth[axis] >= _FLAT_SLICES:
        return _across(contours, image, xor)
    order = [other for other in range(3) if other != axis] + [axis]
    grid = Volume(image.array.transpose(order), image.affine[:, [*order, 3]])
    drawn = _along([p[:, order] for p in points], grid, acquired if axis == 2 else (), own, xor)
    return Loaded(
        Volume(drawn.volume.array.transpose(np.argsort(order)), image.affine), drawn.notes
    )


def _along(
    points: list[Array], grid: Volume, acquired: tuple[float, ...], own: bool, xor: bool
) -> Loaded:
    """The contours are parallel to the grid's slices, and are given in its indices."""
    planes, held = _by_plane(points)
    columns, rows, count = grid.array.shape
    if planes[-1] < -1 or planes[0] > count or planes[-1] - planes[0] > 100 * count:
        raise ImagingError(MISSES)
    levels = on_scan = slabs.levels_on_scan(planes, acquired)
    if levels is None or not own:
        levels = slabs.levels_of_their_own(planes, grid.spacing_mm[2])
    source = slabs.sources(planes, levels, np.arange(count))
    if (source < 0).all():
        raise ImagingError(MISSES)
    mask = np.zeros((count, rows, columns), bool)
    for plane in np.unique(source[source >= 0]):
        mask[source == plane] = polygons.fill(held[plane], (rows, columns), xor)
    notes = _outside_notes(planes, held, grid) + slabs.skip_notes(planes, levels)
    if on_scan is None or np.count_nonzero(source >= 0) > len(planes):
        notes += (RESAMPLED,)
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


def _outside_notes(planes: Array, held: list[list[Array]], grid: Volume) -> tuple[str, ...]:
    last = np.subtract(grid.array.shape, 0.5)
    beyond = (planes < -0.5) | (planes > last[2])
    flat = np.concatenate([polygon for plane in held for polygon in plane])
    if not beyond.any() and flat.min() >= -1 and (flat.max(axis=0) <= last[:2] + 0.5).all():
        return ()
    whole = lost = 0.0
    for plane, missed in zip(held, beyond, strict=True):
        for polygon in plane:
            area = _area(polygon)
            whole += area
            lost += area if missed else max(0, area - _area(polygon.clip(-0.5, last[:2])))
    require_mostly_inside(lost / whole if whole else 1)
    return ("A sliver of the contours lies outside the scan, and was left out.",)


def _area(polygon: Array) -> float:
    x, y = polygon.T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


def _across(contours: list[Array], image: Volume, xor: bool) -> Loaded:
    """The contours cut through the scan's slices: fill them in their own planes, and resample."""
    widest = max(contours, key=lambda contour: float(np.ptp(contour, axis=0).sum()))
    axes = np.linalg.svd(widest - widest.mean(axis=0), full_matrices=False)[2]
    step = min(image.spacing_mm)
    points = [contour @ axes.T / step for contour in contours]
    if max(np.ptp(p[:, 2]) for p in points) > 1:
        raise ImagingError("the contours do not lie in parallel planes")
    joined = np.concatenate(points)
    margin = np.array([1.5, 1.5, MAX_GAP_MM / step])
    start = joined.min(axis=0) - margin
    shape = checks.spatial_shape(tuple(map(int, joined.max(axis=0) + margin - start + 2)))
    affine = np.eye(4)
    affine[:3] = np.column_stack([axes.T, axes.T @ start]) * step
    grid = Volume(np.broadcast_to(False, shape), affine)
    drawn = _along([p - start for p in points], grid, (), own=False, xor=xor)
    return drawn.placed_on(image)
