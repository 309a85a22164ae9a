"""Liver imaging in plain Python. Names load on first use, so only `segment` waits for torch."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inference.errors import ImagingError as ImagingError
    from inference.formats import read_image as read_image
    from inference.formats import read_mask as read_mask
    from inference.formats import write_volume as write_volume
    from inference.levelset.refinement import refine as refine
    from inference.mesh import build_mesh as build_mesh
    from inference.mesh import write_mesh as write_mesh
    from inference.metrics import compare as compare
    from inference.networks.prediction import segment as segment
    from inference.volume import Volume as Volume
    from inference.volume import place_on as place_on
else:
    _MODULES = {
        "ImagingError": "errors",
        "Volume": "volume",
        "build_mesh": "mesh",
        "compare": "metrics",
        "place_on": "volume",
        "read_image": "formats",
        "read_mask": "formats",
        "refine": "levelset.refinement",
        "segment": "networks.prediction",
        "write_mesh": "mesh",
        "write_volume": "formats",
    }
    __all__ = list(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return sorted({*globals(), *_MODULES})
