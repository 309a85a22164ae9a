"""When two cases are one."""

from dataclasses import dataclass

from reviewapp.cases.models import Case


@dataclass(frozen=True)
class Identity:
    """Each part is a hash, or empty if unknown. A case folder's name stands in for a series."""

    fingerprint: str
    patient: str
    series: str

    @classmethod
    def of(cls, case: Case) -> "Identity":
        return cls(case.fingerprint, case.patient_hash, case.series_hash)

    def is_same(self, other: "Identity") -> bool:
        """The same voxels, with nothing to say that they are another patient's."""
        if not self.fingerprint or self.fingerprint != other.fingerprint:
            return False
        if self.patient and other.patient:
            return self.patient == other.patient
        return self.series == other.series or not (self.series and other.series)
