"""Starts each study's run on its schedule, and keeps unfinished work moving.

Which times have had their run is kept in the store, and is moved on in the transaction that starts the run. So after
downtime, however long, there is one run, and any number of schedulers start it once.
"""

import logging
from datetime import UTC, timedelta

from apscheduler.schedulers.blocking import BlockingScheduler
from sqlalchemy import select

from agent import clock
from agent.operating.cron import next_time
from agent.operating.health import beat
from agent.runs.check import request_checks
from agent.runs.dispatch import advance
from agent.runs.site import Site
from agent.runs.start import publish_what_is_ready, request_publishing, start_runs
from agent.runs.study_changes import apply_due_amendments
from agent.store.studies import runnable_studies
from agent.store.tables.results import OutboxRow
from agent.store.tables.runs import SCHEDULE, RunRow, RunState, RunStudyRow
from agent.store.tables.studies import State, StudyRow

log = logging.getLogger(__name__)


def make_scheduler(site: Site) -> BlockingScheduler:
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns at each tick while a run is under way here
    scheduler = BlockingScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    settings, at_once = site.settings.scheduler, {"next_run_time": clock.now()}
    scheduler.add_job(beat, "interval", [site.settings], seconds=settings.tick_seconds, **at_once)
    scheduler.add_job(start_due_runs, "interval", [site], seconds=settings.tick_seconds, **at_once)
    scheduler.add_job(advance, "interval", [site], seconds=settings.tick_seconds, **at_once)
    scheduler.add_job(exchange_statuses, "interval", [site], minutes=settings.status_minutes)
    scheduler.add_job(check_refusals, "interval", [site], minutes=settings.status_minutes, **at_once)
    return scheduler


def start_due_runs(site: Site) -> list[RunRow]:
    """A study that is still in a run waits for its end, so that slow runs do not pile up."""
    now, zone = clock.now(), site.settings.timezone
    scheduled = runnable_studies().where(StudyRow.schedule != "")
    with site.store.writing() as session:
        apply_due_amendments(session, site.today())
    with site.store.writing() as session:
        studies = session.scalars(scheduled.with_for_update(of=StudyRow, key_share=True)).all()
        busy = set(session.scalars(select(RunStudyRow.study_id).join(RunRow).where(RunRow.state == RunState.RUNNING)))
        due = [s for s in studies if s.id not in busy and next_time(s.schedule, s.scheduled_through, zone) <= now]
        for study in due:
            study.scheduled_through = now
        runs = start_runs(session, [study.id for study in due], trigger=SCHEDULE)
    for run in runs:
        log.info("Run started", extra={"facts": {"run": run.id}})
    return runs


def check_refusals(site: Site) -> None:
    """Nobody stays on a list for more than a day unchecked, though no run reads them."""
    with site.store.writing() as session:
        request_checks(session, clock.now() - timedelta(hours=25))  # a nightly run comes first


def exchange_statuses(site: Site) -> None:
    """Brings back statuses that were changed on the FHIR server, and sends whatever an earlier failure left."""
    if site.settings.write.url:
        published = select(StudyRow.id).where(
            StudyRow.state != State.CLOSED, StudyRow.id.in_(select(OutboxRow.study_id))
        )
        with site.store.writing() as session:
            for study_id in session.scalars(published).all():
                request_publishing(session, study_id)
            publish_what_is_ready(session)
