"""The commands that run the site: `demo`, `serve`, `worker` and `health`."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewapp.errors import Refusal
from reviewapp.jobs.registry import QUEUES

if TYPE_CHECKING:
    from reviewapp.accounts.models import User
    from reviewapp.cli.processes import Site
    from reviewapp.studies.models import Study

PEM_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
port_option = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)


@contextmanager
def database_errors() -> Iterator[None]:
    from django.db import OperationalError

    try:
        yield
    except OperationalError as error:
        raise click.ClickException(f"The database: {str(error).splitlines()[0]}") from error


def prepare() -> None:
    """For every command that uses the database."""
    from reviewapp.site import prepare_site

    with database_errors():
        prepare_site()
        from reviewapp.operations.machines import require_site_files, require_site_keys

        require_site_keys()
        require_site_files()


def _prepare_to_serve() -> None:
    prepare()
    from reviewapp.operations.machines import found_site

    with database_errors():
        found_site()


def _prepare_to_work() -> None:
    """Beside a broker a worker is one machine of many: it makes no key, and migrates nothing."""
    if not os.environ.get("SEGJURY_BROKER_URL"):
        _prepare_to_serve()
        return
    from inference.home import home
    from reviewapp.site import SECRETS, create_home, load_django, read_secret

    if not all(map(read_secret, SECRETS)):
        raise Refusal(f"{home() / 'secrets'}: copy this folder from the web app's machine.")
    os.umask(0o077)
    create_home()
    load_django()
    from reviewapp.operations.machines import join_site

    with database_errors():
        join_site()


def _log_as_json() -> None:
    os.environ["SEGJURY_LOG_FORMAT"] = os.environ.get("SEGJURY_LOG_FORMAT") or "json"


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
    _log_as_json()
    _prepare_to_serve()
    from reviewapp.cli.listening import Listener
    from reviewapp.cli.processes import running_site
    from reviewapp.cli.upkeep import in_step
    from reviewapp.studies.people import invite_first_operator

    listener = Listener(port, host, certificate, key, web_processes)
    with in_step(), running_site(listener, () if no_workers else QUEUES) as site:
        click.echo(f"SegJury is at {listener.address}/")
        if secret := invite_first_operator():
            click.echo(f"Create the first account at {listener.address}/join/{secret}/")
        while True:
            site.watch(1)


@click.command()
@click.option("--queue", type=click.Choice(QUEUES), default=QUEUES[0], show_default=True)
def worker(queue: str) -> None:
    """Run a worker alone. The interactive queue serves the editor's tools."""
    _log_as_json()
    _prepare_to_work()
    from reviewapp.cli.upkeep import in_step
    from reviewapp.jobs.worker import work

    with in_step():
        work(queue)


@click.command()
@port_option
@click.option("--queue", type=click.Choice(QUEUES), help="Ask about this machine's worker instead.")
def health(port: int, queue: str | None) -> None:
    """Succeed if the web app on this machine answers, or its worker is alive."""
    if queue is None:
        from reviewapp.cli.listening import Listener

        if (status := Listener(port).health()) != 200:
            raise Refusal(f"Port {port}: /health answered {status or 'nothing'}.")
        return
    from reviewapp.site import load_django

    load_django()
    from reviewapp.jobs.presence import alive

    with database_errors():
        if not alive().filter(queue=queue, name__startswith=f"{socket.gethostname()}:").exists():
            raise Refusal(f"No {queue} worker on this machine has shown a sign of life.")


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
    _prepare_to_serve()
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


COMMANDS = [demo, serve, worker, health]
