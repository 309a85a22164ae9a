"""What is scored: a model, or a mask that each case folder holds already."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import inference
from inference.cases.checking import Case, patients
from inference.cases.files import LabelledCase
from inference.errors import ImagingError
from inference.networks.cards import Card
from inference.networks.default_model import find_model
from inference.networks.folders import CARD, DEFAULT_MODEL, read_card, read_weights, require_allowed
from inference.volume import Volume


@dataclass(frozen=True)
class Entrant:
    name: str
    folder: Path | None = None
    card: Card | None = None

    def mask(self, case: LabelledCase, blamed: Path) -> Volume:
        if not self.folder:
            assert case.start
            return case.start
        try:
            return inference.segment(case.image, self.folder, case.modality)
        except ImagingError as error:
            raise ImagingError(f"with {self.name}, {error.cause}", blamed) from error

    def trained_on(self, cases: Sequence[Case]) -> list[Case]:
        """Those that trained it, with their patients' other scans."""
        learned = set(self.card.training_scans if self.card else ())
        known = (own for own in patients(cases) if any(c.fingerprint in learned for c in own))
        return [case for own in known for case in own]


def require_modality(entrants: Sequence[Entrant], case: LabelledCase) -> None:
    for entrant in entrants:
        if entrant.card:
            entrant.card.require_modality(case.modality)


def find_entrants(models: Sequence[str], stored: str | None = None) -> list[Entrant]:
    """With neither, the default model. Folders of one name are told apart by their paths."""
    given = [each for typed in models or [DEFAULT_MODEL] * (not stored) for each in _models(typed)]
    names = Counter(folder.name for _, folder in given)
    entrants = []
    for typed, folder in given:
        card = read_card(folder)
        require_allowed(card, folder)
        if card.kind != "command":
            read_weights(folder, card)
        entrants.append(Entrant(folder.name if names[folder.name] == 1 else typed, folder, card))
    entrants += [Entrant(stored)] if stored else []
    for name, count in Counter(entrant.name for entrant in entrants).items():
        if count > 1:
            raise ImagingError(f"{name} is given twice")
    return entrants


def _models(typed: str) -> list[tuple[str, Path]]:
    """The model, or each finished model of a grid's folder."""
    folder = find_model(typed)
    inner = [] if (folder / CARD).exists() else sorted(folder.glob(f"[!.]*/{CARD}"))
    found = [(str(Path(typed, card.parent.name)), card.parent) for card in inner]
    return found or [(typed, folder)]
