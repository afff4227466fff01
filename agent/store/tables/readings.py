"""What was worked out from charts and studies, so that it is not worked out again. Any of it can be deleted.

A patient's rows refer to their chart, and so go with it: by `forget`, an opt-out, a merge, or leaving every cohort.
"""

from datetime import date

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from agent.store.base import Base

_CHART = "charts.patient_key"


class IndexRow(Base):
    """The concepts and phrases of a chart, by which a study tells whether to open it."""

    __tablename__ = "chart_index"

    patient_key: Mapped[int] = mapped_column(ForeignKey(_CHART, ondelete="CASCADE"), primary_key=True)
    content: Mapped[bytes]


class NoteReadingsRow(Base):
    __tablename__ = "note_readings"

    patient_key: Mapped[int] = mapped_column(ForeignKey(_CHART, ondelete="CASCADE"), primary_key=True)
    content: Mapped[bytes]


class RememberedRow(Base):
    """A vector, a record's meaning, an answer of the second reader or a plan.

    Charts share these. Each belongs to the first that needed it, and another makes it again once that one is gone.
    """

    __tablename__ = "remembered"

    key: Mapped[bytes] = mapped_column(primary_key=True)  # a digest of the text, and of the version of what read it
    patient_key: Mapped[int | None] = mapped_column(
        ForeignKey(_CHART, ondelete="CASCADE"), index=True
    )  # None: a study's
    made_on: Mapped[date]
    content: Mapped[bytes]
