"""`trialsieve study`: the standing studies."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.console import local, print_table, printable, transaction, warn
from model.errors import InputError

if TYPE_CHECKING:
    from agent.runs.site import Site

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
    from agent.store.audit import COMMAND_LINE
    from agent.store.cohorts import list_cohorts
    from agent.store.studies import add_study
    from agent.store.tables.staff import Action
    from agent.studies.read import read_studies, warnings_about

    studies = read_studies(*locations, registry_url=load_settings().registry_url)
    with transaction() as session:
        names = [cohort] if cohort else [row.name for row in list_cohorts(session)]
        if len(names) != 1:
            raise InputError("Say whom to screen with --cohort. `trialsieve cohort add` makes one.")
        for study in studies:
            add_study(session, study, cohort=names[0], schedule=schedule, author=COMMAND_LINE.name)
            COMMAND_LINE.record(session, Action.STUDY, study.id, detail="added")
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
    effective: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The day from which it holds. Default: today.")
    ] = None,
    cohort: Annotated[str | None, typer.Option(help="Whom to screen.")] = None,
    schedule: Annotated[str | None, typer.Option(help=f"{SCHEDULE_HELP} '' ends it.")] = None,
) -> None:
    """Amend a study and rescreen it, or change its cohort or schedule. Unchanged criteria keep staff's work."""
    from agent.runs.study_changes import amend
    from agent.settings import load_settings
    from agent.store import studies
    from agent.store.audit import COMMAND_LINE
    from agent.store.cohorts import find_cohort
    from agent.store.tables.staff import Action
    from agent.studies.read import as_amendment, read_studies, warnings_about
    from model.plan.amendment import amended, changes
    from model.plan.compile import compile_plan

    if location is None and (effective or (cohort is None and schedule is None)):
        raise InputError("Say what to change: give a study file, --cohort or --schedule.")
    found = read_studies(location, registry_url=load_settings().registry_url) if location else []
    given = [study for study in found if study.id == study_id or len(found) == 1]
    if found and not given:
        raise InputError(f"{location} holds several studies, and none is {study_id}. Give that study's own file.")
    with _changing() as site:
        day, vocabulary = effective.date() if effective else site.today(), site.vocabulary()
        with site.store.writing() as session:
            row = studies.find_study(session, study_id, lock=True)
            new = old = studies.study_version(session, study_id).study
            if cohort is not None:
                row.cohort = find_cohort(session, cohort).name
                COMMAND_LINE.record(session, Action.STUDY, study_id, detail=f"cohort {row.cohort}")
            if schedule is not None:
                studies.set_schedule(row, schedule)
                COMMAND_LINE.record(session, Action.STUDY, study_id, detail=f"schedule {schedule or 'none'}")
            if given:
                wording = as_amendment(old, given[0], name=location or "")
                amend(session, COMMAND_LINE, wording, effective_on=day, today=site.today())
                new = amended(old, wording)
        warn(*warnings_about([new] if given else []))
        for change in changes(compile_plan(old, vocabulary), compile_plan(new, vocabulary)) if given else ():
            about = " ".join(str(each) for each in (change.what.capitalize(), change.section, change.number) if each)
            typer.echo(printable(f"{about}: {' → '.join(filter(None, (change.before, change.after)))}"))
        later = f" The amendment takes effect on {day}." if day > site.today() else ""
        typer.echo(f"{row.id} is at version {row.version}.{later}")


@app.command()
def withdraw(study_id: Id) -> None:
    """Take back an amendment that has not yet taken effect."""
    from agent.runs.study_changes import withdraw_amendment
    from agent.store.audit import COMMAND_LINE

    with transaction() as session:
        if not withdraw_amendment(session, COMMAND_LINE, study_id):
            raise InputError(f"No amendment of {study_id} is waiting, so there is nothing to withdraw.")
    typer.echo(f"The amendment of {study_id} is withdrawn.")


@app.command("sign-off")
def sign_off(study_id: Id, by: Annotated[str, typer.Option(help="Who checked the plan.")]) -> None:
    """Record that someone has checked a study's whole plan, as `study show` prints it, and rescreen."""
    from agent.runs.study_changes import save_version
    from agent.store.audit import COMMAND_LINE
    from agent.store.studies import study_version
    from model.plan.editing import signed_off

    if not (by.strip() and by.isprintable()):
        raise InputError("Give --by the name of whoever checked the plan.")
    with _changing() as site:
        vocabulary = site.vocabulary()
        with site.store.writing() as session:
            latest = study_version(session, study_id)
            signed = signed_off(latest.study, vocabulary, by=by.strip(), on=site.today())
            row = save_version(session, COMMAND_LINE, signed, f"signed off by {by.strip()}", after=latest.number)
        typer.echo(f"{row.id} is signed off, at version {row.version}.")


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


@app.command()
def delete(study_id: Id) -> None:
    """Remove a study that was added by mistake. Once it is worked on or published, it can only be closed."""
    from agent.store.audit import COMMAND_LINE
    from agent.store.study_deletion import delete_study

    with transaction() as session:
        delete_study(session, COMMAND_LINE, study_id)
    typer.echo(f"{study_id} is deleted.")


def _set_state(study_id: str, state: str) -> None:
    from agent.runs.study_changes import change_state
    from agent.store.audit import COMMAND_LINE
    from agent.store.tables.studies import State

    with _changing() as site:
        with site.store.writing() as session:
            change_state(session, COMMAND_LINE, study_id, State(state))
        typer.echo(f"{study_id} is {state}.")


@contextmanager
def _changing() -> Iterator["Site"]:
    """Afterwards, it gets done whatever screening and publishing the change has asked for."""
    from agent.runs.dispatch import advance
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.store.history import recent_runs

    with Site(load_settings()) as site:
        with site.store.reading() as session:
            before = [run.id for run in recent_runs(session, limit=1)]
        yield site
        with site.store.reading() as session:
            started = [run.id for run in recent_runs(session, limit=1) if run.id not in before]
        if started:
            typer.echo(f"Screening again, as run {started[0]}. `trialsieve runs` shows how it goes.")
        if started or site.settings.write.url:
            advance(site)
