"""The way from a match to consent: the steps taken, the contacts made, and what a study is aiming for."""

from datetime import date, datetime
from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from agent import clock
from agent.store.base import Base


class Party(StrEnum):
    PATIENT = "patient"
    RELATIVE = "relative"
    PHYSICIAN = "physician"


class Channel(StrEnum):
    PHONE = "phone"
    IN_PERSON = "in_person"
    MESSAGE = "message"
    LETTER = "letter"


class PatientEntry:
    key: Mapped[int] = mapped_column(primary_key=True, sort_order=-2)
    patient_key: Mapped[int] = mapped_column(ForeignKey("patients.key", ondelete="CASCADE"), index=True, sort_order=-1)


class MilestoneRow(PatientEntry, Base):
    """A pair came to a status or a step. Reports are counted from these."""

    __tablename__ = "milestones"

    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    stage: Mapped[str]
    day: Mapped[date]  # on which it happened, which staff may put before the day on which they entered it


class ContactRow(PatientEntry, Base):
    """One line of a pair's contact log, with what is to be done next."""

    __tablename__ = "contacts"

    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    author: Mapped[str]
    day: Mapped[date]
    party: Mapped[Party]
    channel: Mapped[Channel]
    text: Mapped[str]
    next_action: Mapped[str]
    due_on: Mapped[date | None] = mapped_column(index=True)
    owner: Mapped[str]  # of the next action; empty once they have left the team
    done_at: Mapped[datetime | None]


class NoContactRow(PatientEntry, Base):
    """The patient asked not to be contacted. It names no study and holds no words, since every team sees it."""

    __tablename__ = "do_not_contact"

    author: Mapped[str]
    at: Mapped[datetime] = mapped_column(default=clock.now)


class AlertedRow(PatientEntry, Base):
    """The study's team has been mailed about this patient, in this stay."""

    __tablename__ = "alerted"

    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    admitted_at: Mapped[datetime | None]
    at: Mapped[datetime] = mapped_column(default=clock.now)


class RecruitmentRow(Base):
    """How a study recruits. None of it changes a screening, so it has no versions."""

    __tablename__ = "recruitment"

    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True)
    target: Mapped[int | None]
    opened_on: Mapped[date | None]
    target_on: Mapped[date | None]
    inpatients: Mapped[bool] = mapped_column(default=False)
    window_hours: Mapped[int | None]  # from admission, in which to enrol
    alert: Mapped[bool] = mapped_column(default=False)  # by mail, as soon as someone new is found
    summary: Mapped[str] = mapped_column(default="")  # for the referral letter, as is the contact
    contact: Mapped[str] = mapped_column(default="")


class FeasibilityRow(Base):
    """Counts for criteria that are no study yet. It names no patient."""

    __tablename__ = "feasibility"
    __table_args__ = ({"sqlite_autoincrement": True},)  # or the job of a deleted one could count into the next

    key: Mapped[int] = mapped_column(primary_key=True)
    author: Mapped[str]
    title: Mapped[str]
    cohort: Mapped[str]
    as_of: Mapped[date]
    study: Mapped[bytes]
    tally: Mapped[bytes]
    done: Mapped[bool] = mapped_column(default=False)
