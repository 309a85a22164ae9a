"""To the level set's working grid, whose voxels are blocks of the scan's, and back."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inference.volume import Array


def averaged(array: Array, factors: list[int], slab: int, device: str) -> Tensor:
    """The mean of each block, `slab` slices at a time. The last voxel fills a short block."""
    parts = []
    for first in range(0, len(array), slab):
        part = torch.from_numpy(np.array(array[first : first + slab], np.float32, order="C"))
        part = part.to(device)
        for axis, factor in enumerate(factors):
            if factor > 1:
                total = part.movedim(axis, 0)[::factor].clone()
                for offset in range(1, factor):
                    others = part.movedim(axis, 0)[offset::factor]
                    total[: len(others)] += others
                    total[len(others) :] += part.movedim(axis, 0)[-1]
                part = total.movedim(0, axis) / factor
        parts.append(part)
    return torch.cat(parts).contiguous()


def write_inside(phi: Tensor, factors: list[int], slab: int, result: Array) -> None:
    """Interpolate φ back to the scan's voxels before taking its sign."""
    for first in range(0, len(result), slab):
        lowest = max(0, first // factors[0] - 1)
        part = phi[lowest : (first + slab) // factors[0] + 1]
        if factors[1:] != [1, 1]:
            part = functional.interpolate(part[None], None, factors[1:], "bilinear")[0]
        if factors[0] > 1:
            rows = functional.interpolate(
                part[None].transpose(1, 2), None, (factors[0], 1), "bilinear"
            )
            part = rows[0].transpose(0, 1)
        target = result[first : first + slab]
        inside = (part[first - lowest * factors[0] :] < 0).cpu().numpy()
        target[:] = inside[tuple(map(slice, target.shape))]
