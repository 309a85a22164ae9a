"""What a structure's name suggests. A target is an uploaded arm, the reference or the lesions."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from inference.cases.layout import plain
from reviewapp.cases.folders import KINDS
from reviewapp.cases.models import Mask
from reviewapp.studies.models import Arm, Study

REFERENCE, LESION, UNUSED = "reference", "lesion", ""
_LIVER = {"liver", "leber", "foie", "hígado", "higado", "fegato", "fígado", "figado", "lever"}
_LIVER |= {"hepar", "wątroba", "maksa", "karaciğer", "печень", "肝", "肝臓", "肝脏", "간", "كبد"}
_LESIONS = re.compile(r"l[eé]sion(s|es)?|läsion(en)?|tumou?r(s|en)?|gtv[a-z]?|hcc|metasta.*")
_DERIVED = {"old", "alt", "copy", "kopie", "test", "tmp", "backup", "prv", "ptv", "ctv", "opt"}
_DERIVED |= {"minus", "normal", "healthy", "ring", "sub", "bed", "block"}
_BY_A_PERSON = {"manual", "expert", "gt", "ground", "truth", "groundtruth"}
_FILLER = {"seg", "segmentation", "segmentations", "mask", "masks", "label", "labels", "labelstr"}
_FILLER |= {
    "rtstruct",
    "file",
    "whole",
    "total",
    "final",
    "oar",
    "o",
    "contour",
    "dcm",
    "case",
    "scan",
}


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", plain(name)))


@dataclass(frozen=True)
class Targets:
    arms: tuple[Arm, ...]
    structure: str
    _suggested: dict[str, str] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, study: Study) -> "Targets":
        return cls(tuple(study.arms.filter(source=Arm.Source.UPLOADED)), study.structure)

    @cached_property
    def roles(self) -> dict[str, tuple[str, Arm | None]]:
        """Each target's kind of mask, and its arm."""
        arms = {arm.name: (Mask.Kind.ARM.value, arm) for arm in self.arms}
        return {**arms, **{name: (str(KINDS[name]), None) for name in (REFERENCE, LESION)}}

    @property
    def is_liver(self) -> bool:
        return plain(self.structure) in _LIVER

    @property
    def _organ(self) -> set[str]:
        return _LIVER if self.is_liver else _words(self.structure)

    def relevance(self, name: str) -> int:
        return 2 if self.suggest(name) else bool(_words(name) & self._organ)

    def called(self, name: str) -> str | None:
        return next((target for target in self.roles if plain(target) == plain(name)), None)

    @cached_property
    def additions(self) -> dict[str, tuple[str, bool]]:
        """Targets that join a name to a mask: that mask, and whether the name is a lesion too."""
        return {
            f"{LESION * is_lesion}+{mask}": (mask, is_lesion)
            for mask in self.roles
            for is_lesion in (False, True)
            if mask != LESION
        }

    def chosen(self, given: str) -> str | None:
        every = (*self.roles, *self.additions)
        return next((target for target in every if plain(target) == plain(given)), None)

    def suggest(self, name: str) -> str:
        if name not in self._suggested:  # the same few names come with every case
            self._suggested[name] = self._suggest(name)
        return self._suggested[name]

    def _suggest(self, name: str) -> str:
        if target := self.called(name):
            return target
        organ = self._organ | _FILLER
        words, inner = _words(name), _words(name.partition(": ")[2])
        named = [t for t in self.roles if t != LESION and set() < _words(t) <= words]
        target = max(named, key=len, default=UNUSED)
        rest = words - _words(target)
        if rest & _DERIVED:
            return UNUSED
        if any(map(_LESIONS.fullmatch, rest)):
            # "Liver-GTV" is the liver without its tumour.
            return UNUSED if re.search(r"-\s*gtv", plain(name)) else LESION
        if target:
            # After a colon a number is a label, and nothing says which label is meant.
            unknown = {word for word in rest - organ if not word.isdecimal()}
            return UNUSED if unknown or inner - organ - _words(target) else target
        # A plain "Liver" is a person's contour.
        if not self.arms:
            organ |= _BY_A_PERSON
        likely = [arm for arm in self.arms if not arm.by_machine] or self.arms
        if words and words <= organ and len(likely) < 2:
            return likely[0].name if likely else REFERENCE
        return UNUSED
