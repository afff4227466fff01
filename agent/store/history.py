"""Past and present runs."""

from datetime import date

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agent.store.tables.patients import PatientRow
from agent.store.tables.runs import ChangeRow, JobRow, JobState, RunRow, RunState, RunStudyRow

IS_STANDING = RunRow.cohort.is_not(None)
# A one-off screen's jobs are done by the process that started it, and by no other.
FOR_ANY_WORKER = ~select(RunRow.id).where(RunRow.id == JobRow.run_id, ~IS_STANDING).exists()


def recent_runs(session: Session, study_id: str | None = None, *, limit: int = 20) -> list[RunRow]:
    query = select(RunRow).where(IS_STANDING).order_by(RunRow.id.desc()).limit(limit)
    return list(session.scalars(query.join(RunStudyRow).filter_by(study_id=study_id) if study_id else query))


def is_in_a_run(session: Session, study_id: str) -> bool:
    running = select(RunRow.id).filter_by(state=RunState.RUNNING).join(RunStudyRow).filter_by(study_id=study_id)
    return session.scalar(running.limit(1)) is not None


def is_screening_before(session: Session, day: date) -> bool:
    """Whether a one-off screen for an earlier day is under way."""
    return session.scalar(select(RunRow.id).where(~IS_STANDING, RunRow.as_of < day).limit(1)) is not None


def studies_of(session: Session, run_id: int) -> list[str]:
    return sorted(session.scalars(select(RunStudyRow.study_id).filter_by(run_id=run_id)))


def changes_of(session: Session, run_id: int) -> list[tuple[ChangeRow, PatientRow]]:
    """Who is new and who dropped out, study by study."""
    query = select(ChangeRow, PatientRow).join(PatientRow).where(ChangeRow.run_id == run_id)
    return list(session.execute(query.order_by(ChangeRow.study_id, ChangeRow.listed.desc(), PatientRow.fhir_id)))


def count_changes(session: Session, run_id: int, study_id: str | None = None) -> tuple[int, int]:
    """How many are new, and how many dropped out."""
    query = select(ChangeRow.listed, func.count()).filter_by(run_id=run_id).group_by(ChangeRow.listed)
    counts = dict(session.execute(query.filter_by(study_id=study_id) if study_id else query).all())
    return counts.get(True, 0), counts.get(False, 0)


def dead_letters(session: Session, run_id: int | None = None) -> list[JobRow]:
    query = select(JobRow).filter_by(state=JobState.DEAD).order_by(JobRow.due_at)
    return list(session.scalars(query.filter_by(run_id=run_id) if run_id else query))
