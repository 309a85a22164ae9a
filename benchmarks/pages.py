"""Each page's and call's time on the server, for a study of the usual size and of ten times that.

python -m benchmarks.pages          the reading, with three readers
python -m benchmarks.pages every    every GET in the URL configuration, first and repeated
"""

import os
import statistics
import sys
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


def every_route(cases: int) -> dict[str, tuple[float, float]]:
    """By route, its slowest first visit and its slowest repeat, over all stages and roles."""
    from tests.visits import Tour

    class TimedTour(Tour):
        def measure(self, person: Any, url: str) -> tuple[float, float]:
            def visit() -> None:
                person.client.get(url).getvalue()

            return milliseconds(visit, 1), milliseconds(visit, 3)

    slowest: dict[str, tuple[float, float]] = {}
    for (_, _, name), (first, again) in TimedTour(cases).counts.items():
        before = slowest.get(name, (0, 0))
        slowest[name] = max(first, before[0]), max(again, before[1])
    return slowest


def print_every_route() -> None:
    usual, large = map(every_route, SIZES)
    print(f"{'ms: first, again':<28}{SIZES[0]:>10} cases{SIZES[1]:>10} cases")
    for name in sorted(usual, key=lambda name: -large[name][1]):
        print(f"{name:<28}" + "".join(f"{ms:8.0f}" for ms in (*usual[name], *large[name])))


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
    if sys.argv[1:] == ["every"]:
        print_every_route()
        return
    usual, large = map(measure, SIZES)
    print(f"{'ms, the median of 7':<24}{SIZES[0]:>6} cases{SIZES[1]:>6} cases  growth")
    for name in usual:
        print(
            f"{name:<24}{usual[name]:>12.0f}{large[name]:>12.0f}{large[name] / usual[name]:>7.1f}×"
        )


if __name__ == "__main__":
    main()
