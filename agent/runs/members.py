"""Who is in a run."""

from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from agent import clock
from agent.runs.jobs import Work, add_job, batches
from agent.runs.site import Run
from agent.store import rescreen
from agent.store.database import insert
from agent.store.history import studies_of
from agent.store.patients import load_patients
from agent.store.results import GOING_AHEAD
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import DecisionRow, ResultRow
from agent.store.tables.runs import SCHEDULE, MemberRow, RunRow, RunState, Step
from agent.store.tables.studies import StudyRow

LIST_BATCH = 200  # looking up an MRN, or a patient's visits, takes a request


def add_members(session: Session, run: Run, keys: Iterable[int]) -> None:
    if rows := [{"run_id": run.id, "patient_key": key} for key in sorted(keys)]:
        session.execute(insert(session, MemberRow).on_conflict_do_nothing(), rows)


def add_or_narrow(session: Session, run: Run, keys: Iterable[int]) -> None:
    if not run.cohort.is_narrowed:
        add_members(session, run, keys)
        return
    for batch in batches(list(keys), LIST_BATCH):
        add_job(session, Step.LIST, run.id, Work(batch))


def reuse_members(session: Session, run: Run, hours: float) -> bool:
    """A study's first run, if a person is waiting for it, takes the cohort and the charts that a recent run read."""
    row = session.get_one(RunRow, run.id)
    has_run = select(StudyRow.id).where(StudyRow.id.in_(studies_of(session, run.id)))
    if row.trigger == SCHEDULE or session.scalar(has_run.where(StudyRow.last_good_run_at.is_not(None)).limit(1)):
        return False
    recent = select(func.max(RunRow.id)).filter_by(
        cohort=row.cohort, cohort_version=row.cohort_version, as_of=row.as_of
    )
    recent = recent.where(RunRow.ended_at.is_not(None), RunRow.started_at > clock.now() - timedelta(hours=hours))
    earlier = session.scalar(recent.filter_by(charts_of_run=None))
    keys = session.scalars(select(MemberRow.patient_key).filter_by(run_id=earlier)).all()
    add_members(session, run, keys)
    row.charts_of_run = earlier if keys else None
    return bool(keys)


def clear_members(session: Session, run: RunRow) -> None:
    """Only a cohort's latest good reading is kept."""
    spent = select(RunRow.id).filter_by(id=run.id)
    if run.state != RunState.FAILED and not run.charts_of_run:
        spent = select(RunRow.id).filter_by(cohort=run.cohort).where(RunRow.id < run.id, RunRow.ended_at.is_not(None))
    session.execute(delete(MemberRow).where(MemberRow.run_id.in_(spent)))


def settle_members(session: Session, run: Run) -> list[int]:
    """One who left the cohort drops off the list, unless staff have taken them up: then they are still screened."""
    members = select(MemberRow.patient_key).filter_by(run_id=run.id)
    studies = studies_of(session, run.id)
    taken_up = select(DecisionRow.patient_key).join(PatientRow).where(PatientRow.source == run.source)
    taken_up = taken_up.where(DecisionRow.study_id.in_(studies), DecisionRow.status.in_(GOING_AHEAD))
    add_members(session, run, session.scalars(taken_up))
    # PostgreSQL answers NOT IN by scanning, once the members no longer fit in its working memory.
    is_member = members.where(MemberRow.patient_key == ResultRow.patient_key).exists()
    left = select(ResultRow).where(ResultRow.study_id.in_(studies), ~is_member)
    for result in session.scalars(left.where(ResultRow.screener != "").order_by(ResultRow.patient_key)).all():
        for patient in load_patients(session, [result.patient_key], lock=True):
            rescreen.drop_leaver(session, run.id, patient, result.study_id)
    return sorted(session.scalars(members))
