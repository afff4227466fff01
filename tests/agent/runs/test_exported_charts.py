"""The charts that a Bulk Data export gives, and what becomes of the export of a one-off screen."""

import shutil
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

import orjson
import pytest
from sqlalchemy import select, update

from agent import clock
from agent.runs.execute import execute
from agent.runs.once import open_screen
from agent.runs.request import Request
from agent.runs.site import Site
from agent.settings import Settings
from agent.store.patients import load_chart
from agent.store.tables.patients import PatientRow
from agent.store.tables.runs import JobRow, JobState, MemberRow, OpenExportRow, Step
from fhir_adapters.files import FileSource
from fhir_adapters.resources.types import OPTIONAL_TYPES
from fhir_adapters.server.cohort import Cohort
from fhir_adapters.server.errors import RequestRefused, ServerUnavailable, UntrustedLink
from fhir_adapters.server.export import ExportLost
from model.chart import Part, Topic
from tests.agent.hospital import AS_OF, STUDY
from tests.fhir_adapters.server import test_optional_types as optional
from tests.fhir_adapters.server import test_source as by_search
from tests.fhir_adapters.server.answers import asked, first
from tests.fhir_adapters.server.invented import condition, group, note, opt_out, patient, whole_chart
from tests.mock_ehr import MockEhr, Response, outcome

PATIENTS, CONDITIONS = "/0.ndjson", "/2.ndjson"


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(MockEhr(*arguments, **options))


@pytest.fixture
def ehr(start):
    return start([group("g", ["p1"]), *whole_chart("p1"), *whole_chart("p2")])


@pytest.fixture(autouse=True)
def migrated(home, empty_home):
    shutil.copytree(empty_home, home)


def charts(ehr, *, ids=(), fails_after=False, **settings):
    """By id, from a one-off screen's jobs up to the screening itself."""
    request = Request(source=ehr.url, studies=[STUDY], as_of=AS_OF, cohort=Cohort(ids=ids))
    with Site(Settings(ehr=ehr.settings(export=True, **settings))) as site, open_screen(site, request, print):

        def work(*wanted):
            while True:
                with site.store.reading() as session:
                    job = session.scalar(select(JobRow.id).where(*wanted).order_by(JobRow.due_at))
                if job is None:
                    return
                execute(site, job)

        work(JobRow.state == JobState.WAITING, JobRow.step.not_in([Step.SCREEN, Step.DISCARD]))
        if fails_after:
            raise KeyError
        with site.store.writing() as session:
            found = {
                row.fhir_id: load_chart(session, row.key) for row in session.scalars(select(PatientRow).join(MemberRow))
            }
            session.execute(update(JobRow).values(state=JobState.WAITING))
        work(JobRow.step == Step.DISCARD)
    return found


def when(ending, *answers):
    waiting = list(answers)
    return lambda request: waiting.pop(0) if waiting and request.path.endswith(ending) else None


def test_an_export_is_polled_read_and_deleted(ehr):
    ehr.exports.polls = 3
    assert {id: chart.gaps for id, chart in charts(ehr, group="g").items()} == {"p1": ()}
    assert not ehr.exports.jobs and not asked(ehr, "Condition")


@pytest.mark.parametrize(("mode", "vendor"), [("epic", "epic"), ("oracle", "oracle"), ("athena", "generic")])
def test_it_gives_the_same_charts_as_files(start, tmp_path, mode, vendor):
    (tmp_path / "all.ndjson").write_bytes(b"\n".join(map(orjson.dumps, by_search.HOSPITAL)))
    ehr = start(by_search.HOSPITAL, mode=mode)
    ehr.sign_in.token_uses, ehr.throttle_rate = 12, 0.15
    read = charts(ehr, group="all", vendor=vendor, concurrency=3)
    with FileSource(tmp_path / "all.ndjson") as files:
        assert [replace(read[id], notices=()) for id in sorted(read)] == list(files.charts(files.patient_ids()))
    assert ehr.exports.started == 1


@pytest.mark.parametrize(
    ("error", "parts"),
    [
        (outcome("exception", diagnostics="Failed on Marker"), [Part.ANY]),
        (outcome("suppressed", diagnostics="Client not authorized for Condition - Infection."), [Part.DIAGNOSES]),
        (outcome("informational", severity="information"), []),
        (outcome("forbidden", diagnostics="Not authorized to export Device"), []),
    ],
)
def test_an_error_file_makes_gaps(ehr, error, parts):
    ehr.exports.errors = [error]
    gaps = charts(ehr)["p1"].gaps
    assert [gap.part for gap in gaps] == parts and "Marker" not in str(gaps)


@pytest.mark.parametrize(
    "answer",
    [
        Response(403),
        Response(200, b'{"resourceType":"Condition","id'),
        Response(200, orjson.dumps(condition("c", "p1") | {"subject": {"reference": "Patient?identifier=x|1"}})),
    ],
    ids=["refused", "broken", "nobody's"],
)
def test_records_that_are_lost_are_a_gap_in_their_part(ehr, answer):
    ehr.intercept = when(CONDITIONS, answer)
    assert [gap.part for gap in charts(ehr)["p1"].gaps] == [Part.DIAGNOSES]


def test_nobody_is_screened_without_the_file_of_patients(ehr):
    ehr.intercept = when(PATIENTS, Response(403))
    with pytest.raises(RequestRefused):
        charts(ehr)
    assert not ehr.exports.jobs


def test_a_download_that_breaks_off_is_made_again(ehr):
    ehr.intercept = when(CONDITIONS, Response(200, b"{", {"Content-Length": "99", "Connection": "close"}))
    assert charts(ehr)["p1"].gaps == ()


def test_files_and_notes_that_need_no_token_get_none(start):
    store, stranger = start(), start()
    links = [note(name, "p1", ("text/plain", f"{host.url}/{name}")) for name, host in (("a", store), ("b", stranger))]
    ehr, content = start([patient("p1"), *links]), Response(200, b"Has gout.", {"Content-Type": "text/plain"})
    ehr.exports.file_url = store.url
    store.intercept = lambda request: content if request.path == "a" else ehr.exports.answer(request)
    chart = charts(ehr, token="t")["p1"]
    assert [each.text for each in chart.notes] == ["Has gout."]
    assert ([gap.resource for gap in chart.gaps], stranger.requests) == (["DocumentReference/b"], [])
    assert {request.headers["Authorization"] for request in store.requests} == {None}


def test_a_manifest_cannot_send_the_token_elsewhere(ehr, start):
    other = start()
    files = [{"type": "Patient", "url": f"{other.url}/file"}]
    manifest = {"transactionTime": "2025-01-01T00:00:00Z", "requiresAccessToken": True, "output": files}
    ehr.intercept = first(Response(200, manifest), path="jobs/")
    with pytest.raises(UntrustedLink):
        charts(ehr, token="t")
    assert not other.requests


def test_an_opt_out_counts_though_consents_are_not_exported(ehr):
    ehr.put(opt_out("no", "p1"))
    assert charts(ehr)["p1"].withheld


def test_patients_who_are_named_are_read_by_search(ehr):
    assert charts(ehr, ids=("p2",), group="g")["p2"].notes and not ehr.exports.started


def test_an_expired_link_is_renewed_from_the_manifest(ehr):
    def expire(request):
        if request.path.endswith(CONDITIONS) and not request.query:
            for file in next(iter(ehr.exports.jobs.values())).manifest["output"]:
                file["url"] += "?signature=new"
            return Response(403)
        return None

    ehr.intercept = expire
    chart = charts(ehr)["p1"]
    assert chart.gaps == () and "Condition/p1-c" in {fact.resource for fact in chart.facts}


@pytest.mark.parametrize("mode", ["epic", "oracle"])
def test_optional_types_are_read_where_they_are_granted(start, mode):
    chart = charts(start(optional.HOSPITAL, mode=mode), group="all", vendor=mode)["p1"]
    assert (optional.read_from(chart), chart.gaps) == (set(OPTIONAL_TYPES), ())


@pytest.mark.parametrize("refusal", ["fewer scopes", "no token", "401"])
def test_a_registration_without_some_keeps_working_and_is_told_once(start, caplog, refusal):
    ehr, denied = start(optional.HOSPITAL, mode="epic"), {"Device", "FamilyMemberHistory"}
    ehr.sign_in.denied, ehr.sign_in.all_or_nothing = denied, refusal == "no token"
    if refusal == "401":
        ehr.intercept = lambda request: Response(401, outcome("security")) if request.path in denied else None
    read = charts(ehr, group="all")
    assert optional.read_from(read["p1"]) == OPTIONAL_TYPES.keys() - denied
    assert all(chart.notes and not chart.gaps and "system/Device.read" in str(chart.notices) for chart in read.values())
    assert [caplog.text.count(f"system/{kind}.read") for kind in denied] == [1, 1]


def test_a_type_that_only_the_error_file_refuses_is_not_taken_for_empty(ehr, caplog):
    ehr.exports.errors = [outcome("forbidden", diagnostics="Not authorized to export Device")]
    ehr.intercept = lambda request: Response(403, outcome("forbidden")) if request.path == "Device" else None
    assert charts(ehr)["p1"].kept_back == (Topic.IMPLANTS,)
    assert "system/Device.read" in caplog.text


@pytest.mark.parametrize(("meanwhile", "started"), [("nothing", 1), ("expired", 2), ("weeks pass", 2)])
def test_the_next_screen_takes_up_an_export_while_it_is_good(ehr, store, meanwhile, started):
    ehr.intercept = lambda request: Response(503) if request.path.startswith("jobs/") else None
    with pytest.raises(ServerUnavailable):
        charts(ehr, attempts=1)
    ehr.intercept = lambda request: None
    if meanwhile == "expired":
        ehr.exports.jobs.clear()
    if meanwhile == "weeks pass":
        with store.writing() as session:
            session.execute(update(OpenExportRow).values(polled_at=clock.now() - timedelta(weeks=2)))
    assert set(charts(ehr)) == {"p1", "p2"}
    with store.reading() as session:
        assert (ehr.exports.started, ehr.exports.jobs, session.scalar(select(OpenExportRow))) == (started, {}, None)


def test_a_screen_that_fails_after_the_download_leaves_its_export_for_the_next(ehr):
    with pytest.raises(KeyError):
        charts(ehr, fails_after=True)
    assert (set(charts(ehr)), ehr.exports.started) == ({"p1", "p2"}, 1)


def test_a_failed_export_is_reported_and_cleaned_up(ehr):
    ehr.intercept = first(Response(500, outcome("exception")), path="jobs/")
    with pytest.raises(ExportLost, match="HTTP 500, exception"):
        charts(ehr, attempts=1)
    assert not ehr.exports.jobs


def test_an_export_that_will_never_be_ready_is_given_up(ehr):
    ehr.exports.polls, ehr.exports.retry_after = 9, str(10**7)
    with pytest.raises(ExportLost, match="within 72 hours"):
        charts(ehr)
    assert not ehr.exports.jobs
