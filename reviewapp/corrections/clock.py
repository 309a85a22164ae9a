"""A correction's three times, derived from what its sittings reported."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

IDLE_MS = 60_000

# Each event either sets one of a sitting's states, or only shows that the reader is there.
_SETS = {
    "open": ("open", True),
    "end": ("open", False),
    "pause": ("paused", True),
    "away": ("paused", True),  # the room paused itself
    "resume": ("paused", False),
    "hide": ("hidden", True),
    "show": ("hidden", False),
    "wait": ("waiting", True),
    "ready": ("waiting", False),
}
_PRESENT = ("open", "resume", "input", "begin", "change", "accept")
# "begin" is the first step towards a change, such as a seed or a polygon's corner.
TAB_EVENTS = tuple(sorted({*_SETS, *_PRESENT} - {"end", "accept"}))


class Timeline(NamedTuple):
    """One sitting: its start on the server's clock, and from there its length and its events."""

    start_ms: int
    length_ms: int
    events: Sequence[tuple[int, str]]


@dataclass
class Times:
    """None of them holds pauses or the time between sittings."""

    from_first_change_ms: int = 0
    from_opening_ms: int = 0
    active_ms: int = 0
    """From opening, without hidden-tab time, waits for the server, or idle gaps over a minute."""


def derive_times(sittings: Iterable[Timeline]) -> Times:
    """Sittings may overlap. At each moment only the one that the reader last used counts."""
    events = sorted(
        (start + at, index, order, kind)
        for index, (start, length, own) in enumerate(sittings)
        for order, (at, kind) in enumerate([*own, (length, "end")])
    )
    times = Times()
    states: dict[int, dict[str, bool]] = {}
    current: dict[str, bool] = {}
    begun = changed = False
    before = since_presence = 0
    for at, index, _, kind in events:
        if current.get("open") and not current.get("paused"):
            times.from_opening_ms += at - before
            times.from_first_change_ms += at - before if begun else 0
            since_presence += 0 if current.get("hidden") or current.get("waiting") else at - before
        before = at
        state = states.setdefault(index, {})
        if kind in _SETS:
            state[_SETS[kind][0]] = _SETS[kind][1]
        if kind in _PRESENT:
            times.active_ms += since_presence if since_presence <= IDLE_MS else 0
            current, since_presence = state, 0
        changed = changed or kind == "change"
        begun = begun or changed or kind == "begin"
        if kind == "accept":
            break
    return times if changed else replace(times, from_first_change_ms=0)
