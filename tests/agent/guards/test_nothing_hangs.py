"""Each wait has an end and a message, and `health` tells of trouble."""

import logging
import socketserver
import sys
import threading
from contextlib import contextmanager, suppress
from datetime import timedelta
from types import SimpleNamespace

import pytest
from sqlalchemy import Engine, event

from agent import clock
from agent.cli.app import main
from agent.runs.execute import execute
from agent.runs.site import Site
from agent.store.database import StoreFullError, StoreUnavailableError
from agent.store.tables.runs import RunRow
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.deadline import LEAST_BYTES
from fhir_adapters.server.errors import ServerUnavailable
from fhir_adapters.settings import ServerSettings
from model.errors import TrialsieveError
from tests.agent.hospital import WARD, hypertensive, trialsieve
from tests.fhir_adapters.server.invented import group
from tests.mock_ehr import MockEhr
from tests.mock_ehr.web import Response

BODY_FOLLOWS = b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"


@contextmanager
def dripping(start, piece=b" ", pieces=10**9):
    """A server that sends a piece well within each timeout."""
    stop = threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.recv(2**16)
                self.request.sendall(start)
                for _ in range(pieces):
                    if stop.wait(0.02):
                        return
                    self.request.sendall(piece)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            stop.set()
            server.shutdown()


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nServer:", BODY_FOLLOWS], ids=["headers", "body"])
def test_an_answer_that_trickles_ends_the_command(screen, monkeypatch, start):
    monkeypatch.setenv("TRIALSIEVE_EHR__TIMEOUT_SECONDS", "0.2")
    monkeypatch.setenv("TRIALSIEVE_EHR__ATTEMPTS", "1")
    with dripping(start) as url, pytest.raises(ServerUnavailable, match="did not answer in time"):
        screen(url)


def test_a_download_may_outlast_the_timeout_only_while_it_flows():
    def size(url, seconds):
        with FhirClient(url, ServerSettings(timeout_seconds=seconds)) as client:
            return sum(map(len, client.download("file", with_token=False)))

    with dripping(BODY_FOLLOWS, b" " * LEAST_BYTES, 100) as url:
        assert size(url, 1.5) == 100 * LEAST_BYTES
    with dripping(BODY_FOLLOWS) as url, pytest.raises(ServerUnavailable, match=r"stalled|in time"):
        size(url, 0.2)


@pytest.mark.parametrize("answer", [Response(0), Response(504)], ids=["none", "gateway timeout"])
def test_an_export_that_may_have_started_is_not_asked_for_again(make_hospital, answer):
    ehr = make_hospital([*WARD, group("all", ["ann"])], mode="oracle", ehr={"export": True, "group": "all"}).ehr

    def lose_the_answer(request):
        return answer if request.path.endswith("$export") and ehr.serve(request).status == 202 else None

    ehr.intercept = lose_the_answer
    assert "may have started one" in trialsieve("run", status=1)
    assert ehr.exports.started == 1


def test_a_full_store_ends_the_run_and_the_next_takes_it_up(make_hospital):
    hospital = make_hospital(
        [each for number in range(30) for each in hypertensive(f"p{number}")], runs={"lease_seconds": 0.5}
    )

    def fill(connection, _):
        connection.execute(f"PRAGMA max_page_count = {connection.execute('PRAGMA page_count').fetchone()[0] + 1}")

    event.listen(Engine, "connect", fill)
    try:
        with suppress(StoreFullError):  # unless there was room to note the failure
            assert "disk is full" in trialsieve("run", status=1)
    finally:
        event.remove(Engine, "connect", fill)
    trialsieve("run")
    assert len(hospital.listed()) == 30


def test_a_run_that_waits_for_workers_ends_when_the_store_is_full(make_hospital, monkeypatch):
    make_hospital()
    monkeypatch.setattr(Site, "broker", SimpleNamespace(queues=list, send=lambda *_, **__: None))
    monkeypatch.setattr("agent.cli.run._PROBE_SECONDS", 0)

    def fill(connection, _):
        connection.execute(f"PRAGMA max_page_count = {connection.execute('PRAGMA page_count').fetchone()[0] + 20}")

    event.listen(Engine, "connect", fill)
    try:
        with pytest.raises(StoreFullError):
            trialsieve("run")
    finally:
        event.remove(Engine, "connect", fill)


@pytest.mark.parametrize("seconds", [3600, 10**8])
def test_a_server_that_always_asks_us_to_wait_fails_the_run_in_the_end(make_hospital, monkeypatch, seconds):
    hospital, now = make_hospital(runs={"wait_hours": 3}), clock.now()
    hospital.ehr.intercept = lambda _: Response(429, headers={"Retry-After": str(seconds)})
    monkeypatch.setattr(clock, "now", lambda: now)
    run_id, began = hospital.start(), now
    while (job := hospital.next_job()) and now - began < timedelta(days=1):
        now = job.due_at
        execute(hospital.site, job.id)
    run = hospital.row(RunRow, run_id)
    assert (run.state, "over 3 hours" in run.error) == ("failed", True)
    assert hospital.site.limiter(hospital.ehr.url, 0).reserve() <= 3 * 3600


def test_a_run_waits_for_the_store_only_so_long(make_hospital, monkeypatch):
    def down(*_):
        raise StoreUnavailableError("Cannot use the store.")

    make_hospital(runs={"outage_seconds": 0})
    monkeypatch.setattr("agent.runs.dispatch.advance", down)
    with pytest.raises(TrialsieveError, match=r"Gave up .* Cannot use the store"):
        trialsieve("run")


def test_health_tells_of_a_failed_run_an_overdue_one_and_a_full_disk(hospital, monkeypatch):
    hospital.ehr.down = True
    trialsieve("run", status=1)
    with pytest.raises(TrialsieveError, match="Run 2 failed"):
        trialsieve("health")
    hospital.ehr.down = False
    trialsieve("run")
    run_id = hospital.start(as_of=None)
    assert "No run is overdue" in trialsieve("health")
    with hospital.site.store.writing() as session:
        session.get_one(RunRow, run_id).started_at = clock.now() - timedelta(hours=25)
    with pytest.raises(TrialsieveError, match="over 24 hours"):
        trialsieve("health")
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=4096))
    with pytest.raises(TrialsieveError, match="is full"):
        trialsieve("health")


def test_an_outage_of_the_write_server_is_one_line(make_hospital, monkeypatch, capsys):
    with MockEhr() as sidecar, monkeypatch.context() as patch:
        make_hospital(write={"url": sidecar.url})
        patch.setattr(logging.getLogger(), "handlers", [])  # as outside pytest
        patch.setattr(logging, "lastResort", logging.StreamHandler(sys.stderr))
        patch.setattr(sys, "argv", ["trialsieve", "run"])
        patch.setattr("gc.set_threshold", lambda *_: None)
        sidecar.intercept = lambda request: Response(503)
        with pytest.raises(SystemExit, match="1"):
            main()
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Warning: Job failed: Cannot use the server")
