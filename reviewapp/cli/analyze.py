import gc
import json
from pathlib import Path

import click

from reviewapp.stats.errors import RatingsError


@click.command()
@click.argument("ratings", type=click.Path(path_type=Path, readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
@click.option("--report", "pdf", type=Path, metavar="OUT.pdf", help="Also write a PDF report.")
@click.option("--test", default="", metavar="SOURCE", help="The source under test.")
@click.option("--reference", default="", metavar="SOURCE", help="The source it is compared with.")
@click.option(
    "--margin",
    type=float,
    metavar="SHARE",
    help="Non-inferiority margin for usable cases, such as 0.1. Needs --test.",
)
def analyze(
    ratings: Path, as_json: bool, pdf: Path | None, test: str, reference: str, margin: float | None
) -> None:
    """Votes, tests and agreement from a ratings table.

    RATINGS is a CSV or XLSX file with one row per read and source, and the columns case, reader,
    round, source, preferred (1 or 0) and edits (none, minor or major). Without --test and
    --reference, sources are compared as a study's export says, or else in alphabetical order.
    """
    from reviewapp.stats.cells import key
    from reviewapp.stats.ratings import read_ratings

    gc.disable()  # a large table is many small objects and no cycles; collecting only costs time
    click.get_current_context().call_on_close(gc.enable)
    try:
        table = read_ratings(ratings)
        for name in filter(None, (test, reference)):
            if key(name) not in table.sources:
                sources = ", ".join(table.sources.values())
                raise RatingsError(f"{ratings}: has no source {name!r}, only {sources}")
        if not (test or reference):
            test, reference = table.planned.test, table.planned.reference
            margin = table.planned.margin if margin is None else margin
        if margin is not None and not test:
            raise RatingsError("--margin needs --test, to say which source may be the worse")
        if pdf and pdf.exists() and pdf.samefile(ratings):
            raise RatingsError(f"{pdf}: the report would overwrite the ratings")

        # After the file is read, so that a refusal does not wait for SciPy.
        from reviewapp.stats.protocol import Comparison
        from reviewapp.stats.report import build_report
        from reviewapp.stats.study import StudyData

        report = build_report(StudyData(table, comparison=Comparison(test, reference, margin)))
        if pdf:
            pdf.write_bytes(report.to_pdf())
    except RatingsError as error:
        raise click.ClickException(str(error)) from error
    except OSError as error:
        raise click.ClickException(f"{error.filename or pdf}: {error.strerror}") from error
    click.echo(
        json.dumps(report.to_json(), indent=2, allow_nan=False) if as_json else report.to_text()
    )
