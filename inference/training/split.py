"""Which cases can train, and which patients are held back to validate."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from inference.cases.checking import Case, patients
from inference.cases.files import LabelledCase
from inference.errors import ImagingError
from inference.volume import guess_modality


@dataclass(frozen=True)
class Split:
    training: list[Case]
    validation: list[Case]

    @property
    def cases(self) -> list[Case]:
        return [*self.training, *self.validation]


def require_trainable(modalities: Collection[str], case: LabelledCase) -> None:
    if case.modality not in modalities:
        raise ImagingError(f"this is {case.modality}, which training.modalities does not list")
    if case.modality == "CT" and guess_modality(case.image) != "CT":
        raise ImagingError("this is said to be CT, but is not in Hounsfield units")


def split_by_patient(
    cases: Sequence[Case], share: float, seed: int, learned: Collection[str] = ()
) -> Split:
    """`share` of the patients validate, of those whose scans a starting model has not `learned`.

    A share of all would hold back every new patient once the old ones are many. No folder's name
    affects the split or its order.
    """
    cases = sorted(cases, key=lambda case: case.digest)
    people = patients(cases)
    if len(people) < 2:
        raise ImagingError("training needs at least two patients: one to learn, one to validate")
    unseen = [own for own in people if not any(case.fingerprint in learned for case in own)]
    if not unseen:
        raise ImagingError("the starting model knows all these patients, so none can validate it")

    def lot(own: list[Case]) -> bytes:
        return hashlib.sha256(f"{seed} {min(c.fingerprint for c in own)}".encode()).digest()

    count = min(max(1, round(share * len(unseen))), len(people) - 1)
    held = {case.fingerprint for own in sorted(unseen, key=lot)[:count] for case in own}
    return Split(
        [case for case in cases if case.fingerprint not in held],
        [case for case in cases if case.fingerprint in held],
    )
