"""The named level sets. Pages list them, so this module imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

Plane = Literal["sagittal", "coronal", "axial"]
PLANES: tuple[Plane, ...] = ("sagittal", "coronal", "axial")  # by the axis that they cross


@dataclass(frozen=True)
class SlicePreset:
    """Distance-regularised level set evolution (Li et al. 2010) on each slice, in pixels."""

    alpha: float  # weight of the area; negative grows the contour
    lambda_: float  # weight of the length along edges
    mu: float  # weight of the double-well potential
    epsilon: float  # half the width of the Dirac function
    sigma: float  # smoothing of the scan before its gradient
    time_step: float
    steps: int
    final_steps: int  # further steps without the area term
    start: float  # the level set starts at minus this inside the mask, and plus this outside
    plane: Plane = "axial"


@dataclass(frozen=True)
class Forces:
    """What moves the surface of the 3D level set."""

    alpha: float  # mm; negative grows the surface
    lambda_: float  # mm²; the weight of curvature
    gamma: float  # the share of the mask's own curvature that is spared
    region: float  # mm for each unit of the log likelihood ratio of inside to outside
    edge: float  # mm, at most, towards the edge
    edge_level: float  # where the edge lies, from the mean inside (0) to the mean outside (1)
    cell_mm: float  # the size of the neighbourhoods whose tissue is compared
    retreat: float  # the weight of an inward force, against an outward one
    steps: int


@dataclass(frozen=True)
class VolumePreset:
    """A 3D level set in millimetres, driven by the tissue on either side of the surface."""

    ct: Forces
    mr: Forces


Preset = SlicePreset | VolumePreset

PRESETS: dict[str, Preset] = {
    "volume": VolumePreset(
        ct=Forces(
            alpha=0.0,
            lambda_=3.0,
            gamma=0.8,
            region=5.5,
            edge=2.5,
            edge_level=0.8,
            cell_mm=7.0,
            retreat=0.4,
            steps=6,
        ),
        mr=Forces(
            alpha=0.0,
            lambda_=14.0,
            gamma=0.0,
            region=6.0,
            edge=0.0,
            edge_level=0.5,
            cell_mm=20.0,
            retreat=0.4,
            steps=30,
        ),
    ),
    # Nainamalai et al.; what they leave open follows Li et al.
    "paper": SlicePreset(
        alpha=-5.0,
        lambda_=5.0,
        mu=0.2,
        epsilon=0.2,
        sigma=0.2,
        time_step=1.0,
        steps=45 * 25,
        final_steps=10,
        start=2.0,
    ),
}
DEFAULT_PRESET = "volume"
