"""Who is in a cohort, on a server or in files."""

from collections import defaultdict
from datetime import date

from fhir_adapters.files import FileSource
from fhir_adapters.resources.paths import texts
from fhir_adapters.resources.references import Json
from fhir_adapters.server.cohort import Cohort, Members, has_mrn, matched_mrns
from fhir_adapters.server.source import ServerSource
from fhir_adapters.settings import EhrSettings
from model.errors import InputError


def members_of(source: FileSource | ServerSource, cohort: Cohort, today: date, settings: EhrSettings) -> Members:
    if isinstance(source, FileSource):
        return patients_in(source, cohort, today, mrn_system=settings.mrn_system)
    return source.resolve(cohort, today)


def patients_in(source: FileSource, cohort: Cohort, today: date, *, mrn_system: str = "") -> Members:
    """What `ServerSource.resolve` is for a server."""
    if cohort.group:
        raise InputError("A Group can be read only from a server. For files, give a list of ids or MRNs.")

    def of_type(kind: str, patient_id: str) -> list[Json]:
        return [each for each in source.records(patient_id)[0] if each["resourceType"] == kind]

    members = Members(cohort.ids or tuple(source.patient_ids()))
    if cohort.mrns:
        holders: dict[str, set[str]] = defaultdict(set)
        for each in members.ids:
            for patient in of_type("Patient", each):
                for value in texts(patient, "identifier.value"):
                    if has_mrn(patient, value, mrn_system):
                        holders[value].add(each)
        members = matched_mrns(holders[mrn] for mrn in cohort.mrns)
    ids = members.ids
    if cohort.appointment_days is not None:
        ids = tuple(
            each for each in ids if any(cohort.is_due(booked, today) for booked in of_type("Appointment", each))
        )
    if cohort.is_narrowed:
        ids = tuple(each for each in ids if cohort.keeps(of_type("Encounter", each), today))
    return Members(ids, members.warnings, source.links)
