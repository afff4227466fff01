"""Types that a registration may lack: they are read where they are granted, and missed aloud where they are not."""

from datetime import UTC, datetime

import pytest

from fhir_adapters.resources.types import OPTIONAL_TYPES
from fhir_adapters.server.checks import Health, check_ehr
from model.study import Criterion, Section, Study, Written
from model.terminology.vocabulary import load_vocabulary
from tests.fhir_adapters.resources.records import observation, order, record
from tests.fhir_adapters.server.invented import group, patient, whole_chart
from tests.mock_ehr import Response, outcome
from tests.model.invented import judged
from tests.model.judges.rules.cases import judgment_of

FURTHER = [
    record("Device", "d", "p1", type={"text": "Pacemaker"}),
    record("ServiceRequest", "s", "p1", status="active", code={"text": "Colonoscopy"}),
    order("m", "MedicationDispense", patient="p1", status="completed"),
    record("FamilyMemberHistory", "f", "p1", condition=[{"code": {"text": "Gout"}}]),
    record("Specimen", "u", "p1", type={"text": "Urine"}),
    observation(
        "o",
        patient="p1",
        valueString="80",
        specimen={"reference": "Specimen/u"},
        category=[{"coding": [{"code": "laboratory"}]}],
    ),
]
HOSPITAL = [group("all", ["p1", "p2"]), *whole_chart("p1"), *whole_chart("p2"), *FURTHER]


def read_from(chart):
    kinds = {fact.resource.partition("/")[0] for fact in (*chart.facts, *(each.fact for each in chart.family))}
    return (kinds | {"Specimen" for fact in chart.facts if fact.specimen}) & OPTIONAL_TYPES.keys()


@pytest.mark.parametrize("mode", ["epic", "oracle"])
def test_they_are_read_where_they_are_granted(start, source_of, mode):
    source = source_of(start(HOSPITAL, mode=mode), group="all", vendor=mode)
    chart = next(source.charts(["p1"]))
    assert (read_from(chart), chart.gaps) == (set(OPTIONAL_TYPES), ())


@pytest.mark.parametrize("refusal", ["fewer scopes", "no token", "401"])
def test_a_registration_without_some_keeps_working_and_is_told_once(start, source_of, caplog, refusal):
    ehr, denied = start(HOSPITAL, mode="epic"), {"Device", "FamilyMemberHistory"}
    ehr.sign_in.denied, ehr.sign_in.all_or_nothing = denied, refusal == "no token"
    if refusal == "401":
        ehr.intercept = lambda request: Response(401, outcome("security")) if request.path in denied else None
    charts = list(source_of(ehr, group="all").charts(["p1", "p2"]))
    assert read_from(charts[0]) == OPTIONAL_TYPES.keys() - denied
    assert all(chart.notes and not chart.gaps and "system/Device.read" in str(chart.notices) for chart in charts)
    assert [caplog.text.count(f"system/{kind}.read") for kind in denied] == [1, 1]


@pytest.mark.parametrize("denied", ["Device", "ServiceRequest", "FamilyMemberHistory"])
def test_silence_clears_nothing_that_a_refused_type_would_show_until_the_site_skips_it(start, source_of, denied):
    def unknown(**settings):
        judgments = judged(study, next(source_of(ehr, **settings).charts(["p2"])), load_vocabulary())
        return [each.text for each in judgments if each.verdict != "not_met"]

    rules = {
        "Device": "pacemaker",
        "ServiceRequest": "planned colonoscopy",
        "FamilyMemberHistory": "family history of gout",
        "Procedure": "history of gastric bypass",
    }
    study = Study("s", criteria=tuple(Criterion(Section.EXCLUSION, kind, rule=Written(rules[kind])) for kind in rules))
    ehr = start(HOSPITAL, mode="epic")
    ehr.sign_in.denied = {denied}
    assert (unknown(), unknown(skip_types=[denied])) == ([denied], [])


def test_doctor_warns_and_does_not_fail(start, source_of):
    ehr = start(HOSPITAL, mode="epic")
    ehr.sign_in.denied, ehr.sign_in.all_or_nothing = {"ServiceRequest"}, True
    lines = {each.name: each for each in check_ehr(source_of(ehr), patient_id="p1") if each.health is not Health.OK}
    assert {name: line.health for name, line in lines.items()} == dict.fromkeys(["scopes", "ServiceRequest"], "warning")
    assert "planned procedures may be missed" in lines["ServiceRequest"].detail


def test_a_refused_type_is_no_change(start, source_of):
    ehr = start(HOSPITAL, mode="oracle")
    ehr.sign_in.denied = {"Device"}
    assert not source_of(ehr, vendor="oracle").changed_since("p1", datetime.now(UTC))


@pytest.mark.parametrize(("page_limit", "expected"), [(1, "unknown"), (2, "not_met")])
def test_an_old_value_does_not_rule_out_when_the_newest_is_past_the_page_limit(start, source_of, page_limit, expected):
    def hba1c(day, number):
        value = {"value": number, "unit": "%"}
        return observation(day, patient="p1", code={"text": "HbA1c"}, effectiveDateTime=day, valueQuantity=value)

    ehr = start([patient("p1"), hba1c("2023-12-01", 11.5), hba1c("2024-01-10", 7.5)])
    chart = next(source_of(ehr, page_size=1, page_limit=page_limit).charts(["p1"]))
    assert judgment_of("- HbA1c > 10%", chart, load_vocabulary()).verdict == expected
