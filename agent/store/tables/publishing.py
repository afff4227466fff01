"""This site as the write server knows it, and how its last attempts there went."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from agent.store.base import Base


class SiteNameRow(Base):
    """The one random name that tells this site's studies from another's on a server that they share."""

    __tablename__ = "site_name"

    key: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    name: Mapped[str]


class PublishFailureRow(Base):
    """It is there from a study's first failed attempt until one succeeds."""

    __tablename__ = "publish_failures"

    study_id: Mapped[str] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    since: Mapped[datetime]
    error: Mapped[str]


class PublishLockRow(Base):
    __tablename__ = "publish_locks"

    study: Mapped[str] = mapped_column(primary_key=True)  # its id; a one-off screen's study is in no other table
    holder: Mapped[str | None]  # the one claim that may write this study's subjects
    until: Mapped[datetime | None]
