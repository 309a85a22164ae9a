"""Many readers at once on loopback, while a worker segments.

python -m benchmarks.load sqlite        50 readers, one web process
python -m benchmarks.load postgresql    200 readers, two web processes, Redis

It starts its own site and servers in a temporary folder, and exits with 1 if a target is missed.
"""

import os
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import psutil

from benchmarks.readers import Reader, Sample, Tab
from inference.home import home
from tests.server import Server, eventually, running
from tests.services import postgres, redis

SET_UPS = {"sqlite": (50, 1), "postgresql": (200, 2)}
CASES = 50
SCANS_TO_SEGMENT = 60
TARGET_MS = 200


def ct_case() -> dict[str, bytes]:
    """A phantom at a CT's 512 columns, with noise that makes it as hard to compress."""
    from inference.phantom import make_phantom
    from tests.world import nifti

    phantom = make_phantom(0)
    image, liver = (each.array.repeat(2, 0).repeat(2, 1) for each in (phantom.image, phantom.liver))
    image = image + np.random.default_rng(0).integers(-20, 20, image.shape, dtype=np.int16)
    arrays = {"image": image, "small": liver, "large": np.roll(liver, 3, axis=0)}
    affine = phantom.image.affine @ np.diag([0.5, 0.5, 1, 1])
    return {f"{name}.nii.gz": nifti(array, affine) for name, array in arrays.items()}


def prepare_study(readers: int) -> tuple[Any, list[Any]]:
    """An open study whose cases share one scan's files, and its readers."""
    from benchmarks.pages import multiply
    from reviewapp.cases.models import Case
    from reviewapp.jobs.models import Job
    from reviewapp.studies.models import Study
    from reviewapp.studies.people import add_member
    from tests.world import Person, World, run_jobs

    world = World(cases=0, readers=0)
    world.upload(ct_case())
    run_jobs()
    multiply(Case.objects.get(), CASES)
    people = [Person(f"reader{number}") for number in range(readers)]
    for person in people:
        add_member(study=Study.objects.get(), user=person.user, role="reader")
    world.open()
    Job.objects.filter(state=Job.State.QUEUED).delete()  # the worker is to segment, not measure
    return world, people


def queue_segmenting(world: Any) -> int:
    """A second study, with the default network to run on each of its scans."""
    from reviewapp.cases.copies import _saved_copy
    from reviewapp.cases.models import Case, Step
    from reviewapp.cases.services import advance_all
    from reviewapp.studies.designs import NETWORK
    from reviewapp.studies.models import Study

    created = world.coordinator.post("/api/studies/", name="Segmenting", arms=[NETWORK])
    study, scan = Study.objects.get(pk=created["id"]), Case.objects.earliest("pk")
    for number in range(1, SCANS_TO_SEGMENT + 1):
        twin = _saved_copy(scan, study=study, number=number, fingerprint=number, admitted_at=None)
        twin.steps.create(kind=Step.SCAN, done=True)
    advance_all(study=study)
    return int(study.pk)


def is_segmenting() -> bool:
    from reviewapp.jobs.models import Job

    return Job.objects.filter(kind="step", state=Job.State.RUNNING).exists()


def cpu_seconds(server: Server) -> Counter[str]:
    """So far. The batch worker is known by its low priority."""
    used = Counter({"load generator": sum(psutil.Process().cpu_times()[:2])})
    site = psutil.Process(server.process.pid).children(recursive=True)
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            part = "web" if process in site else "database and the rest"
            niced = process.nice() > psutil.Process().nice()
            used["segmenting" if niced else part] += sum(process.cpu_times()[:4])
    return used


def drive(server: Server, readers: list[Reader], watched: dict[str, int], tab: Tab, seconds: int):
    """Let the readers read, and the coordinator's open pages refresh at their intervals.

    Returns whether the worker was segmenting all the while.
    """
    over, before, busy = threading.Event(), cpu_seconds(server), []
    threads = [threading.Thread(target=reader.read, args=[over]) for reader in readers]

    def refresh(path: str, interval_s: int) -> None:
        while not over.wait(interval_s):
            tab.send("coordinator's page", "GET", path)

    threads += [threading.Thread(target=refresh, args=page) for page in watched.items()]
    for thread in threads:
        thread.start()
    ends = time.monotonic() + seconds
    while time.monotonic() < ends:
        time.sleep(1)
        busy.append(is_segmenting())
    over.set()
    used = cpu_seconds(server) - before
    for thread in threads:
        thread.join()
    for reader in readers:
        reader.downloads.shutdown()
    print(f"The worker was segmenting in {sum(busy)} of {len(busy)} looks.")
    print("Cores used:", ", ".join(f"{part} {s / seconds:.2f}" for part, s in used.items()))
    return np.mean(busy) >= 0.9 and used["segmenting"] > 0


def report(samples: list[Sample], seconds: int) -> bool:
    from reviewapp.reading.models import Submission

    print(f"{'':<20}{'requests':>9}{'errors':>8}{'median':>8}{'95%':>8}{'longest':>8}  ms")
    for kind in sorted({sample.kind for sample in samples}):
        some = [sample for sample in samples if sample.kind == kind]
        times = "".join(f"{ms:>8.0f}" for ms in np.percentile([s.ms for s in some], [50, 95, 100]))
        print(f"{kind:<20}{len(some):>9}{sum(s.status != 200 for s in some):>8}{times}")
    answers = [sample for sample in samples if sample.kind == "answer"]
    quick = np.mean([each.status == 200 and each.ms <= TARGET_MS for each in answers])
    errors = Counter(sample.status for sample in samples if sample.status != 200)
    stored, megabytes = Submission.objects.count(), sum(s.size for s in samples) / 2**20
    print(f"{len(samples) / seconds:.0f} requests and {megabytes / seconds:.0f} MB a second.")
    print(f"{stored} of {len(answers)} answers stored, {quick:.1%} within {TARGET_MS} ms.")
    print(f"Errors by status: {dict(errors) or 'none'}.")
    return bool(quick >= 0.95 and not errors and stored == len(answers))


def enter_site(stack: ExitStack, database: str) -> tuple[Path, dict[str, str]]:
    """Make an empty site, and load Django for it in this process."""
    from django.conf import settings
    from django.test.utils import setup_test_environment

    from reviewapp.site import prepare_site

    folder = Path(stack.enter_context(TemporaryDirectory(prefix="segjury-load-")))
    variables = {"SEGJURY_DATABASE_URL": "", "SEGJURY_BROKER_URL": ""}
    if database == "postgresql":
        variables["SEGJURY_DATABASE_URL"] = stack.enter_context(postgres(folder)).url
        variables["SEGJURY_BROKER_URL"] = stack.enter_context(redis(folder)).url
    os.environ.setdefault("SEGJURY_MODELS", str(home() / "models"))
    os.environ.setdefault("NUMBA_CACHE_DIR", str(home() / "cache" / "numba"))
    os.environ.update(variables, SEGJURY_HOME=str(folder / "home"))
    prepare_site()
    setup_test_environment()
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # quick to set up
    return folder / "home", variables


@click.command(help=__doc__)
@click.argument("database", type=click.Choice(list(SET_UPS)))
@click.option("--readers", "count", type=click.IntRange(1, 500), help="Instead of 50 or 200.")
@click.option("--seconds", type=click.IntRange(5, 600), default=60, show_default=True)
@click.option("--pace", type=click.IntRange(10, 600), default=60, help="Seconds for a case: 60.")
def main(database: str, count: int | None, seconds: int, pace: int) -> None:
    usual_count, web_processes = SET_UPS[database]
    with ExitStack() as stack:
        site, variables = enter_site(stack, database)
        from reviewapp.cases.models import Case

        world, people = prepare_study(count or usual_count)
        serve = running("serve", "--web-processes", str(web_processes), home=site, **variables)
        server, samples = stack.enter_context(serve), []
        coordinator, *tabs = (
            Tab(server.port, person.client.cookies["sessionid"].value, samples)
            for person in (world.coordinator, *people)
        )
        slabs = Case.objects.earliest("pk").slab_count
        readers = [Reader(tab, seed, pace, slabs) for seed, tab in enumerate(tabs)]
        watched = {f"/studies/{world.id}/": 10, f"/studies/{queue_segmenting(world)}/cases/": 1}
        eventually(is_segmenting)
        samples.clear()
        print(f"{len(readers)} readers on {database} for {seconds} s, at {pace} s a case.")
        segmented = drive(server, readers, watched, coordinator, seconds)
        met = report(samples, seconds) and segmented
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
