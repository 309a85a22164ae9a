"""The two studies' networks by name. Each gives two channels of logits: background, then liver."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from inference.networks.settings import read_settings, require_known

if TYPE_CHECKING:
    from torch import nn

# Each module has a dataclass `Options`. They load on first use, as MONAI is slow to import.
_MODULES = {
    "unet": "unet",
    "vgg16-unet": "vgg_unet",
    "deeplabv3plus": "deeplab",
    "atrous-unet": "atrous_unet",
}
NAMES = tuple(_MODULES)


class Options(Protocol):
    @property
    def dimensions(self) -> int: ...

    @property
    def multiple(self) -> int:
        """Each side of an input must be a multiple of this."""

    def build(self) -> "nn.Module": ...


def read_options(name: str, options: Mapping[str, Any]) -> Options:
    require_known(name, NAMES, "architecture")
    kind: type[Options] = import_module(f"{__name__}.{_MODULES[name]}").Options
    return read_settings(kind, options, "network")


def build(name: str, options: Mapping[str, Any]) -> "nn.Module":
    """The network with random weights. Nothing is downloaded."""
    return read_options(name, options).build()
