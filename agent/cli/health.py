"""`trialsieve health`: a check for monitors and containers."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def health(
    heartbeat: Annotated[
        bool, typer.Option("--heartbeat", help="Check this home's worker or scheduler, not the runs.")
    ] = False,
) -> None:
    """Check the store, its disk, the broker and the latest runs. The exit status is 1 if any fails."""
    from agent.operating.health import check_broker, check_heartbeat, check_runs, check_store
    from agent.settings import load_settings

    settings = load_settings()
    for check in (check_store, check_broker, check_heartbeat if heartbeat else check_runs):
        typer.echo(check(settings))
