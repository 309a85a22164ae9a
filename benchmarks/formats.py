"""How fast files load, as ratios to other readers in the same run.

    python -m benchmarks.formats CASE [SERIES ...] [--repeats N]

CASE holds `image.nii.gz` and `manual.nii.gz`, which are also written as a series with an RTSTRUCT.
Each SERIES is a folder with one DICOM series and one RTSTRUCT, whose first structure is loaded.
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


def ours(folder: Path, name: str) -> object:
    found = survey(files_under(folder))
    image = load_scan(found.scans[0]).volume
    return image, load_structure(found.structure_sets[0], name, image, found.scans[0])


def with_rt_utils(folder: Path, rtstruct: str, name: str) -> object:
    """It has no volume of its own, so the slices that it has decoded are rescaled and stacked."""
    loaded = RTStructBuilder.create_from(str(folder), rtstruct)
    slices = [one.pixel_array + np.int16(one.RescaleIntercept) for one in loaded.series_data]
    return np.stack(slices), loaded.get_roi_mask_by_name(name)


def with_plastimatch(folder: Path, out: Path) -> object:
    """A program must start and write its results; it is given the cheapest format for them."""
    outputs = ["--output-img", out / "image.mha", "--output-ss-img", out / "mask.mha"]
    command = ["plastimatch", "convert", "--input", folder, *outputs]
    subprocess.run(command, check=True, capture_output=True)
    return [(out / name).stat() for name in ("image.mha", "mask.mha")]


def race_series(folder: Path, repeats: int) -> None:
    found = survey(files_under(folder))
    (scan,), (rtstruct,) = found.scans, found.structure_sets
    name = rtstruct.structures[0].name
    with tempfile.TemporaryDirectory() as out:
        runners = {
            "SegJury": lambda: ours(folder, name),
            "rt-utils": lambda: with_rt_utils(folder, rtstruct.file, name),
            "plastimatch": lambda: with_plastimatch(folder, Path(out)),
        }
        race(f"A series of {'×'.join(map(str, scan.size))} with its RTSTRUCT", repeats, runners)


def race(title: str, repeats: int, runners: dict[str, Callable[[], object]]) -> None:
    """Take turns, so that a busy moment costs everyone alike. The first round only warms up."""
    print(title)
    seconds: dict[str, list[float]] = {}
    for name, run in runners.items():
        try:
            run()
            seconds[name] = []
        except AttributeError:  # rt-utils, on contours that name no image
            print(f"  {name:<12} cannot read it")
    for _ in range(repeats):
        for name in seconds:
            start = time.perf_counter()
            runners[name]()
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(taken) for name, taken in seconds.items()}
    for name, median in medians.items():
        print(f"  {name:<12} {median * 1000:7.0f} ms  {median / medians['SegJury']:5.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path)
    parser.add_argument("series", type=Path, nargs="*")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    nifti = arguments.case / "image.nii.gz"
    image, masks = read_image(nifti), {"Liver": read_mask(arguments.case / "manual.nii.gz")}
    size = "×".join(map(str, image.array.shape))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_case(folder, image, masks, code="1", modality="CT", facts=Facts(), uid_seed="")
        shutil.move(folder / "rtstruct.dcm", folder / "series")
        for series in (folder / "series", *arguments.series):
            race_series(series, arguments.repeats)
    runners = {
        "SegJury": lambda: read_image(nifti),
        "SimpleITK": lambda: SimpleITK.ReadImage(nifti),
    }
    race(f".nii.gz of {size}", arguments.repeats, runners)


if __name__ == "__main__":
    main()
