"""What the workers of one site share besides results."""

from sqlalchemy import Double
from sqlalchemy.orm import Mapped, mapped_column

from agent.store.base import Base


class SiteFileRow(Base):
    __tablename__ = "site_files"

    folder: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str]
    content: Mapped[bytes] = mapped_column(deferred=True)


class RateLimitRow(Base):
    __tablename__ = "rate_limits"

    server: Mapped[str] = mapped_column(primary_key=True)
    free_at: Mapped[float] = mapped_column(Double)  # Unix time at which the next request may start
