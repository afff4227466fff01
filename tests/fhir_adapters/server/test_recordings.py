"""Whole charts fetched from replays of vendors' sandboxes, with no vendor set."""

import csv
import re

import pytest

from model.chart import Kind, Part
from tests.mock_ehr import Response
from tests.mock_ehr.web import parse_request


def key(request):
    return request.path, str(sorted((name, values) for name, values in request.query.items() if name != "_count"))


@pytest.fixture
def replay(start, source_of, shared):
    """What was not recorded is answered 404."""

    def fetch(prefix):
        folder, ehr = shared / "data/fhir/vendor", start()
        index = csv.DictReader((folder / "INDEX.tsv").read_text().splitlines(), delimiter="\t")
        rows = [row for row in index if row["file"].startswith(prefix) and row["request"]]
        base, _, patient_id = rows[0]["request"].partition("/Patient/")
        host, _, path = base.partition("/")
        own_links, answers = f"(?i)https://{host}(/{path})?".encode(), {}
        for row in rows:
            content = re.sub(own_links, ehr.url.encode(), (folder / row["file"]).read_bytes())
            request = parse_request("GET", row["request"][len(base) :], {}, b"")
            answers[key(request)] = Response(int(row["status"]), content, {"Content-Type": row["content_type"]})
        ehr.intercept = lambda request: answers.get(key(request), Response(404))
        return ehr, source_of(ehr).fetch(patient_id).chart

    return fetch


def count(chart, kind):
    return len({fact.resource for fact in chart.facts if fact.kind is kind})


def test_epic_is_searched_by_category_and_what_it_withholds_is_named(replay):
    _, chart = replay("epic/a")
    assert count(chart, Kind.OBSERVATION) > 380 and chart.notes
    assert "Condition not read: the server withheld Condition - Encounter Diagnosis" in {
        gap.reason for gap in chart.gaps
    }
    assert Part.ALLERGIES not in {gap.part for gap in chart.gaps}  # that search carries only the routine 4119


def test_athenas_demand_for_an_intent_is_met(replay):
    ehr, _ = replay("athena")
    assert "order" in {request.param("intent") for request in ehr.requests if request.path == "MedicationRequest"}


def test_nextgens_documents_are_read_from_links_that_are_no_binary(replay):
    _, chart = replay("nextgen")
    assert any(note.resource.startswith("DocumentReference/") for note in chart.notes)
