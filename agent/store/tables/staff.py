"""Who may sign in, what they may see, and what they did."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from agent import clock
from agent.store.base import Base


class Role(StrEnum):
    """Each may do all that those before it may."""

    VIEWER = "viewer"  # reads
    COORDINATOR = "coordinator"  # decides, exports and starts runs
    MANAGER = "manager"  # adds studies, and changes how their criteria are read
    ADMIN = "admin"  # has every study, and the audit log

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class Action(StrEnum):
    LIST = "viewed list"
    VIEW = "viewed patient"
    NOTE = "viewed note"
    EXPORT = "exported"
    STATUS = "set status"
    CORRECTION = "corrected criterion"
    COMMENT = "commented"
    ASSIGNMENT = "assigned"
    FLAG = "dismissed flag"
    CONTACT = "logged contact"
    NO_CONTACT = "changed do not contact"
    LETTER = "made letter"
    LOOKUP = "looked up"
    REPORT = "viewed report"
    STUDY = "changed study"
    RUN = "started run"
    SIGN_IN = "signed in"
    REFUSAL = "was refused"
    ACCOUNT = "changed account"
    LIFT = "lifted refusal"
    AUDIT = "viewed audit log"


class AccountRow(Base):
    """Never deleted, only disabled, since decisions and the audit log name it."""

    __tablename__ = "accounts"

    name: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[Role]
    email: Mapped[str] = mapped_column(default="")
    password_hash: Mapped[str] = mapped_column(default="")  # empty for single sign-on
    subject: Mapped[str] = mapped_column(default="")  # the provider's id for this person, from their first sign-on
    ehr_user: Mapped[str] = mapped_column(default="")  # who the EHR says this person is, when they launch from it
    digest: Mapped[bool] = mapped_column(default=True)
    disabled: Mapped[bool] = mapped_column(default=False)


class GrantRow(Base):
    __tablename__ = "grants"

    account: Mapped[str] = mapped_column(ForeignKey("accounts.name"), primary_key=True)
    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id"), primary_key=True)


class SessionRow(Base):
    __tablename__ = "sessions"

    secret_hash: Mapped[str] = mapped_column(primary_key=True)
    account: Mapped[str] = mapped_column(ForeignKey("accounts.name"))
    created_at: Mapped[datetime]
    seen_at: Mapped[datetime]


class TokenRow(Base):
    __tablename__ = "tokens"

    key: Mapped[int] = mapped_column(primary_key=True)
    secret_hash: Mapped[str] = mapped_column(unique=True)
    account: Mapped[str] = mapped_column(ForeignKey("accounts.name"))
    label: Mapped[str]
    expires_at: Mapped[datetime]


class AttemptRow(Base):
    """A recent try at a password that has not succeeded."""

    __tablename__ = "attempts"

    key: Mapped[int] = mapped_column(primary_key=True)
    name_hash: Mapped[str] = mapped_column(index=True)  # people type their passwords into the wrong field
    address: Mapped[str] = mapped_column(index=True)
    at: Mapped[datetime]


class VisitRow(Base):
    """When someone last had a worklist open, and when their visit before that one ended."""

    __tablename__ = "visits"

    account: Mapped[str] = mapped_column(ForeignKey("accounts.name"), primary_key=True)
    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    seen_at: Mapped[datetime]
    previous_at: Mapped[datetime | None]


class ActivityRow(Base):
    """A comment on a pair, or an edit of it with the words that its author gave."""

    __tablename__ = "activity"

    key: Mapped[int] = mapped_column(primary_key=True)
    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id"))
    patient_key: Mapped[int] = mapped_column(ForeignKey("patients.key", ondelete="CASCADE"), index=True)
    author: Mapped[str]
    at: Mapped[datetime] = mapped_column(default=clock.now)
    change: Mapped[str]  # empty for a comment
    text: Mapped[str]


class AuditRow(Base):
    """It holds no patient data and nothing that staff typed about one, so it can outlast a forgotten patient."""

    __tablename__ = "audit"

    key: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=clock.now, index=True)
    actor: Mapped[str] = mapped_column(index=True)
    address: Mapped[str]
    action: Mapped[Action]
    study_id: Mapped[str]
    detail: Mapped[str]


class AuditPatientRow(Base):
    __tablename__ = "audit_patients"

    audit_key: Mapped[int] = mapped_column(ForeignKey("audit.key", ondelete="CASCADE"), primary_key=True)
    patient_key: Mapped[int] = mapped_column(
        ForeignKey("patients.key", ondelete="CASCADE"), primary_key=True, index=True
    )


class MailedRow(Base):
    """Who has had the digest that a job is sending, so that its next attempt leaves them out."""

    __tablename__ = "mailed"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    account: Mapped[str] = mapped_column(ForeignKey("accounts.name"), primary_key=True)
