"""The `trialsieve` command: its subcommands, and how errors end it."""

import io
import sys
from typing import Annotated

import typer

from agent.cli import (
    candidates,
    cohort,
    dead_letters,
    demo,
    doctor,
    evaluate,
    explain,
    forget,
    health,
    keys,
    language_model,
    metrics,
    migrate,
    models,
    refusal,
    release,
    run,
    runs,
    scheduler,
    screen,
    serve,
    study,
    token,
    train,
    user,
    vocabulary,
)
from agent.operating.garbage import collect_seldom
from agent.operating.logs import tidy_terminal_logs
from model.errors import InputError, TrialsieveError

app = typer.Typer(
    help="Screen a hospital's charts for its clinical studies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which hold patient data
)
for command in (
    *(demo, screen, keys, doctor, vocabulary),
    *(study, cohort, run, runs, candidates, explain, release, refusal, forget),
    *(serve, user, token),
    *(scheduler, migrate, health, metrics, dead_letters),
    *(models, language_model, train, evaluate),
):
    app.add_typer(command.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"Trialsieve {version('trialsieve')}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # redirected output otherwise has the locale's, which may lack "≥"


def main() -> None:
    collect_seldom()
    tidy_terminal_logs()
    try:
        app()
    except TrialsieveError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
