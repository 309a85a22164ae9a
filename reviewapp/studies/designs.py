"""The two published designs, as the starting point of a study."""

from dataclasses import dataclass
from typing import Any

from reviewapp.studies.models import Arm, Question, Round, Specialty, Study

Kind, Scope, AskedIn = Question.Kind, Question.Scope, Question.AskedIn

STANDARD = (
    "Include lesions, vessels and the adjoining bile ducts. Leave out the gallbladder. "
    "Draw the vena cava on one more slice cranially."
)


def option(value: str, label: str, meaning: str = "") -> dict[str, str]:
    return {"value": value, "label": label, "help": meaning}


YES_OR_NO = [option("yes", "Yes"), option("no", "No")]

_PREFERRED = {
    "key": "preferred",
    "text": "Which contour do you prefer?",
    "kind": Kind.CONTOUR,
    "scope": Scope.CASE,
    "options": [option("none", "No preference")],
}
_EDITS = {
    "key": "edits",
    "text": "Edits needed",
    "kind": Kind.CHOICE,
    "scope": Scope.CONTOUR,
    "options": [
        option("none", "None", "Usable as it is."),
        option("minor", "Minor", "Up to 4 slices to edit."),
        option("major", "Major", "5 or more slices, or an important part missed."),
    ],
}
_READY = {
    "key": "ready",
    "text": "Ready for surgical planning?",
    "help": "Complete, and usable without correction once vessels and lesions are separated. "
    "A lesion that is even partly missed means no.",
    "kind": Kind.YES_NO,
    "scope": Scope.CONTOUR,
    "options": YES_OR_NO,
}
_VERDICT = {
    **_READY,
    "kind": Kind.CHOICE,
    "options": [*YES_OR_NO, option("cannot_agree", "Cannot agree")],
}
_FLAGS = {
    "key": "flags",
    "text": "Slices that need edits",
    "kind": Kind.SLICES,
    "scope": Scope.CONTOUR,
    "required": False,
}
_PINS = {
    "key": "pins",
    "text": "Pins",
    "kind": Kind.PINS,
    "scope": Scope.CASE,
    "required": False,
    "options": [
        option("leak", "Leak into a neighbour"),
        option("missed_lesion", "Missed lesion"),
        option("missed_liver", "Missed liver"),
        option("other", "Other"),
    ],
}
_COMMENT = {
    "key": "comment",
    "text": "Comment",
    "kind": Kind.TEXT,
    "scope": Scope.CASE,
    "required": False,
}
_UNREADABLE = {**_COMMENT, "key": "unreadable", "text": "Why can this case not be read?"}
_MACHINE = {
    "key": "machine",
    "text": "Which contour is the machine's?",
    "help": "A person drew the other. Guess if you cannot tell.",
    "kind": Kind.CONTOUR,
    "scope": Scope.CASE,
}

QUESTIONS: dict[str, list[dict[str, Any]]] = {
    AskedIn.INDIVIDUAL: [_PREFERRED, _EDITS, _FLAGS, _READY, _PINS, _COMMENT, _UNREADABLE],
    AskedIn.PANEL: [_VERDICT, _PINS, _COMMENT, _UNREADABLE],
    AskedIn.GUESS: [_MACHINE],
}

MANUAL = {"name": "manual", "source": Arm.Source.UPLOADED}
NETWORK = {"name": "network", "source": Arm.Source.NETWORK}
LEVEL_SET = {"name": "network + level set", "source": Arm.Source.LEVEL_SET}


@dataclass(frozen=True)
class Design:
    arms: list[dict[str, Any]]
    first_round: str
    required_specialties: list[str]


DESIGNS: dict[str, Design] = {
    Study.Design.PREFERENCE: Design([MANUAL, NETWORK], Round.Kind.INDIVIDUAL, []),
    Study.Design.PANEL: Design(
        [NETWORK, LEVEL_SET], Round.Kind.PANEL, [Specialty.RADIOLOGIST, Specialty.SURGEON]
    ),
}
