"""Standing studies and cohorts. A version is never changed: an update adds the next."""

from datetime import date, datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from agent import clock
from agent.store.base import Base


class State(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    CLOSED = "closed"


class CohortRow(Base):
    __tablename__ = "cohorts"

    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int]
    state: Mapped[State] = mapped_column(default=State.ACTIVE)


class CohortVersionRow(Base):
    __tablename__ = "cohort_versions"

    name: Mapped[str] = mapped_column(ForeignKey("cohorts.name"), primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    source: Mapped[str]  # a FHIR base URL, a file or a folder
    content: Mapped[bytes] = mapped_column(deferred=True)
    created_at: Mapped[datetime] = mapped_column(default=clock.now)


class StudyRow(Base):
    __tablename__ = "studies"

    id: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str]
    version: Mapped[int]
    state: Mapped[State] = mapped_column(default=State.ACTIVE)
    cohort: Mapped[str] = mapped_column(ForeignKey("cohorts.name"))
    schedule: Mapped[str]  # a cron expression, or empty
    scheduled_through: Mapped[datetime] = mapped_column(default=clock.now)  # times up to here have had their run
    created_at: Mapped[datetime] = mapped_column(default=clock.now)
    last_good_run_at: Mapped[datetime | None]
    held: Mapped[str] = mapped_column(default="")  # why publishing waits for a person
    screened_version: Mapped[int | None]  # that with which its last good run began

    @property
    def is_list_outdated(self) -> bool:
        return (self.screened_version or self.version) < self.version


class StudyVersionRow(Base):
    __tablename__ = "study_versions"
    __table_args__ = (UniqueConstraint("study_id", "version"),)

    key: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id"))
    version: Mapped[int]
    content: Mapped[bytes]
    author: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=clock.now)
    note: Mapped[str] = mapped_column(default="")  # what its author did
    effective_on: Mapped[date | None]  # of an amendment


class AmendmentRow(Base):
    __tablename__ = "amendments"

    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    content: Mapped[bytes]  # the new wording as it was given
    author: Mapped[str]
    effective_on: Mapped[date | None]  # None for a draft
