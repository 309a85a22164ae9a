"""The names of the structures in one file."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from inference.errors import ImagingError


class ChoiceError(ImagingError):
    """One of several must be named. `choices` may be header text, so it is not in `cause`."""

    def __init__(self, cause: str, choices: Sequence[str], path: Path | str | None = None) -> None:
        listed = ", ".join(repr(choice) for choice in choices)
        super().__init__(f"{cause}: {listed}" if choices else cause, path)
        self.cause = cause
        self.choices = tuple(choices)


def unique(names: Iterable[str]) -> list[str]:
    """The names, with a count after any that came before: "Liver", "Liver (2)"."""
    found: dict[str, None] = {}
    for name in names:
        base = candidate = name or "Unnamed"
        count = 1
        while candidate in found:
            count += 1
            candidate = f"{base} ({count})"
        found[candidate] = None
    return list(found)


def choose(names: Sequence[str], wanted: str | None) -> str:
    """The name that is asked for, in any letter case if that is clear, or else the only one."""
    if wanted is not None and wanted in names:
        return wanted
    matches = [n for n in names if wanted is None or n.casefold() == wanted.strip().casefold()]
    if len(matches) == 1:
        return matches[0]
    if not names:
        raise ImagingError("the file holds no structure")
    if wanted is None:
        raise ChoiceError(f"this holds {len(names)} structures, and one must be named", names)
    raise ChoiceError("no one structure has that name among those in the file", names)
