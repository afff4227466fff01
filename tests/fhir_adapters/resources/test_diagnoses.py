import pytest

from model.chart import Kind, Status
from tests.fhir_adapters.resources.records import chart_of, coded, condition, fact_of, record


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({}, Status.UNSTATED),
        ({"clinicalStatus": coded("relapse")}, Status.ACTIVE),
        ({"clinicalStatus": coded("remission")}, Status.REMISSION),
        ({"clinicalStatus": {"text": "Resolved"}}, Status.ENDED),
        ({"abatementString": "years ago"}, Status.ENDED),
        ({"clinicalStatus": coded("active"), "verificationStatus": coded("provisional")}, Status.DOUBTED),
        ({"clinicalStatus": coded("active"), "verificationStatus": coded("refuted")}, Status.REFUTED),
    ],
)
def test_status(fields, status):
    assert fact_of(condition(**fields)).status is status


@pytest.mark.parametrize(
    ("onset", "when"),
    [
        ({"onsetDateTime": "2011"}, "2011"),
        ({"onsetDateTime": "2011-02"}, "2011-02"),
        ({"onsetDateTime": "2011-02-03T23:30:00-08:00"}, "2011-02-03"),
        ({"onsetPeriod": {"start": "2011-02-03", "end": "2011-04"}}, "2011-02-03/2011-04-30"),
        ({"onsetAge": {"value": 52, "unit": "years"}}, "2012-06-15/2013-06-14"),
        ({"onsetRange": {"low": {"value": 10, "code": "a"}, "high": {"value": 11}}}, "1970-06-15/1972-06-14"),
        ({"onsetString": "spring of 2011"}, "2011"),
        ({"onsetString": "before 2011"}, "None"),
        ({"onsetString": "the 1990s"}, "None"),
    ],
)
def test_onset_is_a_range_of_days(onset, when):
    assert str(fact_of(condition(**onset)).when) == when


@pytest.mark.parametrize(
    ("on_condition", "on_encounter"),
    [
        ({"encounter": {"reference": "https://ehr.example/fhir/Encounter/e/_history/2"}}, {}),
        ({}, {"diagnosis": [{"condition": {"reference": "Condition/r"}}]}),
    ],
)
def test_a_visit_dates_the_record_and_not_the_onset(on_condition, on_encounter):
    encounter = record("Encounter", "e", period={"start": "2020-03-04"}, **on_encounter)
    fact = fact_of(condition(**on_condition), encounter)
    assert (fact.when, str(fact.recorded)) == (None, "2020-03-04")


def test_an_allergen_may_be_named_only_in_the_reaction():
    fact = fact_of(record("AllergyIntolerance", reaction=[{"substance": {"text": "Penicillin"}}]))
    assert (fact.kind, fact.text) == (Kind.ALLERGY, "Penicillin")


@pytest.mark.parametrize("code", [coded("409137002"), {"text": "No known latex allergy"}, {"text": "NKDA"}])
def test_no_known_allergy_is_not_an_allergy(code):
    assert chart_of(record("AllergyIntolerance", code=code)) == chart_of()
