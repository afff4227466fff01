from datetime import date
from pathlib import Path

import pytest

from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings
from fhir_adapters.resources.chart import build_chart
from model.chart import Chart, Part, Patient
from tests.fhir_adapters.resources.records import PATIENT, chart_of, coded, condition, document, record

RESEARCH, TREATMENT = [{"code": "HRESCH"}], [{"code": "TREAT"}]
DENY = {"type": "deny"}
PERMIT_RESEARCH = {"type": "permit", "purpose": RESEARCH}
OPT_OUT = coded("OPTOUT")


def actor(reference, role="", **fields):
    return {"reference": {"reference": reference, **fields}} | ({"role": coded(role)} if role else {})


CUSTODIAN = actor("Organization/h", "CST")


def consent(scope="patient-privacy", **fields):
    return record("Consent", **{"status": "active", "scope": coded(scope), **fields})


def labeled(code, field="security"):
    return {field: [{"system": "https://site.example", "code": code}]}


@pytest.mark.parametrize(
    "resource",
    [
        consent(policyRule=OPT_OUT),
        consent("research", provision=DENY),
        consent(provision={"type": "permit", "provision": [{**DENY, "purpose": [{"code": "CLINTRCH"}]}]}),
        consent("treatment", provision={**DENY, "purpose": RESEARCH}),
        consent(policyRule=OPT_OUT, provision={"type": "permit", "purpose": TREATMENT}),
        consent(provision={**DENY, "period": {"start": "2001"}}),
        consent(provision="unreadable"),
        consent(policyRule=OPT_OUT, provision={"actor": [CUSTODIAN]}),
        consent(provision={**DENY, "actor": [actor("Organization/h")]}),
        consent(provision={**DENY, "actor": [CUSTODIAN, actor("RelatedPerson/r", "CONSENTER")]}),
        consent(provision={**DENY, "actor": [actor("Organization/u", "IRCP", display="Clinical Research Unit")]}),
        consent(provision={"type": "Deny", "purpose": [{"code": "17", "display": "Contact about clinical trials"}]}),
        consent(provision={**DENY, "purpose": [{"code": "PRECLINTRCH"}]}),
        consent(policyRule={"text": "Opted out"}),
        consent(policy=[{"uri": "https://site.example/policies/opt-out"}]),
        consent("treatment", category=[{"text": "Research opt-out"}]),
        consent("treatment", category=[coded("research")], provision=DENY),
        consent(decision="deny"),
        consent("research", status="rejected", provision={"type": "permit"}),
        consent(modifierExtension=[{"url": "urn:site:withdrawn", "valueBoolean": True}]),
        consent(provision={**DENY, "provision": [{"type": "permit", "purpose": [{"code": "POARCH"}]}]}),
        consent(provision={**DENY, "provision": [{**PERMIT_RESEARCH, "actor": [actor("Practitioner/d")]}]}),
        consent(provision={**DENY, "provision": [{**PERMIT_RESEARCH, "period": {"end": "2001"}}]}),
        document("Text.", securityLabel=[{"text": "Very restricted"}]),
        condition("x", meta=labeled("PSY")),
        document("Text.", securityLabel=[coded("R")]),
    ],
)
def test_a_withheld_chart_holds_nothing(resource):
    chart = chart_of(condition(), resource)
    assert chart.withheld
    assert chart == Chart(Patient("p"), withheld=chart.withheld)


@pytest.mark.parametrize(
    "resource",
    [
        consent("research", provision={"type": "permit"}),
        consent("research", provision=DENY, status="inactive"),
        consent("research", provision=DENY, patient="other"),
        consent("research", provision={**DENY, "period": {"end": "2001"}}),
        consent("research", provision={**DENY, "period": {"start": "2999"}}),
        consent("treatment", provision=DENY),
        consent("adr", policyRule=OPT_OUT, provision={"type": "permit"}),
        consent(provision={**DENY, "purpose": [{"code": "HMARKT"}]}),
        consent(provision={**DENY, "actor": [{"reference": {"reference": "Practitioner/d"}}]}),
        consent(policyRule=OPT_OUT, provision={"provision": [{"type": "permit", "purpose": RESEARCH}]}),
        consent(provision={**DENY, "actor": [CUSTODIAN, actor("Practitioner/d", "PRCP")]}),
        consent(provision={**DENY, "actor": [actor("Organization/insurer", "PRCP")]}),
        consent(policyRule=coded("OPTIN"), provision={"actor": [CUSTODIAN]}),
        consent(category=[{"text": "Research opt-out"}], provision={"type": "permit"}),
        consent(provision={**DENY, "provision": [{**PERMIT_RESEARCH, "actor": [CUSTODIAN]}]}),
        consent(provision={**DENY, "purpose": [{"code": "search"}]}),
        consent(policyRule=OPT_OUT, status="rejected"),
        consent("treatment", status="rejected"),
        condition(meta=labeled("N")),
        condition(meta=labeled("HTEST")),
    ],
)
def test_these_withhold_nobody(resource):
    assert not chart_of(resource).withheld


def test_a_refusal_counts_through_the_last_day_of_its_period():
    refusal = consent(provision={**DENY, "period": {"end": "2020-05"}})
    assert chart_of(refusal, privacy=PrivacySettings().for_run(as_of=date(2020, 5, 31))).withheld


def test_consent_can_be_ignored():
    assert not chart_of(consent(provision=DENY), privacy=PrivacySettings(consent="ignore")).withheld


@pytest.mark.parametrize(
    ("listed", "withheld"), [("Patient/p", True), ("0042", True), ("42", True), ("00-42", True), ("420", False)]
)
def test_the_list_matches_an_id_or_an_mrn(listed, withheld):
    privacy = PrivacySettings().for_run(listed=[listed])
    chart = build_chart("p", [{**PATIENT, "identifier": [{"value": "0042"}]}], privacy=privacy)
    assert bool(chart.withheld) is withheld


def test_an_opt_out_follows_a_merge():
    survivor = {**PATIENT, "link": [{"type": "replaces", "other": {"reference": "Patient/old"}}]}
    assert build_chart("p", [survivor], privacy=PrivacySettings().for_run(listed=["old"])).withheld


def test_a_list_that_was_never_read_gives_no_chart():
    with pytest.raises(OptOutsUnreadable):
        chart_of(privacy=PrivacySettings(opt_out_list=Path("list.csv")))


def test_a_site_may_omit_only_the_restricted_record():
    privacy = PrivacySettings(restricted_record="omit", restricted_labels=("https://site.example|VIP",))
    chart = chart_of(condition("open"), condition("closed", meta=labeled("VIP")), privacy=privacy)
    assert [fact.resource for fact in chart.facts] == ["Condition/open"]
    assert [(gap.part, gap.resource) for gap in chart.gaps] == [(Part.DIAGNOSES, "")]


@pytest.mark.parametrize(
    ("setting", "label", "withheld"),
    [
        ("SUD", "ETHUD", True),
        ("ETH", "42 CFR Part2", True),
        ("https://site.example|psy", "EMOTDIS", True),
        ("https://other.example|PSY", "EMOTDIS", False),
        ("R", "V", True),
        ("V", "R", False),
        ("PSYTHPN", "MH", False),
        ("SUD", "MH", False),
    ],
)
def test_a_broad_label_in_the_settings_stands_for_its_family(setting, label, withheld):
    chart = chart_of(condition(meta=labeled(label)), privacy=PrivacySettings(restricted_labels=(setting,)))
    assert bool(chart.withheld) is withheld


def test_a_restricted_patient_is_withheld_either_way():
    privacy = PrivacySettings(restricted_record="omit")
    assert build_chart("p", [{**PATIENT, "meta": labeled("V")}], privacy=privacy).withheld


@pytest.mark.parametrize("meta", [labeled("SUBSETTED", "tag"), labeled("REDACTED")])
def test_an_incomplete_record_is_used_and_is_a_gap(meta):
    chart = chart_of(condition(meta=meta))
    assert (len(list(chart.facts)), [gap.part for gap in chart.gaps]) == (1, [Part.DIAGNOSES])
