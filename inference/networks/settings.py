"""Frozen dataclasses read from a card or a recipe, and checked against their fields' types."""

import difflib
import json
import types
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from inference.errors import ImagingError

Settings = TypeVar("Settings")

_PLAIN = {bool: "true or false", str: "text", type(None): "left out"}


@dataclass(frozen=True)
class Between:
    """Every number in a setting has limits, and both are allowed."""

    least: float
    most: float


def read_settings(kind: type[Settings], given: Any, section: str) -> Settings:
    """A `kind` with the `given` fields and defaults for the rest. Errors name `section.key`."""
    if not isinstance(given, Mapping):
        raise ImagingError(f"{section} must be a table of settings")
    hints = get_type_hints(kind, include_extras=True)
    values = {}
    for key, value in given.items():
        require_known(key, hints, f"key in {section}")
        try:
            values[key] = _converted(value, hints[key])
        except ValueError:
            shown = json.dumps(value, default=str)[:60]
            raise ImagingError(
                f"{section}.{key} must be {_described(hints[key])}, not {shown}"
            ) from None
    return kind(**values)


def as_json(settings: Any) -> dict[str, Any]:
    return dict(json.loads(json.dumps(asdict(settings))))


def small_keys(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A table whose keys were typed in any letter case, with those of the tables within it."""
    table = {}
    for key, value in pairs:
        if key.lower() in table:
            raise ImagingError(f"the file gives {key!r} twice")
        table[key.lower()] = small_keys(value.items()) if isinstance(value, dict) else value
    return table


def require_known(name: str, known: Iterable[str], what: str) -> None:
    if name not in (names := list(known)):
        close = difflib.get_close_matches(str(name), names, 1)
        advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}"
        raise ImagingError(f"{name!r} is not a known {what}: {advice}")


def _converted(value: Any, hint: Any) -> Any:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        for part in parts:
            try:
                return _converted(value, part)
            except ValueError:
                continue
    elif origin is Annotated:
        number, limits = parts
        if type(value) in (int, number) and limits.least <= value <= limits.most:
            return number(value)
    elif origin is Literal:
        for part in parts:
            if type(value) is type(part) and str(value).lower() == str(part).lower():
                return part
    elif origin is tuple:
        if isinstance(value, list | tuple):
            each = [parts[0]] * len(value) if parts[-1] is ... else parts
            return tuple(_converted(*pair) for pair in zip(value, each, strict=True))
    elif type(value) is hint:
        return value
    raise ValueError(value)


def _described(hint: Any) -> str:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        return " or ".join(map(_described, parts))
    if origin is Annotated:
        number, limits = parts
        return f"a {'whole ' * (number is int)}number from {limits.least:g} to {limits.most:g}"
    if origin is Literal:
        return " or ".join(map(json.dumps, parts))
    if origin is tuple:
        count = "" if parts[-1] is ... else f" of {len(parts)}"
        return f"a list{count}, each {_described(parts[0])}"
    return _PLAIN[hint]
