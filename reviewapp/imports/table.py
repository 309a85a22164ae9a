"""The table of found cases: what confirming would do with each, and why."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from inference.cases.layout import plain
from reviewapp.cases.identity import Identity
from reviewapp.cases.models import Case, Step
from reviewapp.cases.services import keyed_hash
from reviewapp.imports.naming import Targets
from reviewapp.imports.plans import Choices, Plan, plan_for
from reviewapp.imports.records import Check, Checks, Found, found_in
from reviewapp.imports.sheets import Line
from reviewapp.imports.workspace import Workspace
from reviewapp.studies.models import Study

VERDICTS = NEW, COMPLETES, KNOWN, LEFT_OUT, REFUSED, UNCHECKED = (
    "new",
    "completes",
    "known",
    "left_out",
    "refused",
    "unchecked",
)
CHOOSE = "This series holds several acquisitions, and one must be chosen."


@dataclass
class Row:
    """`twin` names the case, or the earlier row, that is this one."""

    found: Found
    plan: Plan
    check: Check | None
    include: bool
    practice: bool
    group: str
    authors: dict[str, str]
    verdict: str = NEW
    twin: str = ""
    case: Case | None = None
    missing: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def identity(self) -> Identity:
        return Identity(
            self.check.fingerprint if self.check else "",
            keyed_hash("patient", self.found.patient_id.strip()),
            keyed_hash("series", self.found.series),
        )

    @property
    def drawn_by(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, self.authors.values())))

    @property
    def modality(self) -> str:
        return self.plan.modality or (self.check.modality if self.check else "")


class Table:
    """Rows are made one at a time, so a long table takes no more memory than a short one."""

    def __init__(self, study: Study, space: Workspace) -> None:
        self.study, self.space = study, space
        self.targets, self.choices = Targets.of(study), Choices.read(space)
        self.sheet = [Line(**line) for line in self.choices.sheet]
        self._lines = {line.patient_id or line.code: line for line in self.sheet}
        self._lines.pop("", None)
        self.sheet_rows_used: set[int] = set()

    def rows(self) -> Iterator[Row]:
        earlier, checks = _Earlier(), Checks(self.space)
        identifying = ("study", "number", "fingerprint", "patient_hash", "series_hash")
        for case in self.study.cases.only(*identifying):
            earlier.add(Identity.of(case), case.code, case.pk)
        for found in found_in(self.space):
            row = self._row(found, checks)
            if row.verdict == NEW:
                self._compare(row, earlier)
            yield row

    def _row(self, found: Found, checks: Checks) -> Row:
        choices, own = self.choices, self.choices.of(found)
        plan = plan_for(found, choices, self.targets)
        checked = checks.get(plan.check_file)
        line = self._lines.get(found.patient_id.strip() or found.series, Line(0, "", ""))
        self.sheet_rows_used.add(line.row)
        row = Row(
            found,
            plan,
            checked,
            include=own.get("include", found.wanted),
            practice=own.get("practice", choices.practice),
            group=own.get("group") or line.group or found.group or choices.group,
            authors={"": choices.author, **line.authors},
        )
        row.problems = _problems(row)
        row.warnings = [*found.warnings, *(row.check.warnings if row.check else ())]
        used = (contour for contours in plan.uses.values() for contour in contours)
        row.warnings += [f"“{each.name}” {each.warning}" for each in used if each.warning]
        if not row.include:
            row.verdict = LEFT_OUT
        elif row.problems or not checked:
            row.verdict = REFUSED if row.problems else UNCHECKED
        return row

    def _compare(self, row: Row, earlier: "_Earlier") -> None:
        if twin := earlier.twin(row.identity):
            row.verdict, (row.twin, case_id) = KNOWN, twin
            row.case = Case.objects.filter(pk=case_id).first() if case_id else None
            row.missing = self._lacking(row, row.case) if row.case else []
            if row.missing:
                row.verdict = COMPLETES
            else:
                row.warnings = []
            return
        row.warnings += earlier.likenesses(row.identity)
        if lacking := [arm.name for arm in self.targets.arms if arm.name not in row.plan.uses]:
            arms = " or ".join(lacking)
            row.warnings.append(f"Nothing is named for {arms}, so the case cannot be read yet.")
        earlier.add(row.identity, f"row {row.found.number}", None)

    def _lacking(self, row: Row, case: Case) -> list[str]:
        if case.admitted_at or case.excluded_reason:
            return []
        steps = Step.objects.filter(case=case).exclude(job__state="failed")
        held = {(step.kind, step.arm) for step in steps.select_related("arm")}
        return [target for target in row.plan.uses if self.targets.roles[target] not in held]


def _problems(row: Row) -> list[str]:
    if row.plan.source is None:
        return [CHOOSE]
    if row.plan.source.problem:
        return [f"Scan: {row.plan.source.problem}."]
    return list(row.check.problems if row.check else ())


class _Earlier:
    """The study's cases, and the rows so far that will become cases."""

    def __init__(self) -> None:
        self.scans: dict[str, list[tuple[Identity, str, int | None]]] = defaultdict(list)
        self.patients: dict[str, str] = {}
        self.series: dict[str, str] = {}

    def add(self, identity: Identity, name: str, case_id: int | None) -> None:
        self.scans[identity.fingerprint].append((identity, name, case_id))
        self.patients.setdefault(identity.patient, name)
        self.series.setdefault(identity.series, name)

    def twin(self, identity: Identity) -> tuple[str, int | None] | None:
        alike = self.scans.get(identity.fingerprint, [])
        return next(((name, pk) for other, name, pk in alike if other.is_same(identity)), None)

    def likenesses(self, identity: Identity) -> Iterator[str]:
        if alike := self.scans.get(identity.fingerprint):
            yield f"The same scan as {alike[0][1]}, under another identity."
        elif identity.series and identity.series in self.series:
            yield f"The same series or folder name as {self.series[identity.series]}."
        if identity.patient and identity.patient in self.patients:
            yield f"The same patient as {self.patients[identity.patient]}."


@dataclass
class RuleLine:
    name: str
    target: str
    cases: int = 0


def rule_of(table: Table) -> list[RuleLine]:
    """Every name that was found, the commonest first, with what it will become."""
    lines: dict[str, RuleLine] = {}
    for found in found_in(table.space):
        for name in (contour.name for contour in found.contours):
            if plain(name) not in lines:
                lines[plain(name)] = RuleLine(name, table.choices.target(name, table.targets))
            lines[plain(name)].cases += 1
    return sorted(lines.values(), key=lambda line: (-line.cases, plain(line.name)))
