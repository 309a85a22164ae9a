"""The `segjury` command. Each subcommand imports what it needs only when it runs."""

from typing import Any

import click

from inference.errors import ImagingError
from reviewapp.cli import accounts, analyze, evaluate, imaging, importing, keeping, site, training
from reviewapp.errors import Refusal


class OneLineErrors(click.Group):
    """Bad input and unusable files end in one line and a non-zero exit, not a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ImagingError, Refusal) as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}") from error


@click.group(cls=OneLineErrors, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="segjury")
def main() -> None:
    """Blinded clinical review of liver segmentations."""


for command in (
    *site.COMMANDS,
    *accounts.COMMANDS,
    *keeping.COMMANDS,
    *imaging.COMMANDS,
    *training.COMMANDS,
    evaluate.evaluate,
    importing.import_cases,
    analyze.analyze,
):
    main.add_command(command)
