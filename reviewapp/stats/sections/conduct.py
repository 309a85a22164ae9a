"""Which cases were studied, and how the study was run."""

from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.metadata import version

from reviewapp.stats import layout
from reviewapp.stats.arrays import grouped
from reviewapp.stats.cells import key
from reviewapp.stats.charts import FlowChart
from reviewapp.stats.document import Figure, Section, Table, filled, section
from reviewapp.stats.intervals import summary
from reviewapp.stats.panel import verdict_scores
from reviewapp.stats.results import Results
from reviewapp.stats.study import Conduct, Scan, StudyData
from reviewapp.stats.times import SELF_REPORTED
from reviewapp.stats.wording import NOTHING, counted, listed, rounded, sentences

_MOST_REASONS = 8


def cases_section(results: Results) -> tuple[Section, ...]:
    study = results.study
    reads = layout.reads_table(results.analysis) if study.ratings.reads else None
    return section("Cases", _flow(results), _cohort(study.cohort), reads)


def analysed_cases(results: Results) -> set[str]:
    """Those with an answer in the primary round. A time counts only as one of a pair."""
    study = results.study
    if study.primary_outcome == "panel":
        return {case for arm in verdict_scores(study.primary_verdicts).values() for case in arm}
    if study.primary_outcome == "time":
        planned, timed = results.analysis.comparison, results.primary_times
        return set(timed.matched[planned.test, planned.reference][planned.test] if timed else ())
    return {read.case for read in study.ratings.one_per_reader if read.answered}


def _flow(results: Results) -> Figure | None:
    flow, analysed = results.study.flow, len(analysed_cases(results))
    included = flow.imported - sum(flow.excluded.values()) if flow else len(results.cases)
    if not included and not (flow and flow.imported):
        return None
    steps: list[tuple[str, list[str]]] = []
    if flow:
        reasons = Counter(flow.excluded).most_common()
        lines = [f"Excluded (n = {n}): {reason}" for reason, n in reasons[:_MOST_REASONS] if n]
        if others := sum(n for _, n in reasons[_MOST_REASONS:]):
            lines.append(f"Excluded (n = {others}): other reasons")
        steps.append((f"Cases imported (n = {flow.imported})", lines))
    if results.study.primary_withheld:
        steps.append((f"Cases included (n = {included})", []))
    else:
        lost = [f"{_why_lost(results)} (n = {included - analysed})"] if included > analysed else []
        steps.append((f"Cases included (n = {included})", lost))
        steps.append((f"In the primary analysis (n = {analysed})", []))
    return Figure("flow", "Flow of cases", "", FlowChart(steps))


def _why_lost(results: Results) -> str:
    if results.study.primary_outcome != "time":
        return "Not answered, or unreadable"
    reported = results.primary_times and results.primary_times.clock == SELF_REPORTED
    return f"No pair of {'self-reported' if reported else 'measured'} times"


def _cohort(scans: Sequence[Scan]) -> Table | None:
    by_group = sorted(grouped(scans, lambda scan: key(scan.group)).items())
    unnamed = "No group" if len(by_group) > 1 else "All"
    groups = [(found[0].group or unnamed, found) for _, found in by_group]
    if len(groups) > 1:
        groups.append(("All", list(scans)))
    rows = tuple(
        (
            name,
            str(len(found)),
            _tallied(scan.modality for scan in found),
            _tallied(scan.scanner for scan in found),
            _spread(max(scan.spacing_mm[:2]) for scan in found if scan.spacing_mm),
            _spread(scan.spacing_mm[2] for scan in found if scan.spacing_mm),
        )
        for name, found in groups
    )
    columns = ("Group", "Cases", "Modality", "Scanners", "Pixel size (mm)", "Slice spacing (mm)")
    return filled(Table("Cohort", columns, rows, "Spacing is the median (range), where known."))


def _tallied(names: Iterable[str]) -> str:
    counts = Counter(name or "not recorded" for name in names)
    return "; ".join(f"{name} ({count})" for name, count in counts.most_common())


def _spread(values: Iterable[float]) -> str:
    if not (s := summary(values)):
        return NOTHING
    if rounded(s.minimum, 2) == rounded(s.maximum, 2):
        return rounded(s.median, 2)
    return f"{rounded(s.median, 2)} ({rounded(s.minimum, 2)}–{rounded(s.maximum, 2)})"


def conduct_section(study: StudyData) -> tuple[Section, ...]:
    conduct = study.conduct
    if conduct is None:
        return ()
    released = conduct.released_rounds
    rows = tuple((found.what, found.reason, found.date or NOTHING) for found in conduct.deviations)
    return section(
        "Conduct of the study",
        sentences(
            conduct.opened and f"The study opened on {conduct.opened}.",
            conduct.unblinded and f"It was unblinded on {conduct.unblinded}.",
            f"Before unblinding, the coordinators were shown the results of "
            f"round{'s' * (len(released) > 1)} {listed(released)}."
            if released
            else "No results were released before unblinding.",
            f"After a round had closed, {counted(conduct.late_work, 'late assignment')} came in; "
            "late work is left out of the analysis."
            if conduct.late_work
            else None,
            _withdrawals(conduct),
            *conduct.training_overlap,
            None if rows else "No deviation from the protocol was recorded.",
        ),
        filled(Table("Deviations from the protocol", ("Deviation", "Reason", "Date"), rows)),
    )


def _withdrawals(conduct: Conduct) -> str | None:
    if not conduct.withdrawn:
        return None
    late = conduct.withdrawn_once_revealed
    when = f"{late} of them after results" if late else "before any results"
    return (
        f"Patients' withdrawals led to the erasure of {counted(conduct.withdrawn, 'case')}, "
        f"{when} had been revealed. Erased cases are left out of the analysis."
    )


def provenance(study: StudyData) -> tuple[Section, ...]:
    versions = {"SegJury": version("segjury"), "NumPy": version("numpy"), "SciPy": version("scipy")}
    versions |= study.versions
    rows = tuple((found.block, found.date or NOTHING, found.digest) for found in study.commitments)
    note = (
        "Each salted hash was logged when its block was drawn. With the salt, it shows that the "
        "allocation was not redrawn."
    )
    return section(
        "Provenance",
        Table("Software and models", ("Name", "Version"), tuple(versions.items())),
        filled(Table("Commitments to the allocation", ("Block", "Drawn", "Hash"), rows, note)),
    )
