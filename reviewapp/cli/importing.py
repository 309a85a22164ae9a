"""`segjury import`. It does the workers' part itself, so it needs no running server."""

import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reviewapp.cli.imaging import progress_bar
from reviewapp.cli.site import prepare
from reviewapp.errors import Refusal

if TYPE_CHECKING:
    from reviewapp.imports.table import Table
    from reviewapp.imports.workspace import Workspace
    from reviewapp.studies.models import Study

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("import")
@click.argument("study")
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--map",
    "rule",
    multiple=True,
    metavar="NAME=TARGET",
    help="Send a structure to an uploaded arm, `reference` or `lesion`. NAME= leaves it out, and "
    "NAME=+ARM adds it to that arm's mask.",
)
@click.option("--acquisition", type=click.IntRange(1), help="Where a series holds several.")
@click.option("--sheet", type=_FILE, help="Groups and contour authors, as CSV or XLSX.")
@click.option("--group", default="", help="For cases that have no other.")
@click.option("--author", default="", help="Who drew the contours, unless the sheet says.")
@click.option("--modality", type=click.Choice(["CT", "MR"], case_sensitive=False))
@click.option("--practice", is_flag=True, help="The cases come first and do not count.")
@click.option("--links", type=_FILE, help="A new CSV file for the list of codes and patients.")
@click.option("--dry-run", is_flag=True, help="Show what would be done, and add nothing.")
def import_cases(study: str, path: Path, links: Path | None, dry_run: bool, **options: Any) -> None:
    """Add the cases in a folder or zip to STUDY, a study's number or name.

    Without --links, the list that links the study codes to the patients goes to standard output.
    """
    path.stat()
    if links and (links.exists() or not links.parent.is_dir()):
        raise Refusal(f"{links}: the list needs a new file in a folder that exists.")
    prepare()
    from reviewapp.imports.workspace import Workspace

    chosen, space = _study(study), Workspace.create()
    try:
        with interruptible():
            table = _checked(chosen, space, path, options)
            failures = _report(table, verbose=dry_run)
            if not dry_run:
                failures += _add(table, links)
    finally:
        space.delete()
    sys.exit(bool(failures))


@contextmanager
def interruptible() -> Iterator[None]:
    """`kill` and a lost terminal act as Ctrl-C, so that the command can clear up."""
    ends = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    fatal = [each for each in ends if signal.getsignal(each) == signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)


def _study(name: str) -> "Study":
    from reviewapp.studies.access import BLINDED, TOO_LATE
    from reviewapp.studies.models import Study

    studies = list(Study.objects.order_by("pk"))
    found = [each for each in studies if str(each.pk) == name]
    found = found or [each for each in studies if each.name.casefold() == name.casefold()]
    if len(found) != 1:
        listed = "; ".join(f"{each.pk}, {each.name}" for each in found or studies) or "none yet"
        raise Refusal(f"No one study has the number or name “{name}”. The studies: {listed}.")
    if found[0].stage not in BLINDED:
        raise Refusal(TOO_LATE[found[0].stage])
    return found[0]


def _checked(study: "Study", space: "Workspace", path: Path, options: dict[str, Any]) -> "Table":
    from reviewapp.imports import checking, finding, naming, plans, services, shapes, sheets
    from reviewapp.imports.table import Table, rule_of

    targets, pairs = (
        naming.Targets.of(study),
        [text.rpartition("=") for text in options.pop("rule")],
    )
    if not all(name for name, _, _ in pairs):
        raise Refusal("--map takes NAME=TARGET, such as Leber=manual.")
    texts = shapes.ImportChoices(data={key: options[key] for key in ("group", "author")})
    if not texts.is_valid():
        raise Refusal("A group has at most 60 characters, and an author 150.")
    rule = services.ruled({}, [{"name": n, "target": t} for n, _, t in pairs], targets)
    lines = sheets.read_sheet(options["sheet"], targets) if options["sheet"] else []
    options |= {"sheet": list(map(asdict, lines)), "modality": options["modality"] or ""}
    plans.Choices(rule, **options | texts.validated_data).write(space)
    with progress_bar("Sorting") as progress:
        finding.find_cases(space, targets.roles, progress, path.resolve())
    table = Table(study, space)
    if unknown := set(rule) - {
        key for line in rule_of(table) for key in plans.rule_keys(line.name)
    }:
        click.echo(f"{path}: no structure is called {', '.join(sorted(unknown))}", err=True)
    with progress_bar("Checking") as progress:
        checking.check_cases(space, targets, progress)
    return table


def _report(table: "Table", verbose: bool) -> int:
    """Print the rule, and a line for each problem. Returns how many things cannot be used."""
    from reviewapp.imports.records import asides_in
    from reviewapp.imports.table import CHOOSE, REFUSED, rule_of

    failures = rows = 0
    for line in rule_of(table):
        if line.target or verbose:
            click.echo(f"“{line.name}” → {line.target or 'not used'} ({line.cases}×)", err=True)
    for aside in asides_in(table.space):
        for name in aside.names if aside.damaged else ():
            click.echo(f"{name}: set aside: {aside.reason}", err=True)
        if untold := aside.count - len(aside.names) * aside.damaged:
            click.echo(f"Set aside, {untold}×: {aside.reason}", err=True)
        failures += aside.damaged
    for row in table.rows():
        rows, failures = rows + 1, failures + (row.verdict == REFUSED)
        listed = "; ".join(f"{n}: {each.summary}" for n, each in enumerate(row.found.sources, 1))
        problems = [f"{p} Give --acquisition: {listed}" if p == CHOOSE else p for p in row.problems]
        lines = [f"not imported. {problem}" for problem in problems]
        lines += [f"warning: {warning}" for warning in row.warnings]
        for text in [row.verdict.replace("_", " ")] * (verbose or not row.include) + lines:
            click.echo(f"{row.found.name}: {text}", err=True)
    if not rows:
        raise Refusal("No CT or MR scan was found.")
    return failures


def _add(table: "Table", links: Path | None) -> int:
    from reviewapp.audit import services as audit
    from reviewapp.imports import adding, outcomes, sheets
    from reviewapp.imports.table import COMPLETES, KNOWN, NEW, REFUSED

    expected = {row.found.number for row in table.rows() if row.verdict == REFUSED}
    unmatched = set(sheets.apply_sheet(study=table.study, by=None, lines=table.sheet)[1])
    with links.open("xb") if links else nullcontext(sys.stdout.buffer) as file:
        try:
            with progress_bar("Adding") as progress:
                adding.add_cases(table, None, progress)
        finally:  # also after Ctrl-C: the cases added so far must not lose their link
            file.write(outcomes.linking_list(outcomes.outcomes_in(table.space)))
            audit.record(None, "linking list downloaded", table.study.pk)
    counts: Counter[str] = Counter()
    for outcome in outcomes.outcomes_in(table.space):
        counts[outcome.verdict] += 1
        if outcome.verdict == REFUSED and outcome.number not in expected:
            click.echo(f"{outcome.name}: not imported. {outcome.note}", err=True)
    for number in sorted(unmatched - table.sheet_rows_used):
        click.echo(f"Row {number} of the sheet names no case.", err=True)
    summary = f"Added {counts[NEW]}, completed {counts[COMPLETES]}, there already {counts[KNOWN]}"
    click.echo(f"{summary}, refused {counts[REFUSED]}.", err=True)
    return counts[REFUSED]
