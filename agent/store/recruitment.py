"""How each study recruits, and what a team must know of a patient beyond its own study."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store.tables.patients import PatientRow
from agent.store.tables.recruitment import NoContactRow, RecruitmentRow
from agent.store.tables.results import ConsentStep, DecisionRow, StaffStatus, Stage
from agent.store.tables.studies import State, StudyRow

# The stages at which the patient is spoken to, or is about to be.
REACHING_OUT = (
    ConsentStep.PHYSICIAN_ASKED,
    ConsentStep.PHYSICIAN_AGREED,
    ConsentStep.APPROACHED,
    ConsentStep.CONSENTED,
)


def recruitment_of(session: Session, study_id: str) -> RecruitmentRow:
    """The defaults, unsaved, for a study that has set nothing."""
    unset = RecruitmentRow(study_id=study_id, inpatients=False, alert=False, summary="", contact="")
    return session.get(RecruitmentRow, study_id) or unset


def window_start(recruitment: RecruitmentRow, now: datetime) -> datetime | None:
    """The earliest admission whose window is still open."""
    hours = recruitment.window_hours if recruitment.inpatients else None
    return now - timedelta(hours=hours) if hours else None


def window_end(recruitment: RecruitmentRow, patient: PatientRow) -> datetime | None:
    hours = recruitment.window_hours if recruitment.inpatients else None
    return patient.admitted_at + timedelta(hours=hours) if hours and patient.admitted_at else None


@dataclass(frozen=True, slots=True)
class Engagement:
    """A study that is approaching a patient, or has enrolled them."""

    enrolled: bool
    study: StudyRow | None = None  # None, as is the stage, for one that the viewer may not see
    stage: Stage | None = None


@dataclass(slots=True)
class Cautions:
    no_contact_since: datetime | None = None
    elsewhere: list[Engagement] = field(default_factory=list)


def cautions_for(
    session: Session, keys: Collection[int], *, study_id: str, may_see: Collection[str]
) -> defaultdict[int, Cautions]:
    """By patient. `study_id` is the study from which they are looked at, which is left out."""
    cautions = defaultdict[int, Cautions](Cautions)
    for row in session.scalars(select(NoContactRow).where(NoContactRow.patient_key.in_(keys))):
        cautions[row.patient_key].no_contact_since = row.at
    approaching = (DecisionRow.status == StaffStatus.ELIGIBLE) & DecisionRow.step.in_(REACHING_OUT)
    engaged = (DecisionRow.status == StaffStatus.ENROLLED) | (approaching & (StudyRow.state != State.CLOSED))
    others = select(DecisionRow, StudyRow).join(StudyRow).where(engaged, StudyRow.id != study_id)
    for decision, study in session.execute(others.where(DecisionRow.patient_key.in_(keys)).order_by(StudyRow.id)):
        enrolled, known = decision.status == StaffStatus.ENROLLED, cautions[decision.patient_key].elsewhere
        engagement = Engagement(enrolled, study, decision.stage) if study.id in may_see else Engagement(enrolled)
        if engagement not in known:
            known.append(engagement)
    return cautions


def not_to_contact(session: Session) -> set[int]:
    return set(session.scalars(select(NoContactRow.patient_key)))


def may_be_contacted(session: Session, patient_key: int) -> bool:
    return session.scalar(select(NoContactRow.key).filter_by(patient_key=patient_key).limit(1)) is None
