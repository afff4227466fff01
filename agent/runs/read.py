"""The read step: the site's language model answers listed patients' open criteria, best patients first.

Whatever the server does, the step ends well, and the run's warnings say what was not read.
"""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from agent import clock
from agent.language_model.approval import Approved, approved
from agent.language_model.tally import Tally
from agent.runs import jobs
from agent.runs.jobs import Job, add_job, finishing, holding
from agent.runs.members import warn
from agent.runs.site import Run, Site
from agent.store import answers
from agent.store.answers import Answered
from agent.store.history import studies_of
from agent.store.patients import load_chart
from agent.store.results import LISTED
from agent.store.studies import study_version
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ResultRow, ScreeningRow
from agent.store.tables.runs import MemberRow, Step
from model.errors import InputError
from model.learned.language_model.task import Use
from model.study import Study

_Due = tuple[str | int, int, bool]  # a study's id or a wording's key, the patient's key, and whether answers are kept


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


def reading_identity(site: Site) -> str:
    """Of the model whose answers count; empty if none may read charts."""
    try:
        return _reading_model(site).identity
    except InputError:
        return ""


def withdraw_answers(site: Site, study_id: str) -> None:
    """Those of a model that has since been switched off or replaced, or that has failed its check."""
    identity = reading_identity(site)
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
        due: Sequence[_Due] = _due_in_screen(session, run, model) if run.request else _due(session, run, model)
    unread = 0
    if not due:
        return 0
    with closing(Reader(model, site.screener(), tally, has_time=lambda: time.monotonic() < until)) as reader:
        for done, (study_key, key, has_answers) in enumerate(due):
            if time.monotonic() >= until:
                return unread + len(due) - done
            if not (reader.may_ask or has_answers):
                unread += 1
                continue
            with site.store.reading() as session:
                found, chart = _result(session, run, study_key, key), load_chart(session, key)
                if not (found and chart and (kept := answers.load(found[0]))):
                    continue
            row, study = found
            result = reader.read(kept.screening, study, chart, kept.answers, today=run.as_of)
            is_unfinished = result.is_cut_short or (result.has_failures and run.request)
            again = None if is_unfinished else _next_reading(run.as_of, has_failures=result.has_failures)
            with holding(site.store, job) as (session, _):
                kept = replace(kept, answers=result.answers)
                answers.save(session, row, kept, result.screening, by=model.identity, due=again)
            unread += result.is_cut_short
    return unread


def _due(session: Session, run: Run, model: Approved) -> Sequence[_Due]:
    query = (
        select(ResultRow.study_id, ResultRow.patient_key, ResultRow.answers.is_not(None))
        .join(PatientRow, PatientRow.key == ResultRow.patient_key)
        .where(ResultRow.study_id.in_(studies_of(session, run.id)), ResultRow.outcome.in_(LISTED))
        .where(_is_due(ResultRow, run, model))
        .order_by(ResultRow.score.desc(), ResultRow.patient_key, ResultRow.study_id)
    )
    return list(session.execute(query))


def _due_in_screen(session: Session, run: Run, model: Approved) -> Sequence[_Due]:
    """Pairs that were asked for in full are read even if they are not listed, after those that are."""
    assert run.request
    in_full, is_listed = run.request.depth.in_full, ScreeningRow.outcome.in_(LISTED)
    query = (
        select(ScreeningRow.wording, ScreeningRow.patient_key, ScreeningRow.answers.is_not(None), PatientRow.fhir_id)
        .join(PatientRow, PatientRow.key == ScreeningRow.patient_key)
        .join(MemberRow, (MemberRow.patient_key == PatientRow.key) & (MemberRow.run_id == run.id))
        .where(ScreeningRow.wording.in_([version.key for version in run.versions]), ScreeningRow.in_full == in_full)
        .where(_is_due(ScreeningRow, run, model), or_(is_listed, ScreeningRow.in_full))
        .order_by(is_listed.desc(), ScreeningRow.score.desc(), PatientRow.fhir_id, ScreeningRow.wording)
    )
    ids, pairs = {version.key: version.study.id for version in run.versions}, run.request.pairs
    rows = session.execute(query)
    return [(study, key, kept) for study, key, kept, id in rows if pairs is None or ids[study] in pairs[id]]


def _is_due(table: type[Answered], run: Run, model: Approved) -> ColumnElement[bool]:
    is_unread = or_(table.answered_by != model.identity, table.answers_due.is_(None), table.answers_due <= run.as_of)
    return is_unread & (table.chart_digest == PatientRow.chart_digest)


def _result(session: Session, run: Run, study_key: str | int, patient_key: int) -> tuple[Answered, Study] | None:
    if isinstance(study_key, int):
        row = session.get(ScreeningRow, {"patient_key": patient_key, "wording": study_key})
        return (row, next(version.study for version in run.versions if version.key == study_key)) if row else None
    result = session.get(ResultRow, (study_key, patient_key))
    if not (result and result.outcome.listed):
        return None
    return result, study_version(session, study_key, result.study_version).study


def _next_reading(today: date, *, has_failures: bool) -> date:
    """A prompt gives the month, so an answer about a time limit is renewed when the month ends."""
    return today + timedelta(days=1) if has_failures else (today.replace(day=1) + timedelta(days=31)).replace(day=1)
