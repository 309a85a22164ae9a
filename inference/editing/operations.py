"""Running one of the editor's operations. Nothing is kept between calls."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from inference.display.bundle import section
from inference.display.contour import encode_surface
from inference.editing import edges, morphology
from inference.editing.between import fill_between, fill_edits
from inference.editing.requests import Request
from inference.editing.snapshots import encode_snapshot
from inference.errors import ImagingError
from inference.volume import Volume, bounding_box

MOST_MEDIAN_MM = 15
MOST_MARGIN_MM = 20
MOST_SEED_REACH_MM = 40
MOST_ISLAND_ML = 1000
MOST_MESHED_SIDES = 2_000_000  # a liver on CT has about a tenth of this


def run(
    name: str, request: bytes, header: dict[str, Any], load_image: Callable[[], Volume]
) -> bytes:
    """One section: the new mask's snapshot, or for "mesh", its surface as the viewer reads it."""
    asked = Request(request, header)
    if name == "mesh":
        return section(_mesh(asked.mask))
    _edit(name, asked, load_image)
    return section(encode_snapshot(asked.mask))


def warm_up() -> None:
    """Compile the level set and load what is loaded on first use, so that no reader waits."""
    inside = np.pad(np.ones((8, 8, 2), bool), 4)
    image = Volume(inside * np.int16(100), np.eye(4))
    edges.snap(inside.copy(), image, inside, "CT")
    edges.grow_seeds(inside.copy(), image, inside, np.zeros_like(inside), 2)
    encode_surface(Volume(inside, image.affine))


def _mesh(mask: Volume) -> bytes:
    """Speckle has so much surface that its model would hold up every reader's tools."""
    part = mask.array[bounding_box(mask.array) or np.s_[:0]]
    if sum(np.count_nonzero(np.diff(part, axis=axis)) for axis in range(3)) > MOST_MESHED_SIDES:
        raise ImagingError("the contour is too ragged for a 3D model: smooth it")
    return encode_surface(mask)


def _edit(name: str, asked: Request, load_image: Callable[[], Volume]) -> None:
    mask, spacing = asked.mask.array, asked.spacing_mm
    match name:
        case "keep-largest":
            morphology.keep_largest(mask)
        case "remove-small":
            least_ml = asked.number("volume", 0, MOST_ISLAND_ML)
            morphology.remove_small(mask, 1000 * least_ml / math.prod(spacing))
        case "keep-island" | "remove-island":
            morphology.pick_island(mask, asked.voxel(), keep=name == "keep-island")
        case "fill-holes":
            morphology.fill_holes(mask, asked.axis() if asked.has("axis") else None)
        case "median":
            # The odd count of voxels that is nearest to the size.
            size_mm = asked.number("size", 0, MOST_MEDIAN_MM)
            morphology.median(mask, morphology.reach_of(size_mm / 2, spacing))
        case "margin":
            mm = asked.number("margin", -MOST_MARGIN_MM, MOST_MARGIN_MM)
            morphology.margin(mask, mm, spacing)
        case "fill-between":
            fill_between(mask, asked.axis(), spacing)
        case "fill-edits":
            fill_edits(mask, asked.painted(1), asked.axis(), spacing)
        case "grow-seeds":
            seeds = asked.painted(1), asked.painted(2)
            reach_mm = asked.number("reach", 1, MOST_SEED_REACH_MM)
            edges.grow_seeds(mask, load_image().canonical(), *seeds, reach_mm)
        case "snap":
            region = asked.painted(1)
            edges.snap(mask, load_image().canonical(), region, asked.modality)
        case _:
            raise ImagingError("the editor has no such operation")
