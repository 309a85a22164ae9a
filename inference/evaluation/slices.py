"""The slices in which a mask errs most, kept small until it is known which cases are pictured."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.volume import Array, Volume

PLANES = {2: "axial", 1: "coronal"}


@dataclass(frozen=True)
class Slice:
    axis: int  # of the canonical scan
    index: int
    shape: tuple[int, ...]
    packed: bytes

    @property
    def masks(self) -> Array:
        return np.frombuffer(zlib.decompress(self.packed), bool).reshape(self.shape)


def worst_slices(masks: Sequence[Volume]) -> list[Slice]:
    """In each plane, where the first two masks differ most, or else where they are largest."""
    arrays = [mask.canonical().array for mask in masks]
    wrong = arrays[0] ^ arrays[1]
    marked = wrong if wrong.any() else arrays[0]
    slices = []
    for axis in PLANES:
        index = int(np.count_nonzero(marked, axis=tuple({0, 1, 2} - {axis})).argmax())
        stack = np.array([np.moveaxis(array, axis, 0)[index] for array in arrays], bool)
        slices.append(Slice(axis, index, stack.shape, zlib.compress(stack.tobytes())))
    return slices
