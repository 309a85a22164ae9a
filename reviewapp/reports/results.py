"""All that may be revealed of a study, in a number of queries that does not grow with it."""

from dataclasses import dataclass

from reviewapp.reports import answers, conduct, masks
from reviewapp.reports.measuring import measuring
from reviewapp.reports.plan import protocol_of
from reviewapp.reports.reads import revealed_reads
from reviewapp.stats.dictionary import Columns
from reviewapp.stats.exports import Tidy, tidy_tables
from reviewapp.stats.ratings import ratings_from_rows
from reviewapp.stats.report import Report, build_report
from reviewapp.stats.study import StudyData
from reviewapp.studies.models import Study


@dataclass(frozen=True)
class Revealed:
    data: StudyData
    rating_rows: list[answers.Row]
    added_columns: dict[str, Columns]

    def tables(self, *, free_text: bool = False, only: str | None = None) -> dict[str, Tidy]:
        return tidy_tables(
            self.data, self.rating_rows, free_text=free_text, added=self.added_columns, only=only
        )


def revealed(study: Study) -> Revealed:
    """Refuses while no round may be revealed."""
    reads = revealed_reads(study)
    protocol = protocol_of(study)
    added = list(study.questions.filter(added=True))
    rows = answers.rating_rows(protocol, reads, added)
    meetings = conduct.meetings(study)
    names = {pk: meeting.name for pk, meeting in meetings.items()}
    corrections = masks.corrections(study, reads)
    cohort, flow = conduct.cohort(study)
    data = StudyData(
        ratings_from_rows(rows),
        protocol,
        verdicts=tuple(answers.verdicts(reads, added, names, study.pilot)),
        meetings=tuple(meetings.values()),
        questions=tuple(answers.added_questions(reads, added)),
        guesses=tuple(answers.guesses(reads)),
        corrections=tuple(corrections.accepted),
        missing_corrections=tuple(corrections.missing),
        unmeasured=measuring(study).unfinished if study.stage == Study.Stage.UNBLINDED else 0,
        **masks.measurements(study, corrections.correctors),
        cohort=cohort,
        flow=flow,
        conduct=conduct.conduct(study),
        versions=conduct.versions(study),
        commitments=tuple(conduct.commitments(study)),
    )
    return Revealed(data, rows, answers.added_columns(added))


def report_of(study: Study) -> Report:
    return build_report(revealed(study).data)
