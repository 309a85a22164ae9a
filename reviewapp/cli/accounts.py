"""The commands for an operator who cannot sign in."""

import click

COMMANDS: list[click.Command] = []
