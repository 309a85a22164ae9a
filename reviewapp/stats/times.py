"""Correction times. Each clock is analysed alone, so measured and self-reported never mix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import sqrt

import numpy as np

from reviewapp.stats import icc
from reviewapp.stats.arrays import Floats, aligned, grouped, means
from reviewapp.stats.cells import key
from reviewapp.stats.comparisons import PairedMeans, Scores, corrected, paired_means, pairs
from reviewapp.stats.intervals import Interval, Summary, mean_interval, student, summary
from reviewapp.stats.protocol import Comparison
from reviewapp.stats.study import Correction

SELF_REPORTED = "self_reported"
CLOCKS = ("from_first_change", "from_opening", "active", SELF_REPORTED)
SIZES = ("added_ml", "removed_ml", "slices_touched", "added_path_mm")

CONFOUNDED = "Every case was corrected in the same order, so practice cannot be told from the arm."
TOO_FEW = "Undefined: fewer than two cases were timed by two correctors."
NO_SPREAD = "Undefined: the times do not vary between cases."


@dataclass(frozen=True)
class ArmSummary:
    """Over the cases. `undefined` counts the cases for which the measure has no value."""

    arm: str
    measure: str
    summary: Summary | None
    undefined: int = 0


@dataclass(frozen=True)
class OrderEffect:
    """`order` is the minutes that coming second adds; `adjusted` is the difference without it.

    `test_first` of the `pairs` of corrections began with the arm under test.
    """

    test: str
    reference: str
    cases: int
    pairs: int
    test_first: int
    order: Interval | None = None
    adjusted: Interval | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Reliability:
    """Between correctors, on the logarithm of one plus the minutes."""

    arm: str
    cases: int
    form: str | None = None
    icc: Interval | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Times:
    """A case's time is the mean over its correctors. `zeros` were accepted with no edit."""

    clock: str
    corrections: int
    correctors: int
    zeros: int
    arms: tuple[ArmSummary, ...]
    paired: tuple[PairedMeans, ...]
    order: tuple[OrderEffect, ...]
    reliability: tuple[Reliability, ...]
    by_case: Scores = field(repr=False)
    matched: dict[tuple[str, str], Scores] = field(repr=False)  # from correctors who did both


def minutes(correction: Correction, clock: str) -> float | None:
    if correction.minutes_self_reported is not None and clock != SELF_REPORTED:
        return None
    found: float | None = getattr(correction, f"minutes_{clock}")
    return found


def times(corrections: Sequence[Correction], comparison: Comparison) -> Iterator[Times]:
    for clock in CLOCKS:
        timed = [c for c in corrections if minutes(c, clock) is not None]
        if timed:
            yield _times(clock, timed, comparison)


def edit_sizes(corrections: Sequence[Correction]) -> Iterator[ArmSummary]:
    for size in SIZES:
        for arm, made in _by_arm(corrections).items():
            if by_case := means((key(c.case), getattr(c, size)) for c in made):
                yield ArmSummary(arm, size, summary(by_case.values()))


def _by_arm(corrections: Sequence[Correction]) -> dict[str, list[Correction]]:
    return dict(sorted(grouped(corrections, lambda c: key(c.arm)).items()))


def _times(clock: str, timed: Sequence[Correction], comparison: Comparison) -> Times:
    def per_case(made: Sequence[Correction]) -> dict[str, float]:
        return means((key(c.case), minutes(c, clock)) for c in made)

    by_arm = _by_arm(timed)
    by_case = {arm: per_case(made) for arm, made in by_arm.items()}
    matched: dict[tuple[str, str], Scores] = {}
    order = []
    for test, reference in pairs(by_arm, comparison):
        if couples := _couples(by_arm[test], by_arm[reference]):
            tests, references = zip(*couples, strict=True)
            matched[test, reference] = {test: per_case(tests), reference: per_case(references)}
            order.append(_order_effect(test, reference, couples, clock))
    correctors = len({key(c.corrector) for c in timed})
    return Times(
        clock=clock,
        corrections=len(timed),
        correctors=correctors,
        zeros=sum(minutes(c, clock) == 0 for c in timed),
        arms=tuple(ArmSummary(arm, clock, summary(by_case[arm].values())) for arm in by_arm),
        paired=corrected(
            paired for both in matched.values() for paired in paired_means(clock, both, comparison)
        ),
        order=tuple(order),
        reliability=tuple(_reliability(*made, clock) for made in by_arm.items() if correctors > 1),
        by_case=by_case,
        matched=matched,
    )


def _couples(
    tests: Sequence[Correction], references: Sequence[Correction]
) -> list[tuple[Correction, Correction]]:
    """Two arms are compared only within one corrector, whose pace then cancels."""

    def job(correction: Correction) -> tuple[str, str, int]:
        return key(correction.case), key(correction.corrector), correction.round

    others = {job(correction): correction for correction in references}
    return [(test, others[job(test)]) for test in tests if job(test) in others]


def _order_effect(
    test: str, reference: str, couples: Sequence[tuple[Correction, Correction]], clock: str
) -> OrderEffect:
    cases = [key(first.case) for first, _ in couples]
    gaps = np.array([(minutes(a, clock) or 0) - (minutes(b, clock) or 0) for a, b in couples])
    later = np.sign([a.position - b.position for a, b in couples])
    by_case = [means(zip(cases, values, strict=True)) for values in (later, gaps, later * gaps)]
    signs, differences = aligned(by_case[0], by_case[1])
    counts = test, reference, len(signs), len(couples), int((later < 0).sum())
    if np.ptp(signs) > 0:
        return OrderEffect(*counts, *regression(signs, differences))
    if abs(signs[0]) == 1:
        return OrderEffect(*counts, reason=CONFOUNDED)
    # Every case was corrected in both orders, in one proportion: each gives both effects itself.
    second_less_first = np.array(list(by_case[2].values()))
    order = (second_less_first - signs * differences) / (1 - signs**2)
    adjusted = mean_interval(differences - signs * order)
    return OrderEffect(*counts, mean_interval(order), adjusted)


def regression(x: Floats, y: Floats) -> tuple[Interval, Interval]:
    """The slope and the intercept. For x of ±1, this is the usual two-period crossover analysis."""
    cases, spread = len(x), float(((x - x.mean()) ** 2).sum())
    slope = float((x - x.mean()) @ y) / spread
    intercept = float(y.mean() - slope * x.mean())
    variance = float(((y - intercept - slope * x) ** 2).sum()) / max(cases - 2, 1)
    return (
        student(slope, sqrt(variance / spread), cases - 2),
        student(intercept, sqrt(variance * (1 / cases + x.mean() ** 2 / spread)), cases - 2),
    )


def _reliability(arm: str, made: Sequence[Correction], clock: str) -> Reliability:
    taken = means(((key(c.case), key(c.corrector)), minutes(c, clock)) for c in made)
    cases, people = (sorted({names[side] for names in taken}) for side in (0, 1))
    table = np.log1p([[taken.get((case, person), np.nan) for person in people] for case in cases])
    table = table[np.isfinite(table).sum(1) > 1]
    if len(table) < 2:
        return Reliability(arm, len(table), reason=TOO_FEW)
    table = table[:, np.isfinite(table).any(0)]
    complete = np.isfinite(table).all()
    form, found = ("ICC(2,1)", icc.two_way(table)) if complete else ("ICC(1,1)", icc.one_way(table))
    return Reliability(arm, len(table), form, found, None if found else NO_SPREAD)
