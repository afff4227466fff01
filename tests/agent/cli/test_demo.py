import re

import pytest
import uvicorn
from fastapi.testclient import TestClient

from agent.demo import export
from agent.runs.site import Site
from tests.agent.hospital import trialsieve


@pytest.fixture(autouse=True)
def fewer_patients(screener, monkeypatch):
    monkeypatch.setattr(Site, "screener", lambda _: screener)
    monkeypatch.setattr(export, "PATIENTS", 30)


def test_the_demo_finds_candidates_for_each_study():
    assert len(re.findall(r"^\d+ candidate, ", trialsieve("demo"), re.MULTILINE)) == 3


def test_the_served_demo_is_filled_takes_its_printed_sign_in_and_leaves_the_site_alone(monkeypatch, home):
    def visit(server, _):
        client = TestClient(server.config.app)
        csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/").text)[1]
        printed = dict(re.findall(r"(Name|Password): +(\S+)", " ".join(said)))
        form = {"csrf": csrf, "name": printed["Name"], "password": printed["Password"]}
        pages.append(client.post("/sign-in", data=form).text)

    said, pages = [], []
    monkeypatch.setattr(export, "PATIENTS", 8)
    monkeypatch.setattr("typer.echo", said.append)
    monkeypatch.setattr(uvicorn.Server, "run", visit)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setenv("TRIALSIEVE_STORE__URL", f"sqlite:///{home}/own.sqlite")
    trialsieve("demo", "--serve", "--port", 0)
    assert re.search(r"[1-9]\d* new<", pages[0]) and not home.exists()
