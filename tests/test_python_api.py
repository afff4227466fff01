"""The package `trialsieve`, as another program uses it."""

import json
import subprocess
import sys

import pytest

import trialsieve
from tests.agent import hospital
from tests.agent.hospital import AS_OF, STUDY, WARD, make_study
from tests.mock_ehr import MockEhr


@pytest.fixture
def charts(tmp_path, screener, monkeypatch):
    monkeypatch.setattr("model.screener.load_screener", lambda *_: screener)
    (path := tmp_path / "ward.ndjson").write_text("\n".join(map(json.dumps, WARD)))
    return path


def test_it_gives_what_the_command_writes(charts, tmp_path):
    (path := tmp_path / "bp.yaml").write_text("id: BP\ninclusion: [Hypertension]\nexclusion: [History of stroke]\n")
    results = list(trialsieve.screen(charts, trialsieve.read_studies(path), as_of=AS_OF))
    options = ("--source", charts, "--study", path, "--as-of", AS_OF, "--all", "--format", "jsonl")
    lines = {line["patient"]: line for line in map(json.loads, hospital.trialsieve("screen", *options).splitlines())}
    assert [result.outcome for result in results] == ["candidate", "candidate", "excluded", "not_relevant"]
    assert all(trialsieve.as_json(result).items() <= lines[result.patient].items() for result in results)


def test_chosen_patients_of_a_server_are_judged_in_full(charts):
    with MockEhr(WARD) as ehr:
        (result,) = trialsieve.screen(ehr.url, [STUDY], patients=["dee"], in_full=True)
    assert (result.patient, [each.verdict for each in result.criteria]) == ("dee", ["unknown", "not_met"])


def test_the_sites_opt_outs_hold(charts, tmp_path, monkeypatch):
    (path := tmp_path / "opt-outs.csv").write_text("id\nann\n")
    monkeypatch.setenv("TRIALSIEVE_PRIVACY__OPT_OUT_LIST", str(path))
    assert [each.outcome for each in trialsieve.screen(charts, [STUDY], patients=["ann"])] == ["suppressed"]


def test_two_studies_with_one_id_are_refused(charts):
    with pytest.raises(trialsieve.InputError, match="same id"):
        next(trialsieve.screen(charts, [STUDY, make_study()]))


def test_importing_it_loads_no_model_library():
    check = "import sys, trialsieve; assert not {'torch', 'transformers', 'onnxruntime'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
