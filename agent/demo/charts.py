"""An invented patient as FHIR R4 resources."""

import base64
from collections.abc import Iterator
from datetime import date, timedelta
from random import Random

from agent.demo.care import add_care
from agent.demo.catalog import Assay, assays, ingredient_of, table
from agent.demo.notes import write_note
from agent.demo.story import Event, Problem, Stay, Story, invent
from fhir_adapters.resources.references import Json

MRN_SYSTEM = "https://hospital.example.org/mrn"
_HL7 = "http://terminology.hl7.org/CodeSystem/"
_LOINC = "http://loinc.org"
_RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"
_SNOMED = "http://snomed.info/sct"
_NOTED_VISITS = 3  # the latest ones have a note


def generate_patient(seed: int, number: int, as_of: date, *, notes: bool = True) -> list[Json]:
    """The Patient, then their records, each after those it refers to.

    The seed and the number fix the story. `as_of` only moves its dates, and `notes` changes no other record.
    """
    random = Random(f"{seed}/{number}")
    story = invent(random, as_of)
    id = f"demo-{seed}-{number:05d}"
    patient = {"reference": f"Patient/{id}"}
    resources = [{**_patient(story, mrn=f"{seed % 100:02d}{number:06d}"), "id": id}]

    def add(resource: Json) -> Json:
        resource["id"] = f"{id}-{len(resources)}"
        resources.append(resource)
        return {"reference": f"{resource['resourceType']}/{resource['id']}"}

    encounters = {}
    for stay in story.stays:
        encounter = encounters[stay.day] = add({**_encounter(stay), "subject": patient})
        for observation in _observations(stay):
            add({**observation, "subject": patient, "encounter": encounter})
    records = [
        *((problem.began, _condition(problem)) for problem in story.problems.values()),
        *((drug.began, _order(drug)) for drug in story.drugs.values()),
        *((procedure.began, _procedure(procedure)) for procedure in story.procedures),
    ]
    for day, record in records:
        add({**record, "subject": patient, **({"encounter": encounters[day]} if day in encounters else {})})
    for substance, reaction in story.allergies.items():
        add({**_allergy(substance, reaction, story.stays[0].day), "patient": patient})
    if story.appointment:
        add({**_appointment(story.appointment), "participant": [{"actor": patient, "status": "accepted"}]})
    for stay in story.stays[-_NOTED_VISITS:] if notes else []:
        document = _document(stay, write_note(story, stay, random))
        add({**document, "subject": patient, "context": {"encounter": [encounters[stay.day]]}})
    add_care(resources, Random(f"{seed}/{number}/care"))
    return resources


def _patient(story: Story, *, mrn: str) -> Json:
    return {
        "resourceType": "Patient",
        "identifier": [{"type": _coded(_HL7 + "v2-0203", "MR"), "system": MRN_SYSTEM, "value": mrn}],
        "name": [{"use": "official", "family": story.family, "given": [story.given]}],
        "gender": story.sex,
        "birthDate": story.born.isoformat(),
        **({"deceasedDateTime": story.died.isoformat()} if story.died else {}),
    }


def _encounter(stay: Stay) -> Json:
    code, title, nights = ("IMP", "Hospital admission", 3) if stay.admitted_for else ("AMB", "Office visit", 0)
    return {
        "resourceType": "Encounter",
        "status": "finished",
        "class": {"system": _HL7 + "v3-ActCode", "code": code},
        "type": [{"text": title}],
        "period": {"start": _at(stay.day, "09:00"), "end": _at(stay.day + timedelta(nights), "11:00")},
    }


def _observations(stay: Stay) -> Iterator[Json]:
    coded = {name: _result(assays()[name], value) for name, value in stay.results.items() if assays()[name].loinc}
    pressure = {
        "code": _coded(_LOINC, "85354-9", "Blood pressure panel"),
        "component": [coded.pop("systolic"), coded.pop("diastolic")],
    }
    for category, result in [("vital-signs", pressure), *((assays()[n].category, each) for n, each in coded.items())]:
        yield {
            "resourceType": "Observation",
            "status": "final",
            "category": [_coded(_HL7 + "observation-category", category)],
            "effectiveDateTime": _at(stay.day, "09:30"),
            **result,
        }


def _result(assay: Assay, value: float) -> Json:
    def amount(number: float) -> Json:
        return {"value": number, "unit": assay.unit, "system": "http://unitsofmeasure.org", "code": assay.unit}

    result: Json = {"code": _coded(_LOINC, assay.loinc, assay.name), "valueQuantity": amount(value)}
    if assay.normal:
        result["referenceRange"] = [{"low": amount(assay.normal[0]), "high": amount(assay.normal[1])}]
    return result


def _condition(problem: Problem) -> Json:
    display = problem.illness.codes[problem.code]
    code = _coded("http://hl7.org/fhir/sid/icd-10-cm", problem.code, display)
    return {
        "resourceType": "Condition",
        "clinicalStatus": _coded(_HL7 + "condition-clinical", "resolved" if problem.ended else "active"),
        "verificationStatus": _coded(_HL7 + "condition-ver-status", "confirmed"),
        "category": [_coded(_HL7 + "condition-category", "problem-list-item")],
        "code": {**code, "text": problem.illness.text or display},
        "onsetDateTime": problem.began.isoformat(),
        "recordedDate": problem.began.isoformat(),
        **({"abatementDateTime": problem.ended.isoformat()} if problem.ended else {}),
    }


def _order(drug: Event) -> Json:
    dosage: Json = {"route": {"text": table("people")["routes"][drug.name.rpartition(" ")[2]]}}
    if drug.ended:
        dosage["timing"] = {"repeat": {"boundsPeriod": {"start": str(drug.began), "end": str(drug.ended)}}}
    return {
        "resourceType": "MedicationRequest",
        "status": "completed" if drug.ended else "active",
        "intent": "order",
        "medicationCodeableConcept": {**_coded(_RXNORM, *ingredient_of(drug.name)), "text": drug.name},
        "authoredOn": drug.began.isoformat(),
        "dosageInstruction": [dosage],
    }


def _procedure(procedure: Event) -> Json:
    return {
        "resourceType": "Procedure",
        "status": "completed",
        "code": {**_coded(_SNOMED, table("codes")["procedures"][procedure.name]), "text": procedure.name},
        "performedDateTime": procedure.began.isoformat(),
    }


def _allergy(substance: str, reaction: str, recorded: date) -> Json:
    return {
        "resourceType": "AllergyIntolerance",
        "clinicalStatus": _coded(_HL7 + "allergyintolerance-clinical", "active"),
        "code": {"text": substance},
        "recordedDate": recorded.isoformat(),
        "reaction": [{"manifestation": [{"text": reaction}]}],
    }


def _appointment(day: date) -> Json:
    return {"resourceType": "Appointment", "status": "booked", "start": _at(day, "14:00"), "end": _at(day, "14:30")}


def _document(stay: Stay, text: str) -> Json:
    kind = ("34117-2", "History and physical note") if stay.admitted_for else ("11506-3", "Progress note")
    attachment = {"contentType": "text/plain; charset=utf-8", "data": base64.b64encode(text.encode()).decode()}
    return {
        "resourceType": "DocumentReference",
        "status": "current",
        "type": _coded(_LOINC, *kind),
        "date": _at(stay.day, "11:00"),
        "content": [{"attachment": attachment}],
    }


def _coded(system: str, code: str, display: str = "") -> Json:
    return {"coding": [{"system": system, "code": code, **({"display": display} if display else {})}]}


def _at(day: date, time: str) -> str:
    return f"{day}T{time}:00Z"
