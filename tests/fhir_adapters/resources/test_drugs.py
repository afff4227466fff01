import pytest

from model.chart import Part, Setting, Status
from tests.fhir_adapters.resources.records import chart_of, coded, fact_of, order, record

HEPARIN = {"resourceType": "Medication", "id": "m", "code": {"text": "heparin"}}
LOCAL = {
    "resourceType": "Medication",
    "id": "m",
    "code": coded("0001", "ndc"),
    "identifier": [{"system": "formulary", "value": "HEP5"}, {"system": "site/medication-name", "value": "heparin"}],
}
STAY = record("Encounter", "e", **{"class": {"code": "IMP"}})


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"status": "active"}, Status.ACTIVE),
        ({"status": "stopped"}, Status.ENDED),
        ({"status": "on-hold"}, Status.HELD),
        ({"intent": "proposal"}, Status.PLANNED),
        ({"intent": "plan"}, Status.ACTIVE),
    ],
)
def test_status(fields, status):
    assert fact_of(order(**fields)).status is status


@pytest.mark.parametrize(
    "resources",
    [
        [order(medicationReference={"reference": "Medication/m"}), HEPARIN],
        [order(medicationReference={"reference": "#m"}, contained=[HEPARIN])],
        [order(medicationReference={"reference": "Medication/gone", "display": "heparin"})],
        [order(medicationReference={"reference": "Medication/m"}), LOCAL],
        [order(kind="MedicationAdministration", medicationCodeableConcept=coded("HEP5", "formulary")), LOCAL],
    ],
)
def test_the_name_is_found(resources):
    assert fact_of(*resources).text == "heparin"


def test_a_dose_takes_its_name_and_route_from_its_order():
    request = order("o", dosageInstruction=[{"route": coded("PO")}])
    dose = order(
        kind="MedicationAdministration",
        medicationCodeableConcept=coded("X1"),
        request={"reference": "MedicationRequest/o"},
    )
    (fact,) = (fact for fact in chart_of(request, dose).facts if fact.single_dose)
    assert (fact.text, fact.route) == ("warfarin", "PO")


def test_a_mixture_is_each_of_its_ingredients_even_if_it_contains_itself():
    items = [{"itemReference": {"reference": f"Medication/{id}"}} for id in ("m", "mix")]
    mix = {
        "resourceType": "Medication",
        "id": "mix",
        "ingredient": [*items, {"itemCodeableConcept": {"text": "saline"}}],
    }
    chart = chart_of(order(medicationReference={"reference": "Medication/mix"}), mix, HEPARIN)
    assert [fact.text for fact in chart.facts] == ["heparin", "saline"]


def test_a_mixture_with_a_missing_ingredient_is_a_gap():
    items = [{"itemReference": {"reference": f"Medication/{id}"}} for id in ("m", "gone")]
    mix = {"resourceType": "Medication", "id": "mix", "ingredient": items}
    chart = chart_of(order(medicationReference={"reference": "Medication/mix"}), mix, HEPARIN)
    assert ([fact.text for fact in chart.facts], [gap.part for gap in chart.gaps]) == (["heparin"], [Part.DRUGS])


def test_a_missing_medication_is_a_gap():
    chart = chart_of(order(medicationReference={"reference": "Medication/gone"}))
    assert [(gap.part, gap.resource) for gap in chart.gaps] == [(Part.DRUGS, "MedicationRequest/r")]


@pytest.mark.parametrize(("category", "setting"), [([], Setting.INPATIENT), ([coded("discharge")], Setting.OUTPATIENT)])
def test_setting_of_an_order_written_during_a_stay(category, setting):
    assert fact_of(order(encounter={"reference": "Encounter/e"}, category=category), STAY).setting is setting


def test_a_taper_runs_from_its_first_step_to_its_last():
    steps = [("2024-01-01", "2024-01-05"), ("2024-01-06", "2024-01-09")]
    dosages = [{"timing": {"repeat": {"boundsPeriod": {"start": start, "end": end}}}} for start, end in steps]
    fact = fact_of(order(dosageInstruction=dosages))
    assert (str(fact.when), str(fact.ended)) == ("2024-01-01", "2024-01-09")


def test_an_order_outlasts_its_validity_by_one_filling():
    supply = {"value": 2, "code": "wk"}
    fact = fact_of(order(dispenseRequest={"validityPeriod": {"end": "2024-02-01"}}))
    assert (fact.ended, str(fact.runs_out)) == (None, "2024-03-02")
    refilled = {"validityPeriod": {"end": "2024-02-01"}, "expectedSupplyDuration": supply, "numberOfRepeatsAllowed": 3}
    assert str(fact_of(order(dispenseRequest=refilled)).runs_out) == "2024-02-15"


def test_an_immunization_is_one_dose():
    fact = fact_of(record("Immunization", status="completed", vaccineCode={"text": "MMR"}, occurrenceDateTime="2020"))
    assert (fact.text, fact.single_dose, str(fact.when)) == ("MMR", True, "2020")
