"""No telemetry, and no credentials or charts over plain HTTP."""

import json
import os
import subprocess
import sys

import pytest

from model.errors import InputError
from tests.agent.hospital import WARD, trialsieve
from tests.mock_ehr import MockEhr

# It ends the process before anything can be sent. Native code raises no audit events, so the telemetry's switch is
# checked as its library loads, and the process's own sockets are listed at the end.
WATCHED = """
import atexit, os, sys

def stop(why):
    print("CAUGHT", why, file=sys.stderr, flush=True)
    os._exit(9)

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "socket.sendmsg"):
        stop(event)
    if event == "import" and arguments[0].startswith("onnxruntime") and os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
        stop("telemetry")

def sockets():
    links = (os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd"))
    return {link for link in links if "socket:" in link}

def at_end(inherited):
    if sockets() - inherited or "onnxruntime" not in sys.modules:
        stop("an open socket, or no model was run")

sys.addaudithook(watch)
atexit.register(at_end, sockets())
from agent.cli.app import main
main()
"""
SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_OFFLINE")


def python(script, *arguments, **variables):
    env = {name: value for name, value in os.environ.items() if name not in SWITCHES} | variables
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


@pytest.mark.skipif(sys.platform != "linux", reason="it lists sockets through /proc")
@pytest.mark.usefixtures("screener")  # which fetches the models
def test_a_screen_from_files_opens_no_connection(tmp_path, study_file):
    (charts := tmp_path / "charts.ndjson").write_text("\n".join(map(json.dumps, WARD)))
    options = ["--source", charts, "--study", study_file, "--as-of", "2025-08-01"]
    done = python(WATCHED, "screen", *options, TRIALSIEVE_MODELS__DEVICE="cpu")
    assert done.returncode == 0, done.stderr
    assert "ann" in done.stdout


@pytest.mark.parametrize("entry", ["trialsieve", "workers"])
def test_the_other_entry_points_turn_telemetry_off(entry):
    script = f"import os, sys, {entry}; print(os.environ['{SWITCHES[0]}'], os.environ['{SWITCHES[1]}'])"
    assert python(script, TRIALSIEVE_BROKER__URL="filesystem://").stdout.split() == ["1", "1"]


def as_if_elsewhere(server):
    """0.0.0.0 is no loopback address, but it leads only to the mock on this machine."""
    return server.url.replace("127.0.0.1", "0.0.0.0")


def test_plain_http_beyond_loopback_is_refused_unless_it_is_allowed(screen, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("TRIALSIEVE_EHR__TOKEN", "secret")
    with MockEhr(WARD) as ehr, MockEhr() as sidecar:
        with pytest.raises(InputError, match=r"no TLS.*allow_http"):
            screen(as_if_elsewhere(ehr))
        assert not ehr.requests
        monkeypatch.setenv("TRIALSIEVE_EHR__ALLOW_HTTP", "true")
        assert screen(as_if_elsewhere(ehr))["ann"] == "candidate"
        with pytest.raises(InputError, match="no TLS"):
            screen(ehr.url, "--write-to", as_if_elsewhere(sidecar))
        assert not sidecar.requests


def test_what_is_meant_for_loopback_goes_through_no_proxy(screen, monkeypatch):
    with MockEhr(WARD) as ehr, MockEhr() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        assert screen(ehr.url)["ann"] == "candidate"
    assert not proxy.requests


def test_pages_are_not_served_beyond_loopback_without_tls(monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    with pytest.raises(InputError, match="unencrypted"):
        trialsieve("serve", "--host", "0.0.0.0", "--port", "0")
