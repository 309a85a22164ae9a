"""Between polygons and pixels in one slice. A pixel is inside if its centre is."""

import numpy as np

from inference.volume import Array, bounding_box

_NESTED_SHARE = 0.9


def fill(polygons: list[Array], shape: tuple[int, ...], xor: bool = False) -> Array:
    """The pixels inside polygons of (column, row) points, as rows of an array of `shape`.

    A polygon inside another is a hole, and one inside a hole an island. Polygons that cross or
    repeat each other are united, unless the file asks for `xor` throughout.
    """
    filled = np.zeros(shape, bool)
    parts = [_inside(polygon, shape) for polygon in polygons]
    seen = set()
    for box, inside in sorted(parts, key=lambda part: -np.count_nonzero(part[1])):
        mark = (box[0].start, box[1].start, inside.tobytes()) if len(parts) > 1 else None
        if xor:
            filled[box] ^= inside
        elif mark not in seen:
            hole = np.count_nonzero(filled[box] & inside) > _NESTED_SHARE * np.count_nonzero(inside)
            filled[box] = filled[box] & ~inside if hole else filled[box] | inside
        seen.add(mark)
    return filled


def trace(pixels: Array) -> list[Array]:
    """Polygons of (column, row) points that `fill` turns back into exactly these pixels.

    Each hole is joined to the outline around it by a channel of no width, DICOM's keyhole, so
    that readers need no rule for nested polygons.
    """
    from skimage.measure import find_contours  # slow to import

    box = bounding_box(pixels[..., None])
    if box is None:
        return []
    corner = (box[1].start - 1, box[0].start - 1)
    found = find_contours(np.pad(pixels[box[:2]], 1), 0.5)  # type: ignore[no-untyped-call]
    rings = [_with_midpoints(ring)[:, ::-1] + corner for ring in found]
    rings = [np.roll(ring, -np.lexsort(ring.T)[0], axis=0) for ring in rings]
    outlines: list[Array] = []
    for ring in sorted(rings, key=lambda ring: (ring[0, 1], ring[0, 0])):
        column, row = ring[0]
        if pixels[int(row + 0.5), int(column)]:
            outlines.append(ring)
        else:
            _join(outlines, ring)
    return [_corners(outline) for outline in outlines]


def _with_midpoints(closed: Array) -> Array:
    """So that an upright edge too has a point between two rows, where a channel can end."""
    return np.stack([closed[:-1], (closed[:-1] + closed[1:]) / 2], axis=1).reshape(-1, 2)


def _corners(outline: Array) -> Array:
    """The points at which it turns."""
    steps = np.sign(np.roll(outline, -1, axis=0) - outline)
    return np.asarray(outline[(steps != np.roll(steps, 1, axis=0)).any(axis=1)])


def _join(outlines: list[Array], hole: Array) -> None:
    """Cut leftwards from the hole's top, between two rows of pixels, to the nearest outline."""
    column, row = hole[0]
    reaches = [np.where((o[:, 1] == row) & (o[:, 0] < column), o[:, 0], -1) for o in outlines]
    which = int(np.argmax([reach.max() for reach in reaches]))
    outline, at = outlines[which], int(reaches[which].argmax())
    outlines[which] = np.concatenate([outline[: at + 1], hole, hole[:1], outline[at:]])


def _inside(polygon: Array, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], Array]:
    """A box, and which of its pixels have an odd number of edges on their left."""
    x, y = polygon.T
    rows = np.ceil(y).clip(0, shape[0]).astype(int)
    left, right = (min(max(int(np.ceil(end)), 0), shape[1]) for end in (x.min(), x.max()))
    top, bottom = rows.min(), rows.max()
    # Each edge is taken downwards, so that a keyhole's two sides cancel exactly.
    here = np.arange(len(y))
    ahead = (here + 1) % len(y)
    upper, lower = np.where(y <= y[ahead], (here, ahead), (ahead, here))
    counts = rows[lower] - rows[upper]
    a, b = upper.repeat(counts), lower.repeat(counts)
    row = rows[a] + np.arange(len(a)) - (counts.cumsum() - counts).repeat(counts)
    crossing = x[a] + (row - y[a]) * (x[b] - x[a]) / (y[b] - y[a])
    width = right - left
    # Crossings pair up within each row, so in reading order they part outside from inside.
    cuts = np.sort((row - top) * width + np.ceil(crossing).clip(left, right).astype(int) - left)
    runs = np.diff(cuts, prepend=0, append=(bottom - top) * width)
    inside = (np.arange(len(runs)) % 2 == 1).repeat(runs).reshape(bottom - top, width)
    return (slice(top, bottom), slice(left, right)), inside
