"""Tells a source that has moved to a new address from another source, in which the same ids are other people."""

from sqlalchemy import func, select

from agent.runs.site import Site
from agent.store.patients import mrn_digest
from agent.store.sources import source_of
from agent.store.tables.patients import PatientRow
from fhir_adapters.files import FileSource
from fhir_adapters.privacy import PrivacySettings
from model.chart import Patient
from model.errors import InputError, TrialsieveError

_SAMPLE = 30
_AGREEING = 0.8  # of those found; names and numbers do get corrected
_ADVICE = "Say which it is, with --same-source or --other-source."


def has_moved(site: Site, source: str, address: str, *, said: bool | None) -> bool:
    """Whether the source of this name is now at `address`. Unless the user has `said`, its patients are compared."""
    with site.store.reading() as session:
        there = source_of(session, address)
        is_taken = there != address or session.scalar(select(PatientRow.key).filter_by(source=there).limit(1))
        known = (
            select(PatientRow).filter_by(source=source).where((PatientRow.mrn_digest != "") | (PatientRow.name != ""))
        )
        sample = session.scalars(known.order_by(func.random()).limit(_SAMPLE)).all()
    if there == source or is_taken:
        if said is not None and said != (there == source):
            raise InputError(f"The store already holds patients from {address}, as {there}. Leave the option out.")
        return there == source
    if said is not None or not sample:
        return bool(said)
    try:
        found = _read(site, address, [row.fhir_id for row in sample])
    except TrialsieveError as error:
        raise InputError(
            f"Cannot tell whether {address} holds the same patients as before. {error} {_ADVICE}"
        ) from None
    same = sum(_is_same(row, found[row.fhir_id]) for row in sample if row.fhir_id in found)
    if 0 < same < _AGREEING * len(found):
        raise InputError(f"Of {len(found)} known ids at {address}, only {same} are the same patients. {_ADVICE}")
    return same > 0


def _read(site: Site, address: str, ids: list[str]) -> dict[str, Patient]:
    with site.open_source(address, PrivacySettings(consent="ignore")) as source:
        if isinstance(source, FileSource):
            read = list(source.fetch_all(ids))
        else:
            read = [source.check(id, labels=False) for id in ids]
    if problem := next((each.problem for each in read if each.problem), ""):
        raise TrialsieveError(f"It does not send them ({problem}).")
    return {patient.id: patient for each in read for patient in each.sighting.patients if patient.id in ids}


def _is_same(row: PatientRow, patient: Patient) -> bool:
    if row.born and patient.born and row.born != patient.born.earliest:
        return False
    if row.mrn_digest and patient.mrn:
        return row.mrn_digest == mrn_digest(patient.mrn)
    return bool(row.name) and row.name == patient.name
