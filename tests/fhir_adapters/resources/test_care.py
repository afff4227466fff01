"""How to reach a patient, as the chart tells it."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fhir_adapters.resources.care import read_care
from fhir_adapters.resources.chart import build_chart
from model.care import Booking, Care
from model.chart import Setting, Visit
from model.dates import When

SUBJECT = {"reference": "Patient/p"}
US_CORE = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-"


def chart(*records, mrn_system="", **fields):
    return build_chart("p", [{"resourceType": "Patient", "id": "p", **fields}, *records], mrn_system=mrn_system)


def encounter(id, start, *, kind="AMB", status="finished", end="", **fields):
    period = {"start": start} | ({"end": end} if end else {})
    fixed = {"resourceType": "Encounter", "id": id, "subject": SUBJECT, "class": {"code": kind}}
    return fixed | {"status": status, "period": period} | fields


def seen_by(name, role="", kind="Practitioner"):
    return {"type": [{"coding": [{"code": role}]}], "individual": {"reference": f"{kind}/1", "display": name}}


def category(kind, *names):
    parts = [{"url": "ombCategory", "valueCoding": {"display": name}} for name in names]
    return {"url": US_CORE + kind, "extension": [*parts, {"url": "text", "valueString": "As told"}]}


def test_the_patients_current_phone_preferred_language_and_categories_are_read():
    care = chart(
        telecom=[
            {"system": "email", "value": "p@example.org"},
            {"system": "phone", "value": "555-0100", "use": "old"},
            {"system": "phone", "value": "555-0101", "use": "work"},
            {"system": "phone", "value": "555-0102", "use": "mobile"},
        ],
        communication=[{"language": {"text": "English"}}, {"language": {"text": "Polish"}, "preferred": True}],
        extension=[category("race", "Asian", "White"), category("ethnicity")],
        generalPractitioner=[{"display": "Dr Home"}],
    ).care
    assert care == Care(
        phone="555-0102",
        language="Polish",
        race="More than one race",
        ethnicity="As told",
        general_practitioner="Dr Home",
    )


def test_the_clinician_is_who_last_treated_the_patient_and_not_who_referred_or_came_along():
    others = [seen_by("Dr Referrer", "REF"), seen_by("A daughter", kind="RelatedPerson")]
    care = chart(
        encounter("a", "2024-01-01", participant=[seen_by("Dr Earlier")]),
        encounter(
            "b",
            "2025-01-01",
            participant=[*others, seen_by("A nurse"), seen_by("Dr Heart", "ATND")],
            location=[{"location": {"reference": "#c"}}],
            contained=[{"resourceType": "Location", "id": "c", "name": "Heart clinic"}],
        ),
        encounter("c", "2025-02-01", participant=others, serviceProvider={"display": "The laboratory"}),
        encounter("d", "2025-03-01", status="cancelled", participant=[seen_by("Dr Never")]),
    ).care
    assert (care.clinician, care.clinic) == ("Dr Heart", "Heart clinic")


@pytest.mark.parametrize(
    ("latest", "admitted"),
    [
        ({"status": "in-progress"}, datetime(2025, 3, 2, 3, 30, tzinfo=UTC)),
        ({"status": "in-progress", "end": "2025-03-04"}, None),
        ({"status": "finished"}, None),
    ],
)
def test_only_the_latest_stay_says_whether_the_patient_is_in_hospital(latest, admitted):
    left_open = encounter("old", "2019-01-01", kind="IMP", status="in-progress")
    stay = encounter("new", "2025-03-01T22:30:00-05:00", kind="IMP", **latest)
    assert chart(left_open, stay).care.admitted_at == admitted


def test_an_appointment_has_its_time_place_and_clinician():
    actors = [SUBJECT, {"reference": "Location/1", "display": "Room 4"}, {"type": "Practitioner", "display": "Dr Lung"}]
    booked = {"resourceType": "Appointment", "id": "a", "status": "booked", "start": "2025-09-01T09:00:00+02:00"}
    care = chart(booked | {"participant": [{"actor": actor} for actor in actors]}).care
    assert care.bookings == (Booking(date(2025, 9, 1), datetime(2025, 9, 1, 7, tzinfo=UTC), "Room 4", "Dr Lung"),)


@pytest.mark.parametrize(("system", "shown"), [("", "111"), ("urn:oid:2.2", "222"), ("urn:oid:9.9", "111")])
def test_the_mrn_is_that_of_the_sites_system(system, shown):
    marked = {"type": {"coding": [{"code": "MR"}]}, "system": "urn:oid:1.1", "value": "111"}
    assert chart(identifier=[marked, {"system": "urn:oid:2.2", "value": "222"}], mrn_system=system).patient.mrn == shown


_NAMES = "telecom system use rank value extension url participant actor individual location period start status name"
_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["phone", "in-progress", "#", "0001-01-01T00:00+14:00", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_NAMES.split()), inner, max_size=6),
)


@given(st.dictionaries(st.sampled_from(_NAMES.split()), _JSON))
def test_no_shape_of_json_raises(resource):
    visit = Visit("Encounter/e", When.year(2020), setting=Setting.INPATIENT)
    assert read_care(resource, {"e": resource}, {"e": visit}, {"e": date(2020, 1, 1)}).bookings
