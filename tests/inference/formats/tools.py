"""Debian's programs, as independent judges of what is read and written."""

import shutil
import subprocess

from inference import read_image, read_mask
from tests.conftest import skip_or_fail


def run(program, *arguments, check=True):
    if not shutil.which(program):
        skip_or_fail(f"{program} is not on the PATH")
    done = subprocess.run([program, *arguments], capture_output=True, check=check, timeout=120)
    return (done.stdout + done.stderr).decode(errors="replace")


def dcm2niix(series, folder):
    run("dcm2niix", "-b", "n", "-z", "n", "-f", "theirs", "-o", folder, series)
    return read_image(folder / "theirs.nii")


def plastimatch(rtstruct, series, folder):
    """Each structure by name, on the series' grid."""
    options = ("--referenced-ct", series, "--output-prefix", folder, "--prefix-format", "nrrd")
    run("plastimatch", "convert", "--input", rtstruct, *options)
    return {path.stem: read_mask(path) for path in folder.glob("*.nrrd")}


def dciodvfy_errors(path):
    report = run("dciodvfy", path, check=False).splitlines()
    assert {"CTImage", "MRImage", "RTStructureSet", "Segmentation"} & set(report), report
    return [line for line in report if line.startswith("Error")]
