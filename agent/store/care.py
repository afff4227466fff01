"""The columns by which lists and reports show how to reach a patient, and who they are."""

from datetime import date

from sqlalchemy import select

from agent.store.blobs import unpack
from agent.store.database import Store
from agent.store.tables.patients import ChartRow, PatientRow
from model.chart import Chart, Patient

_BATCH = 200


def show_care(row: PatientRow, chart: Chart, today: date) -> None:
    care, booking = chart.care, chart.care.next_booking(today)
    row.race, row.ethnicity, row.language = care.race, care.ethnicity, care.language
    row.clinician, row.admitted_at = care.clinician, care.admitted_at
    row.next_appointment = next((day for day in chart.appointments if day >= today), None)
    row.appointment_place = booking.place if booking else ""


def move_appointments_on(store: Store, today: date) -> None:
    """A chart that has not changed is not read again, so the day's first visitor brings the next appointment up."""
    passed = select(PatientRow).where(PatientRow.next_appointment < today).order_by(PatientRow.key).limit(_BATCH)
    while True:
        with store.reading() as session:
            if not session.scalar(passed):
                return
        with store.writing() as session:
            for row in session.scalars(passed.with_for_update(key_share=True)).all():
                content = session.scalar(select(ChartRow.content).filter_by(patient_key=row.key))
                show_care(row, unpack(content, Chart) if content else Chart(Patient(row.fhir_id)), today)
