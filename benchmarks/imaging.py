"""Speed and memory of the network and the level sets: python -m benchmarks.imaging -h

A CASE is a folder with `image.nii.gz` and `manual.nii.gz`.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

import inference
import inference.networks  # sets up torch's threads, so it comes before any import of torch
from benchmarks import measuring
from benchmarks.measuring import FOLDER, Cost, alone, in_turns, timed
from inference import Volume
from inference.levelset.presets import PRESETS
from inference.levelset.refinement import refine_and_record
from inference.volume import bounding_box
from tests.inference import references

_STEPS = ("network", "volume", "paper")
_AGREEMENT = 0.999
_steps_option = click.option(
    "--step", "steps", type=click.Choice(_STEPS), multiple=True, default=_STEPS, help="Only this."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    pass


@main.command()
@click.argument("case", type=FOLDER)
@measuring.slices_option
@_steps_option
def speed(case: Path, slices: int, steps: tuple[str, ...]) -> None:
    """Time each step against its peer on the CPU, warm, in turns; the best of three."""
    from inference.networks.models import load_model

    image, manual = (measuring.resliced(volume, slices) for volume in _load(case))
    segment = partial(inference.segment, image, load_model(device="cpu"))
    mask = segment()
    if "network" in steps:
        plain = partial(inference.segment, image, references.plain_model())
        ours, theirs = _race("network: plain float32", segment, plain)
        print(f"  Dice {references.dice(ours.array, theirs.array):.5f} with the peer")
    if "volume" in steps:
        refine = partial(refine_and_record, image, mask, "volume", device="cpu")
        (ours, _), theirs = _race("volume: SimpleITK", refine, partial(_geodesic, image, mask))
        before, after, peer = (inference.compare(manual, m).dice for m in (mask, ours, theirs))
        print(f"  Dice with the expert {before:.4f} to {after:.4f}, peer {peer:.4f}")
    if "paper" in steps:
        _race_dense(image, mask)


@main.command()
@click.argument("case", type=FOLDER)
def read(case: Path) -> None:
    """Time reading the scan against nibabel."""
    import nibabel

    path = case / "image.nii.gz"
    ours, theirs = _race(
        "read: nibabel",
        lambda: inference.read_image(path).array,
        lambda: np.asanyarray(nibabel.load(path).dataobj),
    )
    print(f"  largest difference {np.abs(ours - theirs).max()}")


@main.command()
@click.argument("case", type=FOLDER)
@_steps_option
def growth(case: Path, steps: tuple[str, ...]) -> None:
    """Time and peak memory of each step in a process of its own, and at ten times the slices."""
    with tempfile.TemporaryDirectory() as folder:
        alone(_write_variants, case, Path(folder))
        for step in steps:
            for variant in ("same", "thinner", "longer"):
                cost, gigabytes = alone(_measure, step, Path(folder, variant))
                print(f"{step:<8} {variant:<8} {cost} {gigabytes:6.2f} GB", flush=True)


@main.command()
@click.argument("cases", type=FOLDER, nargs=-1, required=True)
@measuring.slices_option
def cuda(cases: tuple[Path, ...], slices: int) -> None:
    """Time the CUDA paths, and hold them to the CPU's result, also when memory is short."""
    import torch

    if not torch.cuda.is_available():
        raise click.ClickException("torch sees no CUDA device")
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    sound = [_check_cuda(case, slices) for case in cases]
    if not all(sound):
        raise click.ClickException("CUDA was not used, or it disagrees with the CPU")


def _check_cuda(case: Path, slices: int) -> bool:
    import torch

    from inference.networks.prediction import segment_and_record

    image = measuring.resliced(_load(case)[0], slices)
    mask = inference.segment(image, references.plain_model("cpu"))
    refined, _ = refine_and_record(image, mask, device="cpu")
    checks: dict[str, tuple[Callable[[], Any], Volume]] = {
        "network": (partial(segment_and_record, image), mask),
        "level set": (partial(refine_and_record, image, mask), refined),
    }
    sound = True
    for name, (work, expected) in checks.items():
        torch.cuda.reset_peak_memory_stats()
        first, _ = timed(work)
        cost, (found, record) = in_turns({name: work})[name]
        peak = torch.cuda.max_memory_allocated()
        print(
            f"{case.name} {name}: {cost.wall:.3f} s, first {first.wall:.2f} s, {peak / 1e9:.2f} GB"
        )
        sound &= record["device"] == "cuda"
        for share in (None, 0.7, 0.01):
            found, record = _with_memory(share * peak, work) if share else (found, record)
            dice = references.dice(found.array, expected.array)
            limit = f"{share:.0%} of that memory" if share else "no limit"
            print(f"  {limit}: on {record['device']}, Dice {dice:.5f} with the CPU", flush=True)
            sound &= dice >= _AGREEMENT
    return sound


def _with_memory(limit_bytes: float, work: Callable[[], Any]) -> Any:
    """Limits this process's own allocator."""
    import torch

    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(limit_bytes / torch.cuda.mem_get_info()[1])
    try:
        return work()
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def _load(case: Path) -> tuple[Volume, Volume]:
    return inference.read_image(case / "image.nii.gz"), inference.read_mask(case / "manual.nii.gz")


def _race(name: str, ours: Callable[[], Any], peer: Callable[[], Any]) -> tuple[Any, Any]:
    (our_cost, result), (peer_cost, other) = in_turns({"ours": ours, "peer": peer}).values()
    print(f"{name}: {our_cost}, peer {peer_cost}, {peer_cost.over(our_cost)}", flush=True)
    return result, other


def _race_dense(image: Volume, mask: Volume) -> None:
    """The dense form takes the same time on every slice, so three stand for them all."""
    cost, refined = in_turns({"": partial(inference.refine, image, mask, "paper")})[""]
    scan, start, ours = (volume.canonical().array for volume in (image, mask, refined))
    held = np.flatnonzero(start.any(axis=(0, 1)))
    chosen = held[len(held) * np.arange(1, 6, 2) // 6]
    dense = [
        timed(partial(references.dense_level_set, *planes, PRESETS["paper"]))
        for planes in ((scan[..., k].copy(), start[..., k].copy()) for k in chosen)
    ]
    peer = Cost(*np.min([each for each, _ in dense], axis=0) * len(held))
    agreement = references.dice(ours[..., chosen], np.dstack([plane for _, plane in dense]))
    print(f"paper: dense NumPy, {len(held)} slices: {cost}, peer {peer}, {peer.over(cost)}")
    print(f"  Dice {agreement:.5f} with the peer")


def _geodesic(image: Volume, mask: Volume) -> Volume:
    """SimpleITK's geodesic active contour: 50 iterations on the liver's box and 10 mm more."""
    import SimpleITK

    itk: Any = SimpleITK
    margins = [round(10 / step) for step in image.spacing_mm]
    box = tuple(
        slice(max(0, side.start - margin), side.stop + margin)
        for side, margin in zip(bounding_box(mask.array) or (), margins, strict=True)
    )
    scan = itk.GetImageFromArray(image.array[box].T.astype(np.float32))
    start = itk.GetImageFromArray(mask.array[box].T.astype(np.uint8))
    for each in (scan, start):
        each.SetSpacing(image.spacing_mm)
    speed = itk.BoundedReciprocal(itk.GradientMagnitudeRecursiveGaussian(scan, 1.0))
    speed = itk.Cast(speed, itk.sitkFloat32)
    distance = itk.SignedMaurerDistanceMap(start, squaredDistance=False, useImageSpacing=True)
    phi = itk.GeodesicActiveContourLevelSet(
        itk.Cast(distance, itk.sitkFloat32), speed, maximumRMSError=0.0, numberOfIterations=50
    )
    return Volume(itk.GetArrayFromImage(phi).T < 0, image.crop(box).affine)


def _write_variants(case: Path, folder: Path) -> None:
    """The case itself, with each slice split in ten, and stacked ten times end to end."""
    for name, volume in zip(("image", "manual"), _load(case), strict=True):
        variants = {
            "same": volume,
            "thinner": Volume(volume.array.T.repeat(10, axis=0).T, volume.affine * [1, 1, 0.1, 1]),
            "longer": measuring.stacked(volume, 10),
        }
        for variant, grown in variants.items():
            (folder / variant).mkdir(exist_ok=True)
            inference.write_volume(grown, folder / variant / f"{name}.nii.gz")


def _measure(step: str, case: Path) -> tuple[Cost, float]:
    """The cost once loaded, and the process's peak memory with its libraries and inputs."""
    from inference.phantom import make_phantom

    def work(image: Volume, mask: Volume) -> Volume:
        return (
            inference.segment(image) if step == "network" else inference.refine(image, mask, step)
        )

    phantom = make_phantom(0)
    work(phantom.image, phantom.liver)
    cost, _ = timed(partial(work, *_load(case)))
    return cost, measuring.peak_gigabytes()


if __name__ == "__main__":
    main()
