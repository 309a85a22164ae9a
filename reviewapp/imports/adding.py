"""Making the cases that the table promised, one at a time."""

from dataclasses import asdict

from inference.progress import Progress
from reviewapp.accounts.models import User
from reviewapp.cases import intake
from reviewapp.cases.models import Case
from reviewapp.errors import Refusal
from reviewapp.imports.loading import OpenScan, at_most_twice
from reviewapp.imports.outcomes import Outcome, outcome_file
from reviewapp.imports.records import Source, found_in
from reviewapp.imports.table import COMPLETES, KNOWN, NEW, REFUSED, UNCHECKED, Row, Table
from reviewapp.imports.workspace import OUTCOMES


def add_cases(table: Table, by: User | None, progress: Progress) -> None:
    """It can be run again after a stop: a case with an outcome is passed over."""
    space, total = table.space, sum(1 for _ in found_in(table.space))
    done = set(space.names_in(OUTCOMES))
    for row in table.rows():
        found = row.found
        if outcome_file(found.number) in done:
            continue
        progress((found.number - 1) / total)
        if row.verdict == UNCHECKED:
            row.verdict, row.problems = REFUSED, ["The study's arms changed during the import."]
        if row.verdict in (NEW, COMPLETES) and row.plan.source:
            try:
                with at_most_twice(space, f"records/case-{found.number}"):
                    _add(table, row, row.plan.source, by)
            except Refusal as refusal:
                row.verdict, row.problems = REFUSED, [str(refusal)]
        note = f"The same as {row.twin}." if row.verdict == KNOWN else " ".join(row.problems)
        code = row.case.code if row.case else ""
        names = found.name, found.patient_id, found.series
        space.write(
            outcome_file(found.number), Outcome(found.number, *names, row.verdict, code, note)
        )


def _add(table: Table, row: Row, source: Source, by: User | None) -> None:
    scan = OpenScan.load(table.space, source)
    wanted = row.missing or list(row.plan.uses)
    masks = {table.targets.roles[target]: scan.mask(row.plan.uses[target]) for target in wanted}
    if row.case:
        intake.complete_case(case=row.case, by=by, masks=masks, authors=row.authors)
        return
    case = Case(
        study=table.study,
        group=row.group,
        practice=row.practice,
        modality=row.modality,
        fingerprint=row.identity.fingerprint,
        patient_hash=row.identity.patient,
        series_hash=row.identity.series,
        facts=asdict(scan.facts) if scan.facts else {},
    )
    intake.store_case(case=case, by=by, scan=scan.loaded, masks=masks, authors=row.authors)
    row.case = case
