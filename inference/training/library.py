"""The recipes that come with SegJury, and a user's own files. This needs no torch."""

import tomllib
from pathlib import Path
from typing import Any

from inference.errors import ImagingError
from inference.networks.settings import require_known, small_keys

FINE_TUNING = "fine-tune"

_FOLDER = Path(__file__).with_name("recipes")
_MOST_BYTES = 2**16


def shipped_recipes() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in _FOLDER.glob("*.toml")))


def recipe_path(source: str) -> Path:
    """A shipped recipe by its name, or else a file."""
    shipped, path = shipped_recipes(), Path(source)
    if source not in shipped and not path.suffix and not path.is_file():
        require_known(source, shipped, "recipe")
    return shipped.get(source, path)


def read_recipe_file(source: str) -> tuple[str, dict[str, Any]]:
    """The recipe's name and its tables."""
    path = recipe_path(source)
    if path.stat().st_size > _MOST_BYTES:
        raise ImagingError("this is too long for a recipe, which has at most 64 kB", path)
    try:
        return path.stem, small_keys(tomllib.loads(path.read_text("utf-8-sig")).items())
    except UnicodeDecodeError:
        raise ImagingError("a recipe must be saved as UTF-8 text", path) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ImagingError(f"this is not valid TOML: {error}", path) from None
