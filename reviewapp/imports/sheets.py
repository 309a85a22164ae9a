"""A sheet of groups and contour authors, matched by patient ID or study code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from django.db import transaction

from inference.cases.layout import plain
from reviewapp.accounts.models import User
from reviewapp.cases import services as cases
from reviewapp.cases.models import Case, case_number
from reviewapp.errors import Refusal
from reviewapp.imports.naming import Targets
from reviewapp.stats.errors import RatingsError
from reviewapp.stats.tables import SAVE_AS_UTF8, NumberedRow, read_table
from reviewapp.studies.access import BLINDED, lock
from reviewapp.studies.models import Study

_CODE = ("case", "code", "study code", "study_code")
_PATIENT = ("patient_id", "patient id", "patientid", "patient-id", "patient", "mrn")
_AUTHOR = re.compile(r"(?:contour[ _])?(?:author|drawn[ _]by)(?:[ _:]+(.+))?")
_UNREADABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffd]")
_NO_HEADER = f"found no header with a column “patient ID” or “case”; add one, or {SAVE_AS_UTF8}"


@dataclass(frozen=True)
class Line:
    """`authors` is by arm; the empty name stands for every mask that a person drew."""

    row: int
    code: str
    patient_id: str
    group: str = ""
    authors: dict[str, str] = field(default_factory=dict)


def read_sheet(path: Path, targets: Targets) -> list[Line]:
    try:
        return _lines(*_table(path), targets)
    except RatingsError as error:
        cause = str(error).replace("hold ratings", "list cases")
        raise Refusal(f"The sheet cannot be used: {cause}.") from None


def _table(path: Path) -> tuple[list[str], list[NumberedRow]]:
    for key in (*_PATIENT, *_CODE):
        try:
            header, rows = read_table(path, [key])
        except RatingsError as error:
            if "found no header" not in str(error):
                raise
        else:
            return header, list(rows)
    raise RatingsError(_NO_HEADER)


def _lines(header: list[str], rows: list[NumberedRow], targets: Targets) -> list[Line]:
    authors = _author_columns(header, targets)
    if not (authors or "group" in header):
        raise RatingsError("the header has no column “group” or “author”")
    for column in (*_CODE, *_PATIENT, "group", *authors):
        if header.count(column) > 1:
            raise RatingsError(f"the header has the column “{column}” twice")
    if not rows:
        raise RatingsError("there is no row below the header")
    lines: dict[tuple[str, str], Line] = {}
    for number, cells in rows:
        row = dict(zip(header, cells, strict=True))
        code, patient = _cell(number, row, _CODE, 200), _cell(number, row, _PATIENT, 200)
        if not re.fullmatch("[Cc][0-9]+", code):  # people also list their own names under "case"
            code, patient = "", patient or code
        named = {arm: _cell(number, row, [column], 150) for column, arm in authors.items()}
        given = _cell(number, row, ["group"], 60), {arm: a for arm, a in named.items() if a}
        first = lines.setdefault((code, patient), Line(number, code, patient, *given))
        if (code or patient) and (first.group, first.authors) != given:
            raise RatingsError(f"rows {first.row} and {number} say different things of one case")
    return list(lines.values())


def _author_columns(header: list[str], targets: Targets) -> dict[str, str]:
    arms = {"": "", **{plain(arm.name): arm.name for arm in targets.arms}}
    named = {c: plain(match[1] or "") for c in header if (match := _AUTHOR.fullmatch(c))}
    for column, arm in named.items():
        if arm not in arms:
            raise RatingsError(f"the column “{column}” names no uploaded arm")
    return {column: arms[arm] for column, arm in named.items()}


def _cell(number: int, row: dict[str, str], columns: Sequence[str], longest: int) -> str:
    text = next((" ".join(row[c].split()) for c in columns if row.get(c, "").strip()), "")
    if _UNREADABLE.search(text):
        raise RatingsError(f"row {number}: a cell holds unreadable characters; {SAVE_AS_UTF8}")
    if len(text) > longest:
        raise RatingsError(f"row {number}: a cell is longer than {longest} characters")
    return text


def cases_named(study: Study, line: Line) -> list[Case]:
    """A code comes first, since one patient may have several cases."""
    coded = study.cases.filter(number=case_number(line.code))
    return list(coded or cases.cases_of_patient(study, line.patient_id or line.code))


@transaction.atomic
def apply_sheet(*, study: Study, by: User | None, lines: list[Line]) -> tuple[int, list[int]]:
    """How many cases it named, and the rows that name none. Blank cells change nothing."""
    lock(study, *BLINDED)
    named, unmatched = set(), []
    for line in sorted(lines, key=lambda line: bool(line.code)):
        found = cases_named(study, line)
        named |= {case.pk for case in found}
        if not found:
            unmatched.append(line.row)
        for case in found:
            if line.group:
                cases.change_case(case=case, by=by, group=line.group)
            for name, author in sorted(line.authors.items()):
                arm = study.arms.filter(name=name).first()
                if arm or not name:
                    cases.name_author(case=case, by=by, author=author, arm=arm)
    return len(named), sorted(unmatched)
