"""All that a study knows, as the input of a report. Only the ratings are required.

Cases, arms and people are named as in the ratings; letter case does not matter.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from reviewapp.stats.protocol import Comparison, Protocol
from reviewapp.stats.ratings import Ratings

# By the names of `inference.compare`'s fields. None is undefined; an absent key was not computed.
Metrics = Mapping[str, float | None]
Verdict = Literal["yes", "no", "cannot_agree", "missing", "unreadable"]


@dataclass(frozen=True)
class PanelVerdict:
    """`details` holds the other columns of its row in the export."""

    case: str
    arm: str
    verdict: Verdict
    round: int = 1
    meeting: str = ""
    comment: str = ""
    details: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Meeting:
    """`specialties` has one entry for each person who took part."""

    name: str
    specialties: tuple[str, ...]
    written_by_coordinator: bool = False


@dataclass(frozen=True)
class Reply:
    """`value` is None where none was given. `arm` is empty for a question about the whole case."""

    case: str
    reader: str
    value: str | None
    arm: str = ""


@dataclass(frozen=True)
class AddedQuestion:
    """One question in one round. Without `options` it is free text, which is only counted."""

    text: str
    options: tuple[str, ...]
    replies: tuple[Reply, ...]
    round: int = 1


@dataclass(frozen=True)
class Guess:
    """Whether a reader told which of two contours was the machine's."""

    case: str
    reader: str
    right: bool


@dataclass(frozen=True)
class Correction:
    """One accepted correction, with either the measured times or the self-reported one.

    `position` is 1 for the arm of this case that this corrector did first, then 2, and so on.
    """

    case: str
    corrector: str
    arm: str
    position: int
    round: int = 1
    minutes_from_first_change: float | None = None
    minutes_from_opening: float | None = None
    minutes_active: float | None = None
    minutes_self_reported: float | None = None
    added_ml: float | None = None
    removed_ml: float | None = None
    slices_touched: int | None = None
    added_path_mm: float | None = None


@dataclass(frozen=True)
class Geometry:
    """An arm against the reference, after eroding the arm by a cube of `border` voxels, if any.

    `other_arm` names the arm that stood in for a case's reference mask.
    """

    case: str
    arm: str
    metrics: Metrics
    border: int = 0
    other_arm: str = ""


@dataclass(frozen=True)
class LesionCoverage:
    """The share of the lesion mask that lies inside the arm's mask, from 0 to 1."""

    case: str
    arm: str
    covered: float | None


@dataclass(frozen=True)
class CorrectionGeometry:
    """An arm against its own correction, or against the union or intersection of the corrections.

    With `against="correction"`, it is this arm's correction against that of `other_arm`.
    """

    case: str
    corrector: str
    arm: str
    against: Literal["own", "intersection", "union", "correction"]
    metrics: Metrics
    other_arm: str = ""


@dataclass(frozen=True)
class Scan:
    """An included case. `spacing_mm` is within a slice, twice, then between slices."""

    case: str
    group: str = ""
    modality: str = ""
    spacing_mm: tuple[float, float, float] | None = None
    scanner: str = ""


@dataclass(frozen=True)
class Flow:
    """`excluded` counts the cases left out for each reason."""

    imported: int
    excluded: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Deviation:
    what: str
    reason: str
    date: str = ""


@dataclass(frozen=True)
class Commitment:
    """The salted hash that was logged when a block of the allocation was drawn."""

    block: str
    digest: str
    date: str = ""


@dataclass(frozen=True)
class Conduct:
    """`released_rounds` were shown to coordinators before unblinding. An `interim` report is made
    before it, without the `blind_rounds`. `late_work` came after its round had closed. `withdrawn`
    cases were erased, some perhaps once the coordinators could see results.
    """

    deviations: tuple[Deviation, ...] = ()
    released_rounds: tuple[int, ...] = ()
    late_work: int = 0
    opened: str = ""
    unblinded: str = ""
    interim: bool = False
    blind_rounds: tuple[int, ...] = ()
    training_overlap: tuple[str, ...] = ()  # sentences on the cases that trained an arm
    withdrawn: int = 0
    withdrawn_once_revealed: int = 0
    repeats: str = ""  # a sentence on the cases that share a scan or a patient


@dataclass(frozen=True)
class StudyData:
    """`comparison` serves where there is no protocol. `reference` names what `geometry` is against.

    `versions` maps a program or a model to its version or checksum. `missing_corrections` were
    assigned but not accepted in time. `unmeasured` counts the cases whose geometry is incomplete.
    """

    ratings: Ratings
    protocol: Protocol | None = None
    comparison: Comparison = field(default_factory=Comparison)
    verdicts: tuple[PanelVerdict, ...] = ()
    meetings: tuple[Meeting, ...] = ()
    questions: tuple[AddedQuestion, ...] = ()
    guesses: tuple[Guess, ...] = ()
    corrections: tuple[Correction, ...] = ()
    missing_corrections: tuple[Correction, ...] = ()
    reference: str = "the reference"
    unmeasured: int = 0
    geometry: tuple[Geometry, ...] = ()
    lesions: tuple[LesionCoverage, ...] = ()
    correction_geometry: tuple[CorrectionGeometry, ...] = ()
    cohort: tuple[Scan, ...] = ()
    flow: Flow | None = None
    conduct: Conduct | None = None
    versions: Mapping[str, str] = field(default_factory=dict)
    commitments: tuple[Commitment, ...] = ()

    @property
    def compared(self) -> Comparison:
        return self.protocol.comparison if self.protocol else self.comparison

    @property
    def pilot(self) -> bool:
        return self.protocol.pilot if self.protocol else self.ratings.pilot

    @property
    def primary_outcome(self) -> str:
        return self.protocol.primary_outcome if self.protocol else "preferred"

    @property
    def primary_withheld(self) -> bool:
        """Whether the primary round is still blind, though another was released."""
        blind = self.conduct.blind_rounds if self.conduct else ()
        return self.protocol is not None and self.protocol.primary_round in blind

    @property
    def timed_corrections(self) -> list[Correction]:
        """Where time is the primary outcome, a repeat round is not averaged into it."""
        if self.protocol is None or self.primary_outcome != "time":
            return list(self.corrections)
        return [made for made in self.corrections if made.round == self.protocol.primary_round]

    @property
    def primary_verdicts(self) -> list[PanelVerdict]:
        if self.protocol is None or self.primary_outcome != "panel":
            return []
        return [found for found in self.verdicts if found.round == self.protocol.primary_round]
