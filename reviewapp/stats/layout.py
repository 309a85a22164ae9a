"""The tables of reads, votes and agreement."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from reviewapp.stats.agreement import HEADLINE, OWN_INTERVALS, Agreement
from reviewapp.stats.analysis import ALL, ONE_PER_READER, Analysis
from reviewapp.stats.arrays import grouped
from reviewapp.stats.document import Table, filled
from reviewapp.stats.intervals import Interval
from reviewapp.stats.outcomes import MAIN_OUTCOMES, MAIN_VOTES
from reviewapp.stats.votes import RULES, PartVote, Vote
from reviewapp.stats.wording import (
    LABELS,
    NO_INTERVAL,
    NOTHING,
    UNDEFINED,
    WHY_NO_INTERVAL,
    interval,
    limits,
    percent,
    rounded,
    sentences,
    share_cell,
)

A = TypeVar("A", bound=Agreement)

MAX_ROWS = 400
WILSON = "Each cell is a share of the cases with an answer, and its Wilson 95% confidence interval."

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
    "partial": "Answered for only some sources",
    "missing": "Missing",
    "unreadable": "Unreadable",
}


def shortened(table: Table) -> Table:
    if len(table.rows) <= MAX_ROWS:
        return table
    note = f"These are the first {MAX_ROWS} of {len(table.rows)} rows; the JSON has all."
    return replace(table, rows=table.rows[:MAX_ROWS], note=sentences(table.note, note))


def explained(table: Table) -> Table | None:
    """The table if it has rows, saying why an estimate in it has no interval."""
    if any(f"({NO_INTERVAL})" in cell for row in table.rows for cell in row):
        why = f"There is {NO_INTERVAL} where {WHY_NO_INTERVAL}."
        return replace(table, note=sentences(table.note, why))
    return filled(table)


def vote_tables(analysis: Analysis) -> list[Table]:
    """A table for each rule, and for each set of reads where the two give different votes."""
    every, single = (
        [replace(vote, reads="") for vote in analysis.votes if vote.reads == reads]
        for reads in (ALL, ONE_PER_READER)
    )
    sets = {"": every}
    if every != single:
        sets = {f", {LABELS[ONE_PER_READER].lower()}": single, f", {LABELS[ALL].lower()}": every}
    return [
        _vote_table(analysis, rule, suffix, votes)
        for suffix, votes in sets.items()
        for rule in RULES
        if votes
    ]


def _vote_table(analysis: Analysis, rule: str, suffix: str, votes: Sequence[Vote]) -> Table:
    by_outcome = grouped((vote for vote in votes if vote.rule == rule), lambda vote: vote.outcome)
    rows = tuple((LABELS[name], *_by_source(analysis, found)) for name, found in by_outcome.items())
    note = f"{_RULE_NOTES[rule]} {WILSON} Clinically usable means no or minor edits."
    title = f"Votes by {LABELS[rule].lower()}{suffix}"
    return Table(title, ("Outcome", *analysis.sources.values()), rows, note)


def _by_source(analysis: Analysis, votes: Iterable[Vote | PartVote]) -> list[str]:
    found = {vote.source: vote for vote in votes}
    return [share_cell(found.get(source)) for source in analysis.sources]


def part_table(
    analysis: Analysis, part: str, votes: Sequence[PartVote], names: Mapping[str, str], note: str
) -> Table:
    """The votes by group or by reader."""
    found = grouped((v for v in votes if v.outcome in MAIN_VOTES), lambda v: (v.outcome, v.part))
    rows = tuple(
        (LABELS[outcome], names.get(name, "No group"), *_by_source(analysis, given))
        for (outcome, name), given in found.items()
    )
    columns = ("Outcome", part.capitalize(), *analysis.sources.values())
    return shortened(Table(f"Votes by {part}", columns, rows, f"{note} {WILSON}"))


def agreement_table(analysis: Analysis) -> Table:
    note = sentences(
        "One read per reader, on the cases that two or more readers answered, with 95% confidence "
        "intervals. The results apply to these readers.",
        *analysis.agreement_notes,
    )
    table = coefficient_table(
        analysis, "Agreement between readers", analysis.agreement, HEADLINE, note
    )
    none = "Undefined: no case was answered by two readers, so there are no answers to compare."
    return table if table.rows else replace(table, note=none)


def coefficient_table(
    analysis: Analysis,
    title: str,
    entries: Iterable[A],
    statistics: Sequence[str],
    note: str,
    who: Callable[[A], str] | None = None,
) -> Table:
    """A column for each statistic. `who` names an entry's readers, in a column of its own."""
    footnotes: dict[str, int] = {}

    def cell(entry: Agreement | None) -> str:
        if entry is None:
            return NOTHING
        remarks = filter(None, (entry.reason, entry.note, entry.caution))
        marks = (f"[{footnotes.setdefault(remark, len(footnotes) + 1)}]" for remark in remarks)
        return " ".join((_coefficient(entry), *marks))

    def heading(entry: A) -> tuple[str, ...]:
        names = LABELS[entry.outcome], analysis.sources[entry.source]
        return *names, *([who(entry)] if who else []), str(entry.cases)

    shown = [e for e in entries if e.outcome in MAIN_OUTCOMES and e.statistic in statistics]
    if not any(entry.cases for entry in shown):  # one reader: every cell would say "undefined"
        shown = []
    shown.sort(key=lambda entry: MAIN_OUTCOMES.index(entry.outcome))
    rows = tuple(
        (*start, *map(cell, map({entry.statistic: entry for entry in found}.get, statistics)))
        for start, found in grouped(shown, heading).items()
    )
    columns = ("Outcome", "Source", *(["Readers"] if who else []), "Cases")
    remarks = (f"[{number}] {remark}" for remark, number in footnotes.items())
    note = sentences(note, *remarks, OWN_INTERVALS)
    return shortened(Table(title, (*columns, *map(LABELS.__getitem__, statistics)), rows, note))


def _coefficient(entry: Agreement) -> str:
    if entry.value is None:
        return UNDEFINED
    is_share = entry.statistic == "percent_agreement"
    if entry.low is None or entry.high is None:
        return f"{percent(entry.value)}%" if is_share else rounded(entry.value, 2)
    if is_share:
        return f"{percent(entry.value)}% ({limits(entry.low, entry.high)})"
    return interval(Interval(entry.value, entry.low, entry.high), 2)


def reads_table(analysis: Analysis) -> Table:
    every, single = analysis.reads
    sets = [every] if every.total == single.total else [single, every]
    rows = tuple(
        (label, *(str(getattr(counts, field)) for counts in sets))
        for field, label in _COUNT_LABELS.items()
        if field != "partial" or every.partial
    )
    note = (
        "A read is one reader’s look at one case. Missing and unreadable reads are left out of "
        "the votes, never taken as “no”. “No preference” says no to every source."
    )
    return Table("Reads", ("Count", *(LABELS[counts.reads] for counts in sets)), rows, note)
