import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import orjson
import pytest

from fhir_adapters.files import FileSource
from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings
from fhir_adapters.server.errors import AccessRefused, RequestRefused, RetryLater, ServerUnavailable
from model.chart import Part
from model.errors import TrialsieveError
from tests.fhir_adapters.server import invented
from tests.fhir_adapters.server.answers import asked, at, page
from tests.fhir_adapters.server.invented import condition, link, observation, patient, whole_chart
from tests.mock_ehr import Response, outcome

LONG_ID = "e" + "x.Y-" * 20
IDS = ["p1", LONG_ID]
HOSPITAL = [invented.group("all", IDS), *whole_chart("p1"), *whole_chart(LONG_ID)]
FORBIDDEN = Response(403, outcome("forbidden"))


@pytest.fixture
def ehr(start):
    return start(whole_chart("p1"))


def parts(chart):
    return [gap.part for gap in chart.gaps]


def cited(chart):
    return {fact.resource for fact in chart.facts}


@pytest.mark.parametrize("preset", [False, True], ids=["generic", "preset"])
@pytest.mark.parametrize("mode", ["epic", "oracle", "athena"])
def test_a_server_gives_the_same_charts_as_files(start, source_of, opened, tmp_path, mode, preset):
    (tmp_path / "all.ndjson").write_bytes(b"\n".join(map(orjson.dumps, HOSPITAL)))
    files = opened(FileSource(tmp_path / "all.ndjson"))
    ehr = start(HOSPITAL, mode=mode)
    ehr.sign_in.token_uses, ehr.throttle_rate = 12, 0.15
    source = source_of(ehr, group="all", vendor=mode if preset else "generic", concurrency=3)
    charts = [replace(chart, notices=()) for chart in source.charts(sorted(source.patient_ids()))]
    assert charts == list(files.charts(files.patient_ids()))
    assert all(chart.notes and chart.appointments and not chart.gaps for chart in charts)
    assert len(ehr.sign_in.issued) > 1


def test_requests_run_side_by_side_up_to_the_setting(ehr, source_of):
    three_at_once, slots, crowded = threading.Barrier(3, timeout=20), threading.Semaphore(3), []

    def count(request):
        crowded.append(not slots.acquire(blocking=False))
        if request.path in ("Encounter", "Condition", "Procedure"):
            three_at_once.wait()
        slots.release()

    ehr.intercept = count
    assert not source_of(ehr, concurrency=3).fetch("p1").chart.gaps
    assert not any(crowded)


def test_observations_of_another_or_no_category_are_kept(start, source_of):
    ehr = start([patient("p1"), observation("none", "p1", ""), observation("other", "p1", "therapy")])
    assert cited(source_of(ehr).fetch("p1").chart) == {"Observation/none", "Observation/other"}


def test_a_category_that_the_plain_search_silently_omits_is_asked_for(ehr, source_of):
    labs = page(observation("p1-o0", "p1"))
    ehr.intercept = lambda request: labs if request.path == "Observation" and "category" not in request.query else None
    assert "Observation/p1-v" in cited(source_of(ehr).fetch("p1").chart)


@pytest.mark.parametrize(
    ("category", "refusal", "gaps"),
    [
        ("exam", Response(400, outcome("value")), []),
        ("exam", Response(400, outcome("suppressed", vendor_code="59204")), [Part.OBSERVATIONS]),
        ("laboratory", Response(400, outcome("value")), [Part.OBSERVATIONS]),
    ],
)
def test_one_refused_category_costs_only_itself(start, source_of, category, refusal, gaps):
    ehr = start(whole_chart("p1"), mode="epic")
    ehr.intercept = lambda request: refusal if request.param("category") == category else None
    chart = source_of(ehr).fetch("p1").chart
    assert parts(chart) == gaps
    assert "Observation/p1-v" in cited(chart)


@pytest.mark.parametrize(
    ("kind", "answer", "gaps"),
    [
        ("Condition", FORBIDDEN, [Part.DIAGNOSES]),
        ("Condition", Response(401), [Part.DIAGNOSES]),
        ("Condition", Response(200, b"<html>"), [Part.DIAGNOSES]),
        ("Procedure", Response(404), [Part.PROCEDURES]),
        ("MedicationAdministration", FORBIDDEN, [Part.DRUGS]),
        ("MedicationAdministration", Response(404), []),
        ("MedicationAdministration", Response(501), []),
        ("MedicationAdministration", Response(400, outcome("invalid", diagnostics="Unknown resource type")), []),
        ("Appointment", FORBIDDEN, []),
        ("Consent", FORBIDDEN, []),
        ("Medication/lisinopril", FORBIDDEN, [Part.DRUGS]),
        ("Binary/p1-b", FORBIDDEN, [Part.NOTES]),
    ],
)
def test_a_refusal_is_a_gap_only_where_records_are_lost(ehr, source_of, kind, answer, gaps):
    ehr.intercept = at(kind, answer)
    fetched = source_of(ehr).fetch("p1")
    assert (parts(fetched.chart), fetched.passing_failure) == (gaps, False)
    assert "Observation/p1-v" in cited(fetched.chart)


@pytest.mark.parametrize("path", ["Condition", "Medication/lisinopril", "Binary/p1-b", "Patient/p1"])
def test_one_request_that_keeps_failing_is_a_gap_worth_another_try(ehr, source_of, path):
    ehr.intercept = at(path, Response(500))
    fetched = source_of(ehr, attempts=2).fetch("p1")
    assert fetched.chart.gaps and fetched.passing_failure


@pytest.mark.parametrize(("accepted", "gaps"), [([], [Part.DIAGNOSES]), (["Condition - Dental Finding"], [])])
def test_a_withheld_kind_is_a_gap_unless_the_site_accepts_it(ehr, source_of, accepted, gaps):
    words = "Client not authorized for Condition - Dental Finding. Search results of this type have not been included."
    ehr.intercept = at(
        "Condition", page(outcome("suppressed", severity="warning", vendor_code="59204", diagnostics=words))
    )
    assert parts(source_of(ehr, accept_withheld=accepted).fetch("p1").chart) == gaps


@pytest.mark.parametrize(("kind", "gaps"), [("Immunization", []), ("Procedure", [Part.PROCEDURES])])
def test_a_skipped_type_is_not_asked_for(ehr, source_of, kind, gaps):
    assert parts(source_of(ehr, skip_types=[kind]).fetch("p1").chart) == gaps
    assert not asked(ehr, kind)


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (Response(503), ServerUnavailable),
        (Response(401), AccessRefused),
        (Response(404, b"<html>"), RequestRefused),
        (Response(200, b"<html>"), TrialsieveError),
        (FORBIDDEN, TrialsieveError),
    ],
)
def test_a_server_that_sends_nobody_is_an_error_not_a_gap(ehr, source_of, answer, error):
    ehr.intercept = lambda request: answer
    with pytest.raises(error):
        list(source_of(ehr, attempts=2).charts(["p1", "p2"]))


def test_a_search_that_fails_on_a_later_page_keeps_the_first(ehr, source_of):
    ehr.intercept = lambda request: Response(500) if "_offset" in request.query else None
    fetched = source_of(ehr, attempts=1, page_size=5).fetch("p1")
    assert (parts(fetched.chart), fetched.passing_failure) == ([Part.OBSERVATIONS], True)
    assert "Observation/p1-o0" in cited(fetched.chart)


def test_required_consents_that_keep_failing_are_worth_another_try(ehr, source_of):
    ehr.intercept = at("Consent", Response(500))
    with pytest.raises(ServerUnavailable, match="Opt-outs"):
        source_of(ehr, attempts=1, privacy=PrivacySettings(consent="required")).fetch("p1")


def test_one_patient_who_is_refused_is_a_gap(ehr, source_of):
    ehr.intercept = at("Patient/vip", FORBIDDEN)
    assert [bool(chart.gaps) for chart in source_of(ehr).charts(["vip", "p1", "vip"])] == [True, False, True]


def test_a_long_wait_in_mid_chart_is_not_taken_for_a_gap(ehr, source_of):
    ehr.intercept = at("Procedure", Response(429, headers={"Retry-After": "9000"}))
    with pytest.raises(RetryLater):
        source_of(ehr).fetch("p1")


def test_a_token_that_dies_in_mid_chart_is_not_taken_for_a_gap(ehr, source_of):
    ehr.intercept = lambda request: Response(401) if len(ehr.requests) > 1 else None
    with pytest.raises(AccessRefused):
        source_of(ehr, token="t").fetch("p1")


def test_an_unknown_patient_is_gone(ehr, source_of):
    fetched = source_of(ehr).fetch("nobody")
    assert (fetched.gone, parts(fetched.chart)) == (True, [Part.PATIENT])


def test_another_patients_record_is_dropped_reported_and_not_followed(ehr, source_of):
    ehr.intercept = at("Condition", page(condition("theirs", "p2", encounter=link("Encounter/theirs"))))
    chart = source_of(ehr).fetch("p1").chart
    assert "Condition/theirs" not in cited(chart) and "someone else" in chart.notices[0]
    assert not asked(ehr, "Encounter/theirs")


def test_an_encounter_that_the_search_missed_is_read_by_reference(ehr, source_of):
    ehr.intercept = at("Encounter", page())
    assert "Encounter/p1-e" in {visit.resource for visit in source_of(ehr).fetch("p1").chart.visits}


def test_a_mixtures_ingredients_are_read(ehr, source_of):
    ehr.put({"resourceType": "Medication", "id": "lisinopril", "ingredient": [{"itemReference": link("Medication/a")}]})
    ehr.put({"resourceType": "Medication", "id": "a", "code": {"text": "Amlodipine"}})
    assert "Amlodipine" in {fact.text for fact in source_of(ehr).fetch("p1").chart.facts}


@pytest.mark.parametrize("asked_for", ["old", "new"])
def test_merged_records_are_one_chart(start, source_of, asked_for):
    old = patient("old", active=False, link=[{"type": "replaced-by", "other": link("Patient/new")}])
    new = patient("new", link=[{"type": "replaces", "other": link("Patient/old")}])
    chart = source_of(start([old, new, condition("1", "old"), condition("2", "new")])).fetch(asked_for).chart
    assert (cited(chart), chart.gaps) == ({"Condition/1", "Condition/2"}, ())


def test_a_server_may_answer_a_retired_id_with_the_survivor(ehr, source_of):
    ehr.intercept = at("Patient/old", Response(200, patient("p1")))
    assert "Condition/p1-c" in cited(source_of(ehr).fetch("old").chart)


def test_the_notes_of_a_patient_who_opted_out_are_not_downloaded(ehr, source_of):
    ehr.put(invented.opt_out("no", "p1"))
    assert source_of(ehr).fetch("p1").chart.withheld
    assert not asked(ehr, "Binary/p1-b")


def test_a_patient_whose_consents_failed_is_not_screened(ehr, source_of):
    ehr.intercept = at("Consent", Response(500))
    fetched = source_of(ehr, attempts=1).fetch("p1")
    assert fetched.chart.withheld and fetched.chart.gaps and fetched.passing_failure


@pytest.mark.parametrize("answer", [FORBIDDEN, Response(404), page(total=1), page(outcome("suppressed"))])
def test_required_consents_that_cannot_be_read_stop_the_run(ehr, source_of, answer):
    ehr.intercept = at("Consent", answer)
    with pytest.raises(OptOutsUnreadable):
        source_of(ehr, privacy=PrivacySettings(consent="required")).fetch("p1")


@pytest.mark.parametrize(
    ("edit", "changed"),
    [(None, False), (condition("new", "p1"), True), (patient("p1"), True), (condition("new", "p2"), False)],
)
def test_a_trusted_server_tells_whether_a_chart_changed(start, source_of, edit, changed):
    ehr = start(whole_chart("p1"), mode="oracle")
    source = source_of(ehr, vendor="oracle")
    if edit:
        ehr.put(edit)
    assert source.changed_since("p1", datetime.now(UTC) - timedelta(days=1)) is changed


@pytest.mark.parametrize(("vendor", "days"), [("generic", 1), ("epic", 1), ("hapi", 8)])
def test_an_untrusted_server_or_an_old_watermark_means_a_full_fetch(ehr, source_of, vendor, days):
    assert source_of(ehr, vendor=vendor).changed_since("p1", datetime.now(UTC) - timedelta(days=days))
    assert not ehr.requests


@pytest.mark.parametrize(
    "answer", [Response(500), Response(400, outcome("not-supported")), page(condition("undated", "p1"))]
)
def test_an_unclear_answer_counts_as_a_change(ehr, source_of, answer):
    ehr.intercept = at("Condition", answer)
    assert source_of(ehr, vendor="hapi", attempts=1).changed_since("p1", datetime.now(UTC))
