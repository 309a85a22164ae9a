"""Which model a network arm runs. The web server reads only the cards, and its workers the rest."""

from dataclasses import dataclass

from inference.networks.folders import DEFAULT_MODEL, usable_cards
from reviewapp.errors import Refusal
from reviewapp.studies.models import Arm

HIDDEN = "(not shown)"


@dataclass(frozen=True)
class Offer:
    """What a coordinator may know of a model: never its command or its folder."""

    name: str
    kind: str
    modalities: list[str]
    credit: str = ""
    version: str = ""
    training_scans: int = 0

    @property
    def default(self) -> bool:
        return self.name == DEFAULT_MODEL


def offers() -> list[Offer]:
    """The default comes first, even before its first use has fetched it."""
    found = {DEFAULT_MODEL: Offer(DEFAULT_MODEL, "network", ["CT", "MR"])}
    for card in usable_cards():
        facts = card.kind, card.modalities, card.credit, card.version, len(card.training_scans)
        found[card.name] = Offer(card.name, *facts)
    return list(found.values())


def network_for(arms: list[Arm], model: str) -> Arm:
    """The study's arm that runs this model, or else a new one, unsaved and not compared."""
    stored = "" if model == DEFAULT_MODEL else model
    for arm in arms:
        if arm.source == Arm.Source.NETWORK and arm.model == stored:
            return arm
    versions = {offer.name: offer.version for offer in offers()}
    if model not in versions:
        raise Refusal(f"There is no model “{model}”. Choose one of: {', '.join(versions)}.")
    return Arm(
        name=hidden_name(stored),
        source=Arm.Source.NETWORK,
        model=stored,
        model_version=versions[model],
        by_machine=True,
        compared=False,
    )


def only_model(arms: list[Arm]) -> str:
    """What a level set refines if it is told nothing."""
    models = [arm.model or DEFAULT_MODEL for arm in arms if arm.source == Arm.Source.NETWORK]
    if len(models) > 1:
        raise Refusal("This study has several networks. Give the level set a model or a base.")
    return models[0] if models else DEFAULT_MODEL


def hidden_name(model: str) -> str:
    """For a network that only feeds a level set."""
    return " ".join(filter(None, ("network", model, HIDDEN)))
