import pytest

from model.chart import Quantity
from tests.fhir_adapters.resources.records import chart_of, coded, fact_of, observation

UCUM = "http://unitsofmeasure.org"


def mg(value):
    return {"value": value, "unit": "mg/dL"}


@pytest.mark.parametrize(
    ("value", "quantity"),
    [
        ({"valueQuantity": {"value": 0}}, Quantity(0)),
        ({"valueQuantity": {"value": "1.5", "unit": None}}, Quantity(1.5)),
        ({"valueQuantity": {**mg(60), "comparator": ">"}}, Quantity(60, "mg/dL", ">")),
        ({"valueQuantity": {"value": 4, "unit": "thou", "system": UCUM, "code": "10*3/uL"}}, Quantity(4, "10*3/uL")),
        ({"valueInteger": 0}, Quantity(0)),
        ({"valueRange": {"low": mg(1), "high": mg(2)}}, Quantity(1, "mg/dL", up_to=2)),
        ({"valueRange": {"high": mg(2)}}, Quantity(2, "mg/dL", "<=")),
        (
            {"valueRatio": {"numerator": {"value": 60, "unit": "mg"}, "denominator": {"value": 2, "unit": "g"}}},
            Quantity(30, "mg/g"),
        ),
        ({"valueString": " <0.01 ng/mL"}, Quantity(0.01, "ng/mL", "<")),
        ({"valueString": "55-60%"}, Quantity(55, "%", up_to=60)),
        ({"valueString": "150,000"}, Quantity(150000)),
        ({"valueString": "2+"}, None),
        ({"valueString": "1:80"}, None),
        ({"valueString": "120/80"}, None),
        ({"valueString": "7,2"}, None),
    ],
)
def test_number(value, quantity):
    assert fact_of(observation(**value)).quantity == quantity


@pytest.mark.parametrize(
    ("value", "answer"),
    [
        ({"valueCodeableConcept": coded("1", display="Never smoked")}, "Never smoked"),
        ({"valueBoolean": False}, "No"),
        ({"valueRatio": {"numerator": {"value": 1}, "denominator": {"value": 80}}}, "1:80"),
        ({"interpretation": [{"text": "Positive"}]}, "Positive"),
    ],
)
def test_answer(value, answer):
    assert fact_of(observation(**value)).answer == answer


def test_each_component_is_a_fact():
    parts = [{"code": {"text": name}, "valueInteger": value} for name, value in [("Systolic", 140), ("Diastolic", 90)]]
    facts = chart_of(observation(component=parts)).facts
    assert [(fact.text, fact.quantity.number) for fact in facts] == [("Systolic", 140), ("Diastolic", 90)]


@pytest.mark.parametrize(
    ("ranges", "limits"),
    [
        ([{"low": mg(0.6), "high": mg(1.1)}], (0.6, 1.1)),
        ([{"text": "0.6 - 1.1 mg/dL"}], (0.6, 1.1)),
        ([{"text": "<1.1"}], (None, 1.1)),
        ([{"high": {"value": 97, "unit": "umol/L"}}], (None, None)),
        ([{"high": mg(1.1)}, {"high": mg(1.3)}], (None, None)),
        ([{"high": mg(1.1)}, {"high": mg(5), "type": coded("critical")}], (None, 1.1)),
        ([{"high": mg(h), "appliesTo": [{"text": sex}]} for h, sex in [(1.3, "Male"), (1.1, "Female")]], (None, 1.1)),
        (
            [{"high": mg(0.7), "age": {"high": {"value": 17}}}, {"high": mg(1.1), "age": {"low": {"value": 18}}}],
            (None, 1.1),
        ),
    ],
)
def test_a_normal_range_is_kept_only_if_it_is_plainly_this_patients(ranges, limits):
    quantity = fact_of(observation(valueQuantity=mg(1), referenceRange=ranges)).quantity
    assert (quantity.lower_limit, quantity.upper_limit) == limits


def test_the_results_of_one_day_are_in_time_order():
    late = observation("a", valueInteger=2, effectiveDateTime="2024-01-10T18:00:00Z")
    early = observation("b", valueInteger=1, effectiveDateTime="2024-01-10T06:00:00Z")
    (visit,) = chart_of(late, early).visits
    assert [fact.quantity.number for fact in visit.facts] == [1, 2]
