"""Small invented charts that use every kind of reference, and the resources that they are made of."""

import base64

from tests.mock_ehr import MRN_SYSTEM


def link(reference):
    return {"reference": reference}


def concept(system, code, display):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def patient(id, **fields):
    mrn = {"system": MRN_SYSTEM, "value": f"00{id}"}
    return {
        "resourceType": "Patient",
        "id": id,
        "identifier": [mrn],
        "gender": "female",
        "birthDate": "1960-03-04",
    } | fields


def record(kind, id, owner, **fields):
    about = "patient" if kind in ("AllergyIntolerance", "Consent") else "subject"
    return {"resourceType": kind, "id": id, about: link(f"Patient/{owner}")} | fields


def condition(id, owner, code="I10", display="Essential hypertension", **fields):
    named = concept("http://hl7.org/fhir/sid/icd-10-cm", code, display)
    return record("Condition", id, owner, code=named, onsetDateTime="2020-01-05", **fields)


def observation(id, owner, category="laboratory", day="2025-06-01"):
    kinds = {"category": [{"coding": [{"code": category}]}]} if category else {}
    value = {"valueQuantity": {"value": 1.0, "unit": "mg/dL"}, "effectiveDateTime": day, "status": "final"}
    return record("Observation", id, owner, code=concept("http://loinc.org", "2160-0", "Creatinine"), **kinds, **value)


def encounter(id, owner, start="2025-06-01", *, end="", status="finished", setting="AMB"):
    period = {"start": start} | ({"end": end} if end else {})
    return record("Encounter", id, owner, status=status, period=period) | {"class": {"code": setting}}


def appointment(id, owner, start, status="booked"):
    actors = [{"actor": link("Practitioner/x")}, {"actor": link(f"Patient/{owner}")}]
    return {"resourceType": "Appointment", "id": id, "status": status, "start": start, "participant": actors}


def binary(id, content, content_type="text/plain"):
    return {"resourceType": "Binary", "id": id, "contentType": content_type, "data": base64.b64encode(content).decode()}


def note(id, owner, *renditions):
    """Each rendition is (content type, URL)."""
    content = [{"attachment": {"contentType": content_type, "url": url}} for content_type, url in renditions]
    return record("DocumentReference", id, owner, status="current", date="2025-06-01T10:00:00Z", content=content)


def opt_out(id, owner):
    scope = concept("http://terminology.hl7.org/CodeSystem/consentscope", "research", "Research")
    return record("Consent", id, owner, status="active", scope=scope, provision={"type": "deny"})


def group(id, members):
    return {"resourceType": "Group", "id": id, "member": [{"entity": link(f"Patient/{each}")} for each in members]}


def whole_chart(id, diagnosis=("I10", "Essential hypertension")):
    order = {"status": "active", "intent": "order", "authoredOn": "2025-06-01"}
    return [
        patient(id),
        encounter(f"{id}-e", id),
        condition(f"{id}-c", id, *diagnosis, encounter=link(f"Encounter/{id}-e")),
        *(observation(f"{id}-o{n}", id, day=f"2025-05-{n + 1:02}") for n in range(12)),
        observation(f"{id}-v", id, "vital-signs"),
        record("MedicationRequest", f"{id}-m", id, medicationReference=link("Medication/lisinopril"), **order),
        {"resourceType": "Medication", "id": "lisinopril", "code": {"text": "Lisinopril 10 MG Oral Tablet"}},
        record("Procedure", f"{id}-p", id, status="completed", code={"text": "Appendectomy"}, performedDateTime="1999"),
        record("AllergyIntolerance", f"{id}-a", id, code={"text": "Penicillin"}),
        note(f"{id}-n", id, ("text/plain", f"Binary/{id}-b")),
        binary(f"{id}-b", b"Seen for follow-up. Denies chest pain."),
        appointment(f"{id}-t", id, "2099-01-05T09:00:00-05:00"),
    ]
