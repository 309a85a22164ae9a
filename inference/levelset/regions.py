"""The force that the scan puts on a surface, from the tissue on either side of it nearby.

Both sides get a histogram in each cell of a coarse grid. A histogram, unlike a mean, can hold the
fat, muscle and bowel that all touch the liver within a few millimetres, and a lesion that is in
the mask counts as liver where it lies.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from inference.levelset.band import Band
from inference.levelset.presets import Forces

CELLS_BLURRED = 3
_BINS = 20
# Intensities are in the mask's own standard deviations. Bins are finest round its median.
_BINS_PER_UNIT = 3
_EVEN_BINS_WITHIN = 2.0
_STRONGEST = 10.0
_WEAK_CONTRAST = 5.0
_RARE = 0.05  # an intensity that holds less than this share of either side decides little
_DOUBT_MM = 1.9  # voxels nearer than this to the surface may be on the wrong side of it
_DEPTH_MM = 8.0


def region_force(
    band: Band, phi: Tensor, intensity: Tensor, places_mm: Sequence[Tensor], forces: Forces
) -> Tensor:
    """How far outwards each voxel of the band would move the surface, in millimetres."""
    # A tensor, since CUDA divides inexactly by a plain number, which would move the cells' borders.
    cell_mm = phi.new_tensor(forces.cell_mm)
    cells = [(place / cell_mm).int() for place in places_mm]
    cells = [cell - cell[0] for cell in cells]
    shape = [int(cell[-1]) + 1 for cell in cells]
    level = torch.asinh(intensity / _EVEN_BINS_WITHIN).mul_(_BINS_PER_UNIT).add_(_BINS / 2)
    key = level.clamp_(0, _BINS - 1.001).int()
    upper = level.sub_(key)
    for axis, (cell, index) in enumerate(zip(cells, band.indices, strict=True)):
        key += (cell * (_BINS * math.prod(shape[axis + 1 :]))).index_select(0, index)
    following = key + 1
    counts = phi.new_zeros(2, math.prod(shape) * _BINS)
    near = torch.exp(-((phi / _DEPTH_MM) ** 2))
    for count, depth in zip(counts, (-phi, phi), strict=True):
        weight = torch.sigmoid(1.5 * (depth - _DOUBT_MM)).mul_(near)
        count.index_add_(0, key, weight * (1 - upper)).index_add_(0, following, weight * upper)
    table = _force_by_bin(counts.view(2, *shape, _BINS), forces).reshape(-1)
    return torch.lerp(table.index_select(0, key), table.index_select(0, following), upper)


def _force_by_bin(counts: Tensor, forces: Forces) -> Tensor:
    for axis in (1, 2, 3):
        counts = _blurred(counts, axis, 1.0)
    shares = counts / (counts.sum(-1, keepdim=True) + 1e-3)
    inside, outside = _blurred(shares, 4, 0.7) + _RARE
    likelier = torch.log(inside / outside)

    bins = torch.arange(_BINS, device=counts.device) - _BINS / 2
    values = (torch.sinh(bins / _BINS_PER_UNIT) * _EVEN_BINS_WITHIN).clamp(-_STRONGEST, _STRONGEST)
    within, beyond = (shares @ values)[..., None]
    contrast = within - beyond
    past_edge = values - torch.lerp(within, beyond, forces.edge_level)
    nearer = (past_edge * (2 * contrast / (contrast**2 + _WEAK_CONTRAST**2))).clamp_(-1, 1)
    return likelier.mul_(forces.region).add_(nearer, alpha=forces.edge)


def _blurred(field: Tensor, axis: int, sigma: float) -> Tensor:
    places = torch.arange(field.shape[axis], device=field.device)
    apart = (places[:, None] - places).abs()
    kernel = torch.exp(-0.5 * (apart / sigma) ** 2) * (apart <= CELLS_BLURRED)
    return (field.movedim(axis, -1) @ kernel).movedim(-1, axis)
