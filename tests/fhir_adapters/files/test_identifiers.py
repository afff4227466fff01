"""References that give an identifier in place of an id."""

import pytest

from model.chart import Part
from tests.fhir_adapters.files.saved import gaps, lines, read
from tests.fhir_adapters.resources.records import PATIENT, condition, order, record

MRN = {"system": "urn:mrn", "value": "007"}
BY_MRN = {"identifier": MRN}
P, Q = {**PATIENT, "identifier": [MRN]}, {**PATIENT, "id": "q"}


@pytest.mark.parametrize(
    "subject",
    [
        BY_MRN,
        {"type": "Patient", "identifier": {"value": "007"}},
        {"reference": "Patient?identifier=urn:mrn|007"},
        {"reference": "Patient?identifier=urn%3Amrn%7C007"},
    ],
)
def test_a_record_goes_to_the_patient_who_has_the_identifier(tmp_path, subject):
    charts = read(tmp_path, {"a.ndjson": lines(condition(subject=subject), P, Q)})
    assert {id: (len(list(chart.facts)), chart.gaps) for id, chart in charts.items()} == {"p": (1, ()), "q": (0, ())}


def test_an_identifier_that_two_patients_have_is_a_gap_on_both_and_a_fact_on_neither(tmp_path):
    charts = read(tmp_path, {"a.ndjson": lines(condition(subject=BY_MRN), P, {**P, "id": "twin"}, Q)})
    assert gaps(charts) == {"p": [Part.DIAGNOSES], "twin": [Part.DIAGNOSES], "q": []}
    assert not any(chart.visits for chart in charts.values())


def test_an_identifier_of_another_system_could_be_anyones(tmp_path):
    charts = read(tmp_path, {"a.ndjson": lines(condition(subject={"identifier": MRN | {"system": "urn:lab"}}), P, Q)})
    assert gaps(charts) == {"p": [Part.DIAGNOSES], "q": [Part.DIAGNOSES]}


def test_an_opt_out_by_identifier_withholds_the_patient(tmp_path):
    refusal = {"resourceType": "Consent", "status": "active", "patient": BY_MRN, "provision": {"type": "deny"}}
    charts = read(tmp_path, {"a.ndjson": lines(refusal, P, Q)})
    assert [id for id, chart in charts.items() if chart.withheld] == ["p"]


def test_a_visit_and_a_drug_are_found_by_identifier(tmp_path):
    stay, stock = {"system": "urn:visit", "value": "1"}, {"system": "urn:formulary", "value": "1"}
    resources = [
        order(encounter={"identifier": stay}, medicationReference={"identifier": stock}),
        record("Encounter", "e", identifier=[stay], period={"start": "2024-02-03"}),
        {"resourceType": "Medication", "id": "m", "identifier": [stock], "code": {"text": "heparin"}},
    ]
    (visit,) = read(tmp_path, {"a.ndjson": lines(P, *resources)})["p"].visits
    assert (visit.resource, [fact.text for fact in visit.facts]) == ("Encounter/e", ["heparin"])
