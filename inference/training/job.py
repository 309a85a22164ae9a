"""All of `segjury train`: check everything, then do each run on the same split."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from inference.cases.checking import check_cases, patients, truth_of
from inference.cases.files import Truth, case_folders
from inference.errors import ImagingError
from inference.networks.devices import best_device
from inference.training import curves
from inference.training.cache import private_cache
from inference.training.plans import find_start, make_plan
from inference.training.recipe import Recipe
from inference.training.run import RECORD, Console, Run
from inference.training.split import Split, require_trainable, split_by_patient

SUMMARY = "summary.csv"

_LOCK = ".training.lock"
_OUT_OF_MEMORY = "the GPU ran out of memory: lower the recipe's batch_size, shape or patch"


@dataclass(frozen=True)
class Job:
    cases: Path
    output: Path
    recipes: Sequence[Recipe]
    truth: Truth = field(default_factory=Truth)
    start: str | None = None
    validation_share: float = 0.2
    seed: int = 0
    cache_parent: Path | None = None


@dataclass(frozen=True)
class Outcome:
    rows: list[dict[str, Any]] = field(default_factory=list)  # each model's validation scores
    faults: list[str] = field(default_factory=list)  # why each other run failed


def train(job: Job, console: Console) -> Outcome:
    """Of several runs, each has its own folder, and one that fails does not stop the others."""
    device, grid = best_device(), len(job.recipes) > 1
    if device == "cuda":
        torch.use_deterministic_algorithms(True, warn_only=True)
    runs, outcome = _checked_runs(job, device, console), Outcome()
    for run in runs:
        run.require_same_run()
    with _alone_in(job.output), private_cache(job.output, job.cache_parent) as cache:
        for run in (run for run in runs if not run.finished):
            with console.bar("Preprocessing") as progress:
                cache.fill(run.plan.feed, run.split.cases, progress)
        console.say(_described(runs[0].split, device))
        for number, run in enumerate(runs, 1):
            if grid:
                console.say(f"Run {number} of {len(runs)}: {run.folder.name}")
            try:
                card = run.complete(cache, device, console)
            except torch.OutOfMemoryError:
                outcome.faults.append(f"{run.folder}: {_OUT_OF_MEMORY}")
            except ImagingError as error:
                outcome.faults.append(f"{error.path or run.folder}: {error.cause}")
            else:
                outcome.rows.append({"model": card.name, **card.validation, "cutoff": card.cutoff})
                if grid:
                    curves.write_table(job.output / SUMMARY, outcome.rows)
    return outcome


def _checked_runs(job: Job, device: str, console: Console) -> list[Run]:
    grid = len(job.recipes) > 1
    if job.cache_parent and job.cache_parent.resolve().is_relative_to(job.output.resolve()):
        raise ImagingError("the cache holds patients' voxels, so it cannot lie in the output")
    if grid and (job.output / RECORD).exists():
        raise ImagingError("this folder holds a single run: name a new one", job.output)
    start = find_start(job.start) if job.start else None
    plans = [make_plan(recipe, start, device) for recipe in job.recipes]
    modalities = set.intersection(*(set(recipe.training.modalities) for recipe in job.recipes))
    with console.bar("Checking the cases") as progress:
        require = partial(require_trainable, modalities)
        cases = check_cases(case_folders(job.cases), job.truth, require, progress=progress)
    learned = set(start.card.training_scans) if start else set()
    split = split_by_patient(cases, job.validation_share, job.seed, learned)
    return [
        Run(job.output / plan.recipe.name if grid else job.output, plan, split, job.seed)
        for plan in plans
    ]


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise ImagingError("another `segjury train` is working in this folder", folder) from None
    with lock:
        yield


def _described(split: Split, device: str) -> str:
    return "\n".join(
        [
            truth_of(split.cases),
            f"Training on the {'CPU' if device == 'cpu' else 'GPU'}. "
            f"Cases: {len(split.training)}; patients: {len(patients(split.training))}",
            "Validating on " + ", ".join(sorted(case.name for case in split.validation)),
        ]
    )
