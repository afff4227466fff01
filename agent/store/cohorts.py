"""Stored cohorts: whom to screen, and on which source."""

from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store.blobs import pack, unpack
from agent.store.tables.studies import CohortRow, CohortVersionRow
from fhir_adapters.server.cohort import Cohort
from fhir_adapters.settings import is_url
from model.errors import InputError


def source_name(location: str) -> str:
    """One spelling for a source, since a patient is known by it."""
    return location.rstrip("/") if is_url(location) else str(Path(location).resolve())


def save_cohort(session: Session, name: str, source: str, cohort: Cohort) -> CohortRow:
    """Adds the cohort, or its next version if anything differs."""
    row = session.get(CohortRow, name, with_for_update={"key_share": True})
    if row is None:
        row = CohortRow(name=name, version=0)
        session.add(row)
    elif load_cohort(session, name) == (source, cohort):
        return row
    row.version += 1
    session.flush()
    session.add(CohortVersionRow(name=name, version=row.version, source=source, content=pack(cohort)))
    return row


def load_cohort(session: Session, name: str, version: int | None = None) -> tuple[str, Cohort]:
    """The source and the definition, of the latest version unless one is named."""
    row = session.get_one(CohortVersionRow, (name, version or find_cohort(session, name).version))
    return row.source, unpack(row.content, Cohort)


def find_cohort(session: Session, name: str) -> CohortRow:
    row = session.get(CohortRow, name)
    if row is None:
        raise InputError(f"There is no cohort {name}. Add it with `trialsieve cohort add`.")
    return row


def list_cohorts(session: Session) -> list[CohortRow]:
    return list(session.scalars(select(CohortRow).order_by(CohortRow.name)))
