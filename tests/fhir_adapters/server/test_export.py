from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fhir_adapters.server.export import (
    Export,
    _lines,
    export_changes,
    finish_export,
    poll_export,
    read_export_file,
    start_export,
)
from model.errors import TrialsieveError
from tests.fhir_adapters.server.answers import first
from tests.fhir_adapters.server.invented import condition, group, whole_chart
from tests.mock_ehr import Response


@pytest.fixture
def ehr(start):
    return start([group("g", ["p1"]), *whole_chart("p1"), *whole_chart("p2")])


def finished(source, **options):
    export = start_export(source, **options)
    while not export.ready:
        export = Export.model_validate_json(poll_export(source.client, export).model_dump_json())
    return export


@pytest.mark.parametrize(("retry_after", "waits"), [("300", [300] * 3), ("", [1, 2, 4])])
def test_polling_waits_as_asked_or_backs_off(ehr, source_of, retry_after, waits):
    ehr.exports.polls, ehr.exports.retry_after, source = 9, retry_after, source_of(ehr)
    export = start_export(source)
    assert [(export := poll_export(source.client, export)).wait_seconds for _ in waits] == waits


def test_an_export_since_the_last_names_who_changed_and_what_went(ehr, source_of):
    source = source_of(ehr, vendor="hapi")
    finish_export(source.client, earlier := finished(source))
    ehr.put(condition("new", "p2"))
    ehr.delete("Condition/p1-c")
    changes = export_changes(source.client, finished(source, since=earlier.transaction_time))
    assert (changes.patients, changes.deleted, changes.complete) == ({"p2"}, {"Condition/p1-c"}, True)


def test_since_is_not_sent_to_a_server_whose_dates_are_not_trusted(ehr, source_of):
    start_export(source_of(ehr, vendor="epic"), since="2025-01-01T00:00:00Z")
    assert "_since" not in ehr.requests[0].query


def test_a_broken_line_costs_only_itself(ehr, source_of):
    source = source_of(ehr)
    export = finished(source)
    ehr.intercept = first(Response(200, b'\xef\xbb\xbf{"resourceType":"A"}\r\n\r\n{"res\n[]\n{"resourceType":"B"}'))
    read = read_export_file(source.client, export, export.files[0])
    assert list(read) == [{"resourceType": "A"}, None, None, {"resourceType": "B"}]


def test_a_server_that_exports_only_groups_says_so(start, source_of):
    with pytest.raises(TrialsieveError, match=r"set ehr\.group"):
        start_export(source_of(start(mode="oracle")))


@given(st.lists(st.sampled_from([b"a", b"bc", b"\n"])).map(b"".join), st.lists(st.integers(0, 30)))
def test_lines_do_not_depend_on_where_the_pieces_end(content, cuts):
    pieces = [content[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    assert list(_lines(pieces)) == content.split()


def test_a_server_that_takes_no_get_is_asked_by_post(ehr, source_of):
    accepted = Response(202, headers={"Content-Location": f"{ehr.url}/jobs/1"})
    ehr.intercept = lambda request: accepted if request.method == "POST" else Response(405)
    start_export(source_of(ehr, vendor="hapi"), group="g", since="2025-01-01T00:00:00Z")
    sent = ehr.requests[-1]
    kinds, since = sent.json["parameter"]
    assert (sent.path, sent.headers["Prefer"]) == ("Group/g/$export", "respond-async")
    assert "Condition" in kinds["valueString"] and since == {"name": "_since", "valueInstant": "2025-01-01T00:00:00Z"}
