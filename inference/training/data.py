"""The check of every case before any work, and the split by patient."""

import hashlib
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.cluster.hierarchy import DisjointSet

from inference.errors import ImagingError
from inference.progress import Progress, part_of
from inference.training.truth import Source, Truth
from inference.volume import Modality, fingerprint, guess_modality

_MOST_READERS = 4  # each holds a whole scan


@dataclass(frozen=True)
class Case:
    source: Source
    modality: Modality
    fingerprint: str  # of the scan's voxels
    digest: str  # of everything that training learns from it

    @property
    def folder(self) -> Path:
        return self.source.files.image.parent


@dataclass(frozen=True)
class Split:
    training: list[Case]
    validation: list[Case]

    @property
    def cases(self) -> list[Case]:
        return [*self.training, *self.validation]


def readers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(torch.get_num_threads(), _MOST_READERS))


def check_cases(
    folder: Path, truth: Truth, modalities: Collection[str], progress: Progress | None = None
) -> list[Case]:
    """Every case, in an order that no name affects, or an error with a line for each bad one."""
    folders, cases, faults = truth.case_folders(folder), [], []
    pool = readers()
    try:
        checks = [pool.submit(_checked, each, truth, modalities) for each in folders]
        for done, (each, check) in enumerate(zip(folders, checks, strict=True), 1):
            try:
                cases.append(check.result())
            except ImagingError as error:
                faults.append(f"{error.path or each}: {error.cause}")
            except OSError as error:
                faults.append(f"{error.filename or each}: {error.strerror}")
            part_of(progress)(done / len(folders))
    finally:
        pool.shutdown(cancel_futures=True)
    if faults:
        count = f"{len(faults)} of the {len(folders)} cases cannot be used, so nothing was trained"
        raise ImagingError("\n  ".join([f"{count}:", *faults]))
    return sorted(cases, key=lambda case: case.digest)


def _checked(folder: Path, truth: Truth, modalities: Collection[str]) -> Case:
    source = truth.source(folder)
    case = source.load()
    if case.modality not in modalities:
        raise ImagingError(f"this is {case.modality}, which training.modalities does not list")
    if case.modality == "CT" and guess_modality(case.image) != "CT":
        raise ImagingError("this is said to be CT, but is not in Hounsfield units")
    if case.reference.array.all():
        raise ImagingError("the reference mask fills the whole scan")
    scan, liver = fingerprint(case.image), case.reference.canonical()
    digest = hashlib.sha256(f"{scan} {case.modality} {np.round(liver.spacing_mm, 3)}".encode())
    digest.update(np.packbits(liver.array.T).tobytes())
    return Case(source, case.modality, scan, digest.hexdigest())


def patients(cases: Sequence[Case]) -> list[list[Case]]:
    """Cases are one patient's if a chain of shared patient keys or shared voxels joins them."""
    joined = DisjointSet(range(len(cases)))
    first: dict[tuple[str, str], int] = {}
    for index, case in enumerate(cases):
        for key in (("scan", case.fingerprint), ("patient", case.source.files.patient.casefold())):
            if key[1]:
                joined.merge(index, first.setdefault(key, index))
    return [[cases[index] for index in sorted(group)] for group in joined.subsets()]


def split_by_patient(
    cases: Sequence[Case], share: float, seed: int, learned: Collection[str] = ()
) -> Split:
    """`share` of the patients validate, and none whose scan a starting model has `learned`."""
    people = patients(cases)
    if len(people) < 2:
        raise ImagingError("training needs at least two patients: one to learn, one to validate")
    unseen = [own for own in people if not any(case.fingerprint in learned for case in own)]
    if not unseen:
        raise ImagingError("the starting model knows all these patients, so none can validate it")

    def lot(own: list[Case]) -> bytes:
        return hashlib.sha256(f"{seed} {min(c.fingerprint for c in own)}".encode()).digest()

    count = min(max(1, round(share * len(people))), len(people) - 1)
    held = {case.fingerprint for own in sorted(unseen, key=lot)[:count] for case in own}
    return Split(
        [case for case in cases if case.fingerprint not in held],
        [case for case in cases if case.fingerprint in held],
    )
