"""How to reach an invented patient, and who looks after them."""

from collections.abc import Sequence
from random import Random

from agent.demo.catalog import table
from fhir_adapters.resources.references import Json

_US_CORE = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-"
_INTERPRETER = "http://hl7.org/fhir/StructureDefinition/patient-interpreterRequired"
_ATTENDER = {"system": "http://terminology.hl7.org/CodeSystem/v3-ParticipationType", "code": "ATND"}


def add_care(resources: Sequence[Json], random: Random) -> None:
    """To a Patient and their records, in place."""
    patient, people = resources[0], table("people")
    clinic, clinician = random.choice(people["clinics"])
    language, tag, _ = _drawn(people["languages"], random)
    patient["telecom"] = [{"system": "phone", "value": f"(202) 555-01{random.randrange(100):02d}", "use": "mobile"}]
    spoken = {"coding": [{"system": "urn:ietf:bcp:47", "code": tag, "display": language}]}
    patient["communication"] = [{"language": spoken, "preferred": True}]
    patient["extension"] = [_category(kind, *_drawn(people[kind], random)[:2]) for kind in ("race", "ethnicity")]
    if tag != "en" and random.random() < 0.5:
        patient["extension"].append({"url": _INTERPRETER, "valueBoolean": True})
    for resource in resources:
        if resource["resourceType"] == "Encounter":
            resource |= attended(clinician, clinic if resource["class"]["code"] == "AMB" else "Medical ward")
        elif resource["resourceType"] == "Appointment":
            actors = ({"type": "Location", "display": clinic}, {"type": "Practitioner", "display": clinician})
            resource["participant"] += ({"actor": actor, "status": "accepted"} for actor in actors)


def attended(clinician: str, place: str) -> Json:
    """The elements of an Encounter that say by whom, and where."""
    participant = {"type": [{"coding": [_ATTENDER]}], "individual": {"display": clinician}}
    return {"participant": [participant], "location": [{"location": {"display": place}}]}


def _drawn(rows: list[list], random: Random) -> list:
    return random.choices(rows, [row[-1] for row in rows])[0]


def _category(kind: str, name: str, code: str) -> Json:
    coding = {"system": "urn:oid:2.16.840.1.113883.6.238", "code": code, "display": name}
    parts = [{"url": "ombCategory", "valueCoding": coding}, {"url": "text", "valueString": name}]
    return {"url": _US_CORE + kind, "extension": parts}
