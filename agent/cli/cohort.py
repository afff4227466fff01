"""`trialsieve cohort`: whom the standing studies screen."""

from pathlib import Path
from typing import Annotated

import typer

from agent.cli.console import print_table, transaction
from model.errors import InputError

app = typer.Typer(name="cohort", help="Add, list and change cohorts.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The cohort's name.")]


@app.command("update", help="Replace a cohort's definition with its next version. The options are those of `add`.")
@app.command("add", help="Add a cohort. With no option that chooses patients, it is everyone.")
def save(
    context: typer.Context,
    name: Name,
    *,
    source: Annotated[str | None, typer.Option(help="A FHIR base URL, a file or a folder. Default: ehr.url.")] = None,
    patients: Annotated[Path | None, typer.Option(help="A file with one FHIR id a line.")] = None,
    mrns: Annotated[Path | None, typer.Option(help="A spreadsheet (CSV or XLSX) of MRNs.")] = None,
    group: Annotated[str, typer.Option(help="The id of a Group on the server.")] = "",
    appointments: Annotated[int | None, typer.Option(help="Those booked in the next N days.", metavar="N")] = None,
    seen_within: Annotated[int | None, typer.Option(help="Only those seen within N months.", metavar="N")] = None,
    admitted: Annotated[bool, typer.Option("--admitted", help="Only those admitted now.")] = False,
) -> None:
    from agent.settings import load_settings
    from agent.store.cohorts import load_cohort, save_cohort, source_name
    from agent.store.tables.studies import CohortRow
    from agent.tables import read_ids, read_mrns
    from fhir_adapters.server.cohort import Cohort
    from fhir_adapters.settings import is_url

    cohort = Cohort(
        ids=tuple(read_ids(patients)) if patients else (),
        mrns=tuple(read_mrns(mrns)) if mrns else (),
        group=group,
        appointment_days=appointments,
        seen_months=seen_within,
        admitted=admitted,
    )
    with transaction() as session:
        if context.info_name == "update":
            earlier_source, _ = load_cohort(session, name)
            source = source or earlier_source
        elif session.get(CohortRow, name):
            raise InputError(f"There is already a cohort {name}. Use `trialsieve cohort update`, or another name.")
        source = source or load_settings().ehr.url
        if not source:
            raise InputError("Say where the charts are, with --source or the setting ehr.url.")
        if not is_url(source) and not Path(source).exists():
            raise InputError(f"There is no file or folder {source}. Check --source.")
        row = save_cohort(session, name, source_name(source), cohort)
    typer.echo(f"The cohort {name} is at version {row.version}: {cohort}.")


@app.command("list")
def list_() -> None:
    """List the cohorts."""
    from agent.store.cohorts import list_cohorts, load_cohort

    with transaction(writes=False) as session:
        rows = [(c.name, c.version, c.state, *load_cohort(session, c.name)) for c in list_cohorts(session)]
    headings = ("Cohort", "Version", "State", "Source", "Patients")
    print_table(headings, rows, if_empty="There are no cohorts. Add one with `trialsieve cohort add`.")


@app.command()
def pause(name: Name) -> None:
    """Stop all runs on a cohort for now, as during work on its EHR."""
    _set_state(name, "paused")


@app.command()
def resume(name: Name) -> None:
    """Allow runs on a paused or closed cohort again."""
    _set_state(name, "active")


@app.command()
def close(name: Name) -> None:
    """End all runs on a cohort."""
    _set_state(name, "closed")


def _set_state(name: str, state: str) -> None:
    from agent.store.cohorts import find_cohort
    from agent.store.tables.studies import State

    with transaction() as session:
        find_cohort(session, name).state = State(state)
    typer.echo(f"The cohort {name} is {state}.")
