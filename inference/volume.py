# mypy: allow-untyped-calls
"""Voxels with their geometry, and how a mask is put on a scan's grid."""

import hashlib
import itertools
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from nibabel import orientations
from nibabel.affines import apply_affine, from_matvec
from numpy.typing import ArrayLike, NDArray

from inference.errors import ImagingError

Array = NDArray[Any]
Box = tuple[slice, ...]
Modality = Literal["CT", "MR"]

# Its own inverse: DICOM's and ITK's axes run left and posterior, ours right and anterior.
LPS = np.diag([-1.0, -1.0, 1.0, 1.0])

# A rounded affine starts almost on a voxel, and may drift while each voxel keeps its nearest.
_ROUNDED_START_VOXELS = 0.1
_ROUNDED_DRIFT_VOXELS = 0.45
MAX_SHARE_OUTSIDE = 0.01
# Points midway between two voxels would all count as inside, and swell a resampled mask.
_TIE_BREAK_VOXELS = (0.001, 0.0014, 0.0019)
MISSES = "the mask misses its scan: the two lie in different places"


@dataclass(frozen=True, eq=False)
class Volume:
    """`array[i, j, k]` is centred on `affine @ (i, j, k, 1)`, in RAS millimetres."""

    array: Array
    affine: NDArray[np.float64]

    def __post_init__(self) -> None:
        object.__setattr__(self, "affine", np.array(self.affine, dtype=np.float64))
        if self.array.ndim != 3 or self.affine.shape != (4, 4):
            raise ImagingError(
                f"a volume needs 3 axes and a 4×4 affine, not {self.array.ndim} axes "
                f"and an affine of shape {self.affine.shape}"
            )

    @property
    def spacing_mm(self) -> tuple[float, float, float]:
        i, j, k = np.linalg.norm(self.affine[:3, :3], axis=0).tolist()
        return i, j, k

    @property
    def voxel_ml(self) -> float:
        """By the determinant, since a tilted voxel is smaller than its sides' product."""
        return abs(float(np.linalg.det(self.affine))) / 1000

    def canonical(self) -> "Volume":
        """A view of the same voxels whose axes run nearest to right, anterior and superior."""
        turn = orientations.io_orientation(self.affine)
        return Volume(
            orientations.apply_orientation(self.array, turn),
            self.affine @ orientations.inv_ornt_aff(turn, self.array.shape),
        )

    def crop(self, box: Box) -> "Volume":
        """A view of part of the voxels, each still in its place."""
        return Volume(self.array[box], shifted(self.affine, [side.start for side in box]))


def shifted(affine: Array, start: ArrayLike) -> Array:
    """The affine of the same lattice, counted from the voxel `start`."""
    return np.asarray(affine @ from_matvec(np.eye(3), np.asarray(start)))


def bounding_box(mask: Array) -> Box | None:
    """The smallest box that holds every set voxel, or None if there is none."""
    footprint = np.asarray(mask.any(axis=2))
    i, j = (np.flatnonzero(footprint.any(axis=other)) for other in (1, 0))
    if not i.size:
        return None
    k = np.flatnonzero(mask[i[0] : i[-1] + 1, j[0] : j[-1] + 1].any(axis=(0, 1)))
    return tuple(slice(int(held[0]), int(held[-1]) + 1) for held in (i, j, k))


def extent_on(volume: Volume, grid: Volume) -> tuple[Array, Array]:
    """The first and one past the last index of `grid`'s lattice that `volume` can cover."""
    corners = apply_affine(_voxel_map(volume, grid), _corners(volume, reach=0.5))
    return np.ceil(corners.min(axis=0)).astype(int), np.floor(corners.max(axis=0)).astype(int) + 1


def overlap(volume: Volume, grid: Volume) -> Box | None:
    """The box of `grid` that `volume` can cover, or None if the two lie apart."""
    start, stop = np.clip(extent_on(volume, grid), 0, grid.array.shape)
    return tuple(map(slice, start, stop)) if (start < stop).all() else None


def same_lattice(mask: Volume, image: Volume) -> bool:
    """Whether each voxel of the mask is a voxel of the scan's lattice, so none is resampled."""
    exact = _voxel_map(mask, image)
    whole = np.rint(exact)
    steps = np.abs(whole[:3, :3])
    if (steps.sum(axis=0) != 1).any() or (steps.sum(axis=1) != 1).any():
        return False
    drift = np.abs(apply_affine(exact - whole, _corners(mask, reach=0)))
    return bool(drift[0].max() < _ROUNDED_START_VOXELS and drift.max() < _ROUNDED_DRIFT_VOXELS)


def place_on(mask: Volume, image: Volume, max_outside: float = MAX_SHARE_OUTSIDE) -> Volume:
    """The mask as booleans on the scan's exact grid, resampled only if its lattice differs."""
    if overlap(mask, image) is None:
        raise ImagingError(MISSES)
    placed = np.zeros(image.array.shape, dtype=bool, order="F")
    held = bounding_box(mask.array)
    if held is not None:
        exact = same_lattice(mask, image)
        if exact:
            mask = Volume(mask.array, image.affine @ np.rint(_voxel_map(mask, image)))
        mask = mask.crop(held)
        box = overlap(mask, image)
        if box is None:
            raise ImagingError(MISSES)
        require_mostly_inside(share_outside(mask, image), max_outside)
        target = image.crop(box)
        placed[box] = _copied(mask, target) if exact else _resampled(mask, target)
    return Volume(placed, image.affine)


def share_outside(mask: Volume, image: Volume) -> float:
    """How much of the mask, from 0 to 1, lies beyond the scan's edges."""
    to_image, last = _voxel_map(mask, image), np.subtract(image.array.shape, 0.5)

    def outside(indices: Array) -> Array:
        points = apply_affine(to_image, indices)
        return np.asarray(((points < -0.501) | (points > last + 0.001)).any(axis=1))

    if not (outside(_corners(mask, reach=0)).any() and mask.array.any()):
        return 0.0
    return float(outside(np.argwhere(mask.array)).mean())


def require_mostly_inside(share: float, max_outside: float) -> None:
    if share > 0.999:
        raise ImagingError(MISSES)
    if share > max_outside:
        raise ImagingError(f"the mask does not fit its scan: {share:.0%} of it lies outside")


def fingerprint(image: Volume) -> str:
    """SHA-256 of the voxel values, whatever their axis order and storage type."""
    array = image.canonical().array
    digest = hashlib.sha256(str(array.shape).encode())
    for plane in array.T:
        # Adding zero turns -0.0 into 0.0.
        digest.update((plane.astype("<f4", order="C") + 0).tobytes())
    return digest.hexdigest()


def guess_modality(image: Volume) -> Modality:
    """CT if fat or air is clearly negative, as in Hounsfield units; MR magnitudes never are."""
    step = [max(1, size // 48) for size in image.array.shape]
    low, high = np.percentile(image.array[:: step[0], :: step[1], :: step[2]], [1, 99])
    return "CT" if low < min(-30, -0.05 * high) else "MR"


def resolve_modality(image: Volume, modality: str | None) -> Modality:
    """The stated modality, checked, or else the guess."""
    if modality is None:
        return guess_modality(image)
    if modality not in ("CT", "MR"):
        raise ImagingError(f"the modality must be CT or MR, not {modality!r}")
    return "CT" if modality == "CT" else "MR"


def _voxel_map(source: Volume, target: Volume) -> Array:
    return np.linalg.solve(target.affine, source.affine)


def _corners(volume: Volume, reach: float) -> Array:
    ends = [(-reach, size - 1 + reach) for size in volume.array.shape]
    return np.array(list(itertools.product(*ends)))


def _copied(mask: Volume, target: Volume) -> Array:
    to_target = np.rint(_voxel_map(mask, target))
    aligned = Volume(mask.array, to_target).canonical()
    start = -aligned.affine[:3, 3].astype(int)
    return aligned.array[tuple(map(slice, start, start + target.array.shape))]


def _resampled(mask: Volume, target: Volume) -> Array:
    from scipy import ndimage  # slow to import, and most masks never need it

    share = ndimage.affine_transform(
        (mask.array != 0).astype(np.float32),
        shifted(_voxel_map(target, mask), _TIE_BREAK_VOXELS),
        output_shape=target.array.shape,
        order=1,
        mode="grid-constant",
    )
    return np.asarray(share >= 0.5)
