"""Results and charts of one-off screens, which no worklist reads."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from agent.store.base import Base


class OneOffStudyRow(Base):
    """A small number for each wording of a study, to stand for it in every patient's row."""

    __tablename__ = "one_off_studies"

    key: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)


class OneOffRow(Base):
    __tablename__ = "one_off_results"

    source: Mapped[str] = mapped_column(primary_key=True)
    fhir_id: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    screener: Mapped[str]
    content: Mapped[bytes]
    answers: Mapped[bytes | None] = mapped_column(deferred=True)  # a language model's


class OneOffFilesRow(Base):
    """A file or folder as it was when a screen last read it."""

    __tablename__ = "one_off_files"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    source: Mapped[str]
    read_at: Mapped[datetime]
    content: Mapped[bytes]  # who is in it, and what is wrong with it


class OneOffChartRow(Base):
    __tablename__ = "one_off_charts"

    files: Mapped[str] = mapped_column(ForeignKey("one_off_files.fingerprint", ondelete="CASCADE"), primary_key=True)
    fhir_id: Mapped[str] = mapped_column(primary_key=True)
    mrn: Mapped[str]
    twins: Mapped[str] = mapped_column(default="")  # by which refusals from other sources are found, with spaces
    fingerprint: Mapped[str]
    content: Mapped[bytes]
