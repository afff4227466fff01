"""The feasibility step: screens a cohort's stored charts and keeps only counts. It lists and publishes nobody."""

from datetime import date

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from agent.reports.feasibility import Tally
from agent.runs.jobs import Job, Work, add_job, finishing
from agent.runs.site import Site
from agent.store.blobs import pack, unpack
from agent.store.membership import SCREENABLE, in_cohorts
from agent.store.patients import load_chart
from agent.store.tables.patients import PatientRow
from agent.store.tables.recruitment import FeasibilityRow
from agent.store.tables.runs import JobRow, JobState, Step
from model.chart import Chart
from model.dates import Duration
from model.errors import InputError
from model.screening import Outcome
from model.study import Study

BATCH = 50

_A_YEAR = Duration(1, "year")


def start_feasibility(session: Session, study: Study, *, cohort: str, author: str, as_of: date) -> FeasibilityRow:
    if not (total := session.scalar(select(func.count()).select_from(PatientRow).where(_members(cohort)))):
        raise InputError(f"No run has read the cohort {cohort} yet. Screen any study on it first, or choose another.")
    row = FeasibilityRow(
        author=author, title=study.title, cohort=cohort, as_of=as_of, study=pack(study), tally=pack(Tally(total=total))
    )
    session.add(row)
    session.flush()
    add_job(session, Step.FEASIBILITY, None, Work(report=row.key))
    return row


def count_feasibility(site: Site, job: Job) -> None:
    """One batch, so that a run or a decision never waits long behind it."""
    with site.store.reading() as session:
        row = session.get(FeasibilityRow, job.work.report)
    tally, more = _count_batch(site, row) if row else (Tally(), False)
    with finishing(site.store, job) as session:
        if row := session.get(FeasibilityRow, job.work.report):
            row.tally, row.done = pack(tally), not more
            if more:
                add_job(session, Step.FEASIBILITY, None, job.work)


def failure_of(session: Session, row: FeasibilityRow) -> str:
    dead = select(JobRow.error).filter_by(step=Step.FEASIBILITY, state=JobState.DEAD)
    return session.scalar(dead.filter_by(payload=pack(Work(report=row.key)))) or ""


def _count_batch(site: Site, row: FeasibilityRow) -> tuple[Tally, bool]:
    study, tally, screener = unpack(row.study, Study), unpack(row.tally, Tally), site.screener()
    rest = select(PatientRow.key).where(_members(row.cohort), PatientRow.key > tally.after).order_by(PatientRow.key)
    with site.store.reading() as session:
        keys = session.scalars(rest.limit(BATCH)).all()
    a_year_ago = _A_YEAR.before(row.as_of)
    for tally.after in keys:
        with site.store.reading() as session:
            chart = load_chart(session, tally.after)
        if chart is None:
            continue
        [screening] = screener.screen(chart, [study], row.as_of)
        tally.screened += screening.outcome != Outcome.SUPPRESSED
        if screening.relevant:
            fits = screening.outcome == Outcome.CANDIDATE
            new = fits and screener.screen(chart, [study], a_year_ago)[0].outcome != Outcome.CANDIDATE
            tally.add(screening.criteria, seen=fits and _was_seen(chart, a_year_ago, row.as_of), new=new)
    return tally, len(keys) == BATCH


def _was_seen(chart: Chart, since: date, until: date) -> bool:
    days = [visit.when for visit in chart.visits] + [note.when for note in chart.notes]
    return any(when and since < when.earliest <= until for when in days)


def _members(cohort: str) -> ColumnElement[bool]:
    return in_cohorts([cohort]) & SCREENABLE
