import pytest

from model.chart import Part
from tests.fhir_adapters.resources.records import chart_of, condition, fact_of, record

RESULT = {"resourceType": "Observation", "id": "1", "code": {"text": "Potassium"}, "valueQuantity": {"value": 5.9}}


def report(*contained, **fields):
    return record("DiagnosticReport", "panel", contained=list(contained), effectiveDateTime="2024-03-05", **fields)


def test_a_result_inside_a_report_has_its_date_and_cites_it():
    fact = fact_of(report(RESULT))
    assert (fact.resource, fact.quantity.number, str(fact.when)) == ("DiagnosticReport/panel", 5.9, "2024-03-05")


def test_a_results_own_time_outranks_the_reports():
    assert str(fact_of(report({**RESULT, "effectivePeriod": {"start": "2024-03-01"}})).when) == "2024-03-01"


def test_a_diagnosis_inside_a_visit_is_read():
    assert fact_of(record("Encounter", contained=[condition()])).text == "Asthma"


@pytest.mark.parametrize(
    "container",
    [
        report(RESULT, status="entered-in-error"),
        report({**RESULT, "status": "cancelled"}),
        report({**RESULT, "subject": {"reference": "Patient/baby"}}),
        report({**RESULT, "subject": {"reference": "#donor"}}),
    ],
)
def test_a_void_result_or_someone_elses_is_no_fact(container):
    assert chart_of(container) == chart_of()


def test_a_broken_result_is_a_gap_among_the_results_and_spares_the_next():
    chart = chart_of(report({**RESULT, "valueQuantity": "high"}, RESULT))
    assert ([gap.part for gap in chart.gaps], len(list(chart.facts))) == ([Part.OBSERVATIONS], 1)
