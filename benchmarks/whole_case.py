"""Time and memory of one whole case. From the repository: python -m benchmarks.whole_case CASE

A CASE is a folder with `image.nii.gz` and `manual.nii.gz`.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import click
import numpy as np

import inference
from benchmarks import measuring
from benchmarks.measuring import Cost


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("case", type=measuring.FOLDER)
@measuring.slices_option
@click.option("--no-bf16", is_flag=True, help="Run the network as on a CPU without bfloat16.")
def main(case: Path, slices: int, no_bf16: bool) -> None:
    """Take a case through a fresh process twice. The first pass loads libraries and the model."""
    with tempfile.TemporaryDirectory() as folder:
        measuring.alone(_prepare, case, slices, Path(folder))
        passes, gigabytes = measuring.alone(_twice, Path(folder), no_bf16)
    print(f"{'':<14}{'first':<26}second")
    for step in passes[0]:
        print(f"{step:<14}{passes[0][step]}   {passes[1][step]}")
    first, second = (Cost(*np.sum(list(costs.values()), axis=0)) for costs in passes)
    print(f"{'whole case':<14}{first}   {second}\npeak memory {gigabytes:.2f} GB")


def _prepare(case: Path, slices: int, folder: Path) -> None:
    for name, read in (("image", inference.read_image), ("manual", inference.read_mask)):
        volume = measuring.resliced(read(case / f"{name}.nii.gz"), slices)
        inference.write_volume(volume, folder / f"{name}.nii.gz")


def _twice(folder: Path, no_bf16: bool) -> tuple[list[dict[str, Cost]], float]:
    return [_one_case(folder, no_bf16) for _ in range(2)], measuring.peak_gigabytes()


def _one_case(folder: Path, no_bf16: bool) -> dict[str, Cost]:
    """What a worker does for three arms: an upload, the network and the level set."""
    costs = {}

    def step(name: str, work: Callable[[], Any]) -> Any:
        costs[name], result = measuring.timed(work)
        return result

    model = step("load", lambda: _load(no_bf16))
    from inference.display.contour import encode_contour
    from inference.display.scan import encode_scan
    from inference.volume import fingerprint

    image, manual = step("read", lambda: _read(folder))
    network = step("network", lambda: inference.segment(image, model))
    masks = [manual, network, step("level set", lambda: inference.refine(image, network))]
    step("three meshes", lambda: [encode_contour(mask) for mask in masks])
    step("metrics", lambda: [inference.compare(manual, mask) for mask in masks[1:]])
    step("viewer's scan", lambda: list(encode_scan(image, "CT").slabs))
    step("fingerprint", lambda: fingerprint(image))
    step("write", lambda: _write([image, *masks], folder))
    return costs


def _load(no_bf16: bool) -> Any:
    import torch

    import inference.display.contour  # noqa: F401  so that its import is timed
    from inference.networks.models import load_model

    if no_bf16:
        mock.patch.object(torch.cpu, "_is_avx512_bf16_supported", return_value=False).start()
    model = load_model()
    print(f"network in {model.dtype} on {model.device}", flush=True)
    return model


def _read(folder: Path) -> tuple[inference.Volume, inference.Volume]:
    image = inference.read_image(folder / "image.nii.gz")
    return image, inference.place_on(inference.read_mask(folder / "manual.nii.gz"), image)


def _write(volumes: list[inference.Volume], folder: Path) -> None:
    for number, volume in enumerate(volumes):
        inference.write_volume(volume, folder / f"{number}.nii.gz")


if __name__ == "__main__":
    main()
