"""The 3D level set, in millimetres and in a narrow band. The same code runs on a CPU and on CUDA.

    dφ/dt = (φ₀ − φ) + λ (Δφ − γ Δφ₀) − δ(φ) (F − α)

φ₀ is the signed distance to the mask, so Δφ is the surface's curvature, and F is the scan's force.
Arrays here have the slices as their first axis.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from inference.levelset.band import REACH_MM, Band, signed_distance
from inference.levelset.blocks import averaged, write_inside
from inference.levelset.presets import Forces
from inference.levelset.regions import CELLS_BLURRED, region_force
from inference.progress import Progress
from inference.volume import Array, Volume, bounding_box

_COARSEST_MM = 1.7  # finer voxels are averaged up to this size, which also averages their noise
_PIECE_VOXELS = 8_000_000
_DIRAC_MM = 8.0
_SAMPLES = 50_000


def evolve_volume(
    image: Volume, mask: Array, forces: Forces, device: str, share: float, progress: Progress
) -> Array:
    """The mask after the level set. A large one is done in slabs, of `share` of the usual size."""
    result = np.zeros(mask.shape, bool, order="F")
    held = bounding_box(mask)
    if held is None:
        return result
    factors = [max(1, int(_COARSEST_MM / step)) for step in image.spacing_mm]
    box = tuple(
        _widened(side, math.ceil(REACH_MM / step), factor)
        for side, step, factor in zip(held, image.spacing_mm, factors, strict=True)
    )
    spacing = np.multiply(image.spacing_mm, factors)[::-1].tolist()
    factors.reverse()
    start, scan = mask[box].T, image.array[box].T
    slab = max(1, int(share * _PIECE_VOXELS / start[0].size / factors[0])) * factors[0]
    with torch.inference_mode():
        inside, intensity = (averaged(each, factors, slab, device) for each in (start, scan))
        if not (inside >= 0.5).any():  # thinner than the working grid
            return mask.copy()
        _standardise(intensity, inside)
        phi = _in_pieces(inside, intensity, spacing, forces, share, progress)
        _drop_islands(phi, inside)
        write_inside(phi, factors, slab, result[box].T)
    return result


def _widened(side: slice, margin: int, factor: int) -> slice:
    return slice(max(0, side.start - margin) // factor * factor, side.stop + margin)


def _standardise(intensity: Tensor, inside: Tensor) -> None:
    """Measure from the mask's median, in its own spread, so that gain and offset drop out."""
    every = intensity.numel() // _SAMPLES | 1
    anywhere = intensity.view(-1)[::every]
    held = anywhere[inside.view(-1)[::every] >= 0.5]
    held = held if len(held) > 100 else intensity[inside >= 0.5]
    median = held.median()
    # A scan without noise has no spread, so a small part of its range stands in.
    low, high = anywhere.quantile(anywhere.new_tensor([0.01, 0.99])).tolist()
    spread = max(1.48 * float((held - median).abs().median()), (high - low) / 200)
    intensity.sub_(median).div_(spread or 1.0)


def _in_pieces(
    inside: Tensor,
    intensity: Tensor,
    spacing: Sequence[float],
    forces: Forces,
    share: float,
    progress: Progress,
) -> Tensor:
    """Slabs overlap by as far as one voxel can affect another."""
    overlap = math.ceil((REACH_MM + (CELLS_BLURRED + 1) * forces.cell_mm) / spacing[0])
    depth = max(overlap, int(share * _PIECE_VOXELS / inside[0].numel()))
    places = [
        torch.arange(size, device=inside.device) * step
        for size, step in zip(inside.shape, spacing, strict=True)
    ]
    phi = torch.empty_like(inside)
    for first in range(0, len(phi), depth):
        part = slice(max(0, first - overlap), first + depth + overlap)
        distance = signed_distance(inside[part], spacing)
        _evolve(distance, intensity[part], [places[0][part], *places[1:]], spacing, forces)
        phi[first : first + depth] = distance[first - part.start :][:depth]
        progress(min(1, (first + depth) / len(phi)))
    return phi


def _evolve(
    field: Tensor,
    intensity: Tensor,
    places_mm: Sequence[Tensor],
    spacing: Sequence[float],
    forces: Forces,
) -> None:
    """Step `field` towards the steady state. The steps are semi-implicit, so always stable."""
    band = Band(field, spacing)
    phi = start = band.take(field)
    push = region_force(band, start, band.take(intensity), places_mm, forces) - forces.alpha
    push = push.where(push > 0, push * forces.retreat)
    curvature = band.around(start) - band.centre * start
    anchor = start - forces.lambda_ * forces.gamma * curvature
    for _ in range(forces.steps):
        moved = torch.addcdiv(anchor, push, 1 + (phi / _DIRAC_MM) ** 2, value=-1)
        phi = moved.add_(band.around(phi), alpha=forces.lambda_)
        phi /= 1 + forces.lambda_ * band.centre
    field.view(-1)[band.voxels] = phi


def _drop_islands(phi: Tensor, inside: Tensor) -> None:
    """A surface moves: it does not appear in like tissue on the far side of a gap."""
    found = (phi < 0).cpu().numpy()
    labels, count = ndimage.label(found)
    kept = np.zeros(count + 1, bool)
    kept[labels[found & (inside >= 0.5).cpu().numpy()]] = True
    kept[0] = True
    if not kept.all():
        phi.masked_fill_(torch.from_numpy(~kept[labels]).to(phi.device), 1.0)
