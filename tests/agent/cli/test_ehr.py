"""The real commands against the mock EHR."""

import json

import pytest
from typer.testing import CliRunner

from agent.cli.app import app
from tests.fhir_adapters.server.invented import condition, group, whole_chart
from tests.mock_ehr import MockEhr

HOSPITAL = [
    group("all", ["fits", "stroke", "other"]),
    *whole_chart("fits"),
    *whole_chart("stroke"),
    condition("s", "stroke", "I63.9", "Cerebral infarction"),
    *whole_chart("other", ("J45.909", "Asthma")),
]
STUDY = {
    "id": "BP",
    "title": "Hypertension",
    "conditions": ["Hypertension"],
    "inclusion": ["Hypertension"],
    "exclusion": ["History of stroke"],
}


@pytest.fixture(autouse=True)
def loaded_once(screener, monkeypatch):
    monkeypatch.setattr("model.screener.load_screener", lambda *_: screener)


@pytest.fixture
def configure(monkeypatch):
    def set_variables(ehr, **overrides):
        for name, value in ehr.settings(**overrides).model_dump(mode="json", exclude_unset=True).items():
            monkeypatch.setenv(f"TRIALSIEVE_EHR__{name.upper()}", str(value))

    return set_variables


def screen(source, folder):
    (folder / "study.json").write_text(json.dumps(STUDY))
    options = ["--study", str(folder / "study.json"), "--as-of", "2025-08-01", "--format", "jsonl", "--all"]
    result = CliRunner().invoke(app, ["screen", "--source", str(source), *options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return {line["patient"]: (line["outcome"], line["score"]) for line in map(json.loads, result.stdout.splitlines())}


@pytest.mark.parametrize("export", [False, True], ids=["search", "export"])
@pytest.mark.parametrize("mode", ["epic", "oracle"])
def test_a_server_gives_the_same_candidates_as_files(tmp_path, configure, mode, export):
    (tmp_path / "all.ndjson").write_text("\n".join(map(json.dumps, HOSPITAL)))
    with MockEhr(HOSPITAL, mode=mode) as ehr:
        ehr.sign_in.token_uses, ehr.throttle_rate = 15, 0.15
        configure(ehr, vendor=mode, group="all", export=export, concurrency=3)
        results = screen(ehr.url, tmp_path)
    assert results == screen(tmp_path / "all.ndjson", tmp_path)
    assert [patient for patient, (outcome, _) in results.items() if outcome == "candidate"] == ["fits"]
    assert len(ehr.sign_in.issued) > 1 and ehr.exports.started == export


def test_doctor_tries_the_whole_chain_and_leaves_nothing_behind(configure, monkeypatch):
    with MockEhr(HOSPITAL, mode="epic") as ehr, MockEhr() as sidecar:
        configure(ehr)
        monkeypatch.setenv("TRIALSIEVE_WRITE__URL", sidecar.url)
        result = CliRunner().invoke(app, ["doctor", "--patient", "fits"], catch_exceptions=False)
    names = [line[9:35].strip() for line in result.output.splitlines() if line.startswith("ok")]
    assert result.exit_code == 0
    assert {"sign-in", "scopes", "Condition", "note content", "write access", "store", "broker", "models"} <= set(names)
    assert "it stored an empty" in result.output and "nothing was stored" not in result.output
    assert sidecar.records.deleted and not sidecar.all("ResearchStudy") + sidecar.all("ResearchSubject") + sidecar.all(
        "List"
    )


def test_doctor_goes_on_past_a_key_that_is_missing(configure, tmp_path):
    with MockEhr(mode="epic") as ehr:
        configure(ehr, private_key=tmp_path / "missing.pem")
        result = CliRunner().invoke(app, ["doctor"], catch_exceptions=False)
    first, *_, last = result.output.splitlines()
    assert result.exit_code == 1
    assert first.startswith("FAILED") and "missing.pem" in first and last.startswith("ok")
