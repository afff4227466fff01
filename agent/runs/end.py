"""Closes a run's books, and clears away what it and older runs no longer need."""

from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from agent import clock
from agent.runs.jobs import Job, add_job, finishing
from agent.runs.members import clear_members, drop_charts_outside_cohorts, warn
from agent.runs.opt_outs import list_warnings
from agent.runs.site import Site
from agent.runs.start import publish_what_is_ready, request_publishing, start_runs
from agent.store.history import dead_letters, is_in_a_run, studies_of
from agent.store.listings import clear_ended_screens
from agent.store.studies import find_study, runnable_studies
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import OutboxRow
from agent.store.tables.runs import ExportedRow, JobRow, JobState, MemberRow, RunRow, RunState, RunStudyRow, Step
from agent.store.tables.studies import StudyRow


def end(site: Site, job: Job) -> None:
    about_list = list_warnings(site.store, site.settings.privacy)
    with finishing(site.store, job) as session:
        run = session.get_one(RunRow, job.run_id)
        studies = [find_study(session, study_id, lock=True) for study_id in studies_of(session, run.id)]
        began_with = {
            row.study_id: row.version for row in session.scalars(select(RunStudyRow).filter_by(run_id=run.id))
        }
        dead = dead_letters(session, run.id)
        fatal = [letter for letter in dead if letter.step not in (Step.FETCH, Step.CHECK, Step.SCREEN, Step.READ)]
        run.ended_at, run.error = clock.now(), next((letter.error for letter in fatal + dead), "")
        if fatal or run.stale > run.patients / 2:
            run.state, run.error = RunState.FAILED, run.error or _why_stale(session, run)
        elif any(study.held for study in studies):
            run.state = RunState.HELD
        else:
            run.state = RunState.PARTIAL if run.stale else RunState.DONE
        if run.state != RunState.FAILED:
            for study in studies:
                study.last_good_run_at = run.ended_at
                study.screened_version = max(study.screened_version or 0, began_with[study.id])
            _drop_superseded_letters(session, run, [study.id for study in studies])

        warn(session, run.id, [line for line in about_list if line not in run.warnings])
        clear_members(session, run)
        if run.state != RunState.FAILED:
            drop_charts_outside_cohorts(session)
        clear_ended_screens(session)
        session.execute(delete(ExportedRow).filter_by(run_id=run.id))
        session.execute(
            delete(RunRow).where(RunRow.ended_at < run.ended_at - timedelta(site.settings.runs.history_days))
        )
        if site.settings.write.url:
            publish_what_is_ready(session, but=[study.id for study in studies])
            # No run of their own will find that the server has lost their subjects.
            running = runnable_studies().with_only_columns(StudyRow.id).order_by(None)
            for study_id in session.scalars(
                select(OutboxRow.study_id).where(OutboxRow.study_id.not_in(running)).distinct()
            ).all():
                request_publishing(session, study_id)
        add_job(session, Step.ANNOUNCE, run.id)
        _run_again(session, run, [study.id for study in studies if study.version > began_with[study.id]])


def _run_again(session: Session, run: RunRow, changed: list[str]) -> None:
    """Some of these studies' patients were screened before the change, and some after it."""
    studies = session.scalars(runnable_studies().where(StudyRow.id.in_(changed))).all()
    waiting = [s.id for s in studies if s.screened_version != s.version and not is_in_a_run(session, s.id)]
    start_runs(session, waiting, trigger=run.trigger, as_of=run.as_of)


def _why_stale(session: Session, run: RunRow) -> str:
    reasons = (
        select(PatientRow.stale_reason).join(MemberRow).filter_by(run_id=run.id).where(PatientRow.stale_reason != "")
    )
    commonest = session.scalar(reasons.group_by(PatientRow.stale_reason).order_by(func.count().desc()).limit(1))
    return f"Most charts could not be refreshed. {commonest or 'Check the EHR.'} Run `trialsieve doctor`."


def _drop_superseded_letters(session: Session, run: RunRow, study_ids: list[str]) -> None:
    """This run has tried again all that older runs of the same studies gave up on."""
    about_others = select(RunStudyRow.run_id).where(RunStudyRow.study_id.not_in(study_ids))
    older = select(RunRow.id).where(RunRow.ended_at < run.started_at, RunRow.id.not_in(about_others))
    superseded = JobRow.run_id.in_(older) | (
        JobRow.run_id.is_(None) & (JobRow.study_id.in_(study_ids) | (JobRow.step == Step.CHECK))
    )
    session.execute(delete(JobRow).where(JobRow.state == JobState.DEAD, superseded))
