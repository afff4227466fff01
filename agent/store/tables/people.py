"""What outlasts a patient's id and a server's address: sources, links between records, merges and refusals."""

from datetime import date, datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from agent import clock
from agent.store.base import Base
from fhir_adapters.sighting import Shown


class SourceRow(Base):
    """One address of a source. Its name is the first address that it had, and is what patients are filed under."""

    __tablename__ = "sources"

    address: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    moved_at: Mapped[datetime | None]  # when the source came to this address from another
    offers_consents: Mapped[bool] = mapped_column(default=False)  # a search for Consents has been answered


class LinkRow(Base):
    """An entry of `Patient.link`, as it was when that Patient was last read."""

    __tablename__ = "links"
    __table_args__ = (Index(None, "source", "other"),)

    source: Mapped[str] = mapped_column(primary_key=True)
    patient: Mapped[str] = mapped_column(primary_key=True)
    type: Mapped[str] = mapped_column(primary_key=True)
    other: Mapped[str] = mapped_column(primary_key=True)


class MergeRow(Base):
    """A retired record whose rows have gone to the survivor, with what it takes to give them back."""

    __tablename__ = "merges"

    key: Mapped[int] = mapped_column(primary_key=True)
    retired_key: Mapped[int] = mapped_column(ForeignKey("patients.key", ondelete="CASCADE"), unique=True)
    survivor_key: Mapped[int] = mapped_column(ForeignKey("patients.key", ondelete="CASCADE"), index=True)
    moves: Mapped[bytes] = mapped_column(deferred=True)


class RefusalRow(Base):
    """One ground for not screening someone. It names them by a digest, so that it can outlast their `forget`."""

    __tablename__ = "refusals"

    patient: Mapped[str] = mapped_column(primary_key=True)  # a digest of the source and the id
    kind: Mapped[Shown] = mapped_column(primary_key=True)
    record_digest: Mapped[str] = mapped_column(primary_key=True)  # empty if the record is not known
    record: Mapped[str]  # emptied by `forget`
    twin: Mapped[str] = mapped_column(
        index=True
    )  # a digest of id, MRN and birth, by which another source's copy is known
    reason: Mapped[str]
    since: Mapped[date | None]
    noted_at: Mapped[datetime] = mapped_column(default=clock.now)


class ErasureRow(Base):
    """A digest of a forgotten patient's source and id, by which their subjects are found on the write server."""

    __tablename__ = "erasures"

    patient: Mapped[str] = mapped_column(primary_key=True)
