"""`trialsieve cohort`: whom the standing studies screen."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from agent.cli.console import print_table, transaction
from model.errors import InputError

app = typer.Typer(name="cohort", help="Add, list and change cohorts.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The cohort's name.")]


@app.command("update", help="Change what the options name in a cohort, and keep the rest. They are those of `add`.")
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
    everyone: Annotated[bool, typer.Option("--everyone", help="Everyone, in place of a list or a Group.")] = False,
    seen_within: Annotated[
        int | None, typer.Option(help="Only those seen within N months. 0 ends that.", metavar="N", min=0)
    ] = None,
    admitted: Annotated[bool | None, typer.Option(help="Only those admitted now.", show_default=False)] = None,
    same_source: Annotated[
        bool | None,
        typer.Option(
            "--same-source/--other-source",
            help="Whether a new --source has the same patients under the same ids. Default: some are compared.",
            show_default=False,
        ),
    ] = None,
) -> None:
    from agent.files.tables import read_ids, read_mrns
    from agent.operating.moves import has_moved
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.store.cohorts import load_cohort, save_cohort, source_name
    from agent.store.sources import move_source, source_of
    from agent.store.tables.studies import CohortRow
    from fhir_adapters.server.cohort import Cohort
    from fhir_adapters.settings import is_url

    chosen = Cohort(
        ids=tuple(read_ids(patients)) if patients else (),
        mrns=tuple(read_mrns(mrns)) if mrns else (),
        group=group,
        appointment_days=appointments,
    )
    if everyone and chosen != Cohort():
        raise InputError("A cohort is either --everyone or a choice of patients. Give one of the two.")
    with Site(load_settings()) as site:
        with site.store.reading() as session:
            was_at, earlier = load_cohort(session, name) if context.info_name == "update" else ("", Cohort())
            if not was_at and session.get(CohortRow, name) is not None:
                raise InputError(f"There is already a cohort {name}. Use `trialsieve cohort update`, or another name.")
            known_as = source_of(session, was_at)
        cohort = replace(
            chosen if everyone or chosen != Cohort() else earlier,
            seen_months=earlier.seen_months if seen_within is None else seen_within or None,
            admitted=earlier.admitted if admitted is None else admitted,
        )
        if not (source := source or was_at or site.settings.ehr.url):
            raise InputError("Say where the charts are, with --source or the setting ehr.url.")
        if not is_url(source) and not Path(source).exists():
            raise InputError(f"There is no file or folder {source}. Check --source.")
        address = source_name(source)
        is_new_address = was_at not in ("", address)
        if same_source is not None and not is_new_address:
            raise InputError("--same-source and --other-source go with `cohort update` and a new --source.")
        moved = is_new_address and has_moved(site, known_as, address, said=same_source)
        with site.store.writing() as session:
            if moved:
                move_source(session, known_as, address)
            row = save_cohort(session, name, address, cohort)
    typer.echo(f"The cohort {name} is at version {row.version}: {cohort}.")
    if moved:
        typer.echo("It is the same source at a new address, so its patients keep their decisions and subjects.")
    elif is_new_address:
        typer.echo("It is another source, so its patients are new. The earlier ones leave the lists at the next run.")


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
