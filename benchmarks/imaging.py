"""Accuracy, speed and memory of `inference`. From the repository: python -m benchmarks.imaging -h

A CASE is a folder with `image.nii.gz` and `manual.nii.gz`.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

import inference
from benchmarks.measuring import FOLDER, alone, peak_gigabytes, stacked
from inference import Volume
from tests.inference import references

_STEPS = ("read", "network", "level set")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    pass


@main.command()
@click.argument("folders", type=FOLDER, nargs=-1, required=True)
def accuracy(folders: tuple[Path, ...]) -> None:
    """Score the network and the level set on each folder of cases."""
    print("Dice, mean surface distance and HD95 of the network, then of the level set")
    for folder in folders:
        rows = []
        for case in sorted(path.parent for path in folder.glob("*/manual.nii.gz")):
            image, manual = _load(case)
            network = inference.segment(image)
            scores = [
                inference.compare(manual, mask)
                for mask in (network, inference.refine(image, network))
            ]
            rows.append(
                [v for s in scores for v in (s.dice, s.mean_surface_distance_mm, s.hd95_mm)]
            )
            _print_row(case.name, rows[-1])
        for summary in (np.mean, np.min, np.max):
            _print_row(f"{folder.name}: {summary.__name__}", summary(np.array(rows, float), axis=0))


@main.command()
@click.argument("case", type=FOLDER)
def speed(case: Path) -> None:
    """Time each step against its peer, warm, in turns; the best of three."""
    import nibabel

    image, _ = _load(case)
    path = case / "image.nii.gz"
    ours, theirs = _race(
        "read: nibabel",
        lambda: inference.read_image(path).array,
        lambda: np.asanyarray(nibabel.load(path).dataobj),
    )
    print(f"  largest difference {np.abs(ours - theirs).max()}")
    network, plain = _race(
        "network: plain float32",
        partial(inference.segment, image),
        partial(inference.segment, image, references.plain_model()),
    )
    print(f"  Dice {references.dice(network.array, plain.array):.5f}")
    _race_level_set(image, network)


@main.command()
@click.argument("case", type=FOLDER)
def growth(case: Path) -> None:
    """Time and peak memory of each step in a process of its own, and at ten times the slices."""
    with tempfile.TemporaryDirectory() as folder:
        alone(_write_variants, case, Path(folder))
        for step in _STEPS:
            for variant in ("same", "thinner", "longer"):
                seconds, gigabytes = alone(_measure, step, Path(folder, variant))
                print(f"{step:<10} {variant:<8} {seconds:7.2f} s {gigabytes:6.2f} GB", flush=True)


@main.command()
@click.argument("cases", type=FOLDER, nargs=-1, required=True)
def cuda(cases: tuple[Path, ...]) -> None:
    """Check `segment` on CUDA against float32 on the CPU, and time it."""
    import torch

    if not torch.cuda.is_available():
        raise click.ClickException("torch sees no CUDA device")
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    for case in cases:
        image, manual = _load(case)
        torch.cuda.reset_peak_memory_stats()
        first, ours = _timed(partial(inference.segment, image))
        peak = torch.cuda.max_memory_allocated() / 1e9
        plain = partial(inference.segment, image, references.plain_model("cuda"))
        _race(f"{case.name}: plain float32 on CUDA", partial(inference.segment, image), plain)
        on_cpu = inference.segment(image, references.plain_model("cpu"))
        agreement = references.dice(ours.array, on_cpu.array)
        print(f"  first call {first:.2f} s, {peak:.1f} GB on the GPU")
        print(f"  Dice {agreement:.5f} with the CPU, {inference.compare(manual, ours).dice:.4f}")
        if agreement < 0.999:
            raise click.ClickException("CUDA and the CPU disagree")


def _load(case: Path) -> tuple[Volume, Volume]:
    return inference.read_image(case / "image.nii.gz"), inference.read_mask(case / "manual.nii.gz")


def _print_row(name: str, values: Any) -> None:
    print(f"{name:<16}", *(f"{value:8.4f}" for value in np.array(values, float)), flush=True)


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _race(name: str, ours: Callable[[], Any], peer: Callable[[], Any]) -> tuple[Any, Any]:
    turns = [(_timed(ours), _timed(peer)) for _ in range(3)]
    our_time, peer_time = (min(seconds for seconds, _ in side) for side in zip(*turns, strict=True))
    print(f"{name}: {our_time:.3f} s, peer {peer_time:.3f} s, {peer_time / our_time:.1f}×")
    return turns[-1][0][1], turns[-1][1][1]


def _race_level_set(image: Volume, mask: Volume) -> None:
    """The dense form takes the same time on every slice, so four stand for them all."""
    from inference.levelset.presets import PRESETS

    runs = [_timed(partial(inference.refine, image, mask)) for _ in range(3)]
    our_time = min(seconds for seconds, _ in runs)
    scan, start, ours = (volume.canonical().array for volume in (image, mask, runs[0][1]))
    held = np.flatnonzero(start.any(axis=(0, 1)))
    chosen = held[len(held) * np.arange(1, 8, 2) // 8]
    dense = [
        _timed(partial(references.dense_level_set, *planes, PRESETS["paper"]))
        for planes in ((scan[..., k].copy(), start[..., k].copy()) for k in chosen)
    ]
    peer_time = min(seconds for seconds, _ in dense) * len(held)
    agreement = references.dice(ours[..., chosen], np.dstack([plane for _, plane in dense]))
    print(
        f"level set: dense NumPy: {our_time:.3f} s, peer {peer_time:.0f} s for {len(held)} slices"
    )
    print(f"  {peer_time / our_time:.0f}×, Dice {agreement:.5f}")


def _write_variants(case: Path, folder: Path) -> None:
    """The case itself, with each slice split in ten, and stacked ten times end to end."""
    for name, volume in zip(("image", "manual"), _load(case), strict=True):
        variants = {
            "same": volume,
            "thinner": Volume(volume.array.T.repeat(10, axis=0).T, volume.affine * [1, 1, 0.1, 1]),
            "longer": stacked(volume, 10),
        }
        for variant, grown in variants.items():
            (folder / variant).mkdir(exist_ok=True)
            inference.write_volume(grown, folder / variant / f"{name}.nii.gz")


def _measure(step: str, case: Path) -> tuple[float, float]:
    """Seconds once loaded, and the process's peak memory with its libraries and inputs."""
    from inference.phantom import make_phantom

    def work(image: Volume, mask: Volume) -> Callable[[], Any]:
        return {
            "read": lambda: _load(case),
            "network": lambda: inference.segment(image),
            "level set": lambda: inference.refine(image, mask),
        }[step]

    phantom = make_phantom(0)
    warm_up = work(phantom.image, phantom.liver)
    warm_up()
    seconds, _ = _timed(warm_up if step == "read" else work(*_load(case)))
    return seconds, peak_gigabytes()


if __name__ == "__main__":
    main()
