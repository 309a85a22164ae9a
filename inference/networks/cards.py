"""What a model says of itself, and the checks that a hand-typed card must pass."""

import hashlib
import json
import re
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from inference.errors import ImagingError
from inference.networks.settings import require_known, small_keys

FORMAT = 1
LEUVEN = "leuven-unet"  # the default model's architecture, which has its own way to predict
KINDS = ("network", "onnx", "command")

_SHA256 = re.compile(r"[0-9a-f]{64}")
_TYPES: dict[type, str] = {str: "text", list: "a list in [ ]", dict: "a table in { }"}


@dataclass(frozen=True, kw_only=True)
class Card:
    format: int = FORMAT
    name: str
    kind: Literal["network", "onnx", "command"] = "network"
    modalities: list[str]
    architecture: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    preprocessing: dict[str, Any] = field(default_factory=dict)
    cutoff: float = 0.5
    checksum: str = ""  # SHA-256 of the weights file; `write_model` fills it in
    credit: str = ""
    validation: dict[str, Any] = field(default_factory=dict)
    training_scans: list[str] = field(default_factory=list)  # each a `volume.fingerprint`

    @property
    def version(self) -> str:
        """SHA-256 of all that decides a mask: the same weights with another cutoff are another."""
        parts = self.kind, self.checksum, self.architecture, self.options, self.preprocessing
        text = json.dumps([*parts, self.cutoff], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    @property
    def spacing_mm(self) -> float:
        """Only for the architecture `LEUVEN`, like `window`."""
        return float(self.preprocessing["spacing_mm"])

    @property
    def window(self) -> list[int]:
        """The voxels predicted at once, along right, anterior and superior."""
        return list(self.preprocessing["window"])

    def require_modality(self, modality: str) -> None:
        if modality not in self.modalities:
            listed = " and ".join(self.modalities)
            raise ImagingError(
                f"the model {self.name} is for {listed}, and this scan is {modality}"
            )


def parse_card(content: bytes, **defaults: Any) -> Card:
    """`defaults` stand for the keys that the text leaves out."""
    given = {**defaults, **_json_object(content)}
    if given.get("format", FORMAT) != FORMAT:
        raise ImagingError(f"the card's format is not {FORMAT}: it may need a newer SegJury")
    blank = Card(name="", modalities=[])
    if isinstance(given.get("modalities"), str):
        given["modalities"] = [given["modalities"]]
    for key, value in given.items():
        require_known(key, (each.name for each in fields(Card)), "key in the card")
        wanted = type(getattr(blank, key))
        if wanted in _TYPES and not isinstance(value, wanted):
            raise ImagingError(f"the card's {key} must be {_TYPES[wanted]}")
    # PowerShell, for one, writes a checksum in capitals.
    given |= {
        key: given[key].lower() for key in ("kind", "architecture", "checksum") if key in given
    }
    card = replace(blank, **given)
    card = replace(card, modalities=sorted({str(m).strip().upper() for m in card.modalities}))
    _check(card)
    return card


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        given = json.loads(content, object_pairs_hook=small_keys)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise ImagingError(f"the card is not JSON: {error.msg.lower()} at {where}") from None
    except ImagingError:
        raise
    except (ValueError, RecursionError):
        raise ImagingError("the card is not JSON in UTF-8") from None
    if not isinstance(given, dict):
        raise ImagingError(f"the card must be {_TYPES[dict]}")
    return given


def _check(card: Card) -> None:
    require_known(card.kind, KINDS, "kind of model")
    if not card.modalities or not set(card.modalities) <= {"CT", "MR"}:
        raise ImagingError('the card must list its modalities: ["CT"], ["MR"] or ["CT", "MR"]')
    if not isinstance(card.cutoff, float) or not 0 < card.cutoff < 1:
        raise ImagingError("the card's cutoff must be a number between 0 and 1, such as 0.5")
    if not all(isinstance(scan, str) and _SHA256.fullmatch(scan) for scan in card.training_scans):
        raise ImagingError("each of the card's training_scans must be 64 hexadecimal digits")
    if not (card.name + card.credit + card.architecture).isprintable():
        raise ImagingError("the card's name, credit and architecture must each be one plain line")
    if card.architecture == LEUVEN:
        match card.preprocessing:
            case {"spacing_mm": int() | float(), "window": [int(), int(), int()]}:
                return
        raise ImagingError(f"the preprocessing of a {LEUVEN} needs its spacing_mm and window")
