"""What the workers of one site share besides results."""

from datetime import datetime

from sqlalchemy import Double
from sqlalchemy.orm import Mapped, mapped_column

from agent import clock
from agent.store.base import Base


class SiteFileRow(Base):
    __tablename__ = "site_files"

    folder: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str]
    content: Mapped[bytes] = mapped_column(deferred=True)


class ForgettingRow(Base):
    """That someone was forgotten, and not who. A new row makes workers drop the phrases that they hold in memory."""

    __tablename__ = "forgettings"

    key: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=clock.now)


class LanguageModelCheckRow(Base):
    """The latest check of each language model."""

    __tablename__ = "language_model_checks"

    model: Mapped[str] = mapped_column(primary_key=True)  # a digest of its address, its name and the prompts
    serves: Mapped[str]  # the server's own name for it
    uses: Mapped[str]  # those that it passed for, with spaces
    at: Mapped[datetime]


class RateLimitRow(Base):
    __tablename__ = "rate_limits"

    server: Mapped[str] = mapped_column(primary_key=True)
    free_at: Mapped[float] = mapped_column(Double)  # Unix time at which the next request may start
