import gc
import json
from pathlib import Path

import click


@click.command()
@click.argument("ratings", type=click.Path(path_type=Path, readable=False))
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
def analyze(ratings: Path, as_json: bool) -> None:
    """Votes and agreement from a ratings table.

    RATINGS is a CSV file with one row per read and source, and the columns case, reader, round,
    source, preferred (1 or 0) and edits (none, minor or major).
    """
    from reviewapp.stats.ratings import RatingsError, read_ratings

    gc.disable()  # a large table is many small objects and no cycles; collecting only costs time
    click.get_current_context().call_on_close(gc.enable)
    try:
        table = read_ratings(ratings)
    except RatingsError as error:
        raise click.ClickException(str(error)) from error

    # After the file is read, so that a refusal does not wait for SciPy.
    from reviewapp.stats import analysis, layout

    result = analysis.analyze(table)
    if as_json:
        click.echo(json.dumps(result.to_json(), indent=2, allow_nan=False))
        return
    tables = layout.reads_table(result), *layout.vote_tables(result), layout.agreement_table(result)
    click.echo("\n\n".join(map(layout.as_text, tables)))
