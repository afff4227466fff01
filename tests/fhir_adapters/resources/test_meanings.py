"""From resources to verdicts, for the elements and types that change what a chart says. Today is 2024-01-15."""

import pytest

from fhir_adapters.resources.chart import build_chart
from model.reading.chart import read_chart
from model.terminology.vocabulary import load_vocabulary
from tests.fhir_adapters.resources.records import (
    PATIENT,
    chart_of,
    coded,
    condition,
    document,
    observation,
    order,
    record,
)
from tests.model.invented import TODAY
from tests.model.judges.rules.cases import MET, NOT_MET, UNKNOWN, judgment_of, table

SNOMED = "http://snomed.info/sct"
MODIFIER = [{"url": "urn:site:uncertain", "valueCode": "x"}]


def device(name, **fields):
    return record("Device", **{"status": "active", "type": {"text": name}, **fields})


def request(name="Total knee replacement", **fields):
    usual = {"status": "active", "intent": "order", "code": {"text": name}, "authoredOn": "2024-01-02"}
    return record("ServiceRequest", **usual | fields)


def filled(day, days=30, **fields):
    supply = {"status": "completed", "whenHandedOver": day, "daysSupply": {"value": days}}
    return order(kind="MedicationDispense", **supply | fields)


def valid_until(day, **fields):
    return order(authoredOn="2023-03-01", dispenseRequest={"validityPeriod": {"end": day}}, **fields)


def report(conclusion, status="final"):
    return record(
        "DiagnosticReport", status=status, effectiveDateTime="2024-01-05", conclusionCode=[{"text": conclusion}]
    )


def creatinine(number=4, id="r", **fields):
    return observation(id, valueQuantity={"value": number, "unit": "mg/dL"}, **fields)


def smoking(value):
    return observation(code=coded("72166-2", "http://loinc.org"), valueCodeableConcept=value)


def relative(code, illness, **fields):
    return record(
        "FamilyMemberHistory", code, relationship=coded(code), condition=[{"code": {"text": illness}, **fields}]
    )


URINE = {"resourceType": "Specimen", "id": "s", "type": coded("122575003", SNOMED)}
PLANNED = "- Planned knee replacement"
CASES = [
    ("- Implantable defibrillator", [device("Implantable defibrillator, device (physical object)")], MET),
    ("- Pacemaker", [device("Implant", deviceName=[{"name": "Dual-chamber pacemaker"}])], MET),
    ("- Pacemaker", [device("Cardiac pacemaker", status="inactive")], UNKNOWN),
    ("- Pacemaker", [device("Cardiac pacemaker", status="entered-in-error")], NOT_MET),
    ("- Pacemaker", [device("Manual wheelchair"), {"resourceType": "Device", "id": "analyzer"}], NOT_MET),
    ("- Pacemaker", [device("", type=coded("706004007", SNOMED))], UNKNOWN),
    ("- Pacemaker implantation within 3 months", [device("Cardiac pacemaker")], UNKNOWN),
    ("- Current use of CPAP", [device("CPAP machine")], MET),
    (PLANNED, [request()], MET),
    (PLANNED, [request(authoredOn="2023-02-01", occurrencePeriod={"start": "2024-03-01"})], MET),
    (PLANNED, [request(status="revoked")], NOT_MET),
    (PLANNED, [request(doNotPerform=True)], NOT_MET),
    (PLANNED, [request(status="on-hold")], UNKNOWN),
    (PLANNED, [request(intent="proposal")], UNKNOWN),
    (PLANNED, [request(occurrenceDateTime="2024-01-08")], UNKNOWN),
    (PLANNED, [request("Referral to discuss knee replacement")], NOT_MET),
    (
        PLANNED,
        [request(), record("Procedure", code={"text": "Knee replacement"}, performedDateTime="2024-01-09")],
        UNKNOWN,
    ),
    (
        PLANNED,
        [record("Procedure", status="preparation", code={"text": "Knee replacement"}, performedDateTime="2024-02-09")],
        MET,
    ),
    (f"{PLANNED} within 3 months", [request(occurrenceDateTime="2024-11-08")], UNKNOWN),
    ("- Prior knee replacement", [request()], NOT_MET),
    ("- Prior knee replacement", [request(status="completed")], UNKNOWN),
    ("- Current use of warfarin", [filled("2024-01-02")], MET),
    ("- Current use of warfarin", [filled("2023-12-01")], UNKNOWN),
    ("- Current use of warfarin", [filled("2023-09-01")], NOT_MET),
    ("- Current use of warfarin", [filled("2024-01-02", status="declined")], NOT_MET),
    ("- Prior use of warfarin", [filled("2020-09-01")], MET),
    ("- Current use of warfarin", [valid_until("2024-01-01")], MET),
    ("- Current use of warfarin", [valid_until("2023-06-01")], UNKNOWN),
    ("- Current use of warfarin", [valid_until("2024-03-01", status="stopped")], NOT_MET),
    ("- Current use of warfarin", [order(authoredOn="2024-01-02", status="on-hold")], UNKNOWN),
    (
        "- Current use of warfarin",
        [order(authoredOn="2024-01-02", dosageInstruction=[{"modifierExtension": MODIFIER}])],
        UNKNOWN,
    ),
    ("- Cirrhosis", [report("Cirrhosis of liver")], MET),
    ("- Cirrhosis", [report("Cirrhosis of liver", "preliminary")], UNKNOWN),
    ("- Cirrhosis", [report("No evidence of cirrhosis")], NOT_MET),
    ("- Asthma", [relative("MTH", "Asthma")], NOT_MET),
    ("- Asthma", [condition(modifierExtension=MODIFIER)], UNKNOWN),
    ("- Stroke", [condition(modifierExtension=MODIFIER)], NOT_MET),
    ("- Asthma", [document("She has asthma.", modifierExtension=MODIFIER)], UNKNOWN),
    ("- Creatinine > 2 mg/dL", [creatinine(modifierExtension=MODIFIER)], UNKNOWN),
    ("- Creatinine > 2 mg/dL", [creatinine(focus=[{"reference": "RelatedPerson/1"}])], UNKNOWN),
    ("- Creatinine > 2 mg/dL", [creatinine(1, "own"), creatinine(focus=[{"reference": "Patient/twin"}])], NOT_MET),
    ("- Creatinine > 2 mg/dL", [creatinine(focus=[{"reference": "Patient/p"}])], MET),
    ("- Creatinine > 2 mg/dL", [creatinine(focus=[{"reference": "Condition/1"}])], MET),
    ("- Creatinine > 2 mg/dL", [creatinine(specimen={"reference": "Specimen/s"}), URINE], UNKNOWN),
    ("- Creatinine > 2 mg/dL", [creatinine(specimen={"reference": "#s"}, contained=[URINE])], UNKNOWN),
    ("- Creatinine > 2 mg/dL", [creatinine(specimen={"reference": "Specimen/9", "display": "Specimen 24H-1"})], MET),
    ("- Creatinine > 2 mg/dL", [creatinine(note=[{"text": "Sample contaminated with IV fluid"}])], UNKNOWN),
    ("- Creatinine > 2 mg/dL", [creatinine(note=[{"text": "Hemolyzed"}]), creatinine(1, "repeat")], NOT_MET),
    ("- Current smoker", [smoking(coded("428041000124106", SNOMED))], MET),
    ("- Current smoker", [smoking(coded("7", "urn:site"))], UNKNOWN),
    ("- Current smoker", [smoking({"text": "Never assessed"})], NOT_MET),
]


@pytest.fixture(scope="module")
def vocabulary():
    return load_vocabulary()


@table("criterion, resources, expected", CASES)
def test_verdict(criterion, resources, expected, vocabulary):
    chart = chart_of(*resources)
    judgment = judgment_of(criterion, chart, vocabulary)
    assert (judgment.verdict, chart.gaps) == (expected, ()), judgment.explanation


@table(
    "criterion, gender, at_birth, expected",
    [
        ("+ Female", "male", "F", MET),
        ("+ Male", "male", "F", UNKNOWN),
        ("+ Female", "female", "M", UNKNOWN),
        ("+ Female", "other", "M", NOT_MET),
        ("+ Female", "male", "UNK", NOT_MET),
        ("+ Cervical cancer", "male", "F", UNKNOWN),
        ("+ Women of childbearing potential", "male", "F", UNKNOWN),
    ],
)
def test_sex_is_the_sex_at_birth(criterion, gender, at_birth, expected, vocabulary):
    extension = {"url": "http://hl7.org/fhir/us/core/StructureDefinition/us-core-birthsex", "valueCode": at_birth}
    chart = build_chart("p", [PATIENT | {"gender": gender, "birthDate": "1990-02-03", "extension": [extension]}])
    assert judgment_of(criterion, chart, vocabulary).verdict == expected


def test_relatives_illnesses_are_kept_as_theirs(vocabulary):
    absent = [{"url": "https://ehr.example/condition-result", "valueCodeableConcept": {"text": "Negative"}}]
    chart = chart_of(
        relative("MAUNT", "Breast cancer", onsetAge={"value": 41, "code": "a"}),
        relative("FTH", "Stroke", modifierExtension=absent),
        condition(code={"text": "Hypertension with family history of epilepsy in sister"}),
    )
    family = read_chart(chart, vocabulary, TODAY).family
    assert {(r.concept.name, r.relation.name, r.relation.degree, r.onset_age, r.fact.status) for r in family} == {
        ("breast cancer", "aunt", 2, 41, "unstated"),
        ("stroke", "father", 1, None, "refuted"),
        ("epilepsy", "sister", 1, None, "unstated"),
    }
