"""How far a candidate mask is from a reference."""

from dataclasses import dataclass

import numpy as np

from inference.errors import ImagingError
from inference.metrics.surfaces import surface_distances_mm
from inference.volume import Array, Volume, bounding_box, extent_on, overlap, place_on, shifted

DEFAULT_TOLERANCE_MM = 2.0


@dataclass(frozen=True)
class Comparison:
    """R is the reference and C the candidate. What is undefined for empty masks is None."""

    dice: float | None  # 2 |R ∩ C| / (|R| + |C|)
    jaccard: float | None  # |R ∩ C| / |R ∪ C|
    over_segmentation: float | None  # 2 |C − R| / (|R| + |C|)
    under_segmentation: float | None  # 2 |R − C| / (|R| + |C|)
    hd95_mm: float | None  # the larger of the two directed 95th percentiles
    hausdorff_mm: float | None  # the largest distance in either direction
    mean_surface_distance_mm: float | None  # both directions pooled
    surface_dice: float | None  # the share of both surfaces within the tolerance of the other
    surface_dice_tolerance_mm: float
    reference_volume_ml: float
    candidate_volume_ml: float


def compare(
    reference: Volume, candidate: Volume, tolerance_mm: float = DEFAULT_TOLERANCE_MM
) -> Comparison:
    """Overlap and surface distances on the reference's lattice, equal to MONAI's with spacing.

    Distances run between the centres of surface voxels. Libraries that pool the directions before
    the percentile, or weight by surface area, give other figures.
    """
    if not 0 <= tolerance_mm < np.inf:
        raise ImagingError(f"the tolerance must be zero or more millimetres, not {tolerance_mm}")
    truth, other = _on_one_grid(reference, candidate)
    in_truth, in_other, shared = (int(np.count_nonzero(m)) for m in (truth, other, truth & other))
    total = in_truth + in_other
    hd95 = hausdorff = mean = None
    surface_dice = 0.0 if total else None
    if in_truth and in_other:
        directed = surface_distances_mm(truth, other, reference.affine)
        pooled = np.concatenate(directed)
        hd95 = max(float(np.percentile(distances, 95)) for distances in directed)
        hausdorff, mean = float(pooled.max()), float(pooled.mean())
        # In single precision, as in MONAI, so that rounding cannot push a tie outside.
        surface_dice = float((pooled.astype(np.float32) <= np.float32(tolerance_mm)).mean())
    return Comparison(
        dice=2 * shared / total if total else None,
        jaccard=shared / (total - shared) if total else None,
        over_segmentation=2 * (in_other - shared) / total if total else None,
        under_segmentation=2 * (in_truth - shared) / total if total else None,
        hd95_mm=hd95,
        hausdorff_mm=hausdorff,
        mean_surface_distance_mm=mean,
        surface_dice=surface_dice,
        surface_dice_tolerance_mm=tolerance_mm,
        reference_volume_ml=in_truth * reference.voxel_ml,
        candidate_volume_ml=in_other * reference.voxel_ml,
    )


def _on_one_grid(reference: Volume, candidate: Volume) -> tuple[Array, Array]:
    """Both masks in a box that holds them whole, even where the reference's file is cropped."""
    if overlap(candidate, reference) is None:
        raise ImagingError("the two masks lie in different places, so are not of one scan")
    boxes = [(mask, bounding_box(mask.array)) for mask in (reference, candidate)]
    ends = [end for mask, box in boxes if box for end in extent_on(mask.crop(box), reference)]
    if not ends:
        return reference.array != 0, reference.array != 0
    start, stop = np.min(ends, axis=0) - 1, np.max(ends, axis=0) + 1
    grid = Volume(np.broadcast_to(False, stop - start), shifted(reference.affine, start))
    truth, other = (place_on(mask, grid).array if box else grid.array for mask, box in boxes)
    return truth, other
