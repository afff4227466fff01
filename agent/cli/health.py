"""`trialsieve health`: a check for monitors and containers."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def health(
    heartbeat: Annotated[bool, typer.Option("--heartbeat", help="Also check this home's worker or scheduler.")] = False,
) -> None:
    """Check the store and the broker. The exit status is 1 if either fails."""
    from agent.health import check_broker, check_heartbeat, check_store
    from agent.settings import load_settings

    settings = load_settings()
    for check in (check_store, check_broker, *([check_heartbeat] if heartbeat else [])):
        typer.echo(check(settings))
