"""`trialsieve forget`: removes all that is held on a patient."""

from typing import Annotated

import typer

from agent.cli.console import printable, warn
from model.errors import InputError

app = typer.Typer()

Who = Annotated[str, typer.Argument(help="A FHIR id or an MRN. Patient/ID is never taken for an MRN.")]
Source = Annotated[str | None, typer.Option(help="Only this source's patient. Default: every source's.")]
IsMrn = Annotated[bool, typer.Option("--mrn", help="It is an MRN, and not an id.")]


@app.command()
def forget(
    patient: Who,
    source: Source = None,
    is_mrn: IsMrn = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say whom it would erase.")] = False,
) -> None:
    """Remove a patient's chart, results, decisions and history, and withdraw their subjects. It cannot be undone."""
    from agent.runs.dispatch import advance
    from agent.runs.site import Site
    from agent.runs.start import request_publishing
    from agent.settings import load_settings
    from agent.store import forget as forgetting
    from agent.store.cohorts import source_name
    from agent.store.publishing import failures
    from agent.store.studies import list_studies
    from agent.store.tables.publishing import PublishLockRow

    source = source and source_name(source)
    with Site(load_settings()) as site:
        with site.store.reading() as session:
            person = forgetting.find_person(session, patient, source=source, is_mrn=is_mrn)
        for held in person:
            typer.echo(printable(f"{'It would erase' if dry_run else 'Erasing'} {held}."))
        if not (person if dry_run else forgetting.forget(site.store, patient, source=source, is_mrn=is_mrn)):
            raise InputError("Nothing is held under that id or MRN. Check it, and any --source.")
        if dry_run:
            return
        typer.echo(
            "Forgotten. If a cohort still includes them, the next run reads them again, unless they have refused."
        )
        if person and site.settings.write.url:
            with site.store.writing() as session:
                for study in list_studies(session):
                    if study.last_good_run_at or session.get(PublishLockRow, study.id):
                        request_publishing(session, study.id)
            advance(site)
            with site.store.reading() as session:
                failed = failures(session)
            if failed:
                warn(f"Their subjects may still be on the FHIR server, until a later run reaches it. {failed[0].error}")
                raise typer.Exit(1)
