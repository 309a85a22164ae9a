"""The named level sets. Pages list them, so this module imports nothing heavy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SlicePreset:
    """Distance-regularised level set evolution (Li et al. 2010) on each axial slice, in pixels."""

    alpha: float  # weight of the area; negative grows the contour
    lambda_: float  # weight of the length along edges
    mu: float  # weight of the double-well potential
    epsilon: float  # half the width of the Dirac function
    sigma: float  # smoothing of the scan before its gradient
    time_step: float
    steps: int
    final_steps: int  # further steps without the area term
    start: float  # the level set starts at minus this inside the mask, and plus this outside


PRESETS = {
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
DEFAULT_PRESET = "paper"
