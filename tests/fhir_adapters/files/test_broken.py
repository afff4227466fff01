import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fhir_adapters import limits
from model.chart import Part
from tests.fhir_adapters.files.saved import bundle, gaps, lines, read
from tests.fhir_adapters.resources.records import PATIENT, condition, observation

OTHER = {**PATIENT, "id": "q"}
RECORDS = [PATIENT, observation(valueInteger=777, status="final"), condition("a"), OTHER, condition("b", patient="q")]


def facts(charts):
    return {fact.resource for chart in charts.values() for fact in chart.facts}


@pytest.mark.parametrize("options", [{}, {"indent": 2}, {"sort_keys": True}], ids=["plain", "indented", "sorted"])
@pytest.mark.parametrize("junk", [b"7,7", b'"777', b"777}", b"[777", b'"\xb5"', b"NaN"])
def test_a_syntax_error_leaves_a_gap_for_everyone_whom_the_bundle_names(tmp_path, options, junk):
    content = json.dumps(bundle(PATIENT, condition("first"), condition("second"), *RECORDS[1:]), **options).encode()
    charts = read(tmp_path, {"a.json": content.replace(b"777", junk), "r.json": lines({**PATIENT, "id": "r"})})
    assert [id for id, parts in gaps(charts).items() if Part.ANY in parts] == ["p", "q"]
    assert {"Condition/first"} <= facts(charts) <= {"Condition/first", "Condition/second"}


def test_a_patient_who_is_named_far_past_the_error_has_a_gap(tmp_path):
    many = [condition(str(number), note=[{"text": "x" * 9000}]) for number in range(2 * limits.MB // 9000)]
    content = lines(bundle(PATIENT, condition(), RECORDS[1], *many, RECORDS[-1])).replace(b"777", b"7,7")
    assert Part.ANY in gaps(read(tmp_path, {"a.json": content, "q.json": lines(OTHER)}))["q"]


def test_the_types_before_an_error_do_not_tell_which_were_lost(tmp_path):
    content = lines(bundle(condition("a"), condition("b"), RECORDS[1])).replace(b"777", b"7,7")
    charts = read(tmp_path, {"a.json": content, "p.ndjson": lines(PATIENT, OTHER)})
    assert [id for id, parts in gaps(charts).items() if Part.ANY in parts] == ["p", "q"]


def test_a_consent_that_is_lost_past_an_error_withholds_the_chart(tmp_path):
    consent = {"resourceType": "Consent", "id": "c", "status": "active", "patient": {"reference": "Patient/p"}}
    content = lines(bundle(PATIENT, condition("a"), condition("b"), RECORDS[1], consent)).replace(b"777", b"7,7")
    charts = read(tmp_path, {"a.json": content, "q.json": lines(bundle(OTHER, condition("c", patient="q")))})
    assert charts["p"].withheld and facts(charts) == {"Condition/c"}


def test_a_broken_entrys_patient_is_found_through_the_full_url(tmp_path):
    broken = observation(valueInteger=777, subject={"reference": "urn:uuid:1"})
    entries = [{"fullUrl": "urn:uuid:1", "resource": PATIENT}, {"resource": OTHER}, {"resource": broken}]
    content = lines({"resourceType": "Bundle", "entry": entries}).replace(b"777", b"?")
    charts = read(tmp_path, {"a.json": content})
    assert list(charts) == ["p", "q"] and Part.ANY in gaps(charts)["p"]


@settings(max_examples=150)
@given(
    st.integers(0, len(lines(bundle(*RECORDS)))), st.sampled_from([b"", b"}", b"{", b'"', b"]", b","]), st.booleans()
)
def test_a_bundle_that_is_no_longer_json_never_loses_a_fact_in_silence(tmp_path_factory, at, junk, is_cut):
    content = lines(bundle(*RECORDS))
    content = content[:at] + junk + (b"" if is_cut else content[at:])
    try:
        json.loads(content or b"{}")
    except ValueError:
        charts = read(tmp_path_factory.mktemp("source"), {"a.json": content, "p.ndjson": lines(PATIENT)})
        assert charts["p"].gaps or {"Observation/r", "Condition/a"} <= facts(charts)


@pytest.mark.parametrize("junk", [b'"', b"\xb5", b"\t"])
@pytest.mark.parametrize("before", [b'"Cond', b'"Patient/'], ids=["type", "patient"])
@pytest.mark.parametrize("name", ["a.json", "a.ndjson"])
def test_junk_inside_a_type_or_a_patients_id_still_leaves_a_gap(tmp_path, name, before, junk):
    records = [PATIENT, condition()]
    content = lines(bundle(*records)) if name == "a.json" else lines(*records)
    charts = read(tmp_path, {name: content.replace(before, before + junk)})
    assert list(charts) == ["p"] and charts["p"].gaps
