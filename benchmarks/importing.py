"""Peak memory and time of `segjury import` for 50 cases and for 500.

    python -m benchmarks.importing

Each case is a small DICOM CT series with an RTSTRUCT of two structures, in folders of its own.
The scans are small on purpose: large ones would hide whatever grows with the number of cases.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from inference.volume import Volume
from tests import dicom

SHAPE = (64, 64, 6)
SEGJURY = Path(sys.executable).with_name("segjury")
NEW_STUDY = """
from reviewapp.site import prepare_site
prepare_site()
from reviewapp.studies.models import Study
study = Study.objects.create(name="Benchmark")
for name in ("first", "second"):
    study.arms.create(name=name, source="uploaded", by_machine=False)
"""


def write_case(folder: Path, number: int) -> None:
    voxels = np.random.default_rng(number).normal(0, 100, SHAPE).astype(np.int16)
    image = Volume(voxels, np.diag([5.0, 5.0, 15.0, 1.0]))
    slices = dicom.series(image, PatientID=f"P{number}")
    boxes = {"first": np.s_[10:40, 10:40, 1:5], "second": np.s_[11:42, 10:40, 1:5]}
    structures = {name: dicom.boxes(image, box) for name, box in boxes.items()}
    dicom.save(folder / f"patient {number}/ct", slices)
    dicom.save(folder / f"patient {number}/rs", [dicom.rtstruct(slices, structures)])


def measure(folder: Path, home: Path, count: int) -> tuple[float, float, float]:
    """Peak resident megabytes, seconds, and processor seconds."""
    variables = {**os.environ, "SEGJURY_HOME": str(home), "SEGJURY_DATABASE_URL": ""}
    subprocess.run([sys.executable, "-c", NEW_STUDY], env=variables, check=True)
    command = [SEGJURY, "import", "1", folder, "--links", home / "links.csv"]
    started = time.monotonic()
    process = subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    added = len((home / "links.csv").read_text().splitlines()) - 1
    if status or added != count:
        raise SystemExit(f"The import added {added} of {count} cases.")
    return usage.ru_maxrss / 1024, time.monotonic() - started, usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[50, 500])
    written = 0
    with TemporaryDirectory() as scratch:
        print(f"Scans of {'×'.join(map(str, SHAPE))} voxels")
        for run, count in enumerate(sorted(parser.parse_args().counts)):
            for number in range(written, count):
                write_case(Path(scratch, "export"), number)
            written = count
            peak, seconds, cpu = measure(Path(scratch, "export"), Path(scratch, str(run)), count)
            print(
                f"{count} cases: peak {peak:.1f} MB, {seconds:.0f} s, {cpu:.0f} CPU-s", flush=True
            )


if __name__ == "__main__":
    main()
