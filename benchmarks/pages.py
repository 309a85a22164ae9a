"""Each page's and call's time on the server, for a study of the usual size and of ten times that.

python -m benchmarks.pages
"""

import os
import statistics
import time
from collections.abc import Callable
from typing import Any

SIZES = (50, 500)
READERS = 3


def milliseconds(visit: Callable[[], Any], repeats: int = 7) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        visit()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def measure(cases: int) -> dict[str, float]:
    from reviewapp.cases.models import Case
    from reviewapp.studies.models import Study
    from tests.world import Person, World, rating

    world = World(Person(f"coordinator{cases}", coordinator=True), cases=1, readers=READERS)
    multiply(Case.objects.get(study=Study.objects.get(pk=world.id)), cases)
    study, reader = f"/studies/{world.id}/", world.readers[0]
    found = {"Cases page": milliseconds(lambda: world.coordinator.get(study + "cases/"))}
    found["Opening the study"] = milliseconds(world.open, 1)
    for name, path in {"Overview": "", "People": "people/", "Protocol": "protocol/"}.items():
        found[name] = milliseconds(lambda path=path: world.coordinator.get(study + path))
    found["Worklist"] = milliseconds(lambda: reader.get("/"))
    url = reader.urls()[0]
    found["Describing a reading"] = milliseconds(lambda: reader.get(url))
    found["Opening a reading"] = milliseconds(lambda: reader.post(url + "open/"))
    found["A slab"] = milliseconds(lambda: reader.get(url + "scan/0/"))
    found["Saving a draft"] = milliseconds(lambda: reader.post(url + "changes/", changes=[]))
    answers = iter([rating(url) | {"comment": str(number)} for number in range(7)])
    found["Submitting"] = milliseconds(lambda: reader.post(url + "answers/", values=next(answers)))
    return found


def multiply(case: Any, count: int) -> None:
    """More rows that share one small scan's files, which no page here reads."""
    from django.db import transaction

    from reviewapp.cases.copies import _saved_copy

    steps = list(case.steps.all())
    with transaction.atomic():
        for number in range(2, count + 1):
            twin = _saved_copy(case, number=number, fingerprint=f"{case.pk}-{number}")
            for step in steps:
                mask = step.mask and _saved_copy(step.mask, case=twin)
                _saved_copy(step, case=twin, mask=mask, job=None)


def main() -> None:
    import django
    from django.core.management import call_command
    from django.test.utils import setup_test_environment

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # a temporary home folder
    django.setup()
    setup_test_environment()
    call_command("migrate", verbosity=0)
    usual, large = map(measure, SIZES)
    print(f"{'ms, the median of 7':<24}{SIZES[0]:>6} cases{SIZES[1]:>6} cases  growth")
    for name in usual:
        print(
            f"{name:<24}{usual[name]:>12.0f}{large[name]:>12.0f}{large[name] / usual[name]:>7.1f}×"
        )


if __name__ == "__main__":
    main()
