"""Each command on files, for a usual scan and for one with ten times the slices.

python -m benchmarks.commands CASE

Cold is a new process. Warm is a repeat within one process, which is what Python's users wait for.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import click

from benchmarks import measuring
from benchmarks.measuring import FOLDER, resliced, slices_option, timed

PROGRAM = Path(sys.executable).with_name("segjury")
LINES = (
    "--help",
    "segment case/image.nii.gz -o case/network.nii.gz",
    "refine case/image.nii.gz case/network.nii.gz -o refined.nii.gz",
    "compare case/manual.nii.gz refined.nii.gz",
    "mesh refined.nii.gz -o liver.stl",
    "convert case/image.nii.gz -o image.nrrd",
    "convert refined.nii.gz --image dicom -o rs.dcm --format rtstruct",
    "convert dicom -o image.nii.gz",
    "evaluate . --start network",
)


def _write_case(case: Path, slices: int, folder: Path) -> None:
    import inference
    from tests import dicom

    (folder / "case").mkdir()
    image = resliced(inference.read_image(case / "image.nii.gz"), slices)
    manual = resliced(inference.read_mask(case / "manual.nii.gz"), slices)
    inference.write_volume(image, folder / "case/image.nii.gz")
    inference.write_volume(manual, folder / "case/manual.nii.gz")
    dicom.save(folder / "dicom", dicom.series(image))


def _warm_seconds(folder: Path) -> list[float]:
    from click.testing import CliRunner

    from reviewapp.cli.main import main

    os.chdir(folder)
    run = partial(CliRunner().invoke, main, catch_exceptions=False)
    seconds = []
    for line in LINES:
        assert run(line).exit_code == 0
        seconds.append(timed(partial(run, line))[0].wall)
    return seconds


@click.command()
@click.argument("case", type=FOLDER)
@slices_option
def main(case: Path, slices: int) -> None:
    columns = []
    for count in (slices, 10 * slices):
        with tempfile.TemporaryDirectory() as folder:
            measuring.alone(_write_case, case, count, Path(folder))
            run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
            columns.append([timed(partial(run, [PROGRAM, *n.split()]))[0].wall for n in LINES])
            columns.append(measuring.alone(_warm_seconds, Path(folder)))
    print(f"Seconds, cold and warm, with {slices} slices and with {10 * slices}")
    for line, *seconds in zip(LINES, *columns, strict=True):
        print("".join(f"{each:8.2f}" for each in seconds), f" segjury {line}")


if __name__ == "__main__":
    main()
