"""Standing studies and their versions."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from agent import clock
from agent.operating.cron import parse_cron
from agent.store.blobs import pack, unpack
from agent.store.cohorts import find_cohort
from agent.store.tables.studies import CohortRow, State, StudyRow, StudyVersionRow
from model.errors import InputError
from model.study import Study


@dataclass(frozen=True, slots=True)
class StudyVersion:
    key: int
    number: int
    study: Study


def add_study(session: Session, study: Study, *, cohort: str, schedule: str = "", author: str = "") -> StudyRow:
    if taken := [id for id in session.scalars(select(StudyRow.id)) if id.casefold() == study.id.casefold()]:
        raise InputError(f"There is already a study {taken[0]}. Update it, or give this one another id.")
    row = StudyRow(id=study.id, title=study.title, version=1, cohort=find_cohort(session, cohort).name, schedule="")
    set_schedule(row, schedule)
    session.add(row)
    session.flush()
    session.add(StudyVersionRow(study_id=study.id, version=1, content=pack(study), author=author, note="added"))
    return row


def update_study(
    session: Session,
    study: Study,
    *,
    author: str = "",
    version: int | None = None,
    note: str = "",
    effective_on: date | None = None,
) -> StudyRow:
    """Adds a version, unless nothing differs. With `version`, refuses if that is no longer the latest."""
    row = find_study(session, study.id, lock=True)
    if version not in (None, row.version):
        raise InputError(f"Someone has changed {study.id} meanwhile. Open it again, and repeat your change.")
    if study != study_version(session, study.id).study:
        row.version += 1
        row.title = study.title
        about = {"author": author, "note": note, "effective_on": effective_on}
        session.add(StudyVersionRow(study_id=study.id, version=row.version, content=pack(study), **about))
    return row


def set_schedule(row: StudyRow, schedule: str) -> None:
    """Takes a cron expression, or "" for none. Times that have already passed are not made up for."""
    if schedule:
        parse_cron(schedule)
    if schedule != row.schedule:
        row.schedule, row.scheduled_through = schedule, clock.now()


def set_state(row: StudyRow, state: State) -> None:
    """A study that resumes does not make up for the runs that it sat out."""
    if state != row.state:
        row.state, row.scheduled_through = state, clock.now()


def find_study(session: Session, study_id: str, *, lock: bool = False) -> StudyRow:
    row = session.get(StudyRow, study_id, with_for_update={"key_share": True} if lock else None)
    if row is None:
        raise InputError(f"There is no study {study_id}. `trialsieve study list` shows them.")
    return row


def list_studies(session: Session) -> list[StudyRow]:
    return list(session.scalars(select(StudyRow).order_by(StudyRow.id)))


def runnable_studies() -> Select[StudyRow]:
    active = (StudyRow.state == State.ACTIVE) & (CohortRow.state == State.ACTIVE)
    return select(StudyRow).join(CohortRow).where(active).order_by(StudyRow.id)


def study_version(session: Session, study_id: str, number: int | None = None) -> StudyVersion:
    """The latest version, unless one is named."""
    number = number or find_study(session, study_id).version
    row = session.scalars(select(StudyVersionRow).filter_by(study_id=study_id, version=number)).one()
    return StudyVersion(row.key, row.version, unpack(row.content, Study))


def latest_versions(session: Session, study_id: str, *, up_to: int, limit: int) -> list[StudyVersionRow]:
    """Newest first."""
    query = select(StudyVersionRow).filter_by(study_id=study_id).where(StudyVersionRow.version <= up_to)
    return list(session.scalars(query.order_by(StudyVersionRow.version.desc()).limit(limit)))
