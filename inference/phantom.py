"""A synthetic contrast CT of the upper abdomen, with its true liver.

Shapes are fields of roughly the distance to their surface in millimetres, negative inside.
Positions are RAS: x to the patient's right, y forwards, z up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from inference.volume import Array, Box, Volume

_SHAPE = (256, 208, 84)
_SPACING_MM = (1.5, 1.5, 3.0)
_AIR, _LUNG, _FAT, _BILE, _MUSCLE, _BLOOD, _MARROW, _BONE = -1000, -830, -100, 8, 52, 185, 210, 620


@dataclass(frozen=True)
class Phantom:
    image: Volume
    liver: Volume


def make_phantom(seed: int) -> Phantom:
    """A CT in Hounsfield units. The seed varies the build, the liver's shape and the noise."""
    body = _Body(np.random.default_rng(seed))
    cavity = _paint_trunk(body)
    abdomen = _paint_chest(body, cavity)
    liver = _paint_liver(body, abdomen)
    _paint_organs(body, abdomen, liver)
    _paint_midline(body)
    blurred = ndimage.gaussian_filter(body.hu, (0.6, 0.6, 0), radius=1)
    blurred += 9 * body.rng.standard_normal(_SHAPE, dtype=np.float32)
    # Stored as scanners do: rows run to the patient's left, columns backwards.
    affine = np.diag([-_SPACING_MM[0], -_SPACING_MM[1], _SPACING_MM[2], 1])
    affine[:3, 3] = -np.diag(affine)[:3] * (np.array(_SHAPE) - 1) / 2
    image = np.rint(blurred).astype(np.int16)
    return Phantom(Volume(image[::-1, ::-1], affine), Volume((liver < 0)[::-1, ::-1], affine))


class _Body:
    """The scan being painted, with coordinates scaled to this patient's build."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.hu = np.full(_SHAPE, _AIR, np.float32)
        self.axes = [
            ((np.arange(size) - (size - 1) / 2) * step / rng.uniform(0.94, 1.06)).astype(np.float32)
            for size, step in zip(_SHAPE, _SPACING_MM, strict=True)
        ]
        self.x, self.y, self.z = np.ix_(*self.axes)

    def about(self, value: float, spread: float) -> float:
        return float(value + self.rng.uniform(-spread, spread))

    def ellipsoid(
        self, centre: ArrayLike, radii: ArrayLike, box: Box = (slice(None),) * 3
    ) -> Array:
        middle, half = np.array([centre, radii], np.float32)
        x, y, z = np.ix_(*(((self.axes[n][box[n]] - middle[n]) / half[n]) ** 2 for n in range(3)))
        return np.asarray((np.sqrt(x + y + z) - 1) * half.min())

    def blob(
        self, hu: float, centre: ArrayLike, radii: ArrayLike, within: Array | None = None
    ) -> None:
        """Paint an ellipsoid, cut off where the field `within` is positive."""
        ends = np.transpose([np.subtract(centre, radii), np.add(centre, radii)])
        box = tuple(slice(*np.searchsorted(self.axes[n], ends[n])) for n in range(3))
        shape = self.ellipsoid(centre, radii, box)
        if within is not None:
            shape = _both(shape, within[box], 5)
        self.hu[box][shape < 0] = hu


def _both(first: Array, second: Array, rounding: float) -> Array:
    """The intersection of two shapes, with its edge rounded."""
    closeness = np.maximum(rounding - np.abs(first - second), 0)
    return np.asarray(np.maximum(first, second) + closeness**2 / (4 * rounding))


def _paint_trunk(body: _Body) -> Array:
    """Skin, fat, the muscle wall and the ribs. Returns the cavity inside them."""
    x, y, z = body.x, body.y, body.z
    outline = ((np.abs(x / 140) ** 2.4 + np.abs(y / 100) ** 2.4) ** (1 / 2.4) - 1) * 115
    wall = outline + (z / 75) ** 2 + 3 * np.exp(-((x / 25) ** 2))
    fat_mm = body.about(29, 5)
    for depth, hu in ((fat_mm + 2, 20), (fat_mm, _FAT), (15, _MUSCLE), (0, _FAT + 10)):
        body.hu[wall < depth] = hu
    shell = (wall > 1) & (wall < 11) & (z > 0.55 * y - 50 - 0.3 * np.abs(x))
    along = np.broadcast_to(z + 0.42 * y, _SHAPE)[shell] % 29 - 14.5
    rib = np.hypot((wall[shell] - 6) / 4.5, along / 6.5)
    body.hu[shell] = np.select([rib < 0.5, rib < 1], [_MARROW, _BONE], _MUSCLE)
    back = np.hypot(x / 1.3, (y + 88) / 1.15) - 42
    body.hu[(back < 0) & (wall < 15) & ((np.abs(x) > 24) | (y < -66))] = _MUSCLE
    return _both(wall, -back, 14)


def _paint_chest(body: _Body, cavity: Array) -> Array:
    """The lungs and the heart. Returns the part of the cavity under the diaphragm."""
    x, y, z = body.x, body.y, body.z
    right = body.about(84, 8) - ((x - 58) / 12.5) ** 2 - ((y - 8) / 12) ** 2
    left = body.about(64, 6) - ((x + 62) / 13) ** 2 - ((y - 5) / 12.5) ** 2
    diaphragm = (z - _both(right, left, 30)) * 0.7
    mediastinum = np.hypot((x + 6) / 36, (y + 10) / 85) < 1
    body.hu[(cavity < -1) & (diaphragm > 3) & ~mediastinum] = _LUNG
    chest = np.maximum(cavity + 2, 3 - diaphragm)
    body.blob(_FAT, (-20, 34, 104), (68, 54, 56), chest)
    body.blob(95, (-20, 34, 106), (62, 48, 50), chest)
    body.blob(_BLOOD, (-42, 28, 108), (26, 26, 30), chest)
    body.blob(_BLOOD - 25, (8, 42, 108), (24, 28, 30), chest)
    return _both(cavity, diaphragm, 16)


def _paint_liver(body: _Body, abdomen: Array) -> Array:
    x, y, z, about = body.x, body.y, body.z, body.about
    right = body.ellipsoid((about(88, 4), about(-2, 5), 18), (about(76, 5), 98, about(112, 8)))
    left = body.ellipsoid((about(8, 8), 56, 36), (about(84, 10), about(38, 5), about(52, 6)))
    lobes = -_both(-right, -left, 22)
    underside = (about(-22, 8) - z - 0.52 * x + 0.12 * y + 5 * np.sin(y / 21 + about(0, 3))) * 0.8
    liver = _both(_both(lobes, underside, 16), abdomen + 1.5, 8)
    gallbladder = (about(56, 5), 52, -42)
    hollows = np.minimum(
        body.ellipsoid((66, -44, -78), (38, 35, 62)),  # the right kidney
        body.ellipsoid(gallbladder, (17, 25, 26)),
    )
    liver = _both(liver, -np.minimum(hollows, np.hypot(x - 22, y + 14) - 13), 9)
    hu = about(108, 10)
    body.hu[liver < 0] = hu
    body.blob(_BILE, gallbladder, (14, 22, 23))
    deep = liver + 5
    for root, heading in (
        ((30, 14, -4), (1, -0.4, 0.2)),
        ((30, 14, -4), (-0.2, 1, 0.7)),
        ((32, -10, 58), (1, -0.3, -0.6)),
        ((30, -4, 58), (0.6, 0.9, -0.5)),
    ):
        _paint_vein(body, deep, np.array(root, float), np.array(heading), 5.5)
    lesion = (about(95, 15), about(0, 35), about(20, 20))
    body.blob(hu - 40, lesion, np.full(3, about(11, 4)), deep)
    return liver


def _paint_vein(body: _Body, within: Array, at: Array, heading: Array, radius: float) -> None:
    for _ in range(11):
        heading = heading / np.linalg.norm(heading) + body.rng.normal(0, 0.08, 3)
        at = at + 2.6 * heading
        body.blob(_BLOOD - 10, at, np.full(3, radius + 1), within)
    if radius > 2.5:
        turn = body.rng.normal(0, 0.45, 3)
        for side in (turn, -turn):
            _paint_vein(body, within, at, heading + side, radius * 0.66)


def _paint_organs(body: _Body, abdomen: Array, liver: Array) -> None:
    about = body.about
    free = np.maximum(abdomen + 3, 4 - liver)
    for _ in range(30):  # loops of bowel
        centre = (about(-20, 85), about(45, 32), about(-88, 42))
        radii = body.rng.uniform(10, 19, 3)
        body.blob(_FAT + 10, centre, radii + 3, free)
        body.blob(85, centre, radii, free)
        body.blob(_AIR if body.rng.random() < 0.2 else 25, centre, radii - 4, free + 3)
    body.blob(about(122, 6), (-102, -42, 6), (about(36, 4), 52, about(56, 6)), free)  # spleen
    stomach, size = np.array([-56, 14, about(8, 6)]), np.array([about(38, 4), 40, 52])
    body.blob(_FAT + 10, stomach, size + 5, free)
    body.blob(75, stomach, size, free)
    body.blob(15, stomach, size - 5, free + 4)
    body.blob(_AIR, stomach, size - 5, np.maximum(free + 4, 32 - body.y))
    body.blob(92, (-24, 6, -56), (52, 12, 13), free)  # pancreas
    for side, height in ((1, -80), (-1, -70)):  # kidneys
        body.blob(_FAT + 10, (side * 66, -44, height), (33, 30, 56), free)
        body.blob(_BLOOD, (side * 66, -44, height), (28, 25, 51), free)
        body.blob(130, (side * 64, -42, height), (19, 16, 40), free)
        body.blob(_FAT + 30, (side * 53, -35, height), (16, 9, 20), free)


def _paint_midline(body: _Body) -> None:
    """The aorta, the vena cava and the spine, which run the length of the scan."""
    x, y = body.x[..., 0], body.y[..., 0]
    body.hu[np.hypot(x + 14, y + 18) < 11] = _BLOOD + 15
    body.hu[np.hypot(x - 22, y + 14) < 11] = _BLOOD - 35
    vertebra, canal = np.hypot(x / 1.15, y + 50), np.hypot(x, y + 75)
    arch = (canal < 13) | ((np.abs(x) < 3.5) & (y < -75) & (y > -104))
    arch |= (np.abs(x) < 30) & (np.abs(y + 78 + 0.2 * np.abs(x)) < 3.5)
    bone = np.select([vertebra < 15.5, vertebra < 18, canal < 8.5], [_MARROW, _BONE, 25], 480)
    disc = np.where(vertebra < 18, 85, np.where(canal < 8.5, 25, _MUSCLE))
    spine = (vertebra < 18) | arch
    body.hu[spine] = np.where(body.axes[2] % 30 < 6, disc[spine, None], bone[spine, None])
