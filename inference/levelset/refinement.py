"""Refine a mask with a named level set."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from inference.errors import ImagingError
from inference.levelset.presets import DEFAULT_PRESET, PRESETS, SlicePreset
from inference.levelset.slices import THREADS, evolve_slice
from inference.progress import Progress, part_of
from inference.volume import Array, Modality, Volume, place_on, resolve_modality

_MR_BRIGHT_TISSUE = 1000  # as far above air as tissue is in CT


def refine(
    image: Volume,
    mask: Volume,
    preset: str | SlicePreset = DEFAULT_PRESET,
    modality: str | None = None,
    progress: Progress | None = None,
) -> Volume:
    """The mask after the level set, on the scan's grid. A slice without any mask stays empty."""
    if isinstance(preset, str) and preset not in PRESETS:
        raise ImagingError(f"the preset must be {' or '.join(PRESETS)}, not {preset!r}")
    settings = PRESETS[preset] if isinstance(preset, str) else preset
    upright = image.canonical()
    start = place_on(mask, upright).array
    held = np.flatnonzero(start.any(axis=(0, 1)))
    gain = _gain(upright.array[..., held], resolve_modality(image, modality))

    def evolve(k: int) -> None:
        plane = _whole_numbers(upright.array[..., k] * gain) if gain else upright.array[..., k]
        start[..., k] = evolve_slice(plane.T, start[..., k].T, settings).T

    report = part_of(progress)
    pool = ThreadPoolExecutor(THREADS)
    try:
        for done, _ in enumerate(pool.map(evolve, held)):
            report(done / len(held))
    finally:
        pool.shutdown(cancel_futures=True)
    report(1)
    return place_on(Volume(start, upright.affine), image)


def _gain(slices: Array, modality: Modality) -> np.float64 | None:
    """What brings MR to the range of Hounsfield units, for which the presets are stable."""
    signal = slices[slices > 0] if modality == "MR" else np.empty(0)
    return _MR_BRIGHT_TISSUE / np.float64(np.percentile(signal, 99)) if signal.size else None


def _whole_numbers(plane: Array) -> Array:
    # The evolution magnifies the last bits, where the scanner's gain still shows. The odd offset
    # keeps simple fractions, such as halves, away from the point where rounding turns.
    return np.asarray(np.floor(plane + np.log(np.pi / 2)))
