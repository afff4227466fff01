"""Runs, and the jobs that they are made of."""

import uuid
from datetime import date, datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from agent import clock
from agent.store.base import Base

SCHEDULE = "schedule"  # the trigger of a run that nobody asked for


class RunState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    PARTIAL = "partial"  # a few charts could not be fetched or screened
    HELD = "held"
    FAILED = "failed"


class Step(StrEnum):
    """In the order of a run. The first and the last belong to none, and are placed by their urgency."""

    FEASIBILITY = "feasibility"
    PLAN = "plan"
    EXPORT = "export"
    DOWNLOAD = "download"
    LIST = "list"
    DIVIDE = "divide"
    FETCH = "fetch"
    CHECK = "check"  # the refusals of those whose charts are not being read
    DISCARD = "discard"  # an export, once every chart has been read
    SCREEN = "screen"
    READ = "read"  # by the site's language model, if it reads charts
    REVIEW = "review"
    PUBLISH = "publish"
    END = "end"
    ANNOUNCE = "announce"
    ALERT = "alert"

    @property
    def order(self) -> int:
        return list(Step).index(self)

    @property
    def queue(self) -> str:
        if self in (Step.SCREEN, Step.FEASIBILITY):
            return "screen"
        if self == Step.READ:
            return "read"
        return "fetch" if self.order < Step.SCREEN.order else "publish"


class JobState(StrEnum):
    """A finished job is deleted."""

    BLOCKED = "blocked"  # until its run has nothing earlier left to do
    WAITING = "waiting"
    RUNNING = "running"
    DEAD = "dead"  # out of attempts


class Cause(StrEnum):
    """Why a pair was screened again."""

    FIRST = "first screen"
    CHART = "chart changed"
    STUDY = "study changed"
    MODELS = "models changed"
    TIME = "time passed"
    COHORT = "cohort changed"
    WITHHELD = "chart withheld"


class RunRow(Base):
    """One screening of one cohort for some studies. A one-off screen names no cohort, and is deleted when it ends."""

    __tablename__ = "runs"

    id: Mapped[int] = mapped_column(primary_key=True)
    trigger: Mapped[str]  # "schedule", "command" or a user's name
    cohort: Mapped[str | None] = mapped_column(ForeignKey("cohorts.name"))
    cohort_version: Mapped[int]
    as_of: Mapped[date | None]  # None for the day on which each chart is screened
    charts_of_run: Mapped[int | None]  # the earlier run whose reading of the cohort this one took over
    state: Mapped[RunState] = mapped_column(default=RunState.RUNNING)
    stage: Mapped[Step] = mapped_column(default=Step.PLAN)
    error: Mapped[str] = mapped_column(default="")
    started_at: Mapped[datetime] = mapped_column(default=clock.now)
    active_at: Mapped[datetime | None] = mapped_column(default=clock.now)  # when a job of it last ended
    ended_at: Mapped[datetime | None]
    warnings: Mapped[str] = mapped_column(default="")  # one a line

    patients: Mapped[int] = mapped_column(default=0)
    finished: Mapped[int] = mapped_column(default=0)  # patients dealt with, however it went
    evaluated: Mapped[int] = mapped_column(default=0)  # patients with something to redo
    stale: Mapped[int] = mapped_column(default=0)
    incomplete: Mapped[int] = mapped_column(default=0)  # charts with gaps
    published: Mapped[int] = mapped_column(default=0)  # subjects that a one-off screen made or changed


class RunStudyRow(Base):
    __tablename__ = "run_studies"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id"), primary_key=True, index=True)
    version: Mapped[int] = mapped_column(default=1)  # the study's, when the run began


class MemberRow(Base):
    """Who is in a run's cohort, until the next good run on that cohort ends."""

    __tablename__ = "members"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    patient_key: Mapped[int] = mapped_column(
        ForeignKey("patients.key", ondelete="CASCADE"), primary_key=True, index=True
    )
    is_done: Mapped[bool] = mapped_column(default=False)  # noted for a one-off screen, which reports as it goes


class ChangeRow(Base):
    """A patient who came onto a study's list in a run, or dropped off it."""

    __tablename__ = "changes"

    key: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id"))
    patient_key: Mapped[int] = mapped_column(ForeignKey("patients.key", ondelete="CASCADE"), index=True)
    listed: Mapped[bool]
    cause: Mapped[Cause]
    summary: Mapped[str]


class JobRow(Base):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "due_at"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: uuid.uuid4().hex)  # all that a message holds
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    study_id: Mapped[str | None] = mapped_column(ForeignKey("studies.id"))
    step: Mapped[Step]
    payload: Mapped[bytes]
    state: Mapped[JobState] = mapped_column(default=JobState.WAITING)
    attempts: Mapped[int] = mapped_column(default=0)
    claim: Mapped[str] = mapped_column(default="")  # of the worker that holds it
    due_at: Mapped[datetime] = mapped_column(default=clock.now)  # when it may be taken, or taken over
    sent_at: Mapped[datetime | None]
    put_off_since: Mapped[datetime | None]  # when a server first asked it to wait
    error: Mapped[str] = mapped_column(default="")


class ExportedRow(Base):
    """Part of a Bulk export, sorted by patient and kept until the run ends. A row with no patient holds gaps."""

    __tablename__ = "exported"

    key: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    patient_key: Mapped[int | None] = mapped_column(ForeignKey("patients.key", ondelete="CASCADE"), index=True)
    content: Mapped[bytes]


class OpenExportRow(Base):
    """An export that a one-off screen started and has not deleted, for the next screen to take up."""

    __tablename__ = "open_exports"

    key: Mapped[str] = mapped_column(primary_key=True)  # a digest of the server, the Group and the types
    state: Mapped[str]
    polled_at: Mapped[datetime]
