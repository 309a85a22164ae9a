"""What one cell of a ratings table may hold. Each parser raises ValueError with the cause."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from reviewapp.stats.tables import SAVE_AS_UTF8

Grade = Literal["none", "minor", "major"]
GRADES: tuple[Grade, ...] = ("none", "minor", "major")

# "None" is not among these: it is a grade.
_EMPTY = dict.fromkeys(["", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—"])
_YES_NO: dict[str, bool | None] = {
    **_EMPTY,
    **dict.fromkeys(["1", "yes", "y", "true", "t"], True),
    **dict.fromkeys(["0", "no", "n", "false", "f"], False),
}
_GRADES: dict[str, Grade | None] = {
    **_EMPTY,
    **{f"{grade}{word}": grade for grade in GRADES for word in ("", " edit", " edits")},
    "no edit": "none",
    "no edits": "none",
}
_WHOLE_NUMBER = re.compile(r"([0-9]+)[.,]0{1,2}")


def tidy(text: str) -> str:
    """The text without stray or invisible spaces, or the apostrophe that marks it as text."""
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise ValueError(f"is not UTF-8 text; {SAVE_AS_UTF8}")
    if not text.isprintable():
        text = "".join(char for char in text if char.isprintable() or char.isspace())
    return " ".join(unicodedata.normalize("NFKC", text).split()).lstrip("' ")


@lru_cache(maxsize=2**15)
def key(text: str) -> str:
    """One spelling for all that mean the same: `Auto.` and `auto`, `1.0` and `1`."""
    folded = tidy(text).casefold().rstrip(". ")
    number = _WHOLE_NUMBER.fullmatch(folded)
    return number[1] if number else folded


def natural(name: str) -> list[str]:
    """A sort key that puts c2 before c10."""
    return [re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name), name]


def name(text: str) -> str:
    if found := key(text):
        return found
    raise ValueError("is empty; every row needs one")


def whole_number(text: str) -> int:
    found = name(text)
    if not re.fullmatch("[0-9]{1,9}", found):
        raise ValueError("is not a whole number; number the rounds 1, 2, …")
    return int(found)


def yes_no(text: str) -> bool | None:
    try:
        return _YES_NO[key(text)]
    except KeyError:
        raise ValueError("is not yes or no; write 1 or 0, or leave it empty") from None


def grade(text: str) -> Grade | None:
    try:
        return _GRADES[key(text)]
    except KeyError:
        raise ValueError("is not a grade; write none, minor or major, or leave it empty") from None
