"""A document as a PDF. Its text reaches typst as data, so none of it is ever read as markup."""

import json
from pathlib import Path

import typst

from reviewapp.stats.analysis import plain
from reviewapp.stats.document import Document

_TEMPLATE = Path(__file__).with_name("document.typ")


def typeset(document: Document) -> bytes:
    pictures = {name: figure.render("svg").decode() for name, figure in document.figures.items()}
    data = json.dumps({**plain(document), "pictures": pictures}, ensure_ascii=False)
    return typst.compile(_TEMPLATE, sys_inputs={"document": data})
