"""The alert step: tells a study's team that someone new is waiting, while the run that found them goes on."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from agent.operating.digest import send_alerts
from agent.runs.jobs import Job, add_job, finishing
from agent.runs.site import Site
from agent.store.patients import load_patients
from agent.store.tables.patients import PatientRow
from agent.store.tables.recruitment import AlertedRow, RecruitmentRow
from agent.store.tables.results import DecisionRow, ResultRow
from agent.store.tables.runs import JobRow, JobState, RunRow, RunStudyRow, Step
from agent.store.views import APPROACHABLE, visible
from model.screening import Outcome


def request_alerts(session: Session, run_id: int | None, *, among: Collection[int] | None = None) -> None:
    """For a batch of patients, only if the run has sent none yet. The run's end tells of the rest."""
    wanting = select(RecruitmentRow).join(RunStudyRow, RunStudyRow.study_id == RecruitmentRow.study_id)
    for study in session.scalars(wanting.where(RecruitmentRow.alert, RunStudyRow.run_id == run_id)).all():
        queued = select(JobRow.id).filter_by(step=Step.ALERT, study_id=study.study_id, state=JobState.WAITING)
        unheard = _unheard_of(study)
        if among is not None:
            began = session.get_one(RunRow, run_id).started_at
            sent = select(AlertedRow.key).filter_by(study_id=study.study_id).where(AlertedRow.at >= began)
            unheard = unheard.where(PatientRow.key.in_(among), ~sent.correlate(None).exists())
        if session.execute(unheard.limit(1)).first() and not session.scalar(queued.limit(1)):
            add_job(session, Step.ALERT, None, study_id=study.study_id)


def alert(site: Site, job: Job) -> None:
    with site.store.reading() as session:
        study = session.get(RecruitmentRow, job.study_id)
        new = dict(session.execute(_unheard_of(study)).all()) if study and study.alert else {}
    if new:
        send_alerts(site, job, len(new))
    with finishing(site.store, job) as session:
        for patient in load_patients(session, new):
            session.add(AlertedRow(study_id=job.study_id, patient_key=patient.key, admitted_at=new[patient.key]))


def _unheard_of(study: RecruitmentRow) -> Select[int, datetime | None]:
    """To a study of inpatients, each admission is news."""
    told = select(AlertedRow).filter_by(study_id=study.study_id, patient_key=PatientRow.key)
    told = told.where(AlertedRow.admitted_at == PatientRow.admitted_at) if study.inpatients else told
    waiting = visible(study.study_id).where(ResultRow.outcome == Outcome.CANDIDATE, DecisionRow.status.is_(None))
    return waiting.where(APPROACHABLE, ~told.exists()).with_only_columns(PatientRow.key, PatientRow.admitted_at)
