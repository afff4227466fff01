"""`trialsieve run`: screens the standing studies now."""

import sys
import time
from contextlib import closing
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.console import warn
from agent.cli.screen import conclude
from model.errors import InputError, TrialsieveError

if TYPE_CHECKING:
    from agent.runs.site import Site

app = typer.Typer()

_PROBE_SECONDS = 30
_NO_STUDY = "There is no active study on an active cohort. Add one with `trialsieve study add`."


@app.command()
def run(
    studies: Annotated[list[str] | None, typer.Argument(help="Study ids. Default: all active ones.")] = None,
    as_of: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Only show who would be listed on this other day.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="With a broker, whether to wait for the workers.")] = True,
) -> None:
    """Screen the standing studies: in this process, or on the workers if a broker is set."""
    from agent import clock
    from agent.cli.runs import report
    from agent.runs.check import request_checks
    from agent.runs.dispatch import advance
    from agent.runs.site import Site
    from agent.runs.start import start_runs
    from agent.settings import load_settings
    from agent.store.studies import runnable_studies
    from agent.store.tables.runs import RunRow, RunState

    with Site(load_settings()) as site:
        with site.store.reading() as session:
            chosen = studies or [study.id for study in session.scalars(runnable_studies())]
        if as_of and as_of.date() != site.today():
            _what_if(site, chosen, as_of.date())
            return
        for queue in site.broker.queues() if site.broker else ():  # if the broker is down, no run is started
            if not queue.workers:
                warn(
                    f"No worker takes {queue.name} jobs. The run waits for `celery -A workers worker -Q {queue.name}`."
                )
        if not chosen:
            with site.store.writing() as session:
                request_checks(session, clock.now())  # paused and closed studies have lists too
            advance(site)
            raise InputError(_NO_STUDY)
        with site.store.writing() as session:
            ids = [row.id for row in start_runs(session, chosen, trigger="command")]
        if site.broker and not wait:
            advance(site)
            typer.echo(f"Started run {', '.join(map(str, ids))}. `trialsieve runs` shows how it goes.")
            return
        _follow(site, ids)
        with site.store.reading() as session:
            rows = [session.get_one(RunRow, run_id) for run_id in ids]
            for row in rows:
                report(session, row, site.settings.timezone)
    if any(row.state == RunState.FAILED for row in rows):
        raise typer.Exit(1)
    if any(row.stale or row.incomplete for row in rows):
        raise typer.Exit(3)


def _what_if(site: "Site", study_ids: list[str], as_of: date) -> None:
    from agent.reports.report import Report
    from agent.reports.terminal import write_table
    from agent.runs.once import open_screen
    from agent.runs.what_if import what_if

    if not (requests := what_if(site, study_ids, as_of)):
        raise InputError(_NO_STUDY)
    studies = [study for request in requests for study in request.studies]
    with closing(Report(studies, as_of=as_of, everything=False)) as report:
        for request in requests:
            with open_screen(site, request, warn) as screen:
                for screenings in screen.results():
                    report.add(screenings)
        write_table(report, sys.stdout)
    typer.echo(f"That is who would be listed on {as_of}. No worklist was changed, and nothing was published.")
    conclude(report)


def _follow(site: "Site", run_ids: list[int]) -> None:
    """Shows progress until the runs end. It sits out a restart of the store or the broker, but no long outage."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from agent.runs.broker import BrokerUnavailableError
    from agent.runs.dispatch import advance
    from agent.store.database import StoreFullError, StoreUnavailableError
    from agent.store.site_files import check_room
    from agent.store.tables.runs import RunRow

    console, ended = Console(stderr=True), set()
    down_since: float | None = None
    probed_at = time.monotonic()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bars = {run_id: progress.add_task(f"Run {run_id}", total=None) for run_id in run_ids}

        def look() -> None:
            nonlocal down_since
            with site.store.reading() as session:
                for run_id, bar in bars.items():
                    row = session.get_one(RunRow, run_id)
                    label = f"Run {run_id}: {row.stage}"
                    progress.update(bar, description=label, total=row.patients or None, completed=row.finished)
                    if row.ended_at:
                        ended.add(run_id)
            down_since = None

        while True:
            try:
                advance(site, look)
                if site.broker and time.monotonic() - probed_at >= _PROBE_SECONDS:
                    check_room(site.store)  # workers wait for a full store, and cannot say so through it
                    probed_at = time.monotonic()
                look()
            except StoreFullError:
                raise
            except (StoreUnavailableError, BrokerUnavailableError) as error:
                if down_since is None:
                    down_since = time.monotonic()
                    console.print(f"Waiting. {error}", markup=False)
                if time.monotonic() - down_since >= (patience := site.settings.runs.outage_seconds):
                    raise TrialsieveError(
                        f"Gave up after {patience:.0f} seconds. {error} The next run takes up the work."
                    ) from None
                time.sleep(4)
            if len(ended) == len(run_ids):
                return
            time.sleep(1)
