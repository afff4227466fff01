"""`trialsieve metrics`: the Prometheus metrics, once."""

from contextlib import closing

import typer

app = typer.Typer()


@app.command()
def metrics() -> None:
    """Print the metrics in Prometheus's text format. The scheduler serves the same over HTTP."""
    from prometheus_client import generate_latest

    from agent.operating.metrics import make_registry
    from agent.settings import load_settings
    from agent.store.database import open_store

    with closing(open_store(load_settings())) as store:
        typer.echo(generate_latest(make_registry(store)), nl=False)
