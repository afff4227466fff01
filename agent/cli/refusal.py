"""`trialsieve refusal`: what keeps a patient off every list."""

from typing import TYPE_CHECKING

import typer

from agent.cli.console import local, print_table, transaction
from agent.cli.forget import IsMrn, Source, Who
from model.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from agent.store.tables.people import RefusalRow

app = typer.Typer(name="refusal", help="Show or lift what keeps a patient off the lists.", no_args_is_help=True)


@app.command()
def show(patient: Who, source: Source = None, is_mrn: IsMrn = False) -> None:
    """Show each refusal, restriction or death that stands, and the record that showed it."""
    from agent.settings import load_settings

    zone = load_settings().timezone
    with transaction(writes=False) as session:
        _, grounds = _find(session, patient, source, is_mrn)
        rows = [(row.reason, row.record, local(row.noted_at, zone)) for row in grounds]
    print_table(("Reason", "Record", "First read"), rows, if_empty="Nothing stands against this patient.")


@app.command()
def lift(patient: Who, source: Source = None, is_mrn: IsMrn = False) -> None:
    """Drop what stands against a patient, when its record has been removed. One that is still there returns."""
    from agent.store.audit import COMMAND_LINE
    from agent.store.tables.staff import Action

    with transaction() as session:
        keys, grounds = _find(session, patient, source, is_mrn)
        if not grounds:
            raise InputError("Nothing stands against this patient, so there is nothing to lift.")
        for row in grounds:
            session.delete(row)
        COMMAND_LINE.record(session, Action.LIFT, patients=keys)
    typer.echo(f"Lifted: {len(grounds)}. The next run reads the patient again, and honours whatever it finds.")


def _find(session: "Session", patient: str, source: str | None, is_mrn: bool) -> "tuple[list[int], list[RefusalRow]]":
    from agent.store.cohorts import source_name
    from agent.store.forget import find_person
    from agent.store.patients import keys_of
    from agent.store.refusals import grounds_against

    person = find_person(session, patient, source=source and source_name(source), is_mrn=is_mrn)
    if not person:
        raise InputError("Nothing is held under that id or MRN. Check it, and any --source.")
    keys = [key for held in person for key in keys_of(session, held.source, held.ids).values()]
    grounds = (row for held in person for row in grounds_against(session, held.source, held.ids))
    return keys, list(dict.fromkeys(grounds))
