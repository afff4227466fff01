"""What a source's files held when they were last parsed, so that unchanged files are not parsed again."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent import clock
from agent.store.blobs import pack, unpack
from agent.store.database import insert
from agent.store.history import IS_STANDING
from agent.store.patients import IS_COPY, drop_chart, show_nobody
from agent.store.sources import SCREENS
from agent.store.tables.patients import ListingRow, PatientRow
from agent.store.tables.runs import MemberRow, RunRow
from fhir_adapters.files import Contents

SOURCES_KEPT = 3  # of those that one-off screens have read, the latest
ABANDONED = timedelta(days=2)  # a screen that has finished no job for this long was killed


def recall(session: Session, source: str, fingerprint: str) -> Contents | None:
    content = session.scalar(select(ListingRow.content).filter_by(source=source, fingerprint=fingerprint))
    return unpack(content, Contents) if content else None


def keep(session: Session, source: str, fingerprint: str, contents: Contents) -> None:
    latest = {"fingerprint": fingerprint, "read_at": clock.now(), "content": pack(contents)}
    row = insert(session, ListingRow).values(source=source, **latest)
    session.execute(row.on_conflict_do_update(index_elements=["source"], set_=latest))


def clear_ended_screens(session: Session) -> None:
    """A screen's charts outlast it only if they spare parsing files again. A server's are read afresh each time."""
    session.execute(delete(RunRow).where(~IS_STANDING, RunRow.active_at < clock.now() - ABANDONED))
    screened = select(ListingRow.source).where(ListingRow.source.startswith(SCREENS))
    older = session.scalars(screened.order_by(ListingRow.read_at.desc()).offset(SOURCES_KEPT)).all()
    session.execute(delete(ListingRow).where(ListingRow.source.in_(older)))
    is_current = select(ListingRow).filter_by(source=PatientRow.source, fingerprint=PatientRow.read_from).exists()
    is_in_use = select(MemberRow).filter_by(patient_key=PatientRow.key).exists()
    spent = select(PatientRow).where(IS_COPY, PatientRow.chart_digest != "", ~is_current, ~is_in_use)
    for copy in session.scalars(spent.with_for_update(of=PatientRow, key_share=True, skip_locked=True)).all():
        drop_chart(session, copy)
        show_nobody(copy)
