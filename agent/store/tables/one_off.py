"""Results of one-off screens, which no worklist reads."""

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
