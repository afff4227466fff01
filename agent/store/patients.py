"""Patients and their latest charts."""

from collections.abc import Iterable
from datetime import date, datetime
from itertools import islice

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from agent import clock
from agent.store.blobs import digest, pack, unpack
from agent.store.care import show_care
from agent.store.database import insert
from agent.store.sources import SCREENS
from agent.store.tables.patients import ChartRow, PatientRow
from agent.store.tables.people import MergeRow
from agent.store.tables.results import DecisionRow
from model.chart import Chart, Patient

IS_COPY = PatientRow.source.startswith(SCREENS)  # of one-off screens


def mrn_digest(mrn: str) -> str:
    return mrn and digest(mrn)


def keys_of(session: Session, source: str, ids: Iterable[str]) -> dict[str, int]:
    """The key of each id that has one."""
    keys: dict[str, int] = {}
    remaining = iter(ids)
    while batch := list(islice(remaining, 5000)):
        query = select(PatientRow.fhir_id, PatientRow.key).filter_by(source=source)
        keys |= dict(session.execute(query.where(PatientRow.fhir_id.in_(batch))).all())
    return keys


def register_patients(session: Session, source: str, ids: Iterable[str]) -> dict[str, int]:
    """The key of each id, adding those that are new."""
    keys = keys_of(session, source, ids := sorted(set(ids)))
    if new := [id for id in ids if id not in keys]:
        rows = [{"source": source, "fhir_id": id} for id in new]
        session.execute(insert(session, PatientRow).on_conflict_do_nothing(), rows)
    return keys | keys_of(session, source, new)


def survivors(session: Session, keys: Iterable[int]) -> dict[int, int]:
    """For each key, the one that stands for that person: its own, unless the record was merged into another."""
    found = {key: key for key in keys}
    remaining = iter(list(found))
    while batch := list(islice(remaining, 5000)):
        query = select(MergeRow.retired_key, MergeRow.survivor_key).where(MergeRow.retired_key.in_(batch))
        found |= dict(session.execute(query).all())
    return found


def load_patients(session: Session, keys: Iterable[int], *, lock: bool = False) -> list[PatientRow]:
    """Leaves out the forgotten. Whoever changes a patient's chart, results or decisions takes the lock first."""
    query = select(PatientRow).where(PatientRow.key.in_(list(keys))).order_by(PatientRow.key)
    return list(session.scalars(query.with_for_update(key_share=True) if lock else query))


def find_patients(session: Session, id_or_mrn: str, *, source: str | None = None) -> list[PatientRow]:
    """A retired record's id or MRN finds the survivor."""
    named = or_(PatientRow.fhir_id == id_or_mrn.removeprefix("Patient/"), PatientRow.mrn == id_or_mrn)
    query = select(PatientRow.key).where(named, ~IS_COPY)
    keys = session.scalars(query.filter_by(source=source) if source else query) if id_or_mrn else ()
    return load_patients(session, survivors(session, keys).values())


def load_chart(session: Session, patient_key: int) -> Chart | None:
    content = session.scalar(select(ChartRow.content).filter_by(patient_key=patient_key))
    return unpack(content, Chart) if content else None


def save_chart(
    session: Session, row: PatientRow, chart: Chart, *, today: date, watermark: datetime | None = None
) -> None:
    show_patient(row, chart.patient)
    show_care(row, chart, today)
    _keep(session, row, chart)
    row.deceased = False
    row.watermark = None if chart.withheld or chart.gaps else watermark  # either can end with no change on the server


def close_chart(session: Session, row: PatientRow, closed: Chart, *, today: date) -> None:
    """Of someone withheld or dead no record is kept. The dead keep their name only if a study's log needs it."""
    is_logged = select(DecisionRow.status).filter_by(patient_key=row.key).where(DecisionRow.status.is_not(None))
    if closed.withheld or not session.scalar(is_logged.limit(1)):
        show_patient(row, closed.patient)
        show_care(row, closed, today)
    row.next_appointment, row.appointment_place, row.admitted_at = None, "", None
    _keep(session, row, closed)
    row.deceased, row.watermark = closed.patient.deceased, None


def drop_chart(session: Session, row: PatientRow) -> None:
    session.execute(delete(ChartRow).filter_by(patient_key=row.key))
    row.chart_digest, row.watermark, row.stale_since, row.stale_reason = "", None, None, ""


def show_nobody(row: PatientRow) -> None:
    show_patient(row, nobody := Patient(row.fhir_id))
    show_care(row, Chart(nobody), date.max)


def show_patient(row: PatientRow, patient: Patient) -> None:
    row.name, row.mrn, row.sex = patient.name, patient.mrn, patient.sex
    row.born = patient.born.earliest if patient.born else None
    row.mrn_digest = mrn_digest(patient.mrn) or row.mrn_digest


def note_check(row: PatientRow, *, labels: bool) -> None:
    row.consents_read_at = clock.now()
    if labels:
        row.checked_at = row.consents_read_at


def _keep(session: Session, row: PatientRow, chart: Chart) -> None:
    row.stale_since, row.stale_reason, row.withheld = None, "", bool(chart.withheld)
    row.read_from = ""  # the fetch step sets it afterwards
    if row.chart_digest != (latest := digest(chart)):
        if row.chart_digest and (chart.withheld or chart.patient.deceased):  # all that was read in it goes too
            session.connection().execute(delete(ChartRow).filter_by(patient_key=row.key))
        row.chart_digest, content = latest, pack(chart)
        statement = insert(session, ChartRow).values(patient_key=row.key, content=content)
        statement = statement.on_conflict_do_update(index_elements=["patient_key"], set_={"content": content})
        session.connection().execute(statement)  # which, unlike the session, does not first write each changed row


def mark_stale(session: Session, keys: Iterable[int], reason: str) -> None:
    for row in load_patients(session, keys, lock=True):
        row.stale_since, row.stale_reason = row.stale_since or clock.now(), reason
