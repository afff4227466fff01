"""`trialsieve forget`: removes all that is held on a patient."""

from contextlib import closing
from typing import Annotated

import typer

from model.errors import InputError

app = typer.Typer()


@app.command()
def forget(
    patient: Annotated[str, typer.Argument(help="A FHIR id or an MRN.")],
    source: Annotated[str | None, typer.Option(help="Only this source's patient. Default: every source's.")] = None,
) -> None:
    """Remove a patient's chart, results, decisions and history. It cannot be undone."""
    from agent.settings import load_settings
    from agent.store import forget as forgetting
    from agent.store.cohorts import source_name
    from agent.store.database import open_store

    with closing(open_store(load_settings())) as store:
        if not forgetting.forget(store, patient, source=source and source_name(source)):
            raise InputError("Nothing is held under that id or MRN. Check it, and any --source.")
    typer.echo("Forgotten. If a cohort still includes them, the next run reads them again, unless they are opted out.")
