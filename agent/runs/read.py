"""The read step: the site's language model answers listed patients' open criteria, best patients first.

Whatever the server does, the step ends well, and the run's warnings say what was not read.
"""

import time
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date, timedelta

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from agent import clock
from agent.language_model.approval import Approved, approved
from agent.language_model.tally import Tally
from agent.runs import jobs
from agent.runs.jobs import Job, add_job, finishing, holding
from agent.runs.members import warn
from agent.runs.site import Run, Site
from agent.store import answers
from agent.store.history import studies_of
from agent.store.patients import load_chart
from agent.store.results import LISTED
from agent.store.studies import study_version
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ResultRow
from agent.store.tables.runs import Step
from model.errors import InputError
from model.learned.language_model.task import Use


def request_reading(site: Site, session: Session, run_id: int) -> None:
    """A site that reads no charts puts nothing on the queue, so it needs no worker for it."""
    if site.settings.language_model.reads_charts:
        add_job(session, Step.READ, run_id, blocked=True)


def read(site: Site, job: Job) -> None:
    run, tally, began = site.run(job), job.work.tally or Tally(), job.work.since or clock.now()
    settings = site.settings.language_model
    try:
        model = _reading_model(site)
    except InputError as error:
        with finishing(site.store, job) as session:
            warn(session, run.id, [str(error)])
        return
    deadline = began + timedelta(minutes=settings.minutes_per_run)
    seconds = min(jobs.SLICE_SECONDS, (deadline - clock.now()).total_seconds())
    unread = _read_for(site, job, run, model, tally, until=time.monotonic() + seconds)
    with finishing(site.store, job) as session:
        if unread and clock.now() < deadline and tally.may_go_on(settings.requests_per_run):
            add_job(session, Step.READ, run.id, replace(job.work, tally=tally, since=began))
        else:
            warn(session, run.id, tally.warnings(unread=unread))


def withdraw_answers(site: Site, study_id: str) -> None:
    """Those of a model that has since been switched off or replaced, or that has failed its check."""
    identity = ""
    with suppress(InputError):
        identity = _reading_model(site).identity
    with site.store.reading() as session:
        keys = answers.answered_by_others(session, study_id, identity)
    for key in keys:
        with site.store.writing() as session:
            answers.withdraw(session, study_id, key)


def _reading_model(site: Site) -> Approved:
    if not site.settings.language_model.reads_charts:
        raise InputError("No language model read charts: language_model.reads_charts is not set for the read worker.")
    return approved(site.store, site.settings.language_model, Use.READING)


def _read_for(site: Site, job: Job, run: Run, model: Approved, tally: Tally, *, until: float) -> int:
    """Returns how many results are still to be read."""
    from agent.language_model.reader import Reader

    with site.store.reading() as session:
        due, unread = _due(session, run, model), 0
    if not due:
        return 0
    with closing(Reader(model, site.screener(), tally, has_time=lambda: time.monotonic() < until)) as reader:
        for done, (study_id, key, has_answers) in enumerate(due):
            if time.monotonic() >= until:
                return unread + len(due) - done
            if not (reader.may_ask or has_answers):
                unread += 1
                continue
            with site.store.reading() as session:
                row, chart = session.get(ResultRow, (study_id, key)), load_chart(session, key)
                if not (row and chart and row.outcome.listed and (kept := answers.load(row))):
                    continue
                study = study_version(session, study_id, row.study_version).study
            result = reader.read(kept.screening, study, chart, kept.answers, today=run.as_of)
            again = None if result.is_cut_short else _next_reading(run.as_of, has_failures=result.has_failures)
            with holding(site.store, job) as (session, _):
                kept = replace(kept, answers=result.answers)
                answers.save(session, row, kept, result.screening, by=model.identity, due=again)
            unread += result.is_cut_short
    return unread


def _due(session: Session, run: Run, model: Approved) -> list[tuple[str, int, bool]]:
    """Each pair, and whether answers are kept for it."""
    is_due = or_(
        ResultRow.answered_by != model.identity, ResultRow.answers_due.is_(None), ResultRow.answers_due <= run.as_of
    )
    query = (
        select(ResultRow.study_id, ResultRow.patient_key, ResultRow.answers.is_not(None))
        .join(PatientRow, PatientRow.key == ResultRow.patient_key)
        .where(ResultRow.study_id.in_(studies_of(session, run.id)), ResultRow.outcome.in_(LISTED), is_due)
        .where(ResultRow.chart_digest == PatientRow.chart_digest)
        .order_by(ResultRow.score.desc(), ResultRow.patient_key, ResultRow.study_id)
    )
    return list(session.execute(query))


def _next_reading(today: date, *, has_failures: bool) -> date:
    """A prompt gives the month, so an answer about a time limit is renewed when the month ends."""
    return today + timedelta(days=1) if has_failures else (today.replace(day=1) + timedelta(days=31)).replace(day=1)
