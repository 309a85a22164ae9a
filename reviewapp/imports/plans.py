"""The coordinator's choices, and what they make of one found case."""

import hashlib
import re
from bisect import insort
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from inference.cases.layout import plain
from reviewapp.imports.naming import LESION, UNUSED, Targets
from reviewapp.imports.records import Contour, Found, Source
from reviewapp.imports.workspace import Workspace

_FILE = "choices"


@dataclass
class Choices:
    """`rule` maps plain names to targets. `cases` holds each found case's exceptions."""

    rule: dict[str, str] = field(default_factory=dict)
    cases: dict[str, dict[str, Any]] = field(default_factory=dict)
    sheet: list[dict[str, Any]] = field(default_factory=list)
    modality: str = ""
    group: str = ""
    author: str = ""
    practice: bool = False
    acquisition: int | None = None

    @classmethod
    def read(cls, space: Workspace) -> "Choices":
        return cls(**space.read(_FILE, {}))

    def write(self, space: Workspace) -> None:
        space.write(_FILE, self)

    def of(self, found: Found) -> dict[str, Any]:
        return self.cases.get(str(found.number), {})

    def target(self, name: str, targets: Targets) -> str:
        ruled = (self.rule[key] for key in rule_keys(name) if key in self.rule)
        return next(ruled, targets.suggest(name))


def rule_keys(name: str) -> tuple[str, str]:
    """A rule for "Liver" also serves a case that holds it twice, as "Liver (SEG)"."""
    return plain(name), re.sub(r" \((rtstruct|seg|file)\)$", "", plain(name))


@dataclass(frozen=True)
class Plan:
    """`rivals` are names that the rule sends to a target which another has taken."""

    number: int
    acquisition: int | None
    source: Source | None
    modality: str
    uses: dict[str, list[Contour]]
    rivals: dict[str, list[Contour]]

    @property
    def check_file(self) -> str:
        """Named by all that a check depends on, so that none is ever out of date."""
        return f"checks/{hashlib.sha256(repr(self).encode()).hexdigest()[:24]}"


def plan_for(found: Found, choices: Choices, targets: Targets) -> Plan:
    own = choices.of(found)
    exceptions = own.get("rule", {})

    def precedence(contour: Contour) -> tuple[bool, ...]:
        name = plain(contour.name)
        exact, suggested = targets.called(name), targets.suggest(name)
        return (
            name not in exceptions,
            contour.empty,
            not exact,
            not suggested,
            name not in choices.rule,
        )

    named: dict[str, list[Contour]] = defaultdict(list)
    added: dict[str, list[Contour]] = defaultdict(list)
    for contour in found.contours:
        target = exceptions.get(plain(contour.name), choices.target(contour.name, targets))
        if target not in targets.roles and target in targets.additions:
            mask, is_lesion = targets.additions[target]
            added[mask].append(contour)
            target = LESION if is_lesion else UNUSED
        if target != UNUSED:
            insort(named[target], contour, key=precedence)
    parts = {t: named[t] if t == LESION else named[t][:1] + added[t] for t in targets.roles}
    uses = {target: contours for target, contours in parts.items() if contours}
    settled = {LESION, *exceptions.values()}
    rivals = {t: named[t][1:] for t in uses if t not in settled and len(named[t]) > 1}
    several = len(found.sources) > 1
    number = own.get("acquisition") or (several and choices.acquisition) or found.acquisition
    source = found.sources[number - 1] if number and number <= len(found.sources) else None
    return Plan(found.number, number, source, found.modality or choices.modality, uses, rivals)
