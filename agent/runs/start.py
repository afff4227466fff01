"""The ways in which work begins: a run, a staff edit, a release and a replay. `dispatch.advance` then gets it done."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.runs import jobs
from agent.runs.jobs import Work, add_job
from agent.store import outbox
from agent.store.blobs import unpack
from agent.store.cohorts import find_cohort
from agent.store.history import studies_of
from agent.store.studies import find_study
from agent.store.tables.publishing import PublishFailureRow
from agent.store.tables.results import Delivery, OutboxRow
from agent.store.tables.runs import JobRow, JobState, RunRow, RunState, RunStudyRow, Step
from agent.store.tables.studies import State
from model.errors import InputError


def start_runs(session: Session, study_ids: Sequence[str], *, trigger: str, as_of: date | None = None) -> list[RunRow]:
    """One run for each cohort, so that a chart is fetched and read once for all its studies."""
    by_cohort = defaultdict(list)
    for study in (find_study(session, study_id) for study_id in dict.fromkeys(study_ids)):
        if study.state != State.ACTIVE:
            raise InputError(f"The study {study.id} is {study.state}. Resume it with `trialsieve study resume`.")
        by_cohort[study.cohort].append(study)
    runs = []
    for name, studies in by_cohort.items():
        cohort = find_cohort(session, name)
        if cohort.state != State.ACTIVE:
            raise InputError(f"The cohort {name} is {cohort.state}. Resume it with `trialsieve cohort resume`.")
        run = RunRow(trigger=trigger, cohort=name, cohort_version=cohort.version, as_of=as_of)
        session.add(run)
        session.flush()
        session.add_all(RunStudyRow(run_id=run.id, study_id=study.id, version=study.version) for study in studies)
        add_job(session, Step.PLAN, run.id)
        _add_ending(session, run)
        runs.append(run)
    return runs


def request_publishing(session: Session, study_id: str) -> None:
    """Sends what is ready in a study's outbox, and reads statuses back, outside any run."""
    queued = select(JobRow.id).filter_by(step=Step.PUBLISH, study_id=study_id, state=JobState.WAITING)
    if not session.scalar(queued.limit(1)):
        add_job(session, Step.PUBLISH, None, study_id=study_id)


def publish_what_is_ready(session: Session, *, but: Collection[str] = ()) -> None:
    """For every study that has something unsent, as after an opt-out, or whose last attempt failed."""
    unsent = select(OutboxRow.study_id).filter_by(delivery=Delivery.READY).union(select(PublishFailureRow.study_id))
    for study_id in sorted(set(session.scalars(unsent)).difference(but)):
        request_publishing(session, study_id)


def release(session: Session, study_id: str) -> int:
    """Lets a held study's changes be published, and returns their number."""
    study = find_study(session, study_id, lock=True)
    if not study.held:
        raise InputError(f"The study {study_id} is not held, so there is nothing to release.")
    changes = outbox.waiting(session, study_id)
    for row, result in changes:
        outbox.let_through(row, result)
    study.held = ""
    request_publishing(session, study_id)
    return len(changes)


def replay(session: Session, letter: JobRow) -> None:
    """Gives a dead job its attempts back, and reopens its run."""
    letter.attempts = 0
    jobs.postpone(letter, 0)
    if letter.run_id is None or letter.step == Step.ANNOUNCE:
        return
    run = session.get_one(RunRow, letter.run_id, with_for_update={"key_share": True})
    patients = len(unpack(letter.payload, Work).patients) if letter.step != Step.CHECK else 0
    jobs.count(session, run.id, finished=-patients, stale=-patients)
    if run.state != RunState.RUNNING:
        run.state, run.stage, run.error, run.ended_at = RunState.RUNNING, letter.step, "", None
    _add_ending(session, run)


def _add_ending(session: Session, run: RunRow) -> None:
    blocked = select(JobRow.step, JobRow.study_id).filter_by(run_id=run.id, state=JobState.BLOCKED)
    present = {tuple(row) for row in session.execute(blocked)}
    for step, study_id in [*((Step.REVIEW, study_id) for study_id in studies_of(session, run.id)), (Step.END, None)]:
        if (step, study_id) not in present:
            add_job(session, step, run.id, study_id=study_id, blocked=True)
