"""A report has thousands of cells, which a template's loops take ten times as long to write."""

from html import escape

from django import template
from django.utils.safestring import SafeString

from reviewapp.stats.document import Table

register = template.Library()


@register.simple_tag
def table_rows(table: Table, stage: str) -> SafeString:
    """Once the study is unblinded, a row that stands for a case links to it."""
    rows = []
    for case, row in table.linked_rows:
        heading, *cells = map(escape, row)
        if case and stage == "unblinded":
            heading = f'<a href="cases/{escape(case)}/">{heading}</a>'
        data = "".join(f"<td>{cell}</td>" for cell in cells)
        rows.append(f'<tr><th scope="row">{heading}</th>{data}</tr>')
    return SafeString("\n".join(rows))
