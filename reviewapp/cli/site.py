"""The commands that run the site: `demo`, `serve` and `worker`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewapp.jobs.registry import QUEUES

if TYPE_CHECKING:
    from reviewapp.accounts.models import User
    from reviewapp.cli.processes import Site
    from reviewapp.studies.models import Study

PEM_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
port_option = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)


def prepare() -> None:
    from django.db import OperationalError

    from reviewapp.site import prepare_site

    try:
        prepare_site()
    except OperationalError as error:
        raise click.ClickException(f"The database: {str(error).splitlines()[0]}") from error


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The IP address to listen on. Beyond loopback it needs TLS, or SEGJURY_PROXY.",
)
@port_option
@click.option("--certificate", type=PEM_FILE, help="The TLS certificate and its chain, as PEM.")
@click.option("--key", type=PEM_FILE, help="The certificate's private key, as PEM.")
@click.option("--web-processes", type=click.IntRange(1, 64), default=1, show_default=True)
@click.option(
    "--no-workers", is_flag=True, help="The web app alone: `segjury worker` does the jobs."
)
def serve(
    host: str,
    port: int,
    certificate: Path | None,
    key: Path | None,
    web_processes: int,
    no_workers: bool,
) -> None:
    """Run the web app and its workers."""
    prepare()
    from reviewapp.cli.listening import Listener
    from reviewapp.cli.processes import running_site
    from reviewapp.studies.people import invite_first_operator

    listener = Listener(port, host, certificate, key, web_processes)
    with running_site(listener, () if no_workers else QUEUES) as site:
        click.echo(f"SegJury is at {listener.address}/")
        if secret := invite_first_operator():
            click.echo(f"Create the first account at {listener.address}/join/{secret}/")
        while True:
            site.watch(1)


@click.command()
@click.option("--queue", type=click.Choice(QUEUES), default=QUEUES[0], show_default=True)
def worker(queue: str) -> None:
    """Run a worker alone. The interactive queue serves the editor's tools."""
    prepare()
    from reviewapp.jobs.worker import work

    work(queue)


@click.command()
@click.option(
    "--cases",
    "root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of case folders. Without it, synthetic phantoms are made.",
)
@port_option
def demo(root: Path | None, port: int) -> None:
    """Run a ready study, with a coordinator and three readers."""
    prepare()
    from reviewapp.cli.listening import Listener
    from reviewapp.cli.processes import running_site
    from reviewapp.coordination import demo as demos

    study, sign_ins = demos.prepare(root)
    with running_site(Listener(port)) as site:
        click.echo(f"SegJury is at {site.listener.address}/\n")
        for each in sign_ins:
            password = each.password or "(changed by its owner)"
            click.echo(f"  {each.user.name:<12} {each.user.username:<17} {password}")
        click.echo("\nPress Ctrl-C to stop. The same command goes on where it stopped.")
        if study.stage == study.Stage.DRAFT:
            names = {}
            for name, outcome in demos.load_cases(study, sign_ins[0].user, root):
                if isinstance(outcome, str):
                    click.echo(f"{name}: {outcome}", err=True)
                else:
                    names[outcome.code] = name
            _open_when_ready(site, study, sign_ins[0].user, names)
        while True:
            site.watch(1)


def _open_when_ready(site: "Site", study: "Study", by: "User", names: dict[str, str]) -> None:
    from tqdm import tqdm

    from reviewapp.cases.status import WORKING, case_statuses
    from reviewapp.coordination.stages import open_study
    from reviewapp.errors import Refusal

    told: set[str] = set()
    with tqdm(total=100, desc="Preparing cases", bar_format="{l_bar}{bar}| {elapsed}") as bar:
        while True:
            statuses = case_statuses(study)
            for status in statuses:
                code = status.case.code
                for line in {
                    f"{names.get(code, '')} ({code}): {p}" for p in status.problems
                } - told:
                    told.add(line)
                    bar.write(line, file=sys.stderr)
            left = sum(1 - status.progress for status in statuses if status.state == WORKING)
            bar.update(int(100 * (1 - left / max(len(statuses), 1))) - bar.n)
            if not any(status.state == WORKING for status in statuses):
                break
            site.watch(0.5)
    try:
        open_study(study=study, by=by)
        click.echo("The study is open: the readers can start.")
    except Refusal as refusal:
        click.echo(f"The coordinator's page shows what to do next. {refusal}")


COMMANDS = [demo, serve, worker]
