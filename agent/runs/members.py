"""Who is in a run."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.runs.jobs import Work, add_job, batches
from agent.runs.site import Run
from agent.store import rescreen
from agent.store.database import insert
from agent.store.history import studies_of
from agent.store.patients import load_patients
from agent.store.results import GOING_AHEAD
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import DecisionRow, ResultRow
from agent.store.tables.runs import MemberRow, Step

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


def settle_members(session: Session, run: Run) -> list[int]:
    """One who left the cohort drops off the list, unless staff have taken them up: then they are still screened."""
    members = select(MemberRow.patient_key).filter_by(run_id=run.id)
    studies = studies_of(session, run.id)
    taken_up = select(DecisionRow.patient_key).join(PatientRow).where(PatientRow.source == run.source)
    taken_up = taken_up.where(DecisionRow.study_id.in_(studies), DecisionRow.status.in_(GOING_AHEAD))
    add_members(session, run, session.scalars(taken_up))
    left = select(ResultRow).where(ResultRow.study_id.in_(studies), ResultRow.patient_key.not_in(members))
    for result in session.scalars(left.where(ResultRow.screener != "").order_by(ResultRow.patient_key)).all():
        for patient in load_patients(session, [result.patient_key], lock=True):
            rescreen.drop_leaver(session, run.id, patient, result)
    return sorted(session.scalars(members))
