"""What the results page and its API show."""

from collections import Counter
from dataclasses import dataclass

from reviewapp.reading.models import Meeting, Submission
from reviewapp.reports.reads import Read, revealed_reads
from reviewapp.reports.tables import main_round, of_kind, panel_table, ratings_table
from reviewapp.stats import layout
from reviewapp.stats.analysis import Analysis, analyze
from reviewapp.stats.layout import Table
from reviewapp.stats.ratings import ratings_from_rows
from reviewapp.studies.models import Role, Round, Study, Task

VERDICTS = {"yes": "Ready", "no": "Not ready", "cannot_agree": "Cannot agree", None: "No verdict"}


@dataclass(frozen=True)
class Results:
    analysis: Analysis
    tables: list[Table]
    statements: list[str]


def results(study: Study) -> Results:
    reads = revealed_reads(study)
    analysis = analyze(ratings_from_rows(ratings_table(study, reads).rows))
    tables = _panel_tables(study, reads)
    if of_kind(reads, Round.Kind.INDIVIDUAL):
        tables += layout.vote_tables(analysis)
        tables += [layout.agreement_table(analysis), layout.reads_table(analysis)]
    return Results(analysis, tables, _statements(study, reads))


def _panel_tables(study: Study, reads: list[Read]) -> list[Table]:
    rows = panel_table(study, reads).rows
    arms = list(dict.fromkeys(row["source"] for row in rows))
    counts = Counter((row["round"], row["source"], row["verdict"]) for row in rows)
    return [
        Table(
            f"Panel verdicts, round {number}",
            ("Verdict", *arms),
            tuple(
                (label, *(str(counts[number, arm, verdict]) for arm in arms))
                for verdict, label in VERDICTS.items()
            ),
        )
        for number in sorted({row["round"] for row in rows})
    ]


def _statements(study: Study, reads: list[Read]) -> list[str]:
    said = ["This was a pilot. It was not blind."] if study.pilot else []
    if main := main_round(of_kind(reads, Round.Kind.INDIVIDUAL)):
        said.append(f"“One read per reader” uses round {main.number}.")
    for round in study.rounds.exclude(released_at=None):
        said.append(f"{round} was released to the coordinators on {round.released_at:%d %b %Y}.")
    if Meeting.objects.filter(round__study=study, scribe__role=Role.COORDINATOR).exists():
        said.append("A coordinator wrote for the panel, without a vote.")
    if late := Submission.objects.filter(assignment__round__study=study, late=True).count():
        said.append(f"Answers that came after their round had closed, and are left out: {late}.")
    if excluded := study.cases.exclude(excluded_reason="").count():
        said.append(f"Cases excluded: {excluded}.")
    guesses = [
        read.answer("machine") == next(s.letter for s in read.sources if s.arm.by_machine)
        for read in reads
        if read.task == Task.GUESS and read.values
    ]
    if guesses:
        said.append(
            f"The machine's contour was picked in {sum(guesses)} of {len(guesses)} guesses."
        )
    return said + [f"Deviation: {each.what}. {each.reason}" for each in study.deviations.all()]
