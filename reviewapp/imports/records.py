"""What an import has found. These hold patient data, and are stored only in its workspace."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace

from inference.formats.records import from_json
from reviewapp.imports.workspace import Workspace

FOUND, SET_ASIDE, GATHERED_CHECKS = "found", "set-aside", "gathered-checks"
NAMES_PER_REASON = 20


@dataclass(frozen=True)
class Source:
    """One way to load a case's scan: a volume `file`, or the `record` of a DICOM acquisition."""

    summary: str
    file: str = ""
    record: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Contour:
    """A `structure` in a volume `file`, or in the RTSTRUCT or SEG that `record` describes."""

    name: str
    structure: str
    file: str = ""
    record: str = ""
    empty: bool = False
    warning: str = ""


@dataclass(frozen=True)
class Found:
    """A possible case. `series` is a UID, or the name of the case's folder or file."""

    number: int
    name: str
    patient_id: str
    series: str
    sources: tuple[Source, ...]
    contours: tuple[Contour, ...] = ()
    acquisition: int | None = 1
    modality: str = ""
    group: str = ""
    wanted: bool = True
    warnings: tuple[str, ...] = ()


def found_in(space: Workspace, only: int | None = None) -> Iterator[Found]:
    for line in space.read_lines(FOUND):
        if only not in (None, line["number"]):
            continue
        # By hand, since a page reads thousands of contours and `from_json` inspects each type.
        contours = tuple(Contour(**each) for each in line.pop("contours"))
        yield replace(from_json(Found, line), contours=contours)


@dataclass
class Aside:
    """The files that are set aside for one reason. `damaged` ones were meant to be used."""

    reason: str
    damaged: bool = False
    count: int = 0
    names: list[str] = field(default_factory=list)


class Asides(dict[str, Aside]):
    def add(self, name: str, reason: str, damaged: bool = True) -> None:
        aside = self.setdefault(reason, Aside(reason, damaged))
        aside.count += 1
        if len(aside.names) < NAMES_PER_REASON:
            aside.names.append(name)


def asides_in(space: Workspace) -> list[Aside]:
    return [Aside(**line) for line in space.read_lines(SET_ASIDE)]


@dataclass(frozen=True)
class Check:
    """What loading a case showed. Without a fingerprint, the scan could not be loaded."""

    fingerprint: str = ""
    modality: str = ""
    problems: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Checks:
    """Each check has a file. They are also gathered in one, as S3 takes a request for each file."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._gathered = space.read(GATHERED_CHECKS, {})
        self._names = set(space.names_in("checks"))

    def get(self, name: str) -> Check | None:
        if name in self._names and name not in self._gathered:
            self._gathered[name] = self._space.read(name)
        return from_json(Check, found) if (found := self._gathered.get(name)) else None

    def add(self, name: str, check: Check) -> None:
        self._space.write(name, check)
        self._gathered[name] = asdict(check)

    def gather(self) -> None:
        self._space.write(GATHERED_CHECKS, self._gathered)
