"""`segjury backup`, `restore`, `verify` and `erase`."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inference.home import home
from reviewapp.cli.imaging import progress_bar
from reviewapp.cli.importing import interruptible
from reviewapp.cli.site import database_errors
from reviewapp.errors import Refusal

if TYPE_CHECKING:
    from reviewapp.operations.backup.encryption import Keys

SHORTEST_PASSPHRASE = 12
_FILE = click.Path(dir_okay=False, path_type=Path)
passphrase_file_option = click.option(
    "--passphrase-file", type=_FILE, help="A file whose first line is the passphrase."
)


@contextmanager
def _existing_site() -> Iterator[None]:
    """With a wrong setting, these commands must not make an empty site and call it sound."""
    from django.db import connection

    from reviewapp import site

    os.umask(0o077)
    site.require_no_restore()
    if not any(home().glob("secrets/*")):
        raise Refusal(f"{home()}: there is no site here. Check SEGJURY_HOME.")
    site.load_django()
    from reviewapp.operations import machines

    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite" and not Path(name).exists():
        raise Refusal(f"{name}: there is no database. Check SEGJURY_DATABASE_URL.")
    with database_errors():
        machines.require_current_schema()
        machines.require_site_keys()
        yield


def _passphrase_from(file: Path | None, confirm: bool = False) -> Callable[[], str]:
    @cache
    def read() -> str:
        if file is None:
            typed = click.prompt(
                "Passphrase", hide_input=True, confirmation_prompt=confirm, err=True
            )
            return str(typed)
        try:
            with file.open(encoding="utf-8-sig") as lines:
                return lines.readline(4096).rstrip("\n")
        except UnicodeDecodeError:
            raise Refusal(f"{file}: save the passphrase as UTF-8 text.") from None

    return read


def _keys_to_encrypt(recipients: Path | None, ask: bool, passphrase_file: Path | None) -> "Keys":
    from reviewapp.operations.backup.encryption import Keys, read_recipients

    if not (ask or passphrase_file):
        return Keys(read_recipients(recipients) if recipients else ())
    if recipients:
        raise Refusal("Give recipients or a passphrase, not both.")
    passphrase = _passphrase_from(passphrase_file, confirm=True)
    if len(passphrase()) < SHORTEST_PASSPHRASE:
        raise Refusal(f"The passphrase needs at least {SHORTEST_PASSPHRASE} characters.")
    return Keys(passphrase=passphrase)


@click.command()
@click.argument("archive", type=_FILE)
@click.option("--recipients-file", type=_FILE, help="Encrypt to the age public keys in this file.")
@click.option("--passphrase", "ask", is_flag=True, help="Encrypt with a passphrase, asked for.")
@passphrase_file_option
def backup(
    archive: Path, recipients_file: Path | None, ask: bool, passphrase_file: Path | None
) -> None:
    """Write the database, files, keys, presets and models to a new archive, while in use."""
    with _existing_site(), interruptible():
        from reviewapp.operations.backup.saving import back_up

        keys = _keys_to_encrypt(recipients_file, ask, passphrase_file)
        with progress_bar("Backing up") as progress:
            made = back_up(path=archive, keys=keys, progress=progress)
    state = "encrypted" if keys.recipients or keys.passphrase else "not encrypted"
    click.echo(f"Wrote {archive}: {archive.stat().st_size / 1e6:,.1f} MB, {state}.")
    click.echo(f"Head of the audit log: {made.head.digest}")
    for folder in made.damaged:
        click.echo(f"{folder} is damaged or missing, and so in the archive too.", err=True)
    sys.exit(bool(made.damaged))


@click.command()
@click.argument("archive", type=_FILE)
@click.option("--identity-file", type=_FILE, help="The age private key that opens the archive.")
@passphrase_file_option
@click.option("--check", is_flag=True, help="Only read all of the archive, and write nothing.")
def restore(
    archive: Path, identity_file: Path | None, passphrase_file: Path | None, check: bool
) -> None:
    """Make a new site from an archive, in SEGJURY_HOME and on SQLite or PostgreSQL."""
    from reviewapp.operations.backup import restoring
    from reviewapp.operations.backup.encryption import Keys, read_identities

    keys = Keys(identities=read_identities(identity_file) if identity_file else ())
    if passphrase_file or sys.stdin.isatty():
        keys.passphrase = _passphrase_from(passphrase_file)
    notices: list[str] = []
    with database_errors(), interruptible(), progress_bar("Reading") as progress:
        if check:
            manifest = restoring.check(path=archive, keys=keys, progress=progress)
        else:
            manifest, notices = restoring.restore(path=archive, keys=keys, progress=progress)
    made = f"made by SegJury {manifest['version']} at {manifest['made_at'][:19]} UTC"
    click.echo(f"{archive} is whole, {made}." if check else f"Restored {home()}, {made}.")
    click.echo(f"Head of the audit log then: {manifest['head']}")
    for notice in notices:
        click.echo(notice, err=True)


@click.command()
@click.option(
    "--head", metavar="HASH", default="", help="An earlier head, which must still be there."
)
def verify(head: str) -> None:
    """Check the audit log's chain, the allocations, the answers and every stored file."""
    with _existing_site(), progress_bar("Checking files") as progress:
        from reviewapp.operations.evidence import verification

        found = verification.verify(earlier_head=head.strip().lower(), progress=progress)
    for problem in found.problems:
        click.echo(problem, err=True)
    counts = found.checked
    click.echo(
        f"Checked: audit entries {found.head.position}, allocation blocks {counts['block']}, "
        f"submissions {counts['submission']}, corrections {counts['correction']}, "
        f"stored folders {counts['folder']}."
    )
    click.echo(f"Head of the audit log: {found.head.digest}")
    click.echo(f"Problems: {len(found.problems)}." if found.problems else "Nothing is wrong.")
    sys.exit(bool(found.problems))


@click.command()
@click.argument("study", type=click.IntRange(1, 2**62), required=False)
@click.argument("case", required=False)
@click.option("--yes", is_flag=True, help="Do not ask.")
def erase(study: int | None, case: str | None, yes: bool) -> None:
    """Erase a withdrawn patient's scan from every study, whoever coordinates it.

    Without a study's number and a case's code, list the reported withdrawals that are undecided.
    """
    with _existing_site():
        from reviewapp.cases.models import Case, case_number
        from reviewapp.operations.erasure import cases

        if study is None:
            waiting = cases.undecided_withdrawals()
            lines = [f"Study {each.study_id} ({each.study}), {each}" for each in waiting]
            click.echo("\n".join(lines) or "No reported withdrawal is undecided.")
            return
        found = Case.objects.filter(study=study, number=case_number(case or ""), erased_at=None)
        if (chosen := found.first()) is None:
            raise Refusal(f"Give the code of a case that study {study} holds, such as C001.")
        for each in cases.erased_with(chosen, None):
            click.echo(f"Study {each.study_id} ({each.study}), {each}")
        if not yes:
            click.confirm("Erase these for good?", abort=True)
        if not cases.erase_case(case=chosen, by=None)[1]:
            raise Refusal("Erased, but traces are still on the disk. A worker will try again.")
    click.echo("Erased. Earlier backups still hold it.")


COMMANDS = [backup, restore, verify, erase]
