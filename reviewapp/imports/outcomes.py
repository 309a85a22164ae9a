"""What became of each found case. This is the list that links study codes to patients."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reviewapp.imports.workspace import OUTCOMES, Workspace
from reviewapp.stats.tables import write_csv


@dataclass(frozen=True)
class Outcome:
    """`verdict` is one of the table's. `note` says why a case was not added."""

    number: int
    name: str
    patient_id: str
    series: str
    verdict: str
    code: str = ""
    note: str = ""


def outcome_file(number: int) -> str:
    return f"{OUTCOMES}/{number:07}"


def outcomes_in(space: Workspace) -> Iterator[Outcome]:
    for name in space.names_in(OUTCOMES):
        yield space.record(Outcome, name)


def linking_list(outcomes: Iterable[Outcome]) -> bytes:
    rows = ((one.code, one.patient_id, one.series, one.name) for one in outcomes if one.code)
    return write_csv(("case", "patient_id", "series", "folder"), rows)
