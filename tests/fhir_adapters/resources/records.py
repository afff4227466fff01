"""Small FHIR resources of one patient, for tests."""

import base64

from fhir_adapters.resources.chart import build_chart

PATIENT = {"resourceType": "Patient", "id": "p", "birthDate": "1960-06-15", "gender": "female"}


def record(kind, id="r", patient="p", **fields):
    return {"resourceType": kind, "id": id, "subject": {"reference": f"Patient/{patient}"}, **fields}


def coded(code, system="", **fields):
    return {"coding": [{"system": system, "code": code, **fields}]}


def condition(id="r", **fields):
    return record("Condition", id, **{"code": {"text": "Asthma"}, **fields})


def observation(id="r", **fields):
    return record("Observation", id, **{"code": {"text": "Creatinine"}, "effectiveDateTime": "2024-01-10", **fields})


def order(id="r", kind="MedicationRequest", **fields):
    drug = {} if "medicationReference" in fields else {"medicationCodeableConcept": {"text": "warfarin"}}
    return record(kind, id, **{"status": "active", **drug, **fields})


def attachment(content, content_type="text/plain"):
    data = content if isinstance(content, bytes) else content.encode()
    return {"contentType": content_type, "data": base64.b64encode(data).decode()}


def document(*attachments, id="n", **fields):
    content = [{"attachment": attachment(each) if isinstance(each, str) else each} for each in attachments]
    return record("DocumentReference", id, **{"status": "current", "date": "2024-01-10", "content": content, **fields})


def chart_of(*resources, **options):
    return build_chart("p", [PATIENT, *resources], **options)


def fact_of(*resources):
    chart = chart_of(*resources)
    assert chart.gaps == ()
    (fact,) = chart.facts
    return fact
