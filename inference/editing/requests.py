"""Reading what the editor sends: sections that hold JSON, the mask, and any further masks."""

import json
import math
from typing import Any

import numpy as np
from nibabel.affines import from_matvec

from inference.editing.snapshots import decode_snapshot
from inference.errors import ImagingError
from inference.volume import Array, Volume

_MOST_SECTIONS = 4
_MOST_JSON_BYTES = 1024
_DAMAGED = "the editor's request is damaged"


class Request:
    """Every value is checked as it is asked for. Masks are on the display grid of `header`."""

    def __init__(self, body: bytes, header: dict[str, Any]) -> None:
        text, *self._snapshots = _sections(body)
        try:
            values = json.loads(text) if len(text) <= _MOST_JSON_BYTES else None
        except (ValueError, RecursionError):
            values = None
        if not isinstance(values, dict):
            raise ImagingError(_DAMAGED)
        self._values = values
        self.shape: list[int] = header["levels"][0]["shape"]
        self.modality: str = header["modality"]
        affine = from_matvec(np.transpose(header["axes"]))  # type: ignore[no-untyped-call]
        self._grid = Volume(np.broadcast_to(False, self.shape), affine)
        self.spacing_mm = self._grid.spacing_mm
        self.mask = Volume(self.painted(0), affine)

    def painted(self, index: int) -> Array:
        """The contour is 0; seeds or a region follow."""
        if index >= len(self._snapshots):
            raise ImagingError(_DAMAGED)
        return decode_snapshot(self._snapshots[index], self._grid).array

    def number(self, name: str, low: float, high: float) -> float:
        value = self._values.get(name, math.nan)
        if type(value) not in (int, float) or not low <= value <= high:
            raise ImagingError(f"the {name} must be a number from {low:g} to {high:g}")
        return float(value)

    def has(self, name: str) -> bool:
        return self._values.get(name) is not None

    def axis(self) -> int:
        return self._index("axis", 3)

    def voxel(self) -> list[int]:
        return [self._index(name, size) for name, size in zip("ijk", self.shape, strict=True)]

    def _index(self, name: str, count: int) -> int:
        value = self._values.get(name)
        if type(value) is not int or not 0 <= value < count:
            raise ImagingError(f"the {name} must be a whole number from 0 to {count - 1}")
        return value


def _sections(body: bytes) -> list[bytes]:
    sections: list[bytes] = []
    at = 0
    while at < len(body) and len(sections) < _MOST_SECTIONS:
        start = at + 4
        at = start + int.from_bytes(body[at:start], "little")
        sections.append(body[start:at])
    if at != len(body) or not sections:
        raise ImagingError(_DAMAGED)
    return sections
