"""One patient's FHIR resources to a Chart.

Each resource ends in one of three ways: it is read, it is skipped for a stated reason, or it is a gap.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TypeVar

from fhir_adapters.privacy import DEFAULT_PRIVACY, PrivacySettings, is_incomplete, is_restricted, reason_to_withhold
from fhir_adapters.resources.care import read_care
from fhir_adapters.resources.contained import contained_records
from fhir_adapters.resources.context import Context, Entry
from fhir_adapters.resources.diagnoses import read_allergy, read_conclusions, read_condition
from fhir_adapters.resources.documents import distinct_notes, read_document
from fhir_adapters.resources.drugs import read_course, read_dispense, read_dose
from fhir_adapters.resources.encounters import read_appointment, read_encounter
from fhir_adapters.resources.family import read_family_member
from fhir_adapters.resources.mcode import with_mcode
from fhir_adapters.resources.modifiers import as_modified, is_modified
from fhir_adapters.resources.observations import read_observation
from fhir_adapters.resources.patient import read_patient
from fhir_adapters.resources.problems import Skipped, Unreadable
from fhir_adapters.resources.procedures import read_device, read_procedure, read_request
from fhir_adapters.resources.references import Json, aliases_of, is_alias, subject_of
from fhir_adapters.resources.selection import latest_versions, same_person
from fhir_adapters.resources.types import MAY_BE_NOBODYS, PARTS, SHARED_TYPES
from model.chart import Chart, Fact, Gap, Note, Part, Patient, Visit
from model.dates import When

Read = TypeVar("Read")

_FACT_READERS = {
    "Condition": read_condition,
    "AllergyIntolerance": read_allergy,
    "MedicationRequest": read_course,
    "MedicationStatement": read_course,
    "MedicationAdministration": read_dose,
    "Immunization": read_dose,
    "Procedure": read_procedure,
    "Observation": read_observation,
    "MedicationDispense": read_dispense,
    "ServiceRequest": read_request,
    "Device": read_device,
    "DiagnosticReport": read_conclusions,
}
# A result contains the order that it answers and the instrument that made it, and neither is a fact about the patient.
_CONTAINED_KINDS = _FACT_READERS.keys() - {"ServiceRequest", "Device", "DiagnosticReport"}
_UNDATED = When.day(date.min)


@dataclass
class Ledger:
    """What was left out of a chart, and why."""

    gaps: set[Gap] = field(default_factory=set)
    notices: set[str] = field(default_factory=set)
    skipped: dict[str, str] = field(default_factory=dict)  # by "Type/id"; these leave no gap

    def gap(self, key: str, reason: str, *, kind: str = "") -> None:
        kind = kind or key.partition("/")[0]
        self.gaps.add(Gap(PARTS[kind], f"{kind} not read: {reason}", key))

    def read(
        self, resources: Mapping[str, Json], kinds: Iterable[str], reader: Callable[[str, Json], Read]
    ) -> dict[str, Read]:
        results, prefixes = {}, tuple(f"{kind}/" for kind in kinds)
        for key, resource in resources.items():
            if key.startswith(prefixes):
                try:
                    results[key] = reader(key, resource)
                except Skipped as reason:
                    self.skipped[key] = str(reason)
                except Unreadable as reason:
                    self.gap(key, str(reason))
        return results


def build_chart(
    patient_id: str,
    resources: Iterable[Json],
    *,
    gaps: Iterable[Gap] = (),
    notices: Iterable[str] = (),
    privacy: PrivacySettings = DEFAULT_PRIVACY,
    mrn_system: str = "",
) -> Chart:
    """The chart of a patient's resources, which include the Medications and Binaries that they refer to."""
    return audit_chart(patient_id, resources, Ledger(set(gaps), set(notices)), privacy=privacy, mrn_system=mrn_system)


def audit_chart(
    patient_id: str,
    resources: Iterable[Json],
    ledger: Ledger,
    *,
    privacy: PrivacySettings = DEFAULT_PRIVACY,
    mrn_system: str = "",
) -> Chart:
    """As `build_chart`, and enters in the ledger the reason for each resource that the chart leaves out."""
    latest = latest_versions(resources)
    patients = [resource for key, resource in latest.items() if key.startswith("Patient/")]
    ids = same_person(patient_id, patients)
    subjects = {f"Patient/{id}" for id in ids}
    subjects.update(*(aliases_of(latest[key]) for key in subjects & latest.keys()))
    own = _own(latest, subjects, ledger)
    if withheld := reason_to_withhold(ids, own, privacy):
        ledger.skipped.update(dict.fromkeys(own, withheld))
        return Chart(Patient(patient_id), withheld=withheld)
    own = _permitted(own, privacy, ledger)
    patient = _patient(patient_id, ids, own, ledger, mrn_system)
    context = Context(patient, own, ledger.read(own, ["Encounter"], read_encounter))
    coded = {
        key: each
        for key, each in own.items()
        if each["resourceType"] != "DiagnosticReport" or each.get("conclusionCode")
    }
    entries = ledger.read(coded, _FACT_READERS, lambda key, resource: _entry(key, resource, context, ledger))
    booked = ledger.read(own, ["Appointment"], lambda _, resource: read_appointment(resource))
    visits = _visits(context.visits.values(), [*entries.values(), *_contained(context, subjects, ledger)])
    notes = _notes(context, ledger)
    family = ledger.read(own, ["FamilyMemberHistory"], read_family_member)
    for key in entries.keys() & ledger.skipped.keys():  # a report with coded conclusions and no text
        del ledger.skipped[key]
    return Chart(
        patient=context.patient,
        visits=visits,
        notes=notes,
        gaps=tuple(sorted(ledger.gaps)),
        notices=tuple(sorted(ledger.notices)),
        appointments=tuple(sorted(set(booked.values()))),
        care=read_care(own.get(f"Patient/{ids[0]}", {}), own, context.visits, booked),
        family=tuple(relative for relatives in family.values() for relative in relatives),
    )


def _own(resources: Mapping[str, Json], subjects: set[str], ledger: Ledger) -> dict[str, Json]:
    own = {}
    for key, resource in resources.items():
        kind, subject = resource["resourceType"], subject_of(resource)
        if subject in subjects or kind in SHARED_TYPES:
            own[key] = resource
        elif subject and not is_alias(subject):
            ledger.skipped[key] = "it is about someone else"
            ledger.notices.add(f"{kind} records of someone else were sent with this chart, and were dropped.")
        elif kind in ("Consent", "Specimen"):  # it was handed in as this patient's, and that is enough for these
            own[key] = resource
        elif kind in MAY_BE_NOBODYS and not subject:
            ledger.skipped[key] = "it is nobody's"
        else:
            ledger.gap(key, "it does not say whose it is")
    return own


def _permitted(resources: Mapping[str, Json], privacy: PrivacySettings, ledger: Ledger) -> dict[str, Json]:
    permitted = dict(resources)
    for key, resource in resources.items():
        if "meta" not in resource and "securityLabel" not in resource:
            continue
        part = PARTS[resource["resourceType"]]
        if privacy.restricted_record == "omit" and is_restricted(resource, privacy):
            del permitted[key]
            ledger.skipped[key] = "it is restricted"
            ledger.gaps.add(Gap(part, "A restricted record was left out"))  # unnamed, so as not to point to it
        elif is_incomplete(resource):
            ledger.gaps.add(Gap(part, "The source marked a record as subsetted or redacted", key))
    return permitted


def _patient(
    patient_id: str, ids: list[str], resources: Mapping[str, Json], ledger: Ledger, mrn_system: str
) -> Patient:
    keys = [f"Patient/{id}" for id in ids if f"Patient/{id}" in resources]
    if not keys:
        ledger.gaps.add(Gap(Part.PATIENT, "The source has no readable Patient resource with this id"))
        return Patient(patient_id)
    if keys[0] != f"Patient/{ids[0]}":
        ledger.gaps.add(Gap(Part.ANY, "This record was merged into another, which was not read"))
    elif len(ids) > 1:
        ledger.notices.add("This chart joins patient records that were merged.")
    (patient, problems), *retired = (read_patient(patient_id, resources[key], mrn_system) for key in keys)
    for problem in problems:
        ledger.gap(keys[0], problem)
    dead = next((each for each in [patient, *(each for each, _ in retired)] if each.deceased), patient)
    return replace(patient, deceased=dead.deceased, died=dead.died)


def _entry(key: str, resource: Json, context: Context, ledger: Ledger) -> Entry:
    entry = _FACT_READERS[resource["resourceType"]](key, resource, context)
    known = [fact for fact in entry.facts if fact.text or fact.codings]
    if not known:
        raise Unreadable("it has no code or name")
    if len(known) < len(entry.facts):
        ledger.gap(key, "one of its ingredients or components has no code or name", kind=resource["resourceType"])
        entry.facts = known
    entry.facts = with_mcode(entry.facts, resource, context)
    if is_modified(resource):
        entry.facts = [as_modified(fact) for fact in entry.facts]
    return entry


def _contained(context: Context, subjects: set[str], ledger: Ledger) -> Iterator[Entry]:
    for key, container in context.resources.items():
        if "contained" in container and container["resourceType"] not in SHARED_TYPES:
            for record in contained_records(container, kinds=_CONTAINED_KINDS, subjects=subjects):
                try:
                    yield _entry(key, record, context, ledger)
                except Skipped:
                    continue
                except Unreadable as reason:
                    ledger.gap(key, str(reason), kind=record["resourceType"])


def _notes(context: Context, ledger: Ledger) -> tuple[Note, ...]:
    kinds = ["DocumentReference", "DiagnosticReport"]
    documents = ledger.read(context.resources, kinds, lambda key, resource: read_document(key, resource, context))
    for key, document in documents.items():
        if document.lost:
            ledger.gap(key, document.lost)
    notes, needless = distinct_notes(documents)
    ledger.skipped.update(needless)
    return tuple(sorted(notes, key=lambda note: note.when or _UNDATED))


def _visits(encounters: Iterable[Visit], entries: Iterable[Entry]) -> tuple[Visit, ...]:
    """Visits in time order, each with its facts in time order. Facts with no Encounter are grouped by day."""
    by_encounter: dict[str, list[Fact]] = defaultdict(list)
    by_day: dict[When | None, list[Fact]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: ((entry.facts[0].dated or _UNDATED).earliest, entry.time)):
        group = by_encounter[entry.visit.resource] if entry.visit.resource else by_day[entry.facts[0].dated]
        group.extend(entry.facts)
    visits = [replace(visit, facts=tuple(by_encounter[visit.resource or ""])) for visit in encounters]
    visits += [Visit(None, when, tuple(facts)) for when, facts in by_day.items()]
    return tuple(sorted(visits, key=lambda visit: visit.when or _UNDATED))
