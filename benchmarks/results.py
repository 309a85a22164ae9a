"""Time the results page and the downloads through the app, in a database of its own.

    python -m benchmarks.results [CASES ...]

Each study compares two arms, with ten readers and every case measured. The answers are random,
and are written straight to the database. The first request, which loads the libraries, is shown
apart.
"""

import os
import random
import re
import sys
import time
from dataclasses import asdict
from statistics import median

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
os.environ.pop("SEGJURY_DATABASE_URL", None)
django.setup()

# ruff: noqa: E402
from django.conf import settings
from django.core.management import call_command
from django.db import transaction

from inference.metrics import Comparison
from reviewapp.allocation.models import Slot
from reviewapp.cases.models import Case, Mask, Step
from reviewapp.jobs.models import Job
from reviewapp.reading.models import Answer, Submission
from reviewapp.reports.handlers import BORDERS
from reviewapp.reports.models import Measurement
from reviewapp.stats.cells import GRADES
from reviewapp.studies.models import Question
from tests.world import Person, World

READERS = 10
CHANCE = random.Random(0)


def copies(originals, changes):
    """New rows like the originals, one set for each of the changes."""
    model = type(originals[0])
    fields = [field.attname for field in model._meta.fields if not field.primary_key]
    rows = [{name: getattr(each, name) for name in fields} for each in originals]
    return model.objects.bulk_create(model(**row | change) for change in changes for row in rows)


def multiply(world: World, cases: int) -> None:
    first = Case.objects.get(study=world.id)
    changes = ({"number": n, "fingerprint": f"{world.id} {n}"} for n in range(2, cases + 1))
    places = [{"case_id": case.pk} for case in copies([first], changes)]
    copies([first.steps.get(arm=None)], [place | {"job_id": None} for place in places])
    Step.objects.bulk_create(
        Step(case_id=mask.case_id, kind=mask.kind, arm_id=mask.arm_id, mask=mask, done=True)
        for mask in copies(list(first.masks.all()), places)
    )


def answer(world: World) -> None:
    questions = dict(
        Question.objects.filter(study=world.id, asked_in="individual").values_list("key", "pk")
    )
    slots = list(Slot.objects.filter(mask__case__study=world.id).values_list("pk", "assignment"))
    facts = {"version": 1, "author": world.readers[0].user, "active_ms": 60_000, "slices_seen": 9}
    made = Submission.objects.bulk_create(
        Submission(assignment_id=pk, **facts) for pk in sorted({pk for _, pk in slots})
    )
    by_assignment = {each.assignment_id: each.pk for each in made}
    asked = [(each.pk, None, "preferred", ["A", "B", "none"]) for each in made]
    for slot, assignment in slots:
        asked.append((by_assignment[assignment], slot, "edits", GRADES))
        asked.append((by_assignment[assignment], slot, "ready", ["yes", "no"]))
    Answer.objects.bulk_create(
        Answer(
            submission_id=pk, slot_id=slot, question_id=questions[key], value=CHANCE.choice(some)
        )
        for pk, slot, key, some in asked
    )


def measure(world: World) -> None:
    def metrics() -> dict[str, float]:
        return asdict(Comparison(*(CHANCE.random() for _ in range(8)), 2.0, 1500.0, 1500.0))

    masks = Mask.objects.filter(case__study=world.id).order_by("case")
    Measurement.objects.bulk_create(
        Measurement(mask=mask, other=other, against="reference", border=side, metrics=metrics())
        for mask, other in zip(
            *(masks.filter(arm__name=n) for n in ("large", "small")), strict=True
        )
        for side in BORDERS
    )
    Job.objects.update(state=Job.State.DONE)


def study(coordinator: Person, cases: int) -> World:
    world = World(coordinator, cases=1, readers=READERS)
    with transaction.atomic():
        multiply(world, cases)
        answer(world.open())
        measure(world)
    world.unblind()
    return world


def timed(world: World, url: str) -> tuple[float, float]:
    """Seconds on the clock, and of the processor, which other programs disturb less."""
    start = time.perf_counter(), time.process_time()
    world.coordinator.get(url)
    return time.perf_counter() - start[0], time.process_time() - start[1]


def figure_on(world: World, page: str) -> str:
    return re.findall(r'src="(\S+votes.svg\S+)"', world.coordinator.get(page).decode())[0]


def main(sizes: list[int]) -> None:
    settings.ALLOWED_HOSTS.append("testserver")
    call_command("migrate", verbosity=0)
    coordinator = Person("coordinator", coordinator=True)
    for cases in sizes:
        world = study(coordinator, cases)
        page = f"/studies/{world.id}/results/"
        urls = {"page": page, "figure": "", "case": page + "cases/C001/"}
        urls |= {name: world.url + name for name in ("report.pdf", "ratings.csv", "data.xlsx")}
        for name, url in urls.items():
            url = url or figure_on(world, page)
            first = f"; first {timed(world, url)[0]:.2f} s" if cases == sizes[0] else ""
            runs = [timed(world, url) for _ in range(3 if cases < 1000 else 1)]
            clock, processor = map(median, zip(*runs, strict=True))
            print(f"{cases} cases, {name}: {clock:.2f} s (processor {processor:.2f} s){first}")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [50, 500, 5000])
