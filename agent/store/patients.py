"""Patients and their latest charts."""

from collections.abc import Iterable
from datetime import date, datetime
from itertools import islice

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from agent import clock
from agent.store.blobs import digest, pack, unpack
from agent.store.care import show_care
from agent.store.database import insert
from agent.store.tables.patients import ChartRow, PatientRow
from model.chart import Chart


def register_patients(session: Session, source: str, ids: Iterable[str]) -> dict[str, int]:
    """The key of each id, adding those that are new."""
    keys: dict[str, int] = {}
    remaining = iter(sorted(set(ids)))
    while batch := list(islice(remaining, 5000)):
        query = select(PatientRow.fhir_id, PatientRow.key).where(
            PatientRow.source == source, PatientRow.fhir_id.in_(batch)
        )
        keys |= dict(session.execute(query).all())
        if new := [{"source": source, "fhir_id": fhir_id} for fhir_id in batch if fhir_id not in keys]:
            session.execute(insert(session, PatientRow).on_conflict_do_nothing(), new)
            keys |= dict(session.execute(query).all())
    return keys


def load_patients(session: Session, keys: Iterable[int], *, lock: bool = False) -> list[PatientRow]:
    """Leaves out the forgotten. Whoever changes a patient's chart, results or decisions takes the lock first."""
    query = select(PatientRow).where(PatientRow.key.in_(list(keys))).order_by(PatientRow.key)
    return list(session.scalars(query.with_for_update(key_share=True) if lock else query))


def find_patients(session: Session, id_or_mrn: str, *, source: str | None = None) -> list[PatientRow]:
    named = or_(PatientRow.fhir_id == id_or_mrn.removeprefix("Patient/"), PatientRow.mrn == id_or_mrn)
    query = select(PatientRow).where(named).order_by(PatientRow.key)
    return list(session.scalars(query.filter_by(source=source) if source else query)) if id_or_mrn else []


def load_chart(session: Session, patient_key: int) -> Chart | None:
    content = session.scalar(select(ChartRow.content).filter_by(patient_key=patient_key))
    return unpack(content, Chart) if content else None


def save_chart(
    session: Session, row: PatientRow, chart: Chart, *, today: date, watermark: datetime | None = None
) -> None:
    patient = chart.patient
    row.name, row.mrn, row.sex = patient.name, patient.mrn, patient.sex
    row.born = patient.born.earliest if patient.born else None
    show_care(row, chart, today)
    row.stale_since, row.stale_reason = None, ""
    row.watermark = None if chart.withheld or chart.gaps else watermark  # either can end with no change on the server
    if row.chart_digest != (latest := digest(chart)):
        row.chart_digest, content = latest, pack(chart)
        statement = insert(session, ChartRow).values(patient_key=row.key, content=content)
        session.execute(statement.on_conflict_do_update(index_elements=["patient_key"], set_={"content": content}))


def mark_stale(session: Session, keys: Iterable[int], reason: str) -> None:
    for row in load_patients(session, keys, lock=True):
        row.stale_since, row.stale_reason = row.stale_since or clock.now(), reason
