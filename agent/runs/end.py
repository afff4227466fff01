"""Closes a run's books, and clears away what it and older runs no longer need."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent import clock
from agent.runs.jobs import Job, add_job, finishing
from agent.runs.members import clear_members
from agent.runs.site import Site
from agent.runs.start import request_publishing
from agent.store.history import dead_letters, studies_of
from agent.store.studies import find_study
from agent.store.tables.results import Delivery, OutboxRow
from agent.store.tables.runs import ExportedRow, JobRow, JobState, RunRow, RunState, RunStudyRow, Step


def end(site: Site, job: Job) -> None:
    with finishing(site.store, job) as session:
        run = session.get_one(RunRow, job.run_id)
        studies = [find_study(session, study_id, lock=True) for study_id in studies_of(session, run.id)]
        dead = dead_letters(session, run.id)
        fatal = [letter for letter in dead if letter.step not in (Step.FETCH, Step.SCREEN)]
        run.ended_at, run.error = clock.now(), next((letter.error for letter in fatal + dead), "")
        if fatal or run.stale > run.patients / 2:
            run.state, run.error = RunState.FAILED, run.error or "Most charts came back empty. Check the EHR."
        elif any(study.held for study in studies):
            run.state = RunState.HELD
        else:
            run.state = RunState.PARTIAL if run.stale else RunState.DONE
        if run.state != RunState.FAILED:
            for study in studies:
                study.last_good_run_at = run.ended_at
            _drop_superseded_letters(session, run, [study.id for study in studies])

        clear_members(session, run)
        session.execute(delete(ExportedRow).filter_by(run_id=run.id))
        session.execute(
            delete(RunRow).where(RunRow.ended_at < run.ended_at - timedelta(site.settings.runs.history_days))
        )
        if site.settings.write.url:
            unsent = select(OutboxRow.study_id).filter_by(delivery=Delivery.READY).distinct()
            for study_id in set(session.scalars(unsent)) - {study.id for study in studies}:
                request_publishing(session, study_id)  # an opt-out reaches studies outside the run
        add_job(session, Step.ANNOUNCE, run.id)


def _drop_superseded_letters(session: Session, run: RunRow, study_ids: list[str]) -> None:
    """This run has tried again all that older runs of the same studies gave up on."""
    about_others = select(RunStudyRow.run_id).where(RunStudyRow.study_id.not_in(study_ids))
    older = select(RunRow.id).where(RunRow.ended_at < run.started_at, RunRow.id.not_in(about_others))
    superseded = JobRow.run_id.in_(older) | (JobRow.run_id.is_(None) & JobRow.study_id.in_(study_ids))
    session.execute(delete(JobRow).where(JobRow.state == JobState.DEAD, superseded))
