"""What a report is made of. A page, a terminal and a PDF each only arrange these parts."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from reviewapp.stats.charts import Chart, describe

_WIDTH = 100


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: str = field(default="paragraph", init=False)


@dataclass(frozen=True)
class Table:
    """The first cell of a row is its heading. A table without rows says why in its note.

    Where the rows stand for cases, `cases` names each row's case.
    """

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""
    cases: tuple[str, ...] = field(default=(), repr=False)
    kind: str = field(default="table", init=False)

    @property
    def linked_rows(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each row's case, or an empty string, and its cells."""
        return list(zip(self.cases or [""] * len(self.rows), self.rows, strict=True))


@dataclass(frozen=True)
class Figure:
    """Nothing is drawn until `render` is called."""

    name: str
    title: str
    note: str
    chart: Chart = field(repr=False)
    kind: str = field(default="figure", init=False)

    @property
    def description(self) -> str:
        """For someone who cannot see it."""
        return f"{self.title}. {describe(self.chart)}"

    def render(self, format: Literal["svg", "png"], stamp: str = "") -> bytes:
        """`stamp` is printed under it, for what must not be lost when it leaves the report."""
        from reviewapp.stats.drawing import draw  # a page of tables does not wait for matplotlib

        return draw(self.chart, format, stamp)


Block = Paragraph | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Document:
    """`warnings` must be seen with the `lead`, which gives the primary result."""

    title: str
    subtitle: str
    lead: str
    warnings: tuple[str, ...]
    sections: tuple[Section, ...]
    appendix: tuple[Section, ...]

    @property
    def figures(self) -> dict[str, Figure]:
        blocks = (block for part in (*self.sections, *self.appendix) for block in part.blocks)
        return {block.name: block for block in blocks if isinstance(block, Figure)}

    def to_pdf(self) -> bytes:
        from reviewapp.stats.pdf import typeset

        return typeset(self)

    def to_text(self) -> str:
        """For a terminal, without the figures."""
        return "\n\n".join(self._texts())

    def _texts(self) -> Iterator[str]:
        yield from (textwrap.fill(text, _WIDTH) for text in (self.lead, *self.warnings))
        for prefix, sections in (("", self.sections), ("Appendix: ", self.appendix)):
            for section in sections:
                yield f"{prefix}{section.title}\n{'=' * len(prefix + section.title)}"
                for block in section.blocks:
                    if isinstance(block, Table):
                        yield as_text(block)
                    elif isinstance(block, Paragraph):
                        yield textwrap.fill(block.text, _WIDTH)


def section(title: str, *blocks: Block | str | None) -> tuple[Section, ...]:
    """The section, or nothing if it would be empty. A string is a paragraph."""
    kept = tuple(Paragraph(b) if isinstance(b, str) else b for b in blocks if b)
    return (Section(title, kept),) if kept else ()


def filled(table: Table) -> Table | None:
    return table if table.rows else None


def as_text(table: Table) -> str:
    """The table in aligned columns, for a terminal."""
    widths = [max(map(len, column)) for column in zip(table.columns, *table.rows, strict=True)]
    grid = [table.columns, ["-" * width for width in widths], *table.rows] if table.rows else []
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
    return "\n".join([table.title, "", *lines, *textwrap.wrap(table.note, _WIDTH)])
