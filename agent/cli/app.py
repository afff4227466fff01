"""The `trialsieve` command: its subcommands, and how errors end it."""

import importlib
import pkgutil
import sys

import typer

import agent.cli
from model.errors import InputError, TrialsieveError

app = typer.Typer(
    help="Screen a hospital's charts for its clinical studies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which hold patient data
)
for found in pkgutil.iter_modules(agent.cli.__path__):
    if found.name != "app" and hasattr(module := importlib.import_module(f"agent.cli.{found.name}"), "app"):
        app.add_typer(module.app)


def main() -> None:
    try:
        app()
    except TrialsieveError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
