import json

import pytest
from typer.testing import CliRunner

from agent.cli.app import app

STUDY = {"id": "BP", "title": "Hypertension", "conditions": ["Hypertension"], "inclusion": ["Hypertension"]}


@pytest.fixture
def study_file(tmp_path):
    (path := tmp_path / "study.json").write_text(json.dumps(STUDY))
    return path


@pytest.fixture
def screen(study_file, screener, monkeypatch):
    """`trialsieve screen` of a URL or of resources. It returns each patient's outcome, and keeps the warnings."""
    monkeypatch.setattr("model.screener.load_screener", lambda *_: screener)

    def run(source, *more):
        if not isinstance(source, str):
            study_file.with_name("charts.ndjson").write_text("\n".join(map(json.dumps, source)))
            source = str(study_file.with_name("charts.ndjson"))
        options = ["--study", str(study_file), "--as-of", "2025-08-01", "--format", "jsonl", "--all", *more]
        result = CliRunner().invoke(app, ["screen", "--source", source, *options], catch_exceptions=False)
        run.warnings = result.stderr
        return {line["patient"]: line["outcome"] for line in map(json.loads, result.stdout.splitlines())}

    return run
