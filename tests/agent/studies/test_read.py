import gzip
import json
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from defusedxml import ElementTree
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.studies.headings import words_of
from agent.studies.read import read_studies, read_study_file, warnings_about
from agent.studies.words import STOCK, TOPICS
from model.errors import InputError, TrialsieveError


def record(**eligibility):
    modules = {"identificationModule": {"nctId": "NCT01234567", "briefTitle": "Gout"}, "eligibilityModule": eligibility}
    return {"protocolSection": modules}


def texts(name, content):
    (study,) = read_study_file(name, content.encode())
    return [criterion.text for criterion in study.criteria]


@pytest.mark.parametrize(
    ("fields", "limits"),
    [
        ({"minimumAge": "18 Years", "sex": "ALL"}, ["Age at least 18 years"]),
        ({"maximumAge": "1 Year", "sex": "FEMALE"}, ["Age at most 1 year", "Sex: female"]),
        ({"minimumAge": "6 Months", "maximumAge": "17 Years"}, ["Age at least 6 months and at most 17 years"]),
        ({"minimumAge": "36 Hours", "maximumAge": "50 Hours"}, ["Age at least 1 day and at most 3 days"]),
        ({"maximumAge": "30 Minutes", "minimumAge": "N/A"}, ["Age at most 1 day"]),
        ({"sex": "FEMALE", "genderBased": True}, []),
    ],
)
def test_age_and_sex_fields_become_criteria(fields, limits):
    assert texts("s.json", json.dumps(record(**fields))) == limits


@pytest.mark.parametrize("criteria", [None, "", "No eligibility criteria"])
def test_a_registry_study_with_no_criteria_is_a_warning(criteria):
    studies = read_study_file("s.json", json.dumps(record(eligibilityCriteria=criteria, sex="MALE")).encode())
    assert "NCT01234567 has no criteria" in warnings_about(studies)[0]


@pytest.mark.parametrize("item", ["ECOG: 0-1", "18", "1.10", "no", "2024-01-01", "Gout,  or OR", "Either:"])
def test_a_yaml_item_stays_the_text_that_was_typed(item):
    assert texts("s.yaml", f"id: 007\ninclusion:\n  - {item}\nexclusion:\n") == [item]


def test_a_yaml_sub_list_is_one_criterion():
    assert texts("s.yml", "id: s\ninclusion:\n  - One of:\n      - Gout\n      - COPD\n") == ["One of:\n- Gout\n- COPD"]


@pytest.mark.parametrize(
    "typed",
    [
        "inclusion:\n  • Gout\n  •\tCrohn's disease",
        "inclusion:\n  – Gout\n  - Crohn's disease",
        "inclusion:\n-Gout\n-Crohn's disease",
        "inclusion:\n  * Gout\n  * Crohn's disease",
        "inclusion:\r\n\xa0\xa0- ‘Gout’\r\n\xa0\xa0- “Crohn's disease”\r\n",
        "inclusion: |\n  1. Gout\n  2. Crohn's disease",
        "```yaml\ninclusion:\n  - Gout\n  - Crohn's disease\n```",
    ],
)
def test_yaml_from_a_word_processor_gives_the_clean_files_criteria(typed):
    assert texts("s.yaml", f"id: s\n{typed}") == ["Gout", "Crohn's disease"]


def test_quotes_and_bullets_inside_a_criterion_stay():
    assert texts("s.yaml", "id: s\ninclusion:\n  - “A” or “B”") == ["“A” or “B”"]
    assert texts("s.yaml", "id: s\ninclusion:\n  - |-\n    One of:\n    • A") == ["One of:\n• A"]


def test_padding_is_taken_off():
    (study,) = read_study_file("s.json", json.dumps({"id": "s\0", "title": "A\xa0B ", "inclusion": ["C\0"]}).encode())
    assert (study.id, study.title, study.criteria[0].text) == ("s", "A B", "C")


SAMPLES = {
    "s.yaml": b"id: s\nmin_age: 18\ninclusion:\n  - One of:\n    - Gout\npolicy: {washout_days: 3}\n",
    "s.json": json.dumps(record(eligibilityCriteria="Inclusion:\n* Gout\nExclusion:\n1. COPD", sex="ALL")).encode(),
    "s.xml": b"<?xml version='1.0'?><clinical_study><id_info><nct_id>N</nct_id></id_info></clinical_study>",
    "s.txt": b"Gout\n\nInclusion criteria:\n1. Gout\n   a) or\n\nExclusion criteria:\n- COPD\n",
}


@settings(max_examples=400)
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.integers(0, 200),
    st.integers(0, 3),
    st.text("[]{}:-?\"'\\\n\0 9²x", max_size=4),
)
def test_a_damaged_file_gives_a_study_or_a_message_that_names_it(name, at, lost, junk):
    content = SAMPLES[name][:at] + junk.encode() + SAMPLES[name][at + lost :]
    try:
        assert all(study.id for study in read_study_file(name, content))
    except InputError as error:
        assert str(error).startswith(name)


def test_optional_keys():
    content = b"\xef\xbb\xbfID: s\r\nexclusion: [Gout]\r\nmin_age: 18\r\nsex: F\r\npolicy: {washout_days: 30}\r\n"
    (study,) = read_study_file("s.yaml", content)
    assert [(c.text, c.is_limit) for c in study.criteria] == [
        ("Gout", False),
        ("Age at least 18 years", True),
        ("Sex: female", True),
    ]
    assert study.policy == (("washout_days", 30),)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.yaml", b"", "holds no study"),
        ("s.yaml", b"just words", "holds no study"),
        ("s.json", b'{"resourceType": "Patient", "id": "1"}', "holds no study"),
        ("s.xml", b"<html/>", "holds no study"),
        ("s.json", b'{"id": "s",\n"inclusion": [}', "line 2"),
        ("s.jsonl", b'{"id": "a", "title": "A"}\n{"id"', "line 2"),
        ("s.json", b'{"protocolSection": {"conditionsModule": {"conditions": 3}}}', "malformed"),
        ("s.yaml", b"id: s\nexclusions: [Gout]", "Unknown key 'exclusions'. Did you mean 'exclusion'"),
        ("s.yaml", b"id: s\ninclusion: [A]\ninclusion: [B]", "given twice"),
        ("s.yaml", b"inclusion: [Gout]", "has no id"),
        ("s.yaml", b"id: s\nHealthy volunteers: some", "Use true or false"),
        ("s.xml", b"<?xml version='1.0' encoding='ansi'?><clinical_study/>", "cannot be read"),
        ("s.yaml", b"id: s\nmin_age: adult", "'adult' is not understood"),
        ("s.yaml", b"id: s\ntitle: S\npolicy: {washout: 3}", "Unknown policy"),
        ("s.yaml", b"id: s\ninclusion:\n  - >= 18 years", "line 3"),
        ("s.yaml", b"id: &a [x, x]\ninclusion: [*a, *a]", "alias"),
        ("s.yaml", b"[" * 5000, "nested too deeply"),
        ("s.xml", b'<!DOCTYPE a [<!ENTITY e "x">]><clinical_study>&e;</clinical_study>', "cannot be read"),
        ("s.txt", b"PK\x03\x04", "not text"),
        ("s.docx", b"PK", "save it again as .docx"),
        ("s.pdf", b"%PDF-1.7", "The PDF cannot be read"),
        ("s.doc", b"", "Save it as .docx or PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(name, content, message):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        read_study_file(name, content)


def test_a_folder_gives_its_studies_and_skips_other_files(tmp_path):
    (tmp_path / "a.yaml").write_text("id: a\ninclusion: [Gout]")
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(json.dumps(record()).encode()))
    (tmp_path / "README.md").write_text("Our studies:\n- a")
    assert [study.id for study in read_studies(str(tmp_path), str(tmp_path / "a.yaml"))] == ["a", "NCT01234567"]


@pytest.mark.parametrize("name", ["gout.txt", "gout.TXT", "gout.Txt.GZ", "gout"])
def test_a_text_files_name_is_the_id(name):
    assert read_study_file(name, b"Inclusion:\n- Gout")[0].id == "gout"


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("read.MAX_FILE_LINES", "a.jsonl", b"\n" * 4),
        ("listed.MAX_YAML_VALUES", "a.yaml", b"id: a\ninclusion: [a, b]"),
        ("registry.MAX_XML_TAGS", "a.xml", b"<clinical_study><a/><a/></clinical_study>"),
        ("limits.MAX_TEXT_LINES", "a.txt", b"Inclusion:\n- a\n- b\n- c\n"),
    ],
)
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, name, content):
    monkeypatch.setattr(f"agent.studies.{limit}", 3)
    with pytest.raises(InputError, match=r" 3 (lines|values|tags)\."):
        read_study_file(name, content)


@pytest.mark.parametrize("days", ["soon", "-1", "9" * 30])
def test_a_policy_needs_a_sensible_number_of_days(days):
    with pytest.raises(InputError, match="whole number of days"):
        read_study_file("a.yaml", f"id: a\ntitle: A\npolicy: {{washout_days: {days}}}".encode())


def test_two_studies_may_not_share_an_id(tmp_path):
    (tmp_path / "s.yaml").write_text("id: a\ninclusion: [Gout]\n---\nid: a\ninclusion: [COPD]")
    with pytest.raises(InputError, match="same id: a"):
        read_studies(str(tmp_path))


@pytest.fixture
def registry():
    """Gives its `answers` in turn, and notes the `paths` asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            status, body = server.answers.pop(0)
            self.send_response(status)
            self.send_header("Location", "/api/v2/studies/NCT01234567")
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}/api/v2"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_an_nct_id_is_fetched_despite_throttling(registry):
    registry.answers = [(429, ""), (200, json.dumps(record()))]
    assert read_studies("nct01234567", registry_url=registry.url)[0].title == "Gout"
    assert registry.paths == ["/api/v2/studies/NCT01234567"] * 2


def test_a_pasted_address_with_a_retired_id_gives_the_present_study(registry):
    registry.answers = [(301, ""), (503, ""), (200, json.dumps(record()))]
    (study,) = read_studies("https://clinicaltrials.gov/study/NCT00000009?rank=1", registry_url=registry.url)
    assert (study.id, registry.paths[0]) == ("NCT01234567", "/api/v2/studies/NCT00000009")


@pytest.mark.parametrize(
    ("answer", "message"), [((404, ""), "has no study"), ((403, ""), "answered 403"), ((200, "<html>"), "not a study")]
)
def test_the_registrys_failures(registry, answer, message):
    registry.answers = [answer]
    with pytest.raises(TrialsieveError, match=message):
        read_studies("NCT01234567", registry_url=registry.url)


def lost(text, study):
    """The words that no criterion has, but for numbering and the words of lines that are only headings."""
    missing = Counter(words_of(text)) - Counter(word for each in study.criteria for word in words_of(each.text))
    for line in text.splitlines():
        numbering = re.match(r"(\W*((\d+\.)*\d+\b|[a-zA-Z][.)]|[ivx]+[.)]|[IE]\d+\b|o ))*", line)
        missing.subtract(words_of(numbering[0]))
        words = words_of(line[numbering.end() :])
        label = words_of(line.partition(":")[0])
        if (TOPICS | STOCK).issuperset(words):
            missing.subtract(words)
        elif "criteria" in label and len(label) <= 12:
            missing.subtract(label)
    missing.subtract(words_of(" ".join(re.findall(r"\w (Exclusion Criteria):", text))))  # in mid-line
    missing.subtract(words_of(" ".join(re.findall(r"(?m)^((?:Study )?..clusion .riteria)\. \w", text))))  # a sentence
    return {word for word in +missing if word not in ("or", "and") and not word.isdigit()}


def test_the_registrys_json_records_lose_no_words(shared):
    path = shared / "data/registry/studies-v2.jsonl.gz"
    with gzip.open(path) as file:
        modules = [json.loads(line)["protocolSection"].get("eligibilityModule", {}) for line in file]
    pairs = zip(modules, read_studies(str(path)), strict=True)
    losses = {study.id: lost(module.get("eligibilityCriteria", ""), study) for module, study in pairs}
    assert len(losses) == 787
    assert {study: words for study, words in losses.items() if words} == {}


def test_the_registrys_xml_records_lose_no_words(shared):
    folder = shared / "data/registry/xml"
    blocks = [
        ElementTree.parse(path).findtext("eligibility/criteria/textblock", "") for path in sorted(folder.iterdir())
    ]
    assert [lost(text, study) for text, study in zip(blocks, read_studies(str(folder)), strict=True)] == [set()] * 30
