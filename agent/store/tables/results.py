"""What the machine found, what staff decided, and what of both has been published."""

from collections.abc import Iterable
from datetime import date, datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from agent.store.base import Base
from model.screening import Outcome, Verdict
from model.study import Section


class StaffStatus(StrEnum):
    SCREENING = "screening"
    ELIGIBLE = "eligible"
    INELIGIBLE = "ineligible"
    DECLINED = "declined"
    ENROLLED = "enrolled"
    SNOOZED = "snoozed"


class ConsentStep(StrEnum):
    """Where a patient stands between eligible and enrolled. Each is a finer kind of one status."""

    PHYSICIAN_ASKED = "physician_asked"
    PHYSICIAN_AGREED = "physician_agreed"
    PHYSICIAN_REFUSED = "physician_refused"
    APPROACHED = "approached"
    CONSENTED = "consented"
    SCREEN_FAILURE = "screen_failure"

    @property
    def status(self) -> StaffStatus:
        ends = {ConsentStep.PHYSICIAN_REFUSED: StaffStatus.DECLINED, ConsentStep.SCREEN_FAILURE: StaffStatus.INELIGIBLE}
        return ends.get(self, StaffStatus.ELIGIBLE)


Stage = StaffStatus | ConsentStep


class ReasonCode(StrEnum):
    """Why someone is ineligible or declined. `agent.store.reasons` says which go with which stage."""

    CRITERION = "criterion"
    WRONG_DIAGNOSIS = "wrong_diagnosis"
    TOO_UNWELL = "too_unwell"
    CANNOT_CONSENT = "cannot_consent"
    OTHER_STUDY = "other_study"
    OTHER_TREATMENT = "other_treatment"
    WINDOW_MISSED = "window_missed"
    MOVED = "moved"
    UNREACHABLE = "unreachable"
    NOT_INTERESTED = "not_interested"
    TRAVEL = "travel"
    TIME = "time"
    RISKS = "risks"
    RANDOMISATION = "randomisation"
    COST = "cost"
    LANGUAGE = "language"
    OTHER = "other"


class Delivery(StrEnum):
    WAITING = "waiting"  # for its run to end, or for a person to release it
    READY = "ready"
    SENT = "sent"


class Pair:
    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id"), primary_key=True, sort_order=-2)
    patient_key: Mapped[int] = mapped_column(
        ForeignKey("patients.key", ondelete="CASCADE"), primary_key=True, index=True, sort_order=-1
    )


class Stored:
    """What every stored result has: what it was made from, and what a language model has said of it."""

    outcome: Mapped[Outcome]
    score: Mapped[float]
    screened_at: Mapped[datetime]

    chart_digest: Mapped[str]
    screener: Mapped[str]
    as_of: Mapped[date]
    changes_on: Mapped[date | None]
    content: Mapped[bytes | None] = mapped_column(deferred=True)  # None if nobody needs its verdicts

    answers: Mapped[bytes | None] = mapped_column(deferred=True)  # a language model's: see `agent.store.answers`
    answered_by: Mapped[str] = mapped_column(default="")  # a digest of the model, if `content` takes its answers in
    answers_due: Mapped[date | None]  # the day on which it is to be read again; None for the next run


class ResultRow(Pair, Stored, Base):
    """The latest result of a pair. All but `machine_outcome` and `content` take in staff's corrections."""

    __tablename__ = "results"
    __table_args__ = (Index(None, "study_id", "outcome", "score"),)

    machine_outcome: Mapped[Outcome]
    matching_score: Mapped[float | None]  # the phrase ranker's M, among the study's listed patients
    met: Mapped[int]
    open: Mapped[int]
    blocking: Mapped[int]
    strip: Mapped[str]  # a `Mark` for each criterion
    summary: Mapped[str]
    arms: Mapped[str] = mapped_column(default="")  # the open ones that fit, one a line
    lacks_one: Mapped[bool] = mapped_column(default=False)  # of the parts of the study's population
    eligible_on: Mapped[date | None]
    first_listed_at: Mapped[datetime | None]
    study_version: Mapped[int]


class WordingRow(Base):
    """A small number for each wording of a study that was given to a one-off screen. It stands for a version's key."""

    __tablename__ = "wordings"

    key: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)


class ScreeningRow(Stored, Base):
    """The latest result of a pair that is on no worklist, kept for the next one-off screen."""

    __tablename__ = "screenings"

    patient_key: Mapped[int] = mapped_column(ForeignKey("patients.key", ondelete="CASCADE"), primary_key=True)
    wording: Mapped[int] = mapped_column(ForeignKey("wordings.key"), primary_key=True)
    in_full: Mapped[bool]  # every criterion was judged, even if the patient is not relevant


class DecisionRow(Pair, Base):
    __tablename__ = "decisions"

    version: Mapped[int] = mapped_column(default=0)  # counts people's edits to the pair, corrections included
    status: Mapped[StaffStatus | None]
    step: Mapped[ConsentStep | None]
    reason_code: Mapped[ReasonCode | None]
    reason_criterion: Mapped[str] = mapped_column(default="")  # the protocol's words, if the code is a criterion
    reason: Mapped[str] = mapped_column(default="")
    snoozed_until: Mapped[date | None]
    assignee: Mapped[str] = mapped_column(default="")
    flag: Mapped[str] = mapped_column(default="")  # new evidence against the status or a correction
    author: Mapped[str] = mapped_column(default="")
    updated_at: Mapped[datetime | None]

    @property
    def stage(self) -> Stage | None:
        return self.step if self.step and self.step.status == self.status else self.status

    def add_flags(self, flags: Iterable[str]) -> None:
        self.flag = "\n".join(dict.fromkeys([*self.flag.splitlines(), *flags]))


class CorrectionRow(Pair, Base):
    __tablename__ = "corrections"

    criterion: Mapped[str] = mapped_column(primary_key=True)  # a digest of section and text, which may be long
    section: Mapped[Section]
    text: Mapped[str]
    verdict: Mapped[Verdict]
    explanation: Mapped[str]
    seen: Mapped[str]  # the contrary resources already shown to staff, one a line
    author: Mapped[str]
    updated_at: Mapped[datetime]


class OutboxRow(Pair, Base):
    """A pair's one ResearchSubject. It is marked in the transaction that changes the result or the decision."""

    __tablename__ = "outbox"
    __table_args__ = (Index(None, "delivery", "study_id"),)

    delivery: Mapped[Delivery]
    revision: Mapped[int] = mapped_column(default=0)  # tells a change made while the last was being sent
    status_changed: Mapped[bool] = mapped_column(default=False)  # by staff here, and not yet sent
    listed: Mapped[bool] = mapped_column(default=False)  # as last let through for publishing
    reference: Mapped[str] = mapped_column(default="")
    server_status: Mapped[str] = mapped_column(default="")  # one that a person set there, as last read
    made_for: Mapped[str] = mapped_column(default="")  # the retired record's id, if the subject came with a merge
    seen: Mapped[str | None]  # a digest of the subject as last seen on the server; empty if there was none
    seen_status: Mapped[str] = mapped_column(default="")
    seen_updated: Mapped[datetime | None]  # by the server's clock; an earlier one shows that it was restored
