"""`trialsieve migrate`: sets the store up, or brings it to this release."""

import typer

app = typer.Typer()


@app.command()
def migrate() -> None:
    """Create or upgrade the store's tables. SQLite needs no such step."""
    from agent.settings import load_settings
    from agent.store.database import open_store

    open_store(load_settings(), migrate=True).close()
    typer.echo("The store is up to date.")
