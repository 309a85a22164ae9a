"""Presets by name: the built-in ones, and those that a site has saved as JSON files."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock

from inference.errors import ImagingError
from inference.files import replacing
from inference.home import home
from inference.levelset.presets import PLANES, PRESETS, Forces, Preset, SlicePreset, VolumePreset

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")


def presets_folder() -> Path:
    return home() / "presets"


def preset_names() -> list[str]:
    saved = (path.stem for path in presets_folder().glob("*.json"))
    return [*PRESETS, *sorted(n for n in saved if _NAME.fullmatch(n) and n not in PRESETS)]


def find_preset(name: str) -> Preset:
    if name in PRESETS:
        return PRESETS[name]
    if name not in preset_names():
        raise ImagingError(f"the preset must be {' or '.join(preset_names())}, not {name!r}")
    try:
        return _parsed(json.loads(_file(name).read_bytes()))
    except (ValueError, TypeError, KeyError):
        raise ImagingError("the preset's file is damaged", _file(name)) from None


def check_new_name(name: str) -> None:
    """A name keeps its parameters for good, since studies refer to presets by name."""
    if not _NAME.fullmatch(name):
        raise ImagingError("a preset's name has up to 60 small letters, digits, - and _")
    if name in preset_names():
        raise ImagingError(f"the preset {name!r} exists, and studies may use it: pick another name")


def save_preset(name: str, preset: Preset) -> Path:
    presets_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(presets_folder() / ".lock"):
        check_new_name(name)
        with replacing(_file(name)) as file:
            file.write(json.dumps(asdict(preset), indent=2).encode())
    return _file(name)


def _file(name: str) -> Path:
    return presets_folder() / f"{name}.json"


def _parsed(fields: dict[str, Any]) -> Preset:
    if "ct" in fields:
        return VolumePreset(*(Forces(**_numbers(fields[kind])) for kind in ("ct", "mr")))
    fields = {**fields}
    plane = PLANES[PLANES.index(fields.pop("plane"))]
    return SlicePreset(**_numbers(fields), plane=plane)


def _numbers(fields: dict[str, Any]) -> dict[str, Any]:
    for name, value in {**fields}.items():
        counted = name.endswith("steps")
        if not isinstance(value, int if counted else int | float) or not abs(value) < 1e6:
            raise ValueError(name)
        if name != "alpha" and (value < 0 or (value == 0 and name in ("epsilon", "cell_mm"))):
            raise ValueError(name)
    return fields
