"""`trialsieve release`: publishes what a run held back."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def release(study_id: Annotated[str, typer.Argument(help="The held study.", metavar="STUDY")]) -> None:
    """Publish a study's changes after a run in which unusually many candidates vanished."""
    from agent.runs import start
    from agent.runs.dispatch import advance
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.store.audit import COMMAND_LINE
    from agent.store.tables.staff import Action

    with Site(load_settings()) as site:
        with site.store.writing() as session:
            changes = start.release(session, study_id)
            COMMAND_LINE.record(session, Action.STUDY, study_id, detail=f"released {changes} changes")
        typer.echo(f"Released for publishing: {changes}.")
        advance(site)
