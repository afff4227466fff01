"""`trialsieve runs`: the history of runs, and what one of them changed."""

from collections import Counter
from datetime import tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.console import local, print_table, transaction
from model.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from agent.store.tables.runs import RunRow

app = typer.Typer()


@app.command()
def runs(
    run_id: Annotated[int | None, typer.Argument(help="Show who is new in this run, who dropped out, and why.")] = None,
    study: Annotated[str | None, typer.Option(help="Only this study's runs.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many runs to list.")] = 20,
) -> None:
    """Show the history of runs, with their failures."""
    from agent.settings import load_settings
    from agent.store.history import count_changes, recent_runs
    from agent.store.tables.runs import RunRow

    zone = load_settings().timezone
    with transaction(writes=False) as session:
        if run_id is not None:
            if (run := session.get(RunRow, run_id)) is None or run.cohort is None:
                raise InputError(f"There is no run {run_id}. `trialsieve runs` lists them.")
            report(session, run, zone, most=None)
            return
        rows = [
            (
                *(r.id, local(r.started_at, zone), r.trigger, r.cohort, r.state, f"{r.finished}/{r.patients}"),
                *(r.evaluated, *count_changes(session, r.id, study), r.stale, r.error),
            )
            for r in recent_runs(session, study, limit=limit)
        ]
    headings = (
        "Run",
        "Started",
        "By",
        "Cohort",
        "State",
        "Patients",
        "Evaluated",
        "New",
        "Dropped",
        "Stale",
        "Failure",
    )
    print_table(headings, rows, if_empty="There have been no runs. Start one with `trialsieve run`.")


def report(session: "Session", run: "RunRow", zone: tzinfo, *, most: int | None = 30) -> None:
    from agent.store.history import changes_of, count_changes, dead_letters, studies_of
    from agent.store.studies import find_study

    new, dropped = count_changes(session, run.id)
    typer.echo(
        f"Run {run.id} of {local(run.started_at, zone)}, on {run.cohort} version {run.cohort_version}: {run.state}.\n"
        f"Patients: {run.patients}. Evaluated: {run.evaluated}. New: {new}. Dropped out: {dropped}. "
        f"Stale: {run.stale}. Read in part: {run.incomplete}."
    )
    if run.charts_of_run:
        typer.echo(f"It took the charts that run {run.charts_of_run} read. The next run reads them again.")
    changes = changes_of(session, run.id)
    rows = [
        (c.study_id, p.fhir_id, "new" if c.listed else "dropped out", c.cause, c.summary) for c, p in changes[:most]
    ]
    print_table(("Study", "Patient", "Change", "Cause", "Reason"), rows, if_empty="No list changed.")
    if len(rows) < len(changes):
        typer.echo(f"`trialsieve runs {run.id}` shows all {len(changes)}.")
    for warning in run.warnings.splitlines():
        typer.echo(f"Warning: {warning}")
    failures = Counter(letter.error for letter in dead_letters(session, run.id))
    for error in failures or filter(None, [run.error]):
        typer.echo(f"Failed: {error}")
    if failures:
        typer.echo(f"Jobs given up: {failures.total()}. `trialsieve dead-letters replay` tries them again.")
    for study in (find_study(session, study_id) for study_id in studies_of(session, run.id)):
        if study.held:
            typer.echo(f"Held: {study.held} If that is right, run `trialsieve release {study.id}`.")
