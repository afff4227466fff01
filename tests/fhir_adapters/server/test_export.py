import os
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fhir_adapters.server.errors import ServerUnavailable, UntrustedLink
from fhir_adapters.server.export import (
    Export,
    ExportLost,
    _lines,
    export_changes,
    finish_export,
    poll_export,
    read_export_file,
    start_export,
)
from model.chart import Part
from model.errors import TrialsieveError
from tests.fhir_adapters.server.answers import asked, first
from tests.fhir_adapters.server.invented import condition, group, note, opt_out, patient, whole_chart
from tests.mock_ehr import Response, outcome

CONDITIONS = "/2.ndjson"  # after the Patients and the Encounters


@pytest.fixture
def ehr(start):
    return start([group("g", ["p1"]), *whole_chart("p1"), *whole_chart("p2")])


def finished(source, **options):
    export = start_export(source, **options)
    while not export.ready:
        export = Export.model_validate_json(poll_export(source.client, export).model_dump_json())
    return export


def when(ending, *answers):
    waiting = list(answers)
    return lambda request: waiting.pop(0) if waiting and request.path.endswith(ending) else None


def chart_of(source):
    return next(source.charts(["p1"]))


def test_an_export_is_polled_read_and_deleted(ehr, source_of):
    ehr.exports.polls = 3
    with source_of(ehr, export=True, group="g") as source:
        assert (source.patient_ids(), chart_of(source).gaps) == (["p1"], ())
        assert ehr.exports.jobs  # its notes' links may last only as long as it does
    assert not ehr.exports.jobs and not asked(ehr, "Condition")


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


@pytest.mark.parametrize(
    ("error", "parts"),
    [
        (outcome("exception", diagnostics="Failed on Marker"), [Part.ANY]),
        (outcome("suppressed", diagnostics="Client not authorized for Condition - Infection."), [Part.DIAGNOSES]),
        (outcome("informational", severity="information"), []),
    ],
)
def test_an_error_file_makes_gaps(ehr, source_of, error, parts):
    ehr.exports.errors = [error]
    gaps = chart_of(source_of(ehr, export=True)).gaps
    assert [gap.part for gap in gaps] == parts and "Marker" not in str(gaps)


@pytest.mark.parametrize("answer", [Response(403), Response(200, b'{"resourceType":"Condition","id')])
def test_a_refused_or_broken_file_is_a_gap_in_its_part(ehr, source_of, answer):
    ehr.intercept = when(CONDITIONS, answer)
    assert [gap.part for gap in chart_of(source_of(ehr, export=True)).gaps] == [Part.DIAGNOSES]


def test_a_download_that_breaks_off_is_made_again(ehr, source_of):
    ehr.intercept = when(CONDITIONS, Response(200, b"{", {"Content-Length": "99", "Connection": "close"}))
    assert chart_of(source_of(ehr, export=True)).gaps == ()


def test_a_broken_line_costs_only_itself(ehr, source_of):
    source = source_of(ehr)
    export = finished(source)
    ehr.intercept = first(Response(200, b'\xef\xbb\xbf{"resourceType":"A"}\r\n\r\n{"res\n[]\n{"resourceType":"B"}'))
    read = read_export_file(source.client, export, export.files[0])
    assert list(read) == [{"resourceType": "A"}, None, None, {"resourceType": "B"}]


def test_files_that_need_no_token_get_none(ehr, start, source_of):
    store = start()
    store.intercept, ehr.exports.file_url = ehr.exports.answer, store.url
    assert chart_of(source_of(ehr, export=True, token="t")).gaps == ()
    assert {request.headers["Authorization"] for request in store.requests} == {None}


def test_a_note_that_lies_beside_files_that_need_no_token_is_read_with_none(start, source_of):
    store, stranger = start(), start()
    links = [note(name, "p1", ("text/plain", f"{host.url}/{name}")) for name, host in (("a", store), ("b", stranger))]
    ehr, content = start([patient("p1"), *links]), Response(200, b"Has gout.", {"Content-Type": "text/plain"})
    ehr.exports.file_url = store.url
    store.intercept = lambda request: content if request.path == "a" else ehr.exports.answer(request)
    chart = chart_of(source_of(ehr, export=True, token="t"))
    assert [each.text for each in chart.notes] == ["Has gout."]
    assert ([gap.resource for gap in chart.gaps], stranger.requests) == (["DocumentReference/b"], [])
    assert {request.headers["Authorization"] for request in store.requests} == {None}


def test_a_manifest_cannot_send_the_token_elsewhere(ehr, start, source_of):
    other = start()
    files = [{"type": "Patient", "url": f"{other.url}/file"}]
    manifest = {"transactionTime": "2025-01-01T00:00:00Z", "requiresAccessToken": True, "output": files}
    ehr.intercept = first(Response(200, manifest), path="jobs/")
    with pytest.raises(UntrustedLink):
        source_of(ehr, export=True, token="t").patient_ids()
    assert not other.requests


def test_an_opt_out_counts_though_consents_are_not_exported(ehr, source_of):
    ehr.put(opt_out("no", "p1"))
    assert chart_of(source_of(ehr, export=True)).withheld


def test_someone_outside_the_export_is_read_by_search(ehr, source_of):
    assert next(source_of(ehr, export=True, group="g").charts(["p2"])).notes


@pytest.fixture
def interrupted(ehr, source_of, tmp_path):
    """The state folder of a run that died while it waited."""
    ehr.intercept = lambda request: Response(503) if request.path.startswith("jobs/") else None
    with pytest.raises(ServerUnavailable):
        source_of(ehr, export=True, attempts=1, state_folder=tmp_path / "exports").patient_ids()
    ehr.intercept = lambda request: None
    return tmp_path / "exports"


@pytest.mark.parametrize(("meanwhile", "started"), [("nothing", 1), ("expired", 2), ("weeks pass", 2)])
def test_a_restart_takes_up_the_export_while_it_is_good(ehr, source_of, interrupted, meanwhile, started):
    if meanwhile == "expired":
        ehr.exports.jobs.clear()
    if meanwhile == "weeks pass":
        os.utime(next(interrupted.iterdir()), (0, 0))
    with source_of(ehr, export=True, state_folder=interrupted) as source:
        assert source.patient_ids() == ["p1", "p2"]
    assert (ehr.exports.started, ehr.exports.jobs, list(interrupted.iterdir())) == (started, {}, [])


def test_a_screen_that_fails_after_the_download_leaves_its_export_for_the_next(ehr, source_of, tmp_path):
    with pytest.raises(KeyError), source_of(ehr, export=True, state_folder=tmp_path) as source:
        source.patient_ids()
        raise KeyError
    assert source_of(ehr, export=True, state_folder=tmp_path).patient_ids() == ["p1", "p2"]
    assert ehr.exports.started == 1


def test_a_failed_export_is_reported_and_cleaned_up(ehr, source_of):
    ehr.intercept = first(Response(500, outcome("exception")), path="jobs/")
    with pytest.raises(ExportLost, match="HTTP 500, exception"):
        source_of(ehr, export=True, attempts=1).patient_ids()
    assert not ehr.exports.jobs


def test_a_server_that_exports_only_groups_says_so(start, source_of):
    with pytest.raises(TrialsieveError, match=r"set ehr\.group"):
        source_of(start(mode="oracle"), export=True).patient_ids()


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


def test_an_expired_link_is_renewed_from_the_manifest(ehr, source_of):
    def expire(request):
        if request.path.endswith(CONDITIONS) and not request.query:
            for file in next(iter(ehr.exports.jobs.values())).manifest["output"]:
                file["url"] += "?signature=new"
            return Response(403)
        return None

    ehr.intercept = expire
    chart = chart_of(source_of(ehr, export=True))
    assert chart.gaps == () and "Condition/p1-c" in {fact.resource for fact in chart.facts}
