"""Every case is read before any work, so that a bad one does not stop it hours later."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from inference.cases.files import CaseFiles, LabelledCase, Truth
from inference.cases.layout import plain
from inference.errors import ImagingError
from inference.progress import Progress, part_of
from inference.volume import Modality, fingerprint

_MOST_READERS = 4  # each holds a whole scan


@dataclass(frozen=True)
class Case:
    files: CaseFiles
    modality: Modality
    fingerprint: str  # of the scan's voxels
    digest: str  # of everything that training learns from it

    @property
    def folder(self) -> Path:
        return self.files.image.parent

    @property
    def name(self) -> str:
        return self.folder.name


def readers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_READERS))


def check_cases(
    folders: Sequence[Path],
    truth: Truth,
    require: Callable[[LabelledCase], None] = lambda _: None,
    start: str | None = None,
    progress: Progress | None = None,
) -> list[Case]:
    """The cases, or an error with a line for each that is bad, or that `require` refuses."""

    def checked(folder: Path) -> Case:
        files = truth.files(folder, start)
        case = files.load()
        require(case)
        scan = fingerprint(case.image)
        return Case(files, case.modality, scan, _digest(scan, case))

    cases, faults, pool = [], [], readers()
    try:
        checks = {folder: pool.submit(checked, folder) for folder in folders}
        for done, (folder, check) in enumerate(checks.items(), 1):
            try:
                cases.append(check.result())
            except ImagingError as error:
                faults.append(f"{error.path or folder}: {error.cause}")
            except OSError as error:
                faults.append(f"{error.filename or folder}: {error.strerror}")
            part_of(progress)(done / len(folders))
    finally:
        pool.shutdown(cancel_futures=True)
    if faults:
        count = f"{len(faults)} of the {len(folders)} cases cannot be used, so nothing was done"
        raise ImagingError("\n  ".join([f"{count}:", *faults]))
    return cases


def patients(cases: Sequence[Case]) -> list[list[Case]]:
    """Cases are one patient's if a chain of shared patient keys or shared voxels joins them."""
    joined = DisjointSet(range(len(cases)))
    first: dict[tuple[str, str], int] = {}
    for index, case in enumerate(cases):
        for key in (("scan", case.fingerprint), ("patient", plain(case.files.patient))):
            if key[1]:
                joined.merge(index, first.setdefault(key, index))
    return [[cases[index] for index in sorted(group)] for group in joined.subsets()]


def truth_of(cases: Sequence[Case]) -> str:
    chosen = Counter(case.files.pattern for case in cases)
    parts = (f"“{name}” in {n} case{'s' * (n > 1)}" for name, n in chosen.items())
    return f"The truth is {', '.join(parts)}"


def _digest(scan: str, case: LabelledCase) -> str:
    liver = case.reference.canonical()
    digest = hashlib.sha256(f"{scan} {case.modality} {np.round(liver.spacing_mm, 3)}".encode())
    digest.update(np.packbits(liver.array.T).tobytes())
    return digest.hexdigest()
