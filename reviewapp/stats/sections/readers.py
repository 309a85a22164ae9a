"""What the readers answered, each on their own."""

from collections.abc import Iterator, Sequence

import numpy as np

from reviewapp.stats import layout
from reviewapp.stats.agreement import COHEN, FURTHER, SAT_TOGETHER, PairAgreement
from reviewapp.stats.analysis import ONE_PER_READER, Analysis
from reviewapp.stats.arrays import Ints, grouped
from reviewapp.stats.cells import GRADES
from reviewapp.stats.charts import Forest, Mosaic, ReaderGrid
from reviewapp.stats.document import Figure, Section, Table, filled, section
from reviewapp.stats.grid import UNANSWERED, Grid
from reviewapp.stats.reads import Read
from reviewapp.stats.sections import contrasts
from reviewapp.stats.wording import LABELS, NOTHING, listed, sentences

MAX_CASES, READERS_ACROSS = 100, 10
_COLUMNS_DRAWN = 1400  # at 300 dpi

_PASSING = "A case counts for an arm when more than half of its readers say so; a tie does not."
_WEIGHTS = "Weights give part credit to neighbouring grades. Intervals are 95%."


def comparison_section(analysis: Analysis) -> tuple[Section, ...]:
    arms = analysis.sources
    blocks: list[Table | str | None] = [contrasts.preference_table(analysis.preference, arms)]
    for family in grouped(analysis.paired, lambda paired: paired.outcome).values():
        blocks.append(contrasts.shares_sentences(family, arms))
        blocks.append(contrasts.shares_table(family, arms, _PASSING))
    return section("Readers’ comparison of the arms", *blocks)


def votes_section(analysis: Analysis) -> tuple[Section, ...]:
    groups = analysis.grid.ratings.groups
    note = "By majority, one read per reader. Groups are described, not tested against each other."
    return section(
        "Votes",
        _votes_figure(analysis),
        *layout.vote_tables(analysis),
        filled(layout.part_table(analysis, "group", analysis.votes_by_group, groups, note)),
    )


def agreement_section(analysis: Analysis) -> tuple[Section, ...]:
    ratings = analysis.grid.ratings
    together = any(read.together and read.answered for read in ratings.reads)
    note = sentences(
        "The same reader in two rounds, whose numbers are in brackets, with 95% intervals.",
        SAT_TOGETHER if together else None,
    )
    statistics = ("percent_agreement", "cohen_kappa", "gwet_ac1")
    within = analysis.within_reader_agreement
    return section(
        "Agreement",
        layout.agreement_table(analysis) if analysis.agreement else None,
        _pair_table(analysis, "Agreement within a reader", within, statistics, note),
        _grid_figure(analysis.grid),
    )


def appendix(analysis: Analysis) -> tuple[Section, ...]:
    readers, note = analysis.grid.ratings.readers, "One read per reader."
    by_reader = layout.part_table(analysis, "reader", analysis.votes_by_reader, readers, note)
    note = sentences(_WEIGHTS, *analysis.agreement_notes)
    further = layout.coefficient_table(
        analysis, "Further coefficients between readers", analysis.agreement, FURTHER, note
    )
    repeated = [entry for entry in analysis.within_reader_agreement if entry.outcome == "edits"]
    return (
        *section("Each reader", filled(by_reader)),
        *section(
            "More on agreement",
            filled(further),
            _pair_table(analysis, "Pairs of readers", analysis.pairwise_agreement, COHEN, note),
            _pair_table(analysis, "Grades within a reader", repeated, COHEN, _WEIGHTS),
        ),
        *section("Answers for each case", *_case_tables(analysis.grid)),
    )


def _pair_table(
    analysis: Analysis,
    title: str,
    entries: Sequence[PairAgreement],
    statistics: Sequence[str],
    note: str,
) -> Table | None:
    def who(entry: PairAgreement) -> str:
        names = ", ".join(analysis.grid.ratings.readers[reader] for reader in entry.readers)
        return f"{names} ({listed(entry.rounds)})" if entry.rounds else names

    return filled(layout.coefficient_table(analysis, title, entries, statistics, note, who))


def _votes_figure(analysis: Analysis) -> Figure | None:
    votes = [v for v in analysis.votes if (v.reads, v.rule) == (ONE_PER_READER, "majority")]
    shares = {
        analysis.sources[source]: {
            LABELS[v.outcome]: (v.count / v.cases, v.low, v.high) for v in found
        }
        for source, found in grouped(votes, lambda vote: vote.source).items()
    }
    note = (
        "One read per reader, with Wilson 95% confidence intervals. The arms share their cases, "
        "so overlap between intervals is no test of a difference."
    )
    chart = Forest(list(analysis.sources.values()), shares)
    return Figure("votes", "Votes by majority", note, chart) if votes else None


def _mosaics(grid: Grid) -> Iterator[tuple[str, Sequence[str], bool, Ints]]:
    names = grid.ratings.sources
    choice = np.full(len(grid.case), UNANSWERED)
    preferred = list(grid.columns(["preferred"]))
    for _, _, answers in preferred:
        choice[answers == 0] = len(names)
    for _, source, answers in preferred:
        choice[answers == 1] = list(names).index(source)
    if preferred:
        yield LABELS["preferred"], [*names.values(), "no preference"], False, choice
    for outcome, source, answers in grid.columns(["edits", "ready"]):
        title = f"{LABELS[outcome]}: {names[source]}"
        if outcome == "edits":
            yield title, GRADES, True, answers
        else:
            yield title, ("yes", "no"), True, np.where(answers == UNANSWERED, answers, 1 - answers)


def _grid_figure(grid: Grid) -> Figure | None:
    readers, cases = list(grid.ratings.readers.values()), list(grid.ratings.cases.values())
    panels = []
    for title, labels, graded, answers in _mosaics(grid):
        cells = np.full((len(readers), len(cases)), UNANSWERED)
        cells[grid.reader, grid.case] = answers
        panels.append((title, labels, graded, cells))
    if not panels:
        return None
    # Like beside like, so that the picture still reads when a case is thinner than a dot.
    keys = [cells.sum(0, where=cells >= 0) / (cells >= 0).sum(0).clip(1) for *_, cells in panels]
    order = np.lexsort(keys[::-1])
    mosaics = [Mosaic(title, labels, graded, c[:, order]) for title, labels, graded, c in panels]
    chart = ReaderGrid(readers, [cases[index] for index in order], mosaics)
    note = "One read per reader. Each column is a case; cases with like answers stand together."
    if len(cases) > _COLUMNS_DRAWN:
        note += " There are too many cases to draw, so an even sample of them is shown."
    return Figure("grid", "Each reader’s answer on each case", note, chart)


def _case_tables(grid: Grid) -> Iterator[Table]:
    ratings = grid.ratings
    note = (
        "One read per reader: the grade of edits, and readiness where it was asked. ★ marks the "
        "preferred source, = no preference, and a dash a source that the reader was not given."
    )
    cases = list(ratings.cases)
    if len(cases) > MAX_CASES:
        note += f" These are the {MAX_CASES} most disputed of {len(cases)} cases; exports have all."
        cases = [
            cases[index] for index in np.sort(np.argsort(-_dispute(grid), stable=True)[:MAX_CASES])
        ]
    shown = set(cases)
    reads = {(r.case, r.reader): r for r in ratings.one_per_reader if r.case in shown}
    everyone = list(ratings.readers)
    for start in range(0, len(everyone), READERS_ACROSS):
        readers = everyone[start : start + READERS_ACROSS]
        rows = tuple(
            (ratings.cases[case], name, *(_answer(reads.get((case, r)), source) for r in readers))
            for case in cases
            if any((case, reader) in reads for reader in readers)
            for source, name in ratings.sources.items()
        )
        columns = ("Case", "Source", *(ratings.readers[reader] for reader in readers))
        if rows:
            yield Table("Readers by cases", columns, rows, note, tuple(row[0] for row in rows))


def _dispute(grid: Grid) -> Ints:
    """For each case, how many answers differ from the commonest."""
    total = np.zeros(len(grid.ratings.cases), np.intp)
    for outcome, _, answers in grid.columns(["preferred", "edits", "ready"]):
        splits = grid.splits(outcome, answers).astype(np.intp)
        total += splits.sum(1) - splits.max(1)
    return total


def _answer(read: Read | None, source: str) -> str:
    if read is None or source not in read.answers:
        return NOTHING
    if read.unreadable:
        return "unreadable"
    answer = read.answers[source]
    ready = {True: "ready", False: "not ready", None: None}[answer.ready]
    mark = "★" if answer.preferred else "=" if read.no_preference else None
    words = sentences(", ".join(filter(None, (answer.edits, ready))), mark)
    return words or ("missing" if answer.preferred is None else "not preferred")
