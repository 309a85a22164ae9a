"""Loading a planned case in a worker, so that whatever goes wrong stays with that case."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from inference.errors import ImagingError
from inference.formats import load_image, load_mask, survey
from inference.formats.records import Facts, Loaded, Scan, StructureSet
from inference.volume import Volume
from reviewapp.errors import Refusal
from reviewapp.imports.records import Contour, Source
from reviewapp.imports.workspace import Workspace
from reviewapp.jobs.leases import LeaseLostError
from reviewapp.web.outages import outage_behind

STOPPED = "The worker stopped twice on this case. It may have run out of memory."

log = logging.getLogger(__name__)


@contextmanager
def discreetly(subject: str = "") -> Iterator[None]:
    """A failure becomes a refusal without its text, which may quote a header. An outage passes."""
    try:
        yield
    except (Refusal, LeaseLostError):
        raise
    except Exception as error:
        if outage_behind(error):
            raise
        if isinstance(error, ImagingError):
            raise Refusal(f"{subject}{error.cause}.") from None
        kind, frames = type(error).__name__, traceback.format_tb(error.__traceback__)
        log.error("An import met an unexpected %s:\n%s", kind, "".join(frames))
        cause = getattr(error, "strerror", None) or f"Unexpected {kind}"
        raise Refusal(f"{subject}{cause}. The log has the details.") from None


@contextmanager
def at_most_twice(space: Workspace, name: str) -> Iterator[None]:
    """A case that kills the worker must not use up all the attempts of the job."""
    tries = space.read(f"{name}.tries", 0)
    if tries >= 2:
        raise Refusal(STOPPED)
    space.write(f"{name}.tries", tries + 1)
    try:
        with discreetly():
            yield
    finally:
        space.forget(f"{name}.tries")


@dataclass(frozen=True)
class OpenScan:
    space: Workspace
    loaded: Loaded
    series: Scan | None

    @classmethod
    def load(cls, space: Workspace, source: Source) -> "OpenScan":
        series = space.record(Scan, source.record) if source.record else None
        with discreetly("Scan: "):
            if series is None:
                return cls(space, load_image(space.fetch(source.file)), None)
            series = replace(series, files=tuple(map(space.fetch, series.files)))
            return cls(space, survey.load_scan(series), series)

    @property
    def facts(self) -> Facts | None:
        return self.series.facts if self.series else None

    def mask(self, contours: list[Contour]) -> Loaded:
        """Their union, on the scan's grid."""
        union = self._one(contours[0])
        for part in map(self._one, contours[1:]):
            array = np.logical_or(union.volume.array, part.volume.array)
            notes = tuple(dict.fromkeys(union.notes + part.notes))
            union = Loaded(Volume(array, part.volume.affine), notes)
        return union

    def _one(self, contour: Contour) -> Loaded:
        with discreetly(f"“{contour.name}”: "):
            if contour.file:
                file = self.space.fetch(contour.file)
                return load_mask(file, self.loaded.volume, contour.structure)
            found = self.space.record(StructureSet, contour.record)
            found = replace(found, file=self.space.fetch(found.file))
            return survey.load_structure(found, contour.structure, self.loaded.volume, self.series)
