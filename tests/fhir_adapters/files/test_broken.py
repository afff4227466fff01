import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fhir_adapters import limits
from fhir_adapters.files import reader
from model.chart import Part
from tests.fhir_adapters.files.saved import bundle, gaps, lines, read
from tests.fhir_adapters.resources.records import PATIENT, chart_of, condition, observation

OTHER = {**PATIENT, "id": "q"}
RECORDS = [PATIENT, observation(valueInteger=777, status="final"), condition("a"), OTHER, condition("b", patient="q")]


def facts(charts):
    return {fact.resource for chart in charts.values() for fact in chart.facts}


@pytest.mark.parametrize("options", [{}, {"indent": 2}, {"sort_keys": True}], ids=["plain", "indented", "sorted"])
@pytest.mark.parametrize("junk", [b"7,7", b'"777', b"777}", b"[777", b'"\xb5"', b"NaN"])
def test_a_syntax_error_costs_only_its_entry(tmp_path, options, junk):
    charts = read(tmp_path, {"a.json": json.dumps(bundle(*RECORDS), **options).encode().replace(b"777", junk)})
    assert gaps(charts) == {"p": [Part.OBSERVATIONS], "q": []}
    assert facts(charts) == {"Condition/a", "Condition/b"}


def test_a_bundle_too_large_to_parse_at_once_is_mended_piece_by_piece(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_WHOLE_BYTES", 20)
    many = [condition(str(number), note=[{"text": "x" * 9000}]) for number in range(2 * limits.MB // 9000)]
    charts = read(tmp_path, {"a.json": lines(bundle(*RECORDS, *many)).replace(b"777", b"7,7")})
    assert (gaps(charts), len(facts(charts))) == ({"p": [Part.OBSERVATIONS], "q": []}, len(many) + 2)


@pytest.mark.parametrize(("old", "new"), [(b'}, {"resource"', b'} {"resource"'), (b"}]}", b"},]}")])
def test_a_missing_or_spare_comma_between_entries_loses_nothing(tmp_path, old, new):
    charts = read(tmp_path, {"a.json": lines(bundle(PATIENT, condition())).replace(old, new)})
    assert charts == {"p": chart_of(condition())}


def test_a_broken_entrys_patient_is_found_through_the_full_url(tmp_path):
    broken = observation(valueInteger=777, subject={"reference": "urn:uuid:1"})
    entries = [{"fullUrl": "urn:uuid:1", "resource": PATIENT}, {"resource": broken}, {"resource": OTHER}]
    content = lines({"resourceType": "Bundle", "entry": entries}).replace(b"777", b"?")
    assert gaps(read(tmp_path, {"a.json": content})) == {"p": [Part.OBSERVATIONS], "q": []}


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
