"""The outcomes that answers are counted for."""

from collections.abc import Callable
from dataclasses import dataclass

from reviewapp.stats.cells import GRADES
from reviewapp.stats.reads import Answer


@dataclass(frozen=True)
class Outcome:
    name: str
    label: str
    category: Callable[[Answer], int | None]
    categories: int = 2


def _graded(*yes: str) -> Callable[[Answer], bool | None]:
    return lambda answer: None if answer.edits is None else answer.edits in yes


def _grade(answer: Answer) -> int | None:
    return None if answer.edits is None else GRADES.index(answer.edits)


YES_NO_OUTCOMES = (
    Outcome("preferred", "Preferred", lambda answer: answer.preferred),
    Outcome("usable", "Clinically usable", _graded("none", "minor")),
    Outcome("no_edits", "Usable with no edits", _graded("none")),
    Outcome("minor", "Minor edits", _graded("minor")),
    Outcome("major", "Major edits", _graded("major")),
    Outcome("ready", "Ready for surgical planning", lambda answer: answer.ready),
)
OUTCOMES = (*YES_NO_OUTCOMES, Outcome("edits", "Grade of edits", _grade, len(GRADES)))
BY_NAME = {outcome.name: outcome for outcome in OUTCOMES}

# The single grades would only repeat what the whole scale says.
MAIN_OUTCOMES = ("preferred", "usable", "edits", "ready")
MAIN_VOTES = ("preferred", "usable", "no_edits", "ready")
