"""A study's data as tidy tables, with their dictionary."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from reviewapp.stats import dictionary
from reviewapp.stats.geometry import defined
from reviewapp.stats.study import Metrics, StudyData
from reviewapp.stats.tables import write_csv
from reviewapp.stats.xlsx_writer import write_xlsx

Record = Mapping[str, object]


@dataclass(frozen=True)
class Tidy:
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]

    def to_csv(self) -> bytes:
        return write_csv(self.columns, self.rows)


def tidy_tables(
    study: StudyData,
    ratings: Iterable[Record],
    *,
    free_text: bool = False,
    added: Mapping[str, dictionary.Columns] | None = None,
    only: str | None = None,
) -> dict[str, Tidy]:
    """The tables of `dictionary.TABLES`, even if empty, and then "dictionary".

    `ratings` are the rows that `ratings_from_rows` was given. Only described columns are written,
    so free text cannot slip out under another name; `added` describes more of them, by table.
    `only` spares the work of the other tables.
    """
    records = {
        "ratings": ratings,
        "panel": _panel(study),
        "questions": _questions(study),
        "times": _times(study),
        "geometry": _geometry(study),
    }
    pilot = dictionary.PILOT if study.pilot else {}
    tables, described = {}, []
    for name, fixed in dictionary.TABLES.items():
        every = fixed | (added or {}).get(name, {})
        columns = {
            c: about for c, about in every.items() if free_text or about[0] != dictionary.FREE_TEXT
        }
        if only in (None, name):
            rows = [[*map(row.get, columns), *[1] * len(pilot)] for row in records[name]]
            tables[name] = Tidy([*columns, *pilot], rows)
        described += [(name, column, *about) for column, about in (columns | pilot).items()]
    return tables | {"dictionary": Tidy(("table", "column", "type", "description"), described)}


def workbook(tables: Mapping[str, Tidy]) -> bytes:
    """An XLSX file with a sheet for each table."""
    return write_xlsx({name: [table.columns, *table.rows] for name, table in tables.items()})


def _defined(metrics: Metrics) -> Record:
    return {name: defined(value) for name, value in metrics.items()}


def _times(study: StudyData) -> Iterator[Record]:
    for accepted, corrections in ((1, study.corrections), (0, study.missing_corrections)):
        for made in corrections:
            yield {**vars(made), "source": made.arm, "accepted": accepted}


def _panel(study: StudyData) -> Iterator[Record]:
    meetings = {
        meeting.name: {**vars(meeting), "specialties": " ".join(meeting.specialties)}
        for meeting in study.meetings
    }
    for verdict in study.verdicts:
        held = meetings.get(verdict.meeting, {})
        yield {**verdict.details, **held, **vars(verdict), "source": verdict.arm}


def _questions(study: StudyData) -> Iterator[Record]:
    for question in study.questions:
        asked = {"round": question.round, "question": question.text}
        column = "answer" if question.options else "answer_text"
        for reply in question.replies:
            yield {**vars(reply), **asked, "source": reply.arm, column: reply.value}


def _geometry(study: StudyData) -> Iterator[Record]:
    for row in study.geometry:
        sources = {"source": row.arm, "other_source": row.other_arm}
        yield {**_defined(row.metrics), **vars(row), **sources, "against": "reference"}
    for lesion in study.lesions:
        names = {"case": lesion.case, "source": lesion.arm, "against": "lesions"}
        yield {**names, "border": 0, "lesion_coverage": defined(lesion.covered)}
    for made in study.correction_geometry:
        sources = {"source": made.arm, "other_source": made.other_arm}
        yield {**_defined(made.metrics), **vars(made), **sources, "border": 0}
