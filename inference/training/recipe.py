"""A recipe is a TOML file that says what to train and how. Its `grid` makes several runs."""

import itertools
import json
import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from inference.errors import ImagingError
from inference.formats.checks import blaming
from inference.networks.architectures import read_options
from inference.networks.preprocessing import Preprocessing
from inference.networks.settings import Between, as_json, read_settings, require_known
from inference.training.augmentation import Augmentation
from inference.training.library import read_recipe_file
from inference.training.losses import LossName

_SECTIONS = ("network", "preprocessing", "augmentation", "training")
_MOST_RUNS = 500

Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Training:
    modalities: tuple[Literal["CT", "MR"], ...] = ("CT", "MR")
    encoder: str = ""  # pretrained weights: a safetensors file, or a Hugging Face repository
    frozen: tuple[str, ...] = ()  # the parts of the network that keep their weights
    loss: LossName = "dice"
    optimiser: Literal["adam", "novograd"] = "adam"
    learning_rate: Annotated[float, Between(1e-9, 10)] | Literal["range-test"] = 0.001
    range_test_steps: Annotated[int, Between(10, 10_000)] = 100
    schedule: Literal["constant", "cosine"] = "constant"
    epochs: Annotated[int, Between(1, 100_000)] = 100
    patience: Annotated[int, Between(1, 100_000)] | None = None
    batch_size: Annotated[int, Between(1, 1024)] | None = None
    samples_per_case: Annotated[int, Between(1, 10_000)] | None = None
    liver_share: Annotated[float, Between(0, 1)] = 0.5  # of patches and slices, aimed at the liver
    cutoff: Annotated[float, Between(0.01, 0.99)] | Literal["sweep"] | None = None


@dataclass(frozen=True)
class Recipe:
    """One run. Without an `architecture`, it needs a starting model."""

    name: str
    architecture: str | None
    options: dict[str, Any]
    preprocessing: Preprocessing | None
    augmentation: Augmentation
    training: Training

    def to_dict(self) -> dict[str, Any]:
        return {
            "network": {"architecture": self.architecture, **self.options},
            "preprocessing": self.preprocessing and self.preprocessing.to_dict(),
            "augmentation": as_json(self.augmentation),
            "training": as_json(self.training),
        }


def load_recipes(sources: Sequence[str], changes: Grid | None = None) -> list[Recipe]:
    """Each recipe, by name or path, at each point of its grid. `changes` overrule both."""
    recipes = []
    for source in dict.fromkeys(sources):
        with blaming(source):
            name, tables = read_recipe_file(source)
            recipes += _expanded(name, tables, changes or {})
    names = [recipe.name.casefold() for recipe in recipes]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ImagingError(f"two runs would be named {twice[0]}")
    return recipes


def read_changes(assignments: Sequence[str]) -> dict[str, list[Any]]:
    """`table.key=value`: TOML, a bare word, or nothing for the default. Repeats make a grid."""
    changes: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise ImagingError(f"a setting is given as training.epochs=40, not {assignment!r}")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            value = {"": None, "true": True, "false": False}.get(text.lower(), text)
        if value not in (values := changes.setdefault(key.lower(), [])):
            values.append(value)
    return changes


def _expanded(name: str, tables: dict[str, Any], changes: Grid) -> list[Recipe]:
    for section, table in tables.items():
        require_known(section, [*_SECTIONS, "grid"], "table in a recipe")
        if not isinstance(table, dict):
            raise ImagingError(f"{section} must be a table, headed [{section}]")
    grid = {**_flattened(tables.get("grid", {})), **changes}
    for key, values in grid.items():
        require_known(key.partition(".")[0], _SECTIONS, "table, as in training.epochs")
        if not isinstance(values, list | tuple) or not values:
            raise ImagingError(f"in the grid, {key} must be a list of the values to try")
    if math.prod(map(len, grid.values())) > _MOST_RUNS:
        raise ImagingError(f"the grid has more than {_MOST_RUNS} runs")
    recipes = []
    for values in itertools.product(*grid.values()):
        point = {section: dict(tables.get(section, {})) for section in _SECTIONS}
        words = [name]
        for path, value in zip(grid, values, strict=True):
            section, _, key = path.partition(".")
            point[section][key] = value
            if value is None and key in tables.get(section, {}):
                del point[section][key]  # else it stays, so that a misspelt key is refused
            if len(grid[path]) > 1:
                words.append(f"{key} {json.dumps(value, default=str)}")
        slugs = (re.sub(r"[^\w.]+|_", "-", word).strip("-") for word in words)
        recipes.append(_recipe("_".join(slugs), point))
    return recipes


def _flattened(grid: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `training.loss` as a nested table, but as one key if it is in quotes."""
    flat: dict[str, Any] = {}
    for name, entry in grid.items():
        inner = entry.items() if isinstance(entry, dict) else [("", entry)]
        flat |= {f"{name}.{key}".rstrip("."): values for key, values in inner}
    return flat


def _recipe(name: str, tables: dict[str, dict[str, Any]]) -> Recipe:
    augmentation = read_settings(Augmentation, tables["augmentation"], "augmentation")
    training = read_settings(Training, tables["training"], "training")
    network, given = tables["network"], tables["preprocessing"]
    if not (network or given):
        return Recipe(name, None, {}, None, augmentation, training)
    if "architecture" not in network:
        raise ImagingError("network.architecture is missing")
    architecture = str(network.pop("architecture")).lower()
    options = read_options(architecture, network)
    if given.setdefault("dimensions", options.dimensions) != options.dimensions:
        raise ImagingError(
            f"preprocessing.dimensions must be {options.dimensions} for this network"
        )
    preprocessing = Preprocessing.from_dict(given)
    multiple = math.lcm(preprocessing.multiple, options.multiple)
    preprocessing = replace(preprocessing, multiple=multiple)
    return Recipe(name, architecture, as_json(options), preprocessing, augmentation, training)
