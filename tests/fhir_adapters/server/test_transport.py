import logging
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest

from fhir_adapters.server import transport
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import RetryLater, ServerFailed, ServerUnavailable, UnusableReply
from fhir_adapters.server.limiter import LocalLimiter
from fhir_adapters.server.reply import retry_after
from model.errors import InputError, TrialsieveError
from tests.fhir_adapters.server.answers import first
from tests.fhir_adapters.server.invented import patient
from tests.mock_ehr import Response

CUT_OFF = Response(200, b"{", {"Content-Length": "99", "Connection": "close"})


@pytest.fixture
def sleeps(monkeypatch):
    slept = []
    monkeypatch.setattr(transport.Transport, "_sleep", lambda _, seconds: seconds and slept.append(seconds))
    return slept


@pytest.mark.parametrize("failure", [*map(Response, (0, 408, 429, 500, 502, 503, 504)), CUT_OFF])
def test_a_read_outlasts_passing_failures(start, client_of, failure):
    ehr = start([patient("p1")])
    ehr.intercept = first(failure, failure)
    assert client_of(ehr).get("Patient/p1").resource["id"] == "p1"


def test_retries_are_bounded_and_back_off(start, client_of, sleeps):
    ehr = start()
    ehr.down = True
    with pytest.raises(ServerFailed, match="keeps answering HTTP 50"):
        client_of(ehr, attempts=4, backoff_seconds=1).get("Patient/p1")
    assert len(ehr.requests) == 4
    assert [longest / 2 <= slept <= longest for slept, longest in zip(sleeps, (1, 2, 4), strict=True)] == [True] * 3


def test_an_endless_429_ends(start, client_of):
    ehr = start()
    ehr.throttle_rate = 1
    with pytest.raises(ServerFailed, match="429"):
        client_of(ehr, backoff_seconds=0).get("Patient/p1")


@pytest.mark.parametrize(
    ("status", "repeatable", "sent"), [(500, False, 1), (0, False, 1), (503, False, 2), (500, True, 2)]
)
def test_a_post_is_repeated_only_if_that_is_safe(start, client_of, status, repeatable, sent):
    ehr = start()
    ehr.intercept = lambda request: Response(status)
    with pytest.raises(ServerUnavailable):
        client_of(ehr, attempts=2).post("List", {"resourceType": "List"}, repeatable=repeatable)
    assert len(ehr.requests) == sent


def test_a_server_that_never_answered_is_given_up_within_a_second_of_waiting(start, client_of, sleeps):
    ehr = start()
    client = client_of(ehr, backoff_seconds=0.25)
    ehr.stop()
    with pytest.raises(ServerUnavailable, match=f"{ehr.origin}: no connection could be made"):
        client.get("Patient/p1")
    assert sum(sleeps) < 1


def test_a_server_that_hangs_times_out(start, client_of):
    ehr = start(latency=1)
    with pytest.raises(ServerUnavailable, match="did not answer in time"):
        client_of(ehr, timeout_seconds=0.05).get("Patient/p1")


def test_retry_after_holds_back_every_user_of_the_limiter(start, sleeps):
    ehr, limiter = start([patient("p1")]), LocalLimiter(0)
    ehr.intercept = first(Response(429, headers={"Retry-After": "30"}))
    assert FhirClient(ehr.url, ehr.settings(), limiter=limiter).get("Patient/p1").ok
    assert sleeps == [pytest.approx(30, abs=5)]
    assert limiter.reserve() > 20


def test_pauses_that_add_up_to_a_long_wait_are_handed_to_the_caller(start, client_of, sleeps):
    ehr = start()
    ehr.intercept = lambda request: Response(503, headers={"Retry-After": "250"})
    with pytest.raises(RetryLater):
        client_of(ehr).get("Patient/p1")
    assert len(sleeps) == 2


def test_a_turn_is_taken_again_if_a_pause_began_meanwhile(start, client_of, monkeypatch):
    slept = []

    def sleep(self, seconds):
        if not slept:
            self._pause(60)  # as another thread would
        slept.append(seconds)

    monkeypatch.setattr(transport.Transport, "_sleep", sleep)
    client_of(start()).get("Patient/p1")
    assert slept == pytest.approx([0, 60], abs=5)


def test_closing_ends_a_wait(start):
    ehr, limiter = start(), LocalLimiter(0)
    limiter.pause(500)
    with ThreadPoolExecutor() as pool, FhirClient(ehr.url, ehr.settings(), limiter=limiter) as client:
        waiting = pool.submit(client.get, "Patient/p1")
    assert "closed" in str(waiting.exception())


def test_a_long_retry_after_is_handed_to_the_caller(start, client_of):
    ehr = start()
    ehr.intercept = first(Response(429, headers={"Retry-After": "18000"}))
    with pytest.raises(RetryLater) as raised:
        client_of(ehr).get("Patient/p1")
    assert raised.value.seconds == pytest.approx(18000, abs=30)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("Fri, 01 Aug 2025 12:02:00 GMT", 120),
        ("Fri, 01 Aug 2025 11:00:00 GMT", 0),
        *((header, None) for header in ("", "-5", "soon", "inf", "9" * 400)),
    ],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert retry_after({"Retry-After": header, "Date": "Fri, 01 Aug 2025 12:00:00 GMT"}) == seconds


def test_the_rate_limit_spaces_turns():
    limiter = LocalLimiter(0.01)
    assert [limiter.reserve() for _ in range(3)] == pytest.approx([0, 100, 200], abs=10)


def test_an_answer_past_the_limit_is_refused(start, client_of, monkeypatch):
    monkeypatch.setattr(transport, "_LARGEST_REPLY_MB", 1)
    ehr = start()
    ehr.intercept = first(Response(200, b" " * 2**21))
    with pytest.raises(UnusableReply, match="limit of 1 MB"):
        client_of(ehr).get("Patient/p1")


@pytest.mark.parametrize("failure", [Response(0), Response(500, b"no patient marker-id"), Response(401)])
def test_ids_and_tokens_reach_no_log_or_message(start, client_of, caplog, failure):
    caplog.set_level(logging.DEBUG)
    ehr = start()
    ehr.intercept = lambda request: failure
    client, path = client_of(ehr, token="marker-token"), "Patient/marker-id"
    with pytest.raises(TrialsieveError) as raised:
        client.get(path)
    assert "marker-" not in caplog.text + str(raised.getrepr(style="native"))


@pytest.fixture
def tls_ehr(start, certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    context.load_verify_locations(certificate)
    context.verify_mode = ssl.CERT_REQUIRED
    return start([patient("p1")], tls=context)


def test_a_private_ca_and_a_client_certificate(tls_ehr, client_of, certificate):
    assert client_of(tls_ehr, ca_bundle=certificate, client_certificate=certificate).get("Patient/p1").ok


def test_an_unknown_ca_names_the_setting(tls_ehr, client_of):
    with pytest.raises(TrialsieveError, match="ca_bundle"):
        client_of(tls_ehr).get("Patient/p1")


def test_a_missing_client_certificate_names_the_setting(tls_ehr, client_of, certificate):
    with pytest.raises(TrialsieveError, match="client_certificate"):
        client_of(tls_ehr, ca_bundle=certificate).get("Patient/p1")


def test_tls_is_never_given_up_for_a_redirect(tls_ehr, start, client_of, certificate):
    plain = start()
    tls_ehr.intercept = first(Response(302, headers={"Location": f"{plain.url}/Patient/p1"}))
    with pytest.raises(TrialsieveError, match="trusted_hosts"):
        client_of(tls_ehr, ca_bundle=certificate, client_certificate=certificate).get("Patient/p1")
    assert not plain.requests


@pytest.mark.parametrize("setting", ["ca_bundle", "client_certificate"])
def test_a_bad_certificate_file_is_named(start, client_of, tmp_path, setting):
    (tmp_path / "bad.pem").write_text("no certificate")
    with pytest.raises(InputError, match=f"{setting} .*bad.pem"):
        client_of(start(), **{setting: tmp_path / "bad.pem"})


def test_the_environments_proxy_is_used(start, client_of, monkeypatch):
    ehr, proxy = start(), start([patient("p1")])
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", "example.org")
    ehr.url = ehr.url.replace("127.0.0.1", "0.0.0.0")  # loopback goes through no proxy
    assert client_of(ehr, allow_http=True).get("Patient/p1").ok and not ehr.requests
