"""The manual's pages, and the examples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, *languages):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    return [code for language, code in fenced if language in languages]


def lines(page, program="segjury"):
    """The shell examples that start with this program, after any variables."""
    joined = "\n".join(blocks(page, "sh", "")).replace("\\\n", " ")
    return re.findall(rf"^(?:\w+=\S+ )*{program} .*", joined, re.M)
