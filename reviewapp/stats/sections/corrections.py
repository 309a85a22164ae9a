"""How long the corrections took, and how large they were."""

from collections.abc import Callable, Iterator, Mapping

from reviewapp.stats.arrays import aligned, grouped
from reviewapp.stats.cells import natural
from reviewapp.stats.charts import PairedTimes
from reviewapp.stats.comparisons import PairedMeans
from reviewapp.stats.document import Block, Figure, Section, Table, filled, section
from reviewapp.stats.layout import explained
from reviewapp.stats.results import Results
from reviewapp.stats.sections.contrasts import contrast_table, tested_by
from reviewapp.stats.sections.readers import MAX_CASES
from reviewapp.stats.times import SELF_REPORTED, Times
from reviewapp.stats.wording import (
    CLOCKS,
    LABELS,
    NOTHING,
    WHY_NO_INTERVAL,
    counted,
    interval,
    listed,
    mean_and_sd,
    quartiles,
    rounded,
    sentences,
)

Names = Mapping[str, str]


def times_section(results: Results) -> tuple[Section, ...]:
    blocks: list[Block | str | None] = []
    for found in results.times:
        if found is results.times[0] or found.clock == SELF_REPORTED:
            blocks += _clock(found, results.arms)
    return section(
        "Correction times", _missing(results), _rounds(results), *blocks, _sizes(results)
    )


def _rounds(results: Results) -> str | None:
    study = results.study
    if len(study.timed_corrections) < len(study.corrections):
        return "These times are of the primary round. The exports also have those of the others."
    rounds = sorted({made.round for made in study.corrections})
    return f"A case’s times in rounds {listed(rounds)} are averaged." if len(rounds) > 1 else None


def _missing(results: Results) -> str | None:
    missing = len(results.study.missing_corrections)
    if not missing:
        return None
    by_arm = sorted(results.missing_corrections.items())
    return (
        f"Missing: {missing} of {missing + len(results.study.corrections)} assigned corrections, "
        f"not accepted before the round closed "
        f"({'; '.join(f'{results.arms[arm]}: {count}' for arm, count in by_arm)}). They are left "
        "out, never taken as zero; if they were the harder ones, the times are too short."
    )


def appendix(results: Results) -> tuple[Section, ...]:
    others = [found for found in results.times[1:] if found.clock != SELF_REPORTED]
    arms = results.arms
    return section(
        "More on correction times",
        *(table for found in others for table in (_summary(found, arms), _paired(found, arms))),
        _by_case(results),
    )


def _places(found: Times) -> int:
    """Tenths of a minute, unless the corrections are so quick that those would hide them."""
    return 1 if any(arm.summary and arm.summary.maximum >= 3 for arm in found.arms) else 2


def times_sentence(found: Times, arms: Names) -> str | None:
    if not found.paired:
        return None
    paired = found.paired[0]
    tested = tested_by("Wilcoxon’s", found.paired)
    why = f", as {WHY_NO_INTERVAL}" if paired.difference.low is None else ""
    return (
        f"Over {counted(paired.cases, 'case')}, the mean difference in "
        f"{'self-reported' if found.clock == SELF_REPORTED else 'measured'} minutes, "
        f"{arms[paired.test]} minus {arms[paired.reference]}, was "
        f"{interval(paired.difference, _places(found), prefix='95% CI ')}{why}; {tested}."
    )


def _clock(found: Times, arms: Names) -> Iterator[Block | str | None]:
    yield sentences(
        f"{counted(found.corrections, 'correction')} by {counted(found.correctors, 'corrector')} "
        f"gave {CLOCKS[found.clock]}.",
        f"{found.zeros} took no time, as when a mask is accepted unchanged."
        if found.zeros
        else None,
        "These are never pooled with measured times." if found.clock == SELF_REPORTED else None,
        *(
            f"Of {counted(effect.pairs, 'pair')} of corrections, {arms[effect.test]} came before "
            f"{arms[effect.reference]} in {effect.test_first}."
            for effect in found.order[:1]
        ),
        times_sentence(found, arms),
        *dict.fromkeys(effect.reason for effect in found.order),
    )
    yield _summary(found, arms)
    yield _paired(found, arms)
    yield _figure(found, arms)
    yield _order(found, arms)
    yield _reliability(found, arms)


def _titled(what: str, found: Times) -> str:
    return f"{what} ({LABELS[found.clock].lower()})"


def _summary(found: Times, arms: Names) -> Table:
    rows = tuple(
        (
            arms[arm.arm],
            str(s.cases),
            quartiles(s, _places(found)),
            mean_and_sd(s, _places(found)),
            f"{rounded(s.minimum, _places(found))}–{rounded(s.maximum, _places(found))}",
        )
        for arm in found.arms
        if (s := arm.summary)
    )
    columns = ("Arm", "Cases", "Median (quartiles)", "Mean ± SD", "Range")
    note = "A case’s time is the mean over its correctors." if found.correctors > 1 else ""
    return Table(_titled("Minutes to correct", found), columns, rows, note)


def _paired(found: Times, arms: Names) -> Table | None:
    columns: dict[str, Callable[[PairedMeans], object]] = {
        "Mean difference (95% CI)": lambda c: interval(c.difference, _places(found)),
        "Ratio (95% CI)": lambda c: interval(c.ratio, 2),
    }
    note = sentences(
        "First minus second, where one corrector did both, with Student’s interval. The ratio is "
        "a geometric mean. p is from Wilcoxon’s signed-rank test, which can disagree with the "
        "interval when differences are skewed.",
        "The ratio is undefined where a time is zero." if found.zeros else None,
    )
    return contrast_table(_titled("Paired minutes", found), found.paired, arms, columns, note)


def _figure(found: Times, arms: Names) -> Figure | None:
    if not found.matched:
        return None
    (test, reference), both = next(iter(found.matched.items()))
    chart = PairedTimes(arms[test], arms[reference], *aligned(both[test], both[reference]))
    name = "times-self-reported" if found.clock == SELF_REPORTED else "times"
    note = "Each line and each point is a case. The dashed line is the mean difference."
    return Figure(name, _titled("Paired correction times", found), note, chart)


def _order(found: Times, arms: Names) -> Table | None:
    rows = tuple(
        (
            f"{arms[effect.test]} − {arms[effect.reference]}",
            str(effect.cases),
            interval(effect.order, _places(found)),
            interval(effect.adjusted, _places(found)),
        )
        for effect in found.order
        if effect.order
    )
    columns = ("Arms", "Cases", "Effect of coming second", "Difference, allowing for order")
    note = (
        "In minutes, with 95% confidence intervals, from a regression of each case’s difference on "
        "its order. A negative effect means that the later correction was quicker."
    )
    return explained(Table(_titled("Order effect", found), columns, rows, note))


def _reliability(found: Times, arms: Names) -> Table | None:
    rows = tuple(
        (arms[r.arm], str(r.cases), r.form or NOTHING, interval(r.icc, 2))
        for r in found.reliability
    )
    note = sentences(
        "Intraclass correlation of single times, as log(1 + minutes): ICC(2,1), absolute "
        "agreement, where every corrector timed every case, and otherwise ICC(1,1).",
        "The interval assumes a normal spread, so zero times may make it too narrow."
        if found.zeros
        else None,
        *dict.fromkeys(r.reason for r in found.reliability),
    )
    columns = ("Arm", "Cases", "Form", "ICC (95% CI)")
    return explained(Table(_titled("Agreement between correctors", found), columns, rows, note))


def _sizes(results: Results) -> Table | None:
    arms = sorted({size.arm for size in results.edit_sizes})
    rows = []
    for measure, sizes in grouped(results.edit_sizes, lambda size: size.measure).items():
        cells = {
            s.arm: f"{quartiles(s.summary, 1)}, n = {s.summary.cases}" for s in sizes if s.summary
        }
        rows.append((LABELS[measure], *(cells.get(arm, NOTHING) for arm in arms)))
    columns = ("Measure", *(results.arms[arm] for arm in arms))
    return filled(
        Table("Size of the edits", columns, tuple(rows), "Median (quartiles) of n cases.")
    )


def _by_case(results: Results) -> Table | None:
    if not results.times:
        return None
    found = results.times[0]
    longest: dict[str, float] = {}
    for taken in found.by_case.values():
        longest |= {case: max(minutes, longest.get(case, 0)) for case, minutes in taken.items()}
    cases = sorted(sorted(longest, key=lambda case: -longest[case])[:MAX_CASES], key=natural)
    rows = tuple(
        (
            results.cases[case],
            *(
                rounded(t[case], _places(found)) if case in t else NOTHING
                for t in found.by_case.values()
            ),
        )
        for case in cases
    )
    note = f"These are the {MAX_CASES} slowest of {len(longest)} cases; exports have all."
    columns = ("Case", *(results.arms[arm] for arm in found.by_case))
    title, links = _titled("Minutes for each case", found), tuple(row[0] for row in rows)
    return Table(title, columns, rows, note if len(longest) > len(cases) else "", links)
