"""`segjury backup` and `restore` against `sqlite3 .backup` with `tar czf`, and `tar xzf`.

python -m benchmarks.backup --cases 40 [--scan CASE_FOLDER]

Each is a whole command, and ends only when what it wrote is on the disk.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import pyrage

from benchmarks.measuring import FOLDER, Cost

SEGJURY = Path(sys.executable).with_name("segjury")
READERS = 3


def build_site(cases: int, scan: Path | None) -> None:
    """One case is really prepared. Its files are copied for the others, and all are read."""
    from tests.releases.visit import start

    start()
    from django.conf import settings

    from benchmarks.pages import multiply
    from reviewapp.cases.models import Case, Mask
    from reviewapp.cases.seals import log_stored
    from reviewapp.cases.storage import new_folder
    from tests.world import World, run_jobs

    world = World(cases=0, readers=READERS)
    world.upload(case_files(scan))
    run_jobs()
    multiply(Case.objects.get(), cases)
    for row in (*Case.objects.all()[1:], *Mask.objects.exclude(case=Case.objects.first())):
        copy = new_folder(row.folder.split("/")[0])
        shutil.copytree(settings.HOME / "files" / row.folder, settings.HOME / "files" / copy)
        row.folder = copy
        row.save()
    for case in Case.objects.all()[1:]:
        log_stored(case, case, *case.masks.all())
    for reader in world.open().readers:
        reader.read_round()


def case_files(scan: Path | None) -> dict[str, bytes]:
    from inference import read_image, read_mask
    from inference.phantom import make_phantom
    from tests.world import nifti

    if scan:
        image, liver = (
            read_image(next(scan.glob("image.*"))),
            read_mask(next(scan.glob("manual.*"))),
        )
    else:
        image, liver = (phantom := make_phantom(0)).image, phantom.liver
    mask = nifti(liver.array, liver.affine)
    scan_file = nifti(image.array, image.affine)
    return {"image.nii.gz": scan_file, "small.nii.gz": mask, "large.nii.gz": mask}


def run(script: str, folder: Path, home: str = "home") -> tuple[Cost, float]:
    """Its cost, and its peak memory in MB."""
    os.sync()
    variables = {"SEGJURY_HOME": f"{folder}/{home}", "SEGJURY_MODELS": f"{folder}/{home}/models"}
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # GNU time, since a child of this process would start with our own peak.
    command = ["time", "-f", "%U %S %M", "-o", "usage", "sh", "-ec", script]
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True, **quiet)
    user, system, peak = map(float, (folder / "usage").read_text().split())
    return Cost(time.perf_counter() - start, user + system), peak / 1000


def compare(folder: Path) -> None:
    key = pyrage.x25519.Identity.generate()
    (folder / "key").write_text(str(key))
    (folder / "recipient").write_text(str(key.to_public()))
    copy = "sqlite3 home/segjury.sqlite3 '.backup copy'"
    rows = {
        "Backup": (
            f"{copy}; tar czf peer.tgz copy -C home files secrets; sync peer.tgz",
            f"{SEGJURY} backup ours.tar",
            f"{SEGJURY} backup ours.age --recipients-file recipient",
        ),
        "Restore": (
            "mkdir new; tar xzf peer.tgz -C new; sync -f new",
            f"{SEGJURY} restore ours.tar",
            f"{SEGJURY} restore ours.age --identity-file key",
        ),
    }
    for task, scripts in rows.items():
        peer = None
        for name, script in zip(("tar", "SegJury", "encrypted"), scripts, strict=True):
            cost, peak = run(script, folder, "home" if task == "Backup" else "new")
            shutil.rmtree(folder / "new", ignore_errors=True)
            peer = peer or cost
            print(f"{task:8}{name:10} {cost}  {peer.over(cost)}  {peak:4.0f} MB")
    for name in ("peer.tgz", "ours.tar"):
        print(f"{name}: {(folder / name).stat().st_size / 1e6:.0f} MB")
    print(f"Verify             {run(f'{SEGJURY} verify', folder)[0]}")


@click.command()
@click.option("--cases", default=40, show_default=True)
@click.option("--scan", type=FOLDER, help="A case folder with `manual.*`. Without it, a phantom.")
def main(cases: int, scan: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SEGJURY_HOME"] = f"{scratch}/home"
        os.environ.pop("SEGJURY_DATABASE_URL", None)
        build_site(cases, scan)
        compare(Path(scratch))


if __name__ == "__main__":
    main()
