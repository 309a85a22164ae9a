"""How fast files load, as ratios to other readers in the same run.

    python -m benchmarks.formats CASE [--repeats N]

CASE holds `image.nii.gz` and `manual.nii.gz`, which are also written as a series with an RTSTRUCT.
It needs plastimatch on the PATH, and SimpleITK and rt-utils on the Python path.
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import SimpleITK
from rt_utils import RTStructBuilder

from inference import read_image, read_mask
from inference.formats.export import write_case
from inference.formats.records import Facts
from inference.formats.survey import files_under, load_scan, load_structure, survey


def ours(series: Path, rtstruct: Path) -> object:
    found = survey([*files_under(series), rtstruct])
    image = load_scan(found.scans[0]).volume
    return image, load_structure(found.structure_sets[0], "Liver", image, found.scans[0])


def with_rt_utils(series: Path, rtstruct: Path) -> object:
    """It has no volume of its own, so the slices that it has decoded are rescaled and stacked."""
    loaded = RTStructBuilder.create_from(str(series), str(rtstruct))
    slices = [one.pixel_array + int(one.get("RescaleIntercept", 0)) for one in loaded.series_data]
    return np.stack(slices), loaded.get_roi_mask_by_name("Liver")


def with_plastimatch(together: Path, out: Path) -> object:
    """A program must start and write its results; it is given the cheapest format for them."""
    command = ["plastimatch", "convert", "--input", together]
    outputs = ["--output-img", out / "image.mha", "--output-ss-img", out / "mask.mha"]
    return subprocess.run([*command, *outputs], check=True, capture_output=True)


def race(title: str, repeats: int, runners: dict[str, Callable[[], object]]) -> None:
    """Take turns, so that a busy moment costs everyone alike. The first round only warms up."""
    seconds: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(repeats + 1):
        for name, run in runners.items():
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(taken[1:]) for name, taken in seconds.items()}
    print(title)
    for name, median in medians.items():
        print(f"  {name:<12} {median * 1000:7.0f} ms  {median / medians['SegJury']:5.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    nifti = arguments.case / "image.nii.gz"
    image, masks = read_image(nifti), {"Liver": read_mask(arguments.case / "manual.nii.gz")}
    size = "×".join(map(str, image.array.shape))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_case(folder, image, masks, code="1", modality="CT", facts=Facts(), uid_seed="")
        series, rtstruct = folder / "series", folder / "rtstruct.dcm"
        shutil.copy(rtstruct, shutil.copytree(series, folder / "together"))
        runners = {
            "SegJury": lambda: ours(series, rtstruct),
            "rt-utils": lambda: with_rt_utils(series, rtstruct),
            "plastimatch": lambda: with_plastimatch(folder / "together", folder),
        }
        race(f"A series of {size} with its RTSTRUCT", arguments.repeats, runners)
    runners = {
        "SegJury": lambda: read_image(nifti),
        "SimpleITK": lambda: SimpleITK.ReadImage(nifti),
    }
    race(f".nii.gz of {size}", arguments.repeats, runners)


if __name__ == "__main__":
    main()
