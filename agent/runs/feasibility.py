"""The feasibility step: screens a cohort's stored charts and keeps only counts. It lists and publishes nobody."""

from datetime import date

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from agent.reports.feasibility import Tally
from agent.runs.jobs import Job, Work, add_job, finishing, time_slice
from agent.runs.site import Site
from agent.store.blobs import pack, unpack
from agent.store.membership import SCREENABLE, in_cohorts
from agent.store.patients import load_patients
from agent.store.readings import ChartChangedError, ChartInStore, charts_in_store, save_additions
from agent.store.tables.patients import PatientRow
from agent.store.tables.recruitment import FeasibilityRow
from agent.store.tables.runs import JobRow, JobState, Step
from model.chart import Chart
from model.dates import Duration
from model.errors import InputError
from model.memory.stored_chart import Additions
from model.screening import Detail, Outcome
from model.study import Study

BATCH = 500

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
    tally, more, counted = _count_batch(site, row) if row else (Tally(), False, [])
    with finishing(site.store, job) as session:
        read = {chart.key: chart for chart in counted if chart.additions != Additions()}
        current = (
            each for each in load_patients(session, read, lock=True) if each.chart_digest == read[each.key].digest
        )
        save_additions(session, {each.key: read[each.key].additions for each in current})
        if row := session.get(FeasibilityRow, job.work.report):
            row.tally, row.done = pack(tally), not more
            if more:
                add_job(session, Step.FEASIBILITY, None, job.work)


def failure_of(session: Session, row: FeasibilityRow) -> str:
    dead = select(JobRow.error).filter_by(step=Step.FEASIBILITY, state=JobState.DEAD)
    return session.scalar(dead.filter_by(payload=pack(Work(report=row.key)))) or ""


def _count_batch(site: Site, row: FeasibilityRow) -> tuple[Tally, bool, list[ChartInStore]]:
    """The counts so far, whether any chart is left, and the charts that were counted now."""
    study, tally, screener = unpack(row.study, Study), unpack(row.tally, Tally), site.screener()
    rest = select(PatientRow.key).where(_members(row.cohort), PatientRow.key > tally.after).order_by(PatientRow.key)
    with site.store.reading() as session:
        keys = session.scalars(rest.limit(BATCH)).all()
    charts, a_year_ago = charts_in_store(site.store, keys), _A_YEAR.before(row.as_of)
    counted: list[ChartInStore] = []
    for chart in time_slice(charts):
        try:
            [screening] = screener.screen(chart, [study], row.as_of, Detail.COUNTED)
            fits = screening.outcome == Outcome.CANDIDATE
            seen = fits and _was_seen(chart.chart(), a_year_ago, row.as_of)
        except ChartChangedError:
            return tally, True, counted  # the next batch begins with it
        if screening.relevant:
            then = screener.screen(chart.aside(), [study], a_year_ago, Detail.COUNTED) if fits else []
            tally.add(screening.criteria, seen=seen, new=any(each.outcome != Outcome.CANDIDATE for each in then))
        tally.after, chart.opened = chart.key, None
        tally.screened += screening.outcome != Outcome.SUPPRESSED
        counted.append(chart)
    if next(charts, None):
        return tally, True, counted
    tally.after = max(keys, default=tally.after)
    return tally, len(keys) == BATCH, counted


def _was_seen(chart: Chart, since: date, until: date) -> bool:
    days = [visit.when for visit in chart.visits] + [note.when for note in chart.notes]
    return any(when and since < when.earliest <= until for when in days)


def _members(cohort: str) -> ColumnElement[bool]:
    return in_cohorts([cohort]) & SCREENABLE
