"""A study's data as tidy tables, with their dictionary."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from reviewapp.stats import dictionary
from reviewapp.stats.geometry import defined
from reviewapp.stats.study import StudyData
from reviewapp.stats.tables import write_csv

Record = Mapping[str, object]


@dataclass(frozen=True)
class Tidy:
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]

    def to_csv(self) -> bytes:
        return write_csv(self.columns, self.rows)


def tidy_tables(
    study: StudyData, ratings: Iterable[Record], *, free_text: bool = False
) -> dict[str, Tidy]:
    """The tables of `dictionary.TABLES`, even if empty, and then "dictionary".

    `ratings` are the rows that `ratings_from_rows` was given. Only described columns are written,
    so free text cannot slip out under another name.
    """
    records = {
        "ratings": ratings,
        "panel": _panel(study),
        "questions": _questions(study),
        "times": ({**vars(made), "source": made.arm} for made in study.corrections),
        "geometry": _geometry(study),
    }
    pilot = dictionary.PILOT if study.protocol and study.protocol.pilot else {}
    tables, described = {}, []
    for name, every in dictionary.TABLES.items():
        columns = {
            c: about for c, about in every.items() if free_text or about[0] != dictionary.FREE_TEXT
        }
        rows = [
            [*(_value(row.get(c)) for c in columns), *[1] * len(pilot)] for row in records[name]
        ]
        tables[name] = Tidy([*columns, *pilot], rows)
        described += [(name, column, *about) for column, about in (columns | pilot).items()]
    return tables | {"dictionary": Tidy(("table", "column", "type", "description"), described)}


def workbook(tables: Mapping[str, Tidy]) -> bytes:
    """An XLSX file with a sheet for each table."""
    from reviewapp.stats.workbooks import write_xlsx  # only a workbook waits for openpyxl

    return write_xlsx({name: [table.columns, *table.rows] for name, table in tables.items()})


def _value(value: object) -> object:
    return defined(value) if isinstance(value, float) else value


def _panel(study: StudyData) -> Iterator[Record]:
    meetings = {
        meeting.name: {**vars(meeting), "specialties": " ".join(meeting.specialties)}
        for meeting in study.meetings
    }
    for verdict in study.verdicts:
        yield {**meetings.get(verdict.meeting, {}), **vars(verdict), "source": verdict.arm}


def _questions(study: StudyData) -> Iterator[Record]:
    for question in study.questions:
        asked = {"round": question.round, "question": question.text}
        column = "answer" if question.options else "answer_text"
        for reply in question.replies:
            yield {**vars(reply), **asked, "source": reply.arm, column: reply.value}


def _geometry(study: StudyData) -> Iterator[Record]:
    for row in study.geometry:
        yield {**row.metrics, **vars(row), "source": row.arm, "against": "reference"}
    for lesion in study.lesions:
        names = {"case": lesion.case, "source": lesion.arm, "against": "lesions"}
        yield {**names, "border": 0, "lesion_coverage": lesion.covered}
    for made in study.correction_geometry:
        sources = {"source": made.arm, "other_source": made.other_arm}
        yield {**made.metrics, **vars(made), **sources, "border": 0}
