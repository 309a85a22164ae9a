"""From a heap of files to the list of cases that it holds."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

from inference.cases.layout import plain
from inference.formats.names import unique
from inference.formats.records import StructureSet
from inference.progress import Progress
from reviewapp.imports.pairing import Pairing, name_beside
from reviewapp.imports.records import FOUND, SET_ASIDE, Asides, Contour, Found
from reviewapp.imports.sorting import MaskFile, Series, Sorter, stem_of
from reviewapp.imports.unpacking import Entry, Unpacker
from reviewapp.imports.workspace import Workspace

NO_SCAN = "masks whose scan is not among these files, or cannot be told from the others"
UNCONTOURED = "It has no contours, while another scan of this patient has."


def find_cases(
    space: Workspace, targets: Collection[str], progress: Progress, root: Path | None = None
) -> None:
    """Survey `root`, or else the upload, and write the findings into the workspace."""
    asides = Asides()
    unpacker, sorter = Unpacker(space, asides), Sorter(space, asides, targets)

    def entries() -> Iterator[Entry]:
        for count, entry in enumerate(unpacker.folder(root) if root else unpacker.upload()):
            progress(count / unpacker.files)
            yield entry

    sorter.sort(entries())
    every = sorted(sorter.series.values(), key=lambda series: _natural(_name(series)))
    pairing = Pairing(space, every)
    for mask in sorter.masks:
        owners = pairing.owners(mask)
        for series in owners:
            series.masks.append(mask)
        if not owners:
            asides.add(str(mask.name), NO_SCAN)
    contoured = {series.patient_id for series in every if series.masks} - {""}
    cases = (_case(n, series, sorter, pairing, contoured) for n, series in enumerate(every, 1))
    space.write_lines(SET_ASIDE, asides.values())
    space.write_lines(FOUND, cases)


def _natural(name: str) -> list[tuple[int, str]]:
    """Puts "patient 2" before "patient 10"."""
    return [(len(p) if p.isdecimal() else 0, p) for p in re.split("([0-9]+)", plain(name))]


def _name(series: Series) -> str:
    if not series.own_stem and series.folder.name:
        return str(series.folder)
    return str(series.folder / series.file_name) if series.file_name else series.patient_id


def _case(
    number: int, series: Series, sorter: Sorter, pairing: Pairing, contoured: set[str]
) -> Found:
    details = sorter.details.get(series.folder) or {}
    if not (details or series.file_name):
        details = sorter.details.get(series.folder.parent, {})
    sets = [sorter.space.record(StructureSet, m.record) for m in series.masks if not m.file]
    drawn = {n for each in sets for n in pairing.drawn_on(each, series)}
    choices = drawn or range(1, len(series.sources) + 1)
    spare = not series.masks and series.patient_id in contoured
    return Found(
        number,
        _name(series),
        patient_id=series.patient_id or details.get("patient", ""),
        series=series.uid or series.own_stem or series.folder.name,
        sources=tuple(
            replace(s, problem=s.problem or details.get("problem", "")) for s in series.sources
        ),
        contours=_contours(series, sorter),
        acquisition=min(choices) if len(choices) == 1 else None,
        modality=series.modality or details.get("modality", ""),
        group=details.get("group", ""),
        wanted=not spare,
        warnings=(*series.warnings, *(UNCONTOURED,) * spare),
    )


def _contours(series: Series, sorter: Sorter) -> tuple[Contour, ...]:
    held = [(mask, each) for mask in series.masks for each in _in_file(mask, series, sorter)]
    counts = Counter(plain(contour.name) for _, contour in held)
    names = []
    for mask, contour in held:
        name = contour.name
        if counts[plain(name)] > 1:
            rivals = [other for other, each in held if plain(each.name) == plain(name)]
            name += f" ({_distinction(mask, rivals, sorter.space)})"
        names.append(name)
    return tuple(replace(c, name=name) for (_, c), name in zip(held, unique(names), strict=True))


def _distinction(mask: MaskFile, rivals: list[MaskFile], space: Workspace) -> str:
    """What tells apart the files that use one name, as far as can be the same in every case."""
    traits: list[Callable[[MaskFile], str]] = [
        lambda each: "file" if each.file else space.record(StructureSet, each.record).kind,
        lambda each: each.name.parent.name,
    ]
    telling = (trait for trait in traits if len(set(map(trait, rivals))) == len(rivals))
    return next(telling, lambda each: each.name.name)(mask)


def _in_file(mask: MaskFile, series: Series, sorter: Sorter) -> Iterator[Contour]:
    record = sorter.space.read(mask.record)
    structures = [each for each in record["structures"] if not each["points"]]
    stem = stem_of(mask.name)
    is_target = plain(stem) in sorter.targets
    label = stem if is_target and not mask.warning else name_beside(mask, series)
    for each in structures:
        name = label if len(structures) == 1 else f"{label}: {each['name']}"
        if record.get("named", True) and not is_target:
            name = each["name"]
        record_name = "" if mask.file else mask.record
        yield Contour(name, each["name"], mask.file, record_name, each["empty"], mask.warning)
