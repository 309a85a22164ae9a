"""What the imaging benchmarks share: cases of a chosen length, clocks and fresh processes."""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from inference.volume import Volume, shifted

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
slices_option = click.option(
    "--slices", default=120, show_default=True, help="Interpolate to this many; 0 keeps the scan's."
)


class Cost(NamedTuple):
    """In seconds. CPU time counts every thread, and suffers less from other work on the machine."""

    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:6.3f} s ({self.cpu:6.3f} s CPU)"

    def over(self, other: "Cost") -> str:
        return f"{self.wall / other.wall:4.1f}× ({self.cpu / other.cpu:4.1f}× CPU)"


def timed(work: Callable[[], Any]) -> tuple[Cost, Any]:
    wall, cpu = time.perf_counter(), _cpu_seconds()
    result = work()
    return Cost(time.perf_counter() - wall, _cpu_seconds() - cpu), result


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def in_turns(works: dict[str, Callable[[], Any]], turns: int = 3) -> dict[str, tuple[Cost, Any]]:
    """Each one's least cost and last result."""
    costs: dict[str, list[Cost]] = {name: [] for name in works}
    results = {}
    for _ in range(turns):
        for name, work in works.items():
            cost, results[name] = timed(work)
            costs[name].append(cost)
    return {name: (Cost(*np.min(costs[name], axis=0)), results[name]) for name in works}


def alone(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def resliced(volume: Volume, slices: int) -> Volume:
    """The same stretch of the patient in another number of slices, interpolated linearly."""
    if not slices:
        return volume
    planes = volume.array.T
    step = len(planes) / slices
    made = np.empty((slices, *planes.shape[1:]), planes.dtype)
    for index, at in enumerate(((np.arange(slices) + 0.5) * step - 0.5).clip(0, len(planes) - 1)):
        plane = planes[int(at)] * (1 - at % 1) + planes[int(np.ceil(at))] * (at % 1)
        made[index] = plane if planes.dtype.kind == "f" else np.rint(plane)
    return Volume(made.T, shifted(volume.affine, (0, 0, step / 2 - 0.5)) * [1, 1, step, 1])


def stacked(volume: Volume, copies: int) -> Volume:
    return Volume(np.tile(volume.array.T, (copies, 1, 1)).T, volume.affine)
