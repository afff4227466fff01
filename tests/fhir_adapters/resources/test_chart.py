import copy
import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.demo.charts import generate_patient
from fhir_adapters.files.damage import Damage
from fhir_adapters.files.pages import Page
from fhir_adapters.files.reader import read_file
from fhir_adapters.resources.chart import Ledger, audit_chart, build_chart
from fhir_adapters.resources.references import resource_id, subject_of
from fhir_adapters.resources.types import PARTS, SHARED_TYPES
from model.chart import Part, Setting
from tests.fhir_adapters.resources.records import (
    PATIENT,
    chart_of,
    coded,
    condition,
    document,
    fact_of,
    observation,
    order,
    record,
)

RICH = [
    {**PATIENT, "name": [{"given": ["A"]}], "identifier": [{"value": "1"}], "link": [{"other": {"reference": "x"}}]},
    record("Encounter", "e", period={"start": "2020"}, diagnosis=[{"condition": {"reference": "Condition/c"}}]),
    condition("c", onsetAge={"value": 5, "unit": "a"}, clinicalStatus=coded("active"), meta={"versionId": "1"}),
    condition("c", onsetString="2011", meta={"lastUpdated": "2020-01-01T00:00:00Z", "security": [{"code": "N"}]}),
    observation(valueQuantity={"value": 1}, referenceRange=[{"age": {"low": {"value": 1}}, "text": "1-2"}]),
    order("o", medicationReference={"reference": "#m"}, contained=[{"id": "m", "code": coded("x", display="X")}]),
    order(kind="MedicationAdministration", request={"reference": "MedicationRequest/o"}),
    record("Procedure", code=coded("1"), performedPeriod={"start": "2020-01"}, encounter={"reference": "Encounter/e"}),
    record("Consent", status="active", provision={"type": "permit", "period": {"end": "2020"}}),
    record("Appointment", status="booked", start="2024-02-01"),
    document("Text.", securityLabel=[coded("N")]),
    record("DiagnosticReport", contained=[observation(valueInteger=1)], encounter={"identifier": {"value": "v"}}),
    condition("i", subject={"type": "Patient", "identifier": {"system": "s", "value": "1"}}),
]
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(["9999", "0001"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["code", "value"]), inner),
    max_leaves=3,
)


def places(value):
    """Every (container, key) under a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@settings(max_examples=400)
@given(st.integers(0, sum(len(list(places(each))) for each in RICH) - 1), JUNK)
def test_junk_in_any_field_never_crashes_or_costs_another_resource(place, junk):
    resources = copy.deepcopy(RICH)
    container, key = [each for resource in resources for each in places(resource)][place]
    container[key] = junk
    chart = build_chart("p", [*resources, condition("safe")])
    assert chart.withheld or "Condition/safe" in {fact.resource for fact in chart.facts}


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.randoms(use_true_random=True))
def test_order_and_duplicates_change_nothing(number, random):
    resources = generate_patient(1, number, date(2024, 1, 15))
    rival = {**resources[-1], "date": "2020-01-01"}  # the same id and version, with other content
    shuffled = [*resources, rival, *random.sample(resources, 5)]
    random.shuffle(shuffled)
    assert build_chart(resources[0]["id"], shuffled) == build_chart(resources[0]["id"], [*resources, rival])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"versionId": "9"}, {"versionId": "10"}),
        ({"lastUpdated": "2024-01-01T12:00:00+05:00"}, {"lastUpdated": "2024-01-01T08:00:00Z"}),
    ],
)
def test_the_later_version_is_kept(old, new):
    assert fact_of(condition(meta=new, code={"text": "new"}), condition(meta=old, code={"text": "old"})).text == "new"


@pytest.mark.parametrize(
    "resource",
    [
        condition(verificationStatus=coded("entered-in-error")),
        record("AllergyIntolerance", code=coded("1"), verificationStatus={"text": "Entered in Error"}),
        order(status="draft"),
        order(status="cancelled"),
        order(doNotPerform=True),
        order(kind="MedicationStatement", status="not-taken"),
        order(kind="MedicationAdministration", status="not-done"),
        record("Procedure", code=coded("1"), status="not-done"),
        observation(status="cancelled", valueInteger=1),
        observation(dataAbsentReason=coded("unknown")),
        document("Text.", docStatus="entered-in-error"),
        record("Encounter", status="planned"),
        record("Appointment", status="noshow", start="2024-01-01"),
    ],
)
def test_a_record_of_nothing_is_skipped_with_a_reason_and_no_gap(resource):
    ledger = Ledger()
    assert audit_chart("p", [PATIENT, resource], ledger) == chart_of()
    assert list(ledger.skipped) == [f"{resource['resourceType']}/{resource['id']}"]


@pytest.mark.parametrize(
    ("resource", "part"),
    [
        (condition(code="SECRET"), Part.DIAGNOSES),
        (condition(code={}), Part.DIAGNOSES),
        (condition(onsetDateTime="2020-13-45"), Part.DIAGNOSES),
        (condition(subject=None), Part.DIAGNOSES),
        (observation(valueQuantity={"value": "SECRET"}), Part.OBSERVATIONS),
        (observation(valueQuantity={"value": "NaN"}), Part.OBSERVATIONS),
        (observation(valueQuantity={"value": 1, "comparator": "SECRET"}), Part.OBSERVATIONS),
        (order(status=["SECRET"]), Part.DRUGS),
        (document({"data": "é"}), Part.NOTES),
    ],
)
def test_a_malformed_record_is_a_gap_that_quotes_nothing(resource, part):
    (gap,) = chart_of(resource).gaps
    assert gap.part is part
    assert "SECRET" not in gap.reason


def test_a_record_of_someone_else_is_dropped_and_reported():
    chart = chart_of(condition(patient="other"))
    assert (list(chart.facts), chart.gaps, len(chart.notices)) == ([], (), 1)


def test_a_long_id_is_kept():
    id = "e" * 90
    chart = build_chart(id, [{**PATIENT, "id": id}, condition(id, patient=id)])
    assert [fact.resource for fact in chart.facts] == [f"Condition/{id}"]


def test_a_bad_field_does_not_hide_a_death():
    chart = build_chart("p", [{**PATIENT, "name": "Ann", "deceasedDateTime": "last May"}])
    assert (chart.patient.deceased, chart.patient.sex) == (True, "female")
    assert {gap.part for gap in chart.gaps} == {Part.PATIENT}


@pytest.mark.parametrize(("gender", "sex", "gaps"), [("F", "female", 0), ("unknown", None, 0), ("2", None, 1)])
def test_a_gender_is_read_or_is_a_gap(gender, sex, gaps):
    chart = build_chart("p", [{**PATIENT, "gender": gender}])
    assert (chart.patient.sex, len(chart.gaps)) == (sex, gaps)


def test_the_name_and_mrn_are_the_current_ones():
    names = [{"use": "maiden", "family": "Old"}, {"given": ["Ann", "B"], "family": "New"}]
    identifiers = [{"system": "us-ssn", "value": "999"}, {"type": coded("MR"), "value": "007"}]
    patient = build_chart("p", [{**PATIENT, "name": names, "identifier": identifiers}]).patient
    assert (patient.name, patient.mrn) == ("Ann B New", "007")


def test_a_merged_record_joins_its_survivor():
    survivor = {**PATIENT, "link": [{"type": "replaces", "other": {"reference": "Patient/old"}}]}
    chart = build_chart("p", [survivor, condition(patient="old")])
    assert (len(list(chart.facts)), chart.gaps) == (1, ())


def test_a_retired_record_without_its_survivor_is_a_gap():
    retired = {**PATIENT, "link": [{"type": "replaced-by", "other": {"reference": "Patient/new"}}]}
    assert [gap.part for gap in build_chart("p", [retired]).gaps] == [Part.ANY]


@pytest.mark.parametrize(("end", "setting"), [("2024-01-02", Setting.EMERGENCY), ("2024-01-06", Setting.INPATIENT)])
def test_an_emergency_that_became_a_stay_is_inpatient(end, setting):
    fields = {"class": {"code": "EMER"}, "hospitalization": {"admitSource": coded("emd")}}
    (visit,) = chart_of(record("Encounter", period={"start": "2024-01-01", "end": end}, **fields)).visits
    assert visit.setting is setting


def test_booked_appointments_are_listed():
    people = [{"actor": {"reference": reference}} for reference in ("Practitioner/d", "Patient/p")]
    booked = {"resourceType": "Appointment", "status": "booked", "start": "2024-02-01T09:00:00Z", "participant": people}
    assert chart_of(booked).appointments == (date(2024, 2, 1),)


def test_every_vendor_resource_is_read_or_has_a_stated_reason(shared):
    """Each file is read alone, since the vendors' examples reuse ids."""
    checked, unexplained = 0, []
    for path in (shared / "data/fhir/vendor").rglob("*.json"):
        found = [each for each in read_file(path) if not isinstance(each, Page)]
        assert all("withheld" in each.reason for each in found if isinstance(each, Damage)), path.name
        resources = [json.loads(each[1]) for each in found if not isinstance(each, Damage) and each[1]]
        keys = {f"{each['resourceType']}/{resource_id(each)}" for each in resources}
        keys = {
            key for key in keys if key.split("/")[0] in PARTS.keys() - {"Patient", "Consent", "Specimen", *SHARED_TYPES}
        }
        checked += len(keys)
        for subject in {subject_of(each) for each in resources}:
            chart = audit_chart(subject.removeprefix("Patient/"), resources, ledger := Ledger())
            keys -= {each.resource for each in [*chart.facts, *chart.notes, *chart.visits, *chart.gaps]}
            keys -= {each.fact.resource for each in chart.family}
            keys -= {key for key, reason in ledger.skipped.items() if "someone else" not in reason}
            keys -= {key for key in keys if key.startswith("Appointment/") and chart.appointments}
        unexplained += keys
    assert checked > 1000
    assert unexplained == []
