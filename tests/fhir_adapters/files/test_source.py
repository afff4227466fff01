import gzip
import json
import os
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.demo.charts import generate_patient
from fhir_adapters import limits
from fhir_adapters.files import FileSource, reader
from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings
from model.chart import Part
from model.errors import InputError
from tests.fhir_adapters.files.saved import bundle, gaps, lines, read, write
from tests.fhir_adapters.resources.records import (
    PATIENT,
    attachment,
    chart_of,
    condition,
    document,
    observation,
    order,
    record,
)

OTHER = {**PATIENT, "id": "q"}
RECORDS = [
    condition(),
    observation(valueQuantity={"value": 1.5}),
    order(medicationReference={"reference": "Medication/m"}),
    {"resourceType": "Medication", "id": "m", "code": {"text": "heparin"}},
    document({"url": "Binary/b"}),
    {"resourceType": "Binary", "id": "b", **attachment("Text.")},
]
ALL = [*RECORDS, PATIENT]


def transaction():
    """Every reference is a fullUrl that has nothing in common with the id."""
    urls = {f"{each['resourceType']}/{each['id']}": f"urn:uuid:{n}" for n, each in enumerate(ALL)}
    entries = [{"fullUrl": url, "resource": each} for url, each in zip(urls.values(), ALL, strict=True)]
    text = json.dumps({"resourceType": "Bundle", "entry": entries})
    for key, url in urls.items():
        text = text.replace(key, url)
    return text.encode()


FORMS = {
    "ndjson": {"a.ndjson": lines(*ALL)},
    "windows": {"A.NDJSON": b"\xef\xbb\xbf" + lines(*ALL).replace(b"\n", b"\r\n\r\n")},
    "gzip": {"a.ndjson.gz": gzip.compress(b"\xef\xbb\xbf" + lines(*ALL))},
    "unpacked by a browser": {"a.ndjson.gz": lines(*ALL)},
    "lines called json": {"a.json": lines(*ALL)},
    "bundle called ndjson": {"a.ndjson": json.dumps(bundle(*ALL), indent=2).encode()},
    "bundle on a line": {"a.ndjson": lines(bundle(*RECORDS), PATIENT)},
    "nested": {"a.json": lines(bundle(bundle(*RECORDS), PATIENT))},
    "array": {"a.json": lines(ALL)},
    "transaction": {"a.json.gz": gzip.compress(transaction())},
    "absolute": {"a.ndjson": lines(*ALL).replace(b'"Patient/p"', b'"https://ehr.example/Patient/p/_history/3"')},
    "a file each": {f"deep/{n}.json": json.dumps(each, indent=1).encode() for n, each in enumerate(ALL)},
    "among other files": {
        "a.ndjson": lines(*ALL, record("Claim")),
        "Claim.ndjson": lines(record("Claim"), b"{broken"),
        "empty.json": b"",
        "log.ndjson": lines({"eventId": "kickoff"}),
        "manifest.json": lines({"output": []}),
        "README.txt": b"Hello",
        "._a.ndjson": b"\x00\x05",
    },
}


@pytest.mark.parametrize("files", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_chart(tmp_path, files):
    assert read(tmp_path, files) == {"p": chart_of(*RECORDS)}


@pytest.mark.parametrize("form", ["nested", "array", "transaction", "a file each"])
def test_a_large_document_is_streamed_to_the_same_chart(tmp_path, monkeypatch, form):
    monkeypatch.setattr(reader, "_WHOLE_BYTES", 20)
    assert read(tmp_path, FORMS[form]) == {"p": chart_of(*RECORDS)}


@pytest.mark.parametrize(
    ("broken", "expected"),
    [
        (lines(condition("x"))[:-9], {"p": [Part.DIAGNOSES], "q": []}),
        (lines(condition("x")).replace(b"Asthma", b"\xff"), {"p": [Part.DIAGNOSES], "q": []}),
        (lines(observation())[:40], {"p": [Part.OBSERVATIONS], "q": [Part.OBSERVATIONS]}),
        (b"garbage", {"p": [Part.DIAGNOSES], "q": [Part.DIAGNOSES]}),
        (b"[" * 5000, {"p": [Part.DIAGNOSES], "q": [Part.DIAGNOSES]}),
        (lines(condition("x", subject="p")), {"p": [Part.DIAGNOSES], "q": [Part.DIAGNOSES]}),
        (lines(condition("x"))[:-2] + lines(order())[:-9], {"p": [Part.DIAGNOSES, Part.DRUGS], "q": []}),
        (lines(record("condition")), {"p": [Part.DIAGNOSES], "q": []}),
        (lines(record("Claim"))[:-3], {"p": [], "q": []}),
    ],
    ids=[
        "cut",
        "not UTF-8",
        "nobody's",
        "garbage",
        "deep",
        "bad subject",
        "run together",
        "misspelled type",
        "unused type",
    ],
)
def test_a_broken_line_costs_only_itself(tmp_path, broken, expected):
    charts = read(tmp_path, {"p.ndjson": lines(PATIENT, OTHER), "c.ndjson": lines(condition("a"), broken, condition())})
    assert gaps(charts) == expected
    assert len(list(charts["p"].facts)) == 2


def test_a_broken_patient_line_is_a_gap_on_that_chart_alone(tmp_path):
    charts = read(tmp_path, {"Patient.ndjson": lines(PATIENT, lines(OTHER)[:-9], b"garbage")})
    assert {id: set(parts) for id, parts in gaps(charts).items()} == {"p": set(), "q": {Part.PATIENT}}


def test_a_cut_gzip_keeps_its_start_and_is_a_gap(tmp_path):
    packed = gzip.compress(lines(*(condition(os.urandom(8).hex()) for _ in range(300))))
    charts = read(tmp_path, {"p.ndjson": lines(PATIENT, OTHER), "c.ndjson.gz": packed[: len(packed) // 2]})
    assert gaps(charts) == {"p": [Part.DIAGNOSES], "q": [Part.DIAGNOSES]}
    assert 100 < len(list(charts["p"].facts)) < 300


@pytest.mark.parametrize("resources", [(PATIENT, condition(), order()), (PATIENT, order())])
def test_a_cut_bundle_concerns_only_its_own_patient(tmp_path, resources):
    charts = read(tmp_path, {"p.json": lines(bundle(*resources))[:-30], "q.json": lines(OTHER)})
    assert gaps(charts) == {"p": [Part.ANY], "q": []}


@pytest.mark.parametrize(("code", "parts"), [("suppressed", [Part.DIAGNOSES]), ("informational", [])])
def test_a_saved_search_that_withheld_records_is_a_gap(tmp_path, code, parts):
    outcome = {"resourceType": "OperationOutcome", "issue": [{"severity": "information", "code": code}]}
    assert gaps(read(tmp_path, {"a.json": lines(bundle(condition(), outcome)), "p.json": lines(PATIENT)})) == {
        "p": parts
    }


def test_damage_is_reported_by_file(tmp_path):
    with FileSource(write(tmp_path, {"a.ndjson": lines(PATIENT, b"x", b"y")})) as source:
        source.patient_ids()
    assert source.problems == ["In a.ndjson, a line is not valid JSON in UTF-8 (2 in all)."]


def test_an_id_without_a_patient_resource_has_a_gap(tmp_path):
    with FileSource(write(tmp_path, {"a.ndjson": lines(condition())})) as source:
        charts = {chart.patient.id: chart for chart in source.charts(["p", "absent"])}
    assert gaps(charts) == {"p": [Part.PATIENT], "absent": [Part.PATIENT]}


def test_merged_patients_are_listed_once(tmp_path):
    retired = {**OTHER, "link": [{"type": "replaced-by", "other": {"reference": "Patient/p"}}]}
    charts = read(tmp_path, {"a.ndjson": lines(PATIENT, retired, condition(patient="q"))})
    assert {id: len(list(chart.facts)) for id, chart in charts.items()} == {"p": 1}


def test_a_broken_consent_withholds_its_patient(tmp_path):
    charts = read(tmp_path, {"a.ndjson": lines(PATIENT, OTHER, lines(record("Consent", status="active"))[:-5])})
    assert [id for id, chart in charts.items() if chart.withheld] == ["p"]


def test_required_consents_must_be_readable(tmp_path):
    with pytest.raises(OptOutsUnreadable):
        files = {"a.ndjson": lines(PATIENT), "Consent.ndjson": b"garbage"}
        read(tmp_path, files, privacy=PrivacySettings(consent="required"))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "No patients"),
        ({"a.json": b"<Bundle/>"}, "not valid JSON"),
        ({"a.json": b'{"entry":' + b"[" * 1_000_000}, "nested"),
        ({"a.json": json.dumps(PATIENT).encode("utf-16")}, "UTF-16"),
        ({"a.ndjson.gz": gzip.compress(b" " * limits.MB) * 60}, "unpacks to more"),
    ],
    ids=["empty", "XML", "deep", "UTF-16", "bomb"],
)
def test_a_source_that_cannot_be_used_says_why(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files)


def test_a_missing_path_is_refused(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        FileSource(tmp_path / "gone")


def test_an_overlong_line_is_a_gap_and_reading_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RESOURCE_BYTES", 500)
    charts = read(tmp_path, {"a.ndjson": lines(document("x" * 2000), PATIENT, OTHER)})
    assert gaps(charts) == {"p": [Part.NOTES], "q": []}


@given(st.sampled_from(["ndjson", "nested", "gzip", "transaction"]), st.floats(0, 1), st.binary(max_size=4))
def test_damage_anywhere_spares_a_patient_in_another_file(tmp_path_factory, form, where, junk):
    ((name, content),) = FORMS[form].items()
    at = int(where * len(content))
    files = {name: content[:at] + junk + content[at + 2 :], "q.ndjson": lines(OTHER, condition("c", patient="q"))}
    assert [fact.text for fact in read(tmp_path_factory.mktemp("source"), files)["q"].facts] == ["Asthma"]


def test_synthea_bundles_are_read_with_no_gap(shared):
    with FileSource(shared / "data/fhir/synthea-bundles") as source:
        charts = list(source.charts(source.patient_ids()))
    assert [chart.gaps for chart in charts] == [()] * 6
    unplaced = (visit for chart in charts for visit in chart.visits if chart.notes and not visit.resource)
    assert all(fact.resource.startswith("Device/") for visit in unplaced for fact in visit.facts)


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.randoms(use_true_random=True))
def test_order_duplicates_and_the_split_into_files_change_nothing(tmp_path_factory, number, random):
    resources = [each for step in range(3) for each in generate_patient(1, number + step, date(2024, 1, 15))]
    mixed = [*resources, *random.sample(resources, 10)]
    random.shuffle(mixed)
    files = {
        "a.ndjson": lines(*mixed[::3]),
        "b.ndjson.gz": gzip.compress(lines(*mixed[1::3])),
        "c.json": lines(bundle(*mixed[2::3])),
    }
    expected = read(tmp_path_factory.mktemp("plain"), {"all.ndjson": lines(*resources)})
    assert read(tmp_path_factory.mktemp("mixed"), files) == expected and len(expected) == 3
