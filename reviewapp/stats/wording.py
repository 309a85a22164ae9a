"""The names of things, and numbers as a journal prints them."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from typing import Protocol

from reviewapp.stats.analysis import ALL, ONE_PER_READER
from reviewapp.stats.intervals import Interval, Summary
from reviewapp.stats.outcomes import OUTCOMES

NOTHING = "–"
UNDEFINED = "undefined"
NO_INTERVAL = "no interval"
WHY_NO_INTERVAL = "the cases are too few, or leave no variation to build one on"

LABELS = {
    ALL: "All reads",
    ONE_PER_READER: "One read per reader",
    "majority": "Majority",
    "at_least_one": "At least one reader",
    "percent_agreement": "Percent agreement",
    "fleiss_kappa": "Fleiss’ kappa",
    "gwet_ac1": "Gwet’s AC1",
    "gwet_ac2": "Gwet’s AC2, quadratic",
    "krippendorff_alpha": "Krippendorff’s alpha, nominal",
    "krippendorff_alpha_ordinal": "Krippendorff’s alpha, ordinal",
    "cohen_kappa": "Cohen’s kappa",
    "cohen_kappa_linear": "Linear weights",
    "cohen_kappa_quadratic": "Quadratic weights",
    "dice": "Dice",
    "jaccard": "Jaccard",
    "over_segmentation": "Over-segmentation",
    "under_segmentation": "Under-segmentation",
    "hd95_mm": "HD95 (mm)",
    "mean_surface_distance_mm": "Mean surface distance (mm)",
    "surface_dice": "Surface Dice",
    "from_first_change": "From the first change",
    "from_opening": "From opening",
    "active": "Active time",
    "self_reported": "Self-reported",
    "added_ml": "Volume added (ml)",
    "removed_ml": "Volume removed (ml)",
    "slices_touched": "Slices touched",
    "added_path_mm": "Added path length (mm)",
    **{outcome.name: outcome.label for outcome in OUTCOMES},
}
CLOCKS = {
    "from_first_change": "the time from the first change to acceptance, less pauses",
    "from_opening": "the time from opening the case to acceptance, less pauses",
    "active": "the active time, without pauses, idle gaps and waits for the server",
    "self_reported": "the time that correctors reported for work in another program",
}


class Counted(Protocol):
    @property
    def count(self) -> float: ...
    @property
    def cases(self) -> int: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def rounded(value: float, places: int) -> str:
    """Halves round up, as in a spreadsheet: 1 of 8 is 13%, where Python's format gives 12%."""
    found = Decimal(f"{value:.9f}").quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    return str(found + 0).replace("-", "−")  # adding zero takes the sign off -0.00


def percent(share: float) -> str:
    """Whole, unless that would make nearly all look like all, or a few like none."""
    for places in range(3):
        text = rounded(100 * share, places)
        if float(text.replace("−", "-")) not in (0, 100) or round(share, 9) in (0, 1):
            break
    return text


def limits(low: float, high: float) -> str:
    places = 0 if high - low >= 0.03 else 1
    return f"{rounded(100 * low, places)}–{rounded(100 * high, places)}%"


def share_cell(share: Counted | None) -> str:
    if share is None:
        return NOTHING
    count = rounded(share.count, 1).removesuffix(".0")
    value = percent(share.count / share.cases)
    return f"{value}% ({count}/{share.cases}), CI {limits(share.low, share.high)}"


def share_words(share: Counted) -> str:
    value = percent(share.count / share.cases)
    total = counted(share.cases, "case")
    return f"{share.count:g} of {total} ({value}%; 95% CI {limits(share.low, share.high)})"


def interval(found: Interval | None, places: int, scale: float = 1, prefix: str = "") -> str:
    if found is None:
        return UNDEFINED
    value = rounded(scale * found.value, places)
    if found.low is None or found.high is None:
        return f"{value} ({NO_INTERVAL})"
    low, high = rounded(scale * found.low, places), rounded(scale * found.high, places)
    return f"{value} ({prefix}{low} to {high})"


def quartiles(found: Summary | None, places: int) -> str:
    if found is None:
        return UNDEFINED
    low, high = rounded(found.lower_quartile, places), rounded(found.upper_quartile, places)
    return f"{rounded(found.median, places)} ({low}–{high})"


def mean_and_sd(found: Summary | None, places: int) -> str:
    if found is None:
        return UNDEFINED
    spread = "" if found.sd is None else f" ± {rounded(found.sd, places)}"
    return rounded(found.mean, places) + spread


def p_value(p: float | None) -> str:
    if p is None:
        return NOTHING
    if p < 0.001:
        return "< 0.001"
    return "> 0.99" if p > 0.99 else rounded(p, 3 if p < 0.1 else 2)


def p_words(p: float | None) -> str:
    text = p_value(p)
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


def counted(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def time_span(days: float) -> str:
    """In the largest unit that it fills: a trial run's washout is a minute, not 0.000694 days."""
    for unit, per_day in (("day", 1), ("hour", 24), ("minute", 1440), ("second", 86400)):
        if (count := round(days * per_day, 2)) >= 1:
            return counted(count, unit)
    return "0 days"


def listed(items: Iterable[object]) -> str:
    *most, last = [*map(str, items)] or [""]
    return f"{', '.join(most)} and {last}" if most else last


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))
