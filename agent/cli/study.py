"""`trialsieve study`: the standing studies."""

from dataclasses import replace
from typing import Annotated

import typer

from agent.cli.console import local, print_table, transaction, warn
from model.errors import InputError

app = typer.Typer(name="study", help="Add, list and change standing studies.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(help="The study's id.", metavar="STUDY")]
LOCATION_HELP = "A study file, a folder of them, or an NCT id."
SCHEDULE_HELP = "When to rescreen, as in cron and in the site's time zone, such as '30 2 * * 1-5'."


@app.command()
def add(
    locations: Annotated[list[str], typer.Argument(help=LOCATION_HELP, metavar="LOCATION...")],
    cohort: Annotated[str | None, typer.Option(help="Whom to screen. Needless if there is only one cohort.")] = None,
    schedule: Annotated[str, typer.Option(help=SCHEDULE_HELP)] = "",
) -> None:
    """Add standing studies."""
    from agent.settings import load_settings
    from agent.store.cohorts import list_cohorts
    from agent.store.studies import add_study
    from agent.studies.read import read_studies, warnings_about

    studies = read_studies(*locations, registry_url=load_settings().registry_url)
    with transaction() as session:
        names = [cohort] if cohort else [row.name for row in list_cohorts(session)]
        if len(names) != 1:
            raise InputError("Say whom to screen with --cohort. `trialsieve cohort add` makes one.")
        for study in studies:
            add_study(session, study, cohort=names[0], schedule=schedule)
    warn(*warnings_about(studies))
    for study in studies:
        typer.echo(f"Added {study.id}, with {len(study.criteria)} criteria, on the cohort {names[0]}.")


@app.command("list")
def list_() -> None:
    """List the standing studies."""
    from agent.settings import load_settings
    from agent.store.results import count_listed
    from agent.store.studies import list_studies

    zone = load_settings().timezone
    with transaction(writes=False) as session:
        listed = count_listed(session)
        rows = [
            (
                *(s.id, s.version, f"{s.state}, held" if s.held else s.state, s.cohort, s.schedule),
                *(listed.get(s.id, 0), local(s.last_good_run_at, zone), s.title),
            )
            for s in list_studies(session)
        ]
    headings = ("Study", "Version", "State", "Cohort", "Schedule", "Listed", "Last good run", "Title")
    print_table(headings, rows, if_empty="There are no studies. Add one with `trialsieve study add`.")


@app.command()
def show(
    study: Annotated[str, typer.Argument(help=f"A standing study's id. Or: {LOCATION_HELP}")],
    grammar: Annotated[
        bool, typer.Option("--grammar", help="Say which of the grammar's rules made each draft.")
    ] = False,
) -> None:
    """Print a study's plan: its population, its arms and each criterion's rule. Save it to edit it as a study file."""
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.store.studies import study_version
    from agent.store.tables.studies import StudyRow
    from agent.studies.printed import print_plan
    from agent.studies.read import read_studies, warnings_about
    from model.plan.compile import compile_plan

    with Site(load_settings()) as site:
        with site.store.reading() as session:
            stored = [study_version(session, study).study] if session.get(StudyRow, study) else []
        studies = stored or read_studies(study, registry_url=site.settings.registry_url)
        plans = [compile_plan(each, site.vocabulary()) for each in studies]
    warn(*warnings_about(studies), *(problem for plan in plans for problem in plan.problems))
    typer.echo("---\n".join(print_plan(plan, with_fired=grammar) for plan in plans), nl=False)


@app.command()
def update(
    study_id: Id,
    location: Annotated[str | None, typer.Argument(help="The new wording: a study file or an NCT id.")] = None,
    cohort: Annotated[str | None, typer.Option(help="Whom to screen.")] = None,
    schedule: Annotated[str | None, typer.Option(help=f"{SCHEDULE_HELP} '' ends it.")] = None,
) -> None:
    """Change a study's wording, cohort or schedule. Staff's corrections stay on criteria that are unchanged."""
    from agent.settings import load_settings
    from agent.store import studies
    from agent.store.cohorts import find_cohort
    from agent.studies.read import read_studies

    if location is None and cohort is None and schedule is None:
        raise InputError("Say what to change: give a study file, --cohort or --schedule.")
    found = read_studies(location, registry_url=load_settings().registry_url) if location else []
    amended = [study for study in found if study.id == study_id or len(found) == 1]
    if found and not amended:
        raise InputError(f"{location} holds several studies, and none is {study_id}. Give that study's own file.")
    with transaction() as session:
        row = studies.find_study(session, study_id, lock=True)
        for study in amended:
            studies.amend_study(session, replace(study, id=study_id))
        if cohort is not None:
            row.cohort = find_cohort(session, cohort).name
        if schedule is not None:
            studies.set_schedule(row, schedule)
    typer.echo(f"{row.id} is at version {row.version}.")


@app.command()
def pause(study_id: Id) -> None:
    """Stop screening for a study for now. Its list stays."""
    _set_state(study_id, "paused")


@app.command()
def resume(study_id: Id) -> None:
    """Screen for a paused or closed study again."""
    _set_state(study_id, "active")


@app.command()
def close(study_id: Id) -> None:
    """End screening for a study. Its results and staff's decisions are kept."""
    _set_state(study_id, "closed")


def _set_state(study_id: str, state: str) -> None:
    from agent.runs.dispatch import advance
    from agent.runs.site import Site
    from agent.runs.start import request_publishing
    from agent.settings import load_settings
    from agent.store.studies import find_study, set_state
    from agent.store.tables.studies import State

    with Site(load_settings()) as site:
        with site.store.writing() as session:
            set_state(find_study(session, study_id, lock=True), State(state))
            request_publishing(session, study_id)
        typer.echo(f"{study_id} is {state}.")
        if site.settings.write.url:
            advance(site)
