"""Comparisons of two arms, as sentences and tables."""

from collections.abc import Callable, Mapping, Sequence

from reviewapp.stats.comparisons import C, Contrast, PairedShares, Preference
from reviewapp.stats.document import Table
from reviewapp.stats.layout import explained
from reviewapp.stats.significance import ALPHA
from reviewapp.stats.wording import (
    LABELS,
    counted,
    interval,
    p_value,
    p_words,
    rounded,
    sentences,
    share_cell,
    share_words,
)

Names = Mapping[str, str]


def contrast_table(
    title: str,
    family: Sequence[C],
    arms: Names,
    columns: Mapping[str, Callable[[C], object]],
    note: str,
) -> Table | None:
    """A row for each comparison. Where all compare the same two arms, the title names them."""
    cells: dict[str, Callable[[C], object]] = {
        "Cases": lambda c: c.cases,
        **columns,
        "p": lambda c: p_value(c.p),
    }
    if len(family) > 1:
        cells["Holm’s p"] = lambda c: p_value(c.p_holm)
        note += f" Holm’s p allows for all {len(family)} tests here; the intervals do not."
    if any(contrast.p is None for contrast in family):
        note += " There is no p where no case tells the arms apart."
    if "Metric" in cells:
        cells = {"Metric": cells["Metric"], **cells}
    if len({(c.test, c.reference) for c in family}) == 1:
        title += f": {arms[family[0].test]} (first) against {arms[family[0].reference]} (second)"
    else:
        cells = {"First": lambda c: arms[c.test], "Second": lambda c: arms[c.reference], **cells}
    rows = tuple(tuple(str(cell(contrast)) for cell in cells.values()) for contrast in family)
    return explained(Table(title, tuple(cells), rows, note))


def preference_table(family: Sequence[Preference], arms: Names) -> Table | None:
    columns: dict[str, Callable[[Preference], object]] = {
        "For the first": lambda c: c.for_test,
        "For the second": lambda c: c.for_reference,
        "Ties": lambda c: c.ties,
        "First’s share, without ties": lambda c: share_cell(c.share),
    }
    note = (
        "A case is for an arm when more than half of its readers preferred that arm. Other cases "
        "are ties, which the exact two-sided sign test leaves out (the votes count an even split "
        "as a half). The interval is Wilson’s; where it disagrees with the test, the test decides."
    )
    return contrast_table("Preference", family, arms, columns, note)


def shares_table(
    family: Sequence[PairedShares], arms: Names, passing: str, split: str = "Split"
) -> Table | None:
    columns: dict[str, Callable[[PairedShares], object]] = {
        "Both": lambda c: c.both,
        "Only first": lambda c: c.only_test,
        "Only second": lambda c: c.only_reference,
        "Neither": lambda c: c.neither,
        split: lambda c: c.split,
        "Difference (95% CI)": lambda c: interval(c.difference, 1, 100),
    }
    note = (
        f"Cases judged for both arms. {passing} “{split}” counts such cases, in either arm. "
        "The difference is first minus second in percentage points, with Tango’s "
        "interval and McNemar’s exact test."
    )
    title = LABELS[family[0].outcome] if family else ""
    return contrast_table(title, family, arms, columns, note)


def adjusted_p(contrast: Contrast, family: int) -> str:
    return p_words(contrast.p_holm) + (" after Holm’s correction" if family > 1 else "")


def tested_by(name: str, family: Sequence[Contrast]) -> str:
    """What the named test made of the family's first comparison."""
    if family[0].p is None:
        return "no case differed"
    return f"{name} test, {adjusted_p(family[0], len(family))}"


def preference_sentence(family: Sequence[Preference], arms: Names) -> str:
    found = family[0]
    test, reference = arms[found.test], arms[found.reference]
    if found.share is None or found.p_holm is None:
        cases = counted(found.cases, "case")
        return f"Neither {test} nor {reference} was preferred by most readers in any of {cases}."
    decided = share_words(found.share)
    if found.ties:
        decided += f", leaving out {found.ties} with no majority for either"
    winner = test if found.for_test > found.for_reference else reference
    verdict = f"favours {winner}" if found.p_holm <= ALPHA else "does not establish a preference"
    return (
        f"By majority, readers preferred {test} to {reference} in {decided}; this {verdict} "
        f"(sign test, {adjusted_p(found, len(family))})."
    )


def shares_sentences(family: Sequence[PairedShares], arms: Names) -> str | None:
    if not family:
        return None
    found = family[0]
    test, reference = arms[found.test], arms[found.reference]
    difference = (
        f"Of {counted(found.cases, 'case')} judged for both arms, {found.both + found.only_test} "
        f"were {LABELS[found.outcome].lower()} with {test} and "
        f"{found.both + found.only_reference} with {reference}. The difference in percentage "
        f"points was {interval(found.difference, 1, 100, '95% CI ')}; "
        f"{tested_by('McNemar’s', family)}."
    )
    return sentences(difference, _non_inferiority(found, test, reference))


def _non_inferiority(found: PairedShares, test: str, reference: str) -> str | None:
    if found.margin is None or found.difference.low is None:
        return None
    negation = "" if found.non_inferior else "not "
    return (
        f"Non-inferiority of {test} to {reference} was {negation}shown: the lower limit, "
        f"{rounded(100 * found.difference.low, 1)}, is {negation}above the margin of "
        f"−{100 * found.margin:g} points."
    )
