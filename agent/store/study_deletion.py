"""Deleting a study that was added by mistake. The audit log keeps what was done with it."""

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from agent.store.audit import Actor
from agent.store.base import Base
from agent.store.history import is_in_a_run
from agent.store.readings import drop_plans
from agent.store.studies import find_study
from agent.store.tables.patients import PassedOverRow
from agent.store.tables.recruitment import ContactRow
from agent.store.tables.results import DecisionRow, OutboxRow
from agent.store.tables.runs import JobRow, JobState
from agent.store.tables.staff import Action, ActivityRow
from agent.store.tables.studies import StudyRow, StudyVersionRow
from model.errors import InputError


def why_not_deletable(session: Session, study_id: str) -> str:
    for table in (DecisionRow, ActivityRow, ContactRow):
        if session.scalar(select(table.study_id).filter_by(study_id=study_id).limit(1)):
            return "Staff have worked on this study's patients, and that record is kept. Close it instead."
    if session.scalar(
        select(OutboxRow.study_id).filter_by(study_id=study_id).where(OutboxRow.reference != "").limit(1)
    ):
        return "This study's patients have been published to the FHIR server. Close it instead."
    is_publishing = session.scalar(select(JobRow.id).filter_by(study_id=study_id, state=JobState.RUNNING).limit(1))
    return (
        "This study is in a run. Delete it once that has ended."
        if is_publishing or is_in_a_run(session, study_id)
        else ""
    )


def delete_study(session: Session, actor: Actor, study_id: str) -> None:
    study = find_study(session, study_id, lock=True)
    if reason := why_not_deletable(session, study_id):
        raise InputError(reason)
    _forget_passing_over(session, study_id)
    drop_plans(session)
    for table in reversed(Base.metadata.sorted_tables):
        for key in table.foreign_keys:
            if key.column.table is StudyRow.__table__:
                session.execute(delete(table).where(key.parent == study_id))
    session.delete(study)
    actor.record(session, Action.STUDY, study_id, detail="deleted")


def _forget_passing_over(session: Session, study_id: str) -> None:
    """SQLite gives these versions' keys out again, and the next study would then pass over the same patients."""
    own = sum(1 << key for key in session.scalars(select(StudyVersionRow.key).filter_by(study_id=study_id)))
    cleared = [
        {"key": key, "was": versions, "versions": (int.from_bytes(versions) & ~own).to_bytes(len(versions))}
        for key, versions in session.execute(select(PassedOverRow.patient_key, PassedOverRow.versions))
        if int.from_bytes(versions) & own
    ]
    if cleared:
        unchanged = (PassedOverRow.patient_key == bindparam("key")) & (PassedOverRow.versions == bindparam("was"))
        session.connection().execute(update(PassedOverRow).where(unchanged), cleared)
