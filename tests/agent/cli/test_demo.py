import re

from typer.testing import CliRunner

from agent.cli.app import app
from agent.demo import export
from agent.runs.site import Site


def test_the_demo_finds_candidates_for_each_study(screener, monkeypatch):
    monkeypatch.setattr(Site, "screener", lambda _: screener)
    monkeypatch.setattr(export, "PATIENTS", 30)
    shown = CliRunner().invoke(app, ["demo"], catch_exceptions=False).stdout
    assert len(re.findall(r"^\d+ candidate, ", shown, re.MULTILINE)) == 3
