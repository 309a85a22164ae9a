"""Refine a mask with a named level set. Each kind loads its own heavy library when it runs."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import numpy as np

from inference.levelset.library import find_preset
from inference.levelset.presets import DEFAULT_PRESET, PLANES, Forces, Preset, SlicePreset
from inference.progress import Progress, part_of
from inference.volume import Array, Modality, Volume, place_on, resolve_modality

_MR_BRIGHT_TISSUE = 1000  # as far above air as tissue is in CT


def refine(
    image: Volume,
    mask: Volume,
    preset: str | Preset = DEFAULT_PRESET,
    modality: str | None = None,
    progress: Progress | None = None,
) -> Volume:
    """The mask after the level set, on the scan's grid. An empty mask stays empty."""
    return refine_and_record(image, mask, preset, modality, progress)[0]


def refine_and_record(
    image: Volume,
    mask: Volume,
    preset: str | Preset = DEFAULT_PRESET,
    modality: str | None = None,
    progress: Progress | None = None,
    device: str | None = None,
) -> tuple[Volume, dict[str, Any]]:
    """As `refine`, with the parameters and the device that made the mask."""
    chosen = find_preset(preset) if isinstance(preset, str) else preset
    kind = resolve_modality(image, modality)
    upright = image.canonical()
    start = place_on(mask, upright).array
    report = part_of(progress)
    settings: SlicePreset | Forces
    if isinstance(chosen, SlicePreset):
        settings = chosen
        result, device = _by_slices(upright.array, start, chosen, kind, report), "cpu"
    else:
        settings = chosen.ct if kind == "CT" else chosen.mr
        result, device = _as_volume(upright, start, settings, device, report)
    report(1)
    record = {"parameters": asdict(settings), "device": device}
    return place_on(Volume(result, upright.affine), image), record


def _as_volume(
    image: Volume, start: Array, forces: Forces, device: str | None, progress: Progress
) -> tuple[Array, str]:
    # This order, since the package of the first sets up torch's threads before torch loads.
    from inference.networks.devices import best_device, with_retries  # noqa: I001
    from inference.levelset.evolution import evolve_volume

    def work(where: str, share: float) -> tuple[Array, str]:
        return evolve_volume(image, start, forces, where, share, progress), where

    return with_retries(work, device or best_device())


def _by_slices(
    scan: Array, mask: Array, preset: SlicePreset, modality: Modality, progress: Progress
) -> Array:
    """Evolve `mask` in place. A slice without any of it stays empty."""
    from inference.levelset.slices import THREADS, evolve_slice

    scan, planes = (np.moveaxis(each, PLANES.index(preset.plane), 2) for each in (scan, mask))
    held = np.flatnonzero(planes.any(axis=(0, 1)))
    gain = _gain(scan, held) if modality == "MR" else None

    def evolve(k: int) -> None:
        plane = _whole_numbers(scan[..., k] * gain) if gain else scan[..., k]
        planes[..., k] = evolve_slice(plane.T, planes[..., k].T, preset).T

    pool = ThreadPoolExecutor(THREADS)
    try:
        for done, _ in enumerate(pool.map(evolve, held)):
            progress(done / len(held))
    finally:
        pool.shutdown(cancel_futures=True)
    return mask


def _gain(scan: Array, held: Array) -> np.float64 | None:
    """What brings MR to the range of Hounsfield units, for which the presets are stable."""
    slices = scan[..., held]
    signal = slices[slices > 0]
    return _MR_BRIGHT_TISSUE / np.float64(np.percentile(signal, 99)) if signal.size else None


def _whole_numbers(plane: Array) -> Array:
    # The evolution magnifies the last bits, where the scanner's gain still shows. The odd offset
    # keeps simple fractions, such as halves, away from the point where rounding turns.
    return np.asarray(np.floor(plane + np.log(np.pi / 2)))
