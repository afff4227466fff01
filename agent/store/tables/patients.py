"""Patients, and the latest chart of each."""

from datetime import date, datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from agent.store.base import Base


class PatientRow(Base):
    __tablename__ = "patients"
    # A key is never used again, or a queued job or an old link could reach someone else after a `forget`.
    __table_args__ = (UniqueConstraint("source", "fhir_id"), {"sqlite_autoincrement": True})

    key: Mapped[int] = mapped_column(primary_key=True)  # opaque, so fit for a URL or a log
    source: Mapped[str]  # its lasting name, or for a one-off screen's copy, `sources.for_screens` of that
    fhir_id: Mapped[str]
    name: Mapped[str] = mapped_column(default="")
    mrn: Mapped[str] = mapped_column(default="")
    born: Mapped[date | None]
    sex: Mapped[str | None]
    race: Mapped[str] = mapped_column(default="")
    ethnicity: Mapped[str] = mapped_column(default="")
    language: Mapped[str] = mapped_column(default="")
    clinician: Mapped[str] = mapped_column(default="")
    next_appointment: Mapped[date | None] = mapped_column(index=True)
    appointment_place: Mapped[str] = mapped_column(default="")
    admitted_at: Mapped[datetime | None]  # only while in hospital
    chart_digest: Mapped[str] = mapped_column(default="")  # empty until a chart has been read
    watermark: Mapped[datetime | None]  # the server's time up to which the chart is complete; None forces a fetch
    read_from: Mapped[str] = mapped_column(default="")  # the fingerprint of the files that gave the chart
    stale_since: Mapped[datetime | None]  # the chart and its results are the last good ones
    stale_reason: Mapped[str] = mapped_column(default="")
    mrn_digest: Mapped[str] = mapped_column(default="")  # it stays when the MRN goes, so that `forget` finds them
    twin: Mapped[str] = mapped_column(default="")  # by which a refusal in another source is known to be theirs
    withheld: Mapped[bool] = mapped_column(default=False)  # refused or restricted, so shown nowhere
    deceased: Mapped[bool] = mapped_column(default=False)
    checked_at: Mapped[datetime | None]  # when every record was last looked at for a refusal or a label
    consents_read_at: Mapped[datetime | None]  # when at least the Patient and the Consents were


class ChartRow(Base):
    __tablename__ = "charts"

    patient_key: Mapped[int] = mapped_column(ForeignKey("patients.key", ondelete="CASCADE"), primary_key=True)
    content: Mapped[bytes]


class PassedOverRow(Base):
    """The studies for which a patient was screened and no result was worth keeping, at one bit a study."""

    __tablename__ = "passed_over"

    patient_key: Mapped[int] = mapped_column(ForeignKey("patients.key", ondelete="CASCADE"), primary_key=True)
    versions: Mapped[bytes]  # bit n stands for the study version whose key is n, or for a copy, that wording
    chart_digest: Mapped[str]
    screener: Mapped[str]
    as_of: Mapped[date]
    changes_on: Mapped[date | None]
    usual: Mapped[bytes | None]  # for a one-off screen to report: the bare Screening that each bit stands for


class ListingRow(Base):
    """Who was in a source's files when they were last parsed, and what was wrong with them."""

    __tablename__ = "listings"

    source: Mapped[str] = mapped_column(primary_key=True)  # as its patients are filed
    fingerprint: Mapped[str]
    read_at: Mapped[datetime]
    content: Mapped[bytes | None] = mapped_column(deferred=True)  # None once somebody in it was forgotten
