"""`segjury train`."""

import click

COMMANDS: list[click.Command] = []
