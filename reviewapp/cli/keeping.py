"""`segjury backup`, `restore` and `verify`."""

import click

COMMANDS: list[click.Command] = []
