"""Removes all that the store holds on one patient."""

from dataclasses import replace

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent.store.blobs import pack, unpack
from agent.store.database import Store
from agent.store.kept_files import drop_files_holding
from agent.store.patients import find_patients
from agent.store.tables.one_off import OneOffRow
from agent.store.tables.patients import PatientRow
from agent.store.tables.site import ForgettingRow
from agent.store.tables.studies import CohortVersionRow
from fhir_adapters.server.cohort import Cohort


def forget(store: Store, id_or_mrn: str, *, source: str | None = None) -> bool:
    """From one source or from all. False if nothing was held."""
    with store.writing() as session:
        patients = find_patients(session, id_or_mrn, source=source)
        ids = {id_or_mrn.removeprefix("Patient/"), *(patient.fhir_id for patient in patients)}
        mrns = {id_or_mrn, *(patient.mrn for patient in patients)}
        session.execute(delete(PatientRow).where(PatientRow.key.in_([patient.key for patient in patients])))
        read_once = drop_files_holding(session, ids, id_or_mrn, source=source)
        ids |= read_once
        one_off = delete(OneOffRow).where(OneOffRow.fhir_id.in_(ids)).returning(OneOffRow.source)
        screened_once = session.scalars(one_off.filter_by(source=source) if source else one_off).all()
        held = _strike_from_cohorts(session, ids, mrns, source) or bool(patients or read_once or screened_once)
        if held:
            session.add(ForgettingRow())
    store.empty_journal()
    return held


def _strike_from_cohorts(session: Session, ids: set[str], mrns: set[str], source: str | None) -> bool:
    struck = False
    query = select(CohortVersionRow)
    for row in session.scalars(query.filter_by(source=source) if source else query).all():
        cohort = unpack(row.content, Cohort)
        if ids.intersection(cohort.ids) or mrns.intersection(cohort.mrns):
            rest = replace(cohort, ids=_without(cohort.ids, ids), mrns=_without(cohort.mrns, mrns))
            row.content, struck = pack(rest), True
    return struck


def _without(entries: tuple[str, ...], forgotten: set[str]) -> tuple[str, ...]:
    """An emptied list would mean everyone, so it is left naming nobody."""
    return entries and (tuple(entry for entry in entries if entry not in forgotten) or ("nobody",))
