"""The voxels near a mask's surface, with their signed distance to it in millimetres."""

from collections.abc import Sequence

import torch
from torch import Tensor

REACH_MM = 10.0
_UNITS = 4  # squared distances are 16-bit integers, in this many parts of a millimetre


def signed_distance(share: Tensor, spacing_mm: Sequence[float]) -> Tensor:
    """Negative inside, and cut off at the reach. `share` is the part of each voxel in the mask.

    It is measured to the voxels' faces, so a thick slice has its surface where the slice ends.
    """
    inside = share >= 0.5
    squares = _squared_distance(inside, spacing_mm) + _squared_distance(~inside, spacing_mm)
    distance = squares.float().sqrt_().div_(_UNITS)
    partial = (share > 0) & (share < 1)
    return torch.where(inside, -distance, distance).mul_(
        torch.where(partial, (2 * share - 1).abs_().clamp_(min=0.01), 1.0)
    )


def _squared_distance(mask: Tensor, spacing_mm: Sequence[float]) -> Tensor:
    squares = (~mask).to(torch.int16).mul_(round((_UNITS * REACH_MM) ** 2))
    for axis, step in enumerate(spacing_mm):
        before = squares.movedim(axis, 0)
        squares = squares.clone()
        after = squares.movedim(axis, 0)
        for shift in range(1, min(int(REACH_MM / step + 0.5) + 1, len(before))):
            further = before + max(1, round((_UNITS * (shift - 0.5) * step) ** 2))
            after[shift:].clamp_(max=further[:-shift])
            after[:-shift].clamp_(max=further[shift:])
    return squares


class Band:
    """A list of voxels, each with its six neighbours. Nothing flows through the band's ends."""

    def __init__(self, distance: Tensor, spacing_mm: Sequence[float]) -> None:
        near = distance.abs() < REACH_MM
        self.voxels = near.view(-1).nonzero()[:, 0]
        self.weights = [1 / step**2 for step in spacing_mm]
        own = torch.arange(len(self.voxels), dtype=torch.int32, device=near.device)
        places = torch.full((near.numel(),), -1, dtype=torch.int32, device=near.device)
        places[self.voxels] = own
        self.indices: list[Tensor] = []
        self.neighbours: list[tuple[Tensor, Tensor]] = []
        rest = flat = self.voxels.int()
        for size, stride in zip(near.shape, near.stride(), strict=True):
            # Dividing integers is several times slower. Without the half, CUDA, which multiplies by
            # the reciprocal, would round 49 / 49 down to 0.
            index = rest.double().add_(0.5).div_(stride).int()
            rest = rest - index * stride
            lower = places.index_select(0, flat - stride * (index > 0).int())
            upper = places.index_select(0, flat + stride * (index < size - 1).int())
            self.indices.append(index)
            self.neighbours.append((lower.where(lower >= 0, own), upper.where(upper >= 0, own)))

    def take(self, field: Tensor) -> Tensor:
        return field.view(-1).index_select(0, self.voxels)

    def around(self, values: Tensor) -> Tensor:
        """The neighbours' part of the Laplacian, which is `around(values) - centre * values`."""
        total = torch.zeros_like(values)
        for weight, pair in zip(self.weights, self.neighbours, strict=True):
            for side in pair:
                total.add_(values.index_select(0, side), alpha=weight)
        return total

    @property
    def centre(self) -> float:
        return 2 * sum(self.weights)
