"""What a study fixes before it opens."""

from dataclasses import dataclass
from typing import Literal

Clock = Literal["from_first_change", "from_opening", "active"]


@dataclass(frozen=True)
class Arm:
    """`origin` says where its masks come from, such as "made by a network"."""

    name: str
    origin: str = ""


@dataclass(frozen=True)
class Round:
    number: int
    kind: Literal["individual", "panel"] = "individual"
    tasks: tuple[Literal["rate", "correct"], ...] = ("rate",)
    washout_days: float = 0
    together: bool = False


@dataclass(frozen=True)
class Comparison:
    """Differences are `test` minus `reference`. An arm left empty is chosen alphabetically.

    `margin` is for non-inferiority, as a share: 0.1 lets the test arm be usable (or, for a panel,
    ready) in up to 10 percentage points fewer cases.
    """

    test: str = ""
    reference: str = ""
    margin: float | None = None


@dataclass(frozen=True)
class SampleSize:
    """The planned cases and, if the sign test sized them, what `cases_needed` was given."""

    cases: int
    preference: float | None = None
    ties: float = 0


@dataclass(frozen=True)
class Protocol:
    """`asks_preference` is false where readers do not see all of a case's contours at once."""

    name: str
    design: Literal["preference", "panel"] = "preference"
    arms: tuple[Arm, ...] = ()
    structure: str = "liver"
    standard: str = ""
    rounds: tuple[Round, ...] = ()
    primary_round: int = 1
    pilot: bool = False
    comparison: Comparison = Comparison()
    primary_time: Clock = "from_first_change"
    correction_order: Literal["crossover", "fixed"] = "crossover"
    correction_washout_days: float = 0
    allow_snap: bool = False
    sample_size: SampleSize | None = None
    readers_per_case: int | None = None  # None is all
    required_specialties: tuple[str, ...] = ()
    added_questions: tuple[str, ...] = ()
    ask_machine: bool = False
    show_differences: bool = False
    asks_preference: bool = True

    @property
    def primary_outcome(self) -> Literal["preferred", "usable", "panel", "time"]:
        """It follows from what the primary round does."""
        default = Round(self.primary_round, "panel" if self.design == "panel" else "individual")
        round = next((r for r in self.rounds if r.number == self.primary_round), default)
        if round.kind == "panel":
            return "panel"
        if "rate" not in round.tasks:
            return "time"
        return "preferred" if self.asks_preference else "usable"
