"""An analysis as tables of text. The pages and the command show the same words and figures."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal

from reviewapp.stats.agreement import STATISTICS, Agreement
from reviewapp.stats.analysis import ALL, ONE_PER_READER, Analysis
from reviewapp.stats.outcomes import OUTCOMES
from reviewapp.stats.votes import RULES, Vote

NOTHING = "–"

_LABELS = {
    ALL: "All reads",
    ONE_PER_READER: "One read per reader",
    "majority": "Majority",
    "at_least_one": "At least one reader",
    "percent_agreement": "Percent agreement",
    "fleiss_kappa": "Fleiss’ kappa",
    "gwet_ac1": "Gwet’s AC1",
    **{outcome.name: outcome.label for outcome in OUTCOMES},
}
_RULE_NOTES = {
    "majority": "A case counts when more than half of its reads say yes, and as a half in a tie.",
    "at_least_one": "A case counts when any of its reads says yes, so more readers raise this.",
}
_COUNT_LABELS = {
    "cases": "Cases",
    "readers": "Readers",
    "total": "Reads assigned",
    "answered": "Answered",
    "no_preference": "Answered “no preference”",
    "missing": "Missing",
    "unreadable": "Unreadable",
}
# The single grades would only repeat what the whole scale says.
_AGREEMENT_SHOWN = ("preferred", "usable", "edits", "ready")


@dataclass(frozen=True)
class Table:
    """The first cell of a row is its heading. A table without rows says why in its note."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""


def vote_tables(analysis: Analysis) -> list[Table]:
    """A table for each rule, and for each set of reads where the two give different votes."""
    every, single = (
        [replace(vote, reads="") for vote in analysis.votes if vote.reads == reads]
        for reads in (ALL, ONE_PER_READER)
    )
    sets = {"": every}
    if every != single:
        sets = {
            f", {_LABELS[ONE_PER_READER].lower()}": single,
            f", {_LABELS[ALL].lower()}": every,
        }
    return [
        _vote_table(analysis, rule, suffix, votes)
        for suffix, votes in sets.items()
        for rule in RULES
        if votes
    ]


def _vote_table(analysis: Analysis, rule: str, suffix: str, votes: Sequence[Vote]) -> Table:
    cells = {(vote.outcome, vote.source): _vote(vote) for vote in votes if vote.rule == rule}
    rows = tuple(
        (_LABELS[outcome], *(cells.get((outcome, source), NOTHING) for source in analysis.sources))
        for outcome in dict.fromkeys(outcome for outcome, _ in cells)
    )
    note = (
        f"{_RULE_NOTES[rule]} Each cell is a share of the cases with an answer, and its Wilson 95% "
        "confidence interval. Clinically usable means no or minor edits."
    )
    title = f"Votes by {_LABELS[rule].lower()}{suffix}"
    return Table(title, ("Outcome", *analysis.sources.values()), rows, note)


def _vote(vote: Vote) -> str:
    count = f"{vote.count:.1f}".removesuffix(".0")
    share = f"{_percent(vote.count / vote.cases)}% ({count}/{vote.cases})"
    return f"{share}, CI {_percent(vote.low)}–{_percent(vote.high)}%"


def agreement_table(analysis: Analysis) -> Table:
    found = {(entry.outcome, entry.source, entry.statistic): entry for entry in analysis.agreement}
    footnotes: dict[str, int] = {}

    def cell(entry: Agreement) -> str:
        remarks = filter(None, (entry.reason, entry.note))
        marks = (f"[{footnotes.setdefault(remark, len(footnotes) + 1)}]" for remark in remarks)
        return " ".join((_coefficient(entry), *marks))

    rows = []
    for outcome in _AGREEMENT_SHOWN:
        for source, label in analysis.sources.items():
            if entries := [
                found[key] for s in STATISTICS if (key := (outcome, source, s)) in found
            ]:
                rows.append((_LABELS[outcome], label, str(entries[0].cases), *map(cell, entries)))
    notes = [
        "One read per reader, on the cases that two or more readers answered, with approximate "
        "95% confidence intervals, which are too narrow where one answer is rare. The results "
        "apply to these readers.",
        *analysis.agreement_notes,
        *(f"[{number}] {remark}" for remark, number in footnotes.items()),
    ]
    columns = ("Outcome", "Source", "Cases", *(_LABELS[statistic] for statistic in STATISTICS))
    note = " ".join(notes) if rows else "There are no answers to compare."
    return Table("Agreement between readers", columns, tuple(rows), note)


def _coefficient(entry: Agreement) -> str:
    if entry.value is None:
        return "undefined"
    is_share = entry.statistic == "percent_agreement"
    value = f"{_percent(entry.value)}%" if is_share else _rounded(entry.value, 2)
    if entry.low is None or entry.high is None:
        return value
    if is_share:
        return f"{value} ({_percent(entry.low)}–{_percent(entry.high)}%)"
    return f"{value} ({_rounded(entry.low, 2)} to {_rounded(entry.high, 2)})"


def reads_table(analysis: Analysis) -> Table:
    every, single = analysis.reads
    sets = [every] if every.total == single.total else [single, every]
    rows = tuple(
        (label, *(str(getattr(counts, field)) for counts in sets))
        for field, label in _COUNT_LABELS.items()
    )
    note = (
        "A read is one reader’s look at one case. Missing and unreadable reads are left out of "
        "the votes, never taken as “no”. “No preference” says no to every source."
    )
    return Table("Reads", ("Count", *(_LABELS[counts.reads] for counts in sets)), rows, note)


def as_text(table: Table) -> str:
    """The table in aligned columns, for a terminal."""
    widths = [max(map(len, column)) for column in zip(table.columns, *table.rows, strict=True)]
    grid = [table.columns, ["-" * width for width in widths], *table.rows] if table.rows else []
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
    return "\n".join([table.title, "", *lines, *textwrap.wrap(table.note, 100)])


def _percent(share: float) -> str:
    return _rounded(100 * share, 0)


def _rounded(value: float, places: int) -> str:
    """Halves round up, as in a spreadsheet: 1 of 8 is 13%, where Python's format gives 12%."""
    rounded = Decimal(f"{value:.9f}").quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    return str(rounded + 0)  # adding zero takes the sign off -0.00
