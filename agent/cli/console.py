"""Output for the commands that read the store. What they print is never taken as markup."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, TypeVar

import typer

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

T = TypeVar("T")


@contextmanager
def transaction(*, writes: bool = True) -> Iterator["Session"]:
    from contextlib import closing

    from agent.settings import load_settings
    from agent.store.database import open_store

    with closing(open_store(load_settings())) as store, store.writing() if writes else store.reading() as session:
        yield session


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, if_empty: str) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable("" if cell is None else str(cell))) for cell in row))
    if table.row_count:
        console = Console()
        Console(width=None if console.is_terminal else 1000).print(table)
    else:
        typer.echo(if_empty)


def printable(text: str) -> str:
    """A chart's text could hold a terminal's escape codes."""
    return "".join(character if character.isprintable() else " " for character in text)


def local(moment: datetime | None, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}" if moment else ""


def warn(*warnings: str) -> None:
    for warning in filter(None, warnings):
        typer.echo(f"Warning: {printable(warning)}", err=True)


def progress(items: Iterable[T], doing: str, *, total: int) -> Iterable[T]:
    """With a bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, doing, total=total, console=console, transient=True, disable=not console.is_terminal)
