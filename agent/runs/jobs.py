"""A job's life in the store: added, claimed, and then finished, retried, split or given up."""

import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TypeVar

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from agent import clock
from agent.language_model.tally import Tally
from agent.settings import RunSettings
from agent.store.blobs import pack, unpack
from agent.store.database import Store
from agent.store.history import studies_of
from agent.store.patients import mark_stale
from agent.store.tables.results import ResultRow
from agent.store.tables.runs import JobRow, JobState, RunRow, Step

T = TypeVar("T")

SLICE_SECONDS = 300  # after this a job leaves the rest to another, well before a worker's time limit


@dataclass(frozen=True, slots=True)
class Work:
    """What a job is to do. It names patients only by their keys."""

    patients: tuple[int, ...] = ()
    start: int = 0  # where to begin, in a list of MRNs or an exported file
    export: str = ""  # a Bulk export's state, as JSON
    changes_only: bool = False  # that export holds only what changed
    report: int = 0  # the key of a feasibility report
    labels: bool = False  # look at every record's labels, though the chart is taken to be unchanged
    since: datetime | None = None  # whoever is newly published must have been checked after this; or an export's start
    study: str = ""  # the id of a one-off screen's study, to publish
    tally: Tally | None = None  # of the language model, which began to read at `since`


@dataclass(frozen=True, slots=True)
class Job:
    """A job that this process holds."""

    id: str
    claim: str
    step: Step
    run_id: int | None
    study_id: str | None
    work: Work
    attempt: int


class ClaimLostError(Exception):
    """Another worker took the job over, so this one's work is thrown away."""


class PostponedError(Exception):
    """The job cannot go on yet, through no fault of its own."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def add_job(
    session: Session,
    step: Step,
    run_id: int | None,
    work: Work | None = None,
    *,
    study_id: str | None = None,
    blocked: bool = False,
    delay: float = 0,
) -> None:
    state = JobState.BLOCKED if blocked else JobState.WAITING
    due_at = clock.now() + timedelta(seconds=delay)
    session.add(
        JobRow(step=step, run_id=run_id, study_id=study_id, payload=pack(work or Work()), state=state, due_at=due_at)
    )


def batches(items: Sequence[T], size: int) -> Iterator[tuple[T, ...]]:
    return (tuple(items[start : start + size]) for start in range(0, len(items), size))


def time_slice(items: Iterable[T]) -> Iterator[T]:
    """The first item, and then more for as long as one job should go on."""
    deadline = time.monotonic() + SLICE_SECONDS
    for item in items:
        yield item
        if time.monotonic() >= deadline:
            return


def claim(store: Store, job_id: str, settings: RunSettings) -> Job | None:
    """None if there is nothing to do now. A job that is not yet due is marked to be sent again."""
    with store.writing() as session:
        row = session.get(JobRow, job_id, with_for_update=True)
        if row is None or row.state not in (JobState.WAITING, JobState.RUNNING):
            return None
        if row.due_at > clock.now():
            row.sent_at = None
            return None
        if row.state == JobState.RUNNING:
            fail(session, row, "The worker died, or ran out of time.", settings, unexplained=True)
            return None
        row.state, row.claim, row.attempts = JobState.RUNNING, uuid.uuid4().hex, row.attempts + 1
        row.due_at = clock.now() + timedelta(seconds=settings.lease_seconds)
        return Job(row.id, row.claim, row.step, row.run_id, row.study_id, unpack(row.payload, Work), row.attempts)


@contextmanager
def holding(store: Store, job: Job) -> Iterator[tuple[Session, JobRow]]:
    """A transaction that happens only if the job is still ours."""
    with store.writing() as session:
        row = session.get(JobRow, job.id, with_for_update=True)
        if row is None or row.claim != job.claim:
            raise ClaimLostError
        yield session, row


@contextmanager
def finishing(store: Store, job: Job) -> Iterator[Session]:
    """The transaction in which a step saves its work, and with which the job ends."""
    with holding(store, job) as (session, row):
        yield session
        session.delete(row)
        _unblock(session, job.run_id)


def count(session: Session, run_id: int | None, **more: int) -> None:
    """Adds to a run's counters. It locks the run, so it comes after any lock on patients."""
    added = {name: getattr(RunRow, name) + number for name, number in more.items()}
    session.execute(update(RunRow).filter_by(id=run_id).values(added))


def postpone(row: JobRow, seconds: float) -> None:
    row.state, row.claim, row.sent_at = JobState.WAITING, "", None
    row.due_at = clock.now() + timedelta(seconds=seconds)


def put_off(session: Session, row: JobRow, seconds: float, settings: RunSettings) -> None:
    """At a server's request. It costs no attempt, so it needs an end of its own."""
    row.put_off_since = row.put_off_since or clock.now()
    if (clock.now() - row.put_off_since).total_seconds() + seconds <= settings.wait_hours * 3600:
        row.attempts -= 1
        postpone(row, seconds)
    else:
        row.put_off_since = None
        fail(session, row, waited_too_long(settings), settings, final=True)


def waited_too_long(settings: RunSettings) -> str:
    return (
        f"The FHIR server asks us to wait for over {settings.wait_hours:g} hours in all. "
        "Ask its team about its limits, or raise runs.wait_hours."
    )


def fail(
    session: Session, row: JobRow, error: str, settings: RunSettings, *, unexplained: bool = False, final: bool = False
) -> None:
    """After a crash, a batch is split, so that a chart that causes it takes no other down with it."""
    work, row.error = unpack(row.payload, Work), error
    if unexplained and len(work.patients) > 1 and row.step in (Step.FETCH, Step.SCREEN):
        for key in work.patients:
            add_job(session, row.step, row.run_id, replace(work, patients=(key,)))
        session.delete(row)
    elif row.attempts < settings.attempts and not final:
        postpone(row, settings.retry_seconds * 2 ** (row.attempts - 1))
    else:
        _give_up(session, row, work)


def _give_up(session: Session, row: JobRow, work: Work) -> None:
    row.state, row.claim, row.due_at = JobState.DEAD, "", clock.now()
    if row.run_id is None:
        return
    if row.step in (Step.FETCH, Step.SCREEN):
        mark_stale(session, work.patients, row.error)
        count(session, row.run_id, finished=len(work.patients), stale=len(work.patients))
    elif row.step.order < Step.FETCH.order:
        # Half a cohort would look like patients leaving it. All results stay, and a replay starts over.
        screened = select(ResultRow.patient_key).where(ResultRow.study_id.in_(studies_of(session, row.run_id)))
        mark_stale(session, set(session.scalars(screened)), row.error)
        unread = JobRow.step.in_([step for step in Step if step.order <= Step.FETCH.order])
        session.execute(delete(JobRow).where(JobRow.run_id == row.run_id, JobRow.id != row.id, unread))
        row.step, row.payload = Step.PLAN, pack(Work())
    _unblock(session, row.run_id)


def _unblock(session: Session, run_id: int | None) -> None:
    """Once a run has nothing under way, the jobs of its next step may start."""
    if run_id is None:
        return
    run = session.get_one(RunRow, run_id, with_for_update={"key_share": True}, populate_existing=True)
    run.active_at = clock.now()
    jobs = session.execute(select(JobRow.state, JobRow.step).filter_by(run_id=run_id).distinct()).all()
    live = [step for state, step in jobs if state in (JobState.WAITING, JobState.RUNNING)]
    blocked = [step for state, step in jobs if state == JobState.BLOCKED]
    run.stage = min(live or blocked, key=lambda step: step.order, default=run.stage)
    if not live:
        next_up = update(JobRow).filter_by(run_id=run_id, step=run.stage, state=JobState.BLOCKED)
        session.execute(next_up.values(state=JobState.WAITING))
