"""What is scored: a model, or a mask that each case folder holds already."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import inference
from inference.errors import ImagingError
from inference.evaluation.cases import LabelledCase
from inference.networks.cards import Card
from inference.networks.default_model import find_model
from inference.networks.folders import DEFAULT_MODEL, read_card, read_weights, require_allowed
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

    def trained_on(self, fingerprint: str) -> bool:
        return bool(self.card and fingerprint in self.card.training_scans)


def find_entrants(models: Sequence[str], stored: str | None = None) -> list[Entrant]:
    """With neither, the default model. Folders of one name are told apart by their paths."""
    given = list(models) or ([] if stored else [DEFAULT_MODEL])
    folders = [find_model(each) for each in given]
    names = Counter(folder.name for folder in folders)
    entrants = []
    for typed, folder in zip(given, folders, strict=True):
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
