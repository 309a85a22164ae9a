"""Which scan a file of masks belongs to: by its references if it has any, else by its place."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import PurePosixPath

from inference.formats.records import Scan, StructureSet
from reviewapp.imports.sorting import SCAN_WORDS, MaskFile, Series, stem_of
from reviewapp.imports.workspace import Workspace

GUESSED = "was matched to this scan by its size alone. Check the picture."


class Pairing:
    def __init__(self, space: Workspace, every: Iterable[Series]) -> None:
        self.space = space
        self.by_uid: dict[str, list[Series]] = defaultdict(list)
        self.by_frame: dict[str, list[Series]] = defaultdict(list)
        self.under: dict[PurePosixPath, list[Series]] = defaultdict(list)
        for series in every:
            if series.uid:
                self.by_uid[series.uid].append(series)
            if series.frame_uid:
                self.by_frame[series.frame_uid].append(series)
            for folder in (series.folder, *series.folder.parents):
                self.under[folder].append(series)

    def owners(self, mask: MaskFile) -> list[Series]:
        if mask.file:
            return [series for series in self._nearest(mask) if not _of_another(mask, series)]
        found = self.space.record(StructureSet, mask.record)
        named = [series for uid in found.referenced_series for series in self.by_uid.get(uid, [])]
        framed = self.by_frame.get(found.frame_of_reference_uid, [])
        related = named or [s for s in framed if self.drawn_on(found, s)] or framed
        # A scan that was copied under another identity may keep its UIDs.
        own = [series for series in related if series.patient_id == found.patient_id]
        near = (s for s in self._nearest(mask) if s.patient_id in ("", found.patient_id))
        return own or related or list(near)

    def drawn_on(self, found: StructureSet, series: Series) -> list[int]:
        """The acquisitions, from 1, that it names."""
        records = [source.record for source in series.sources if source.record]
        return [n for n, r in enumerate(records, 1) if found.drawn_on(self.space.record(Scan, r))]

    def _nearest(self, mask: MaskFile) -> list[Series]:
        top = next((folder for folder in mask.name.parents if folder in self.under), None)
        if top is None:
            return []
        near = [series for series in self.under[top] if series.folder == top] or self.under[top]
        if len(near) == 1 and top in (mask.name.parent, near[0].folder):
            return near
        namesakes = [series for series in near if _without_name(stem_of(mask.name), series)]
        if len(namesakes) == 1:
            return namesakes
        shared = [_shared_numbers(mask, series) for series in near]
        best = [series for series, count in zip(near, shared, strict=True) if count == max(shared)]
        if max(shared) > 0 and len(best) == 1:
            return best
        alike = [series for series in best if sorted(series.size) == sorted(mask.size)]
        if max(shared) < 0 or len(alike) != 1 or not mask.size:
            return []
        mask.warning = GUESSED
        return alike


def _paths(mask: MaskFile, series: Series) -> tuple[str, str]:
    """The mask's path and the scan's, from where they part, with no suffix."""
    own = (*mask.name.parent.parts, stem_of(mask.name))
    other = (*series.folder.parts, stem_of(PurePosixPath(series.file_name)))
    pairs = zip(own[:-1], other[:-1], strict=False)
    start = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return "/".join(own[start:]), "/".join(other[start:])


def _shared_numbers(mask: MaskFile, series: Series) -> int:
    """How many numbers both paths begin with, as "img07" and "label7" do; -1 if they clash."""
    own, other = (re.findall("[0-9]+", path) for path in _paths(mask, series))
    same = [a.lstrip("0") == b.lstrip("0") for a, b in zip(own, other, strict=False)]
    return -1 if same[:1] == [False] else len(list(takewhile(bool, same)))


def _of_another(mask: MaskFile, series: Series) -> bool:
    """Whether the paths first differ in a number, as "case2_liver" and "case1_ct" do."""
    own, other = (re.split("0*([0-9]+)", path.casefold()) for path in _paths(mask, series))
    differing = (n for n, (a, b) in enumerate(zip(own, other, strict=False)) if a != b)
    return next(differing, 0) % 2 == 1  # the numbers are at the odd places


def _without_name(path: str, series: Series) -> str | None:
    """What is left of "smith_liver" beside "smith_ct"; None if it does not bear that name."""
    name = re.sub(rf"[\s_.-]+({SCAN_WORDS})$", "", series.own_stem, flags=re.IGNORECASE)
    whole = rf"(?<![^\W_]){re.escape(name)}([\s_.-]+|$)"
    rest, count = re.subn(whole, "", path, count=1, flags=re.IGNORECASE)
    return _tidy(rest) if name and count else None


def _tidy(name: str) -> str:
    return name.strip(" _.-/") or "mask"


def name_beside(mask: MaskFile, series: Series) -> str:
    """The mask's path less what is particular to its case, so that one rule serves every case."""
    path = _paths(mask, series)[0]
    if (count := _shared_numbers(mask, series)) > 0:
        return _tidy(re.sub(r"[\s_.-]*[0-9]+", "", path, count=count))
    return _without_name(path, series) or path
