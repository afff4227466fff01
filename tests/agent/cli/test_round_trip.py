"""From a FHIR server that we did not write, through the real pipeline, and back to it."""

import gzip
import json
from datetime import date

import pytest
from typer.testing import CliRunner

from agent.cli.app import app
from agent.demo import SEED, STUDIES
from agent.demo.charts import generate_patient
from agent.runs.site import Site
from tests.mock_ehr.records import owner
from tests.sandbox import Sandbox, validation_problems

# The router searches by scanning, so it is given only the types that the study turns on.
TYPES = ("Patient", "Condition", "MedicationRequest", "Medication")


@pytest.fixture(autouse=True)
def models(screener, monkeypatch):
    monkeypatch.setattr(Site, "screener", lambda _: screener)


def screen(server, study, *, as_of="2025-08-01"):
    options = ["--source", server.url, "--study", str(study), "--as-of", as_of, "--write-to", server.url]
    result = CliRunner().invoke(app, ["screen", *options, "--format", "jsonl"], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def written(server):
    return [each for kind in ("ResearchStudy", "ResearchSubject", "List") for each in server.all(kind)]


def statuses(server):
    return sorted((owner(subject), subject["status"]) for subject in server.all("ResearchSubject"))


def test_synthea_patients_give_the_expected_subjects_and_a_rerun_changes_nothing(shared):
    def read(kind):
        with gzip.open(shared / f"data/fhir/synthea/{kind}.ndjson.gz") as file:
            return [json.loads(line) for line in file]

    ids = {patient["id"] for patient in read("Patient")[:100]}
    expected = sorted(ids & set((shared / "studies/hypertension.expected.txt").read_text().split()))
    study = shared / "studies/hypertension.yaml"
    with Sandbox(each for kind in TYPES for each in read(kind) if owner(each) in {*ids, ""}) as server:
        screen(server, study)
        assert statuses(server) == [(patient, "candidate") for patient in expected]

        server.put(server.all("ResearchSubject")[0] | {"status": "withdrawn"})
        before = written(server)
        screen(server, study)
        assert written(server) == before


def test_generated_patients_are_written_kept_and_delisted_at_death(monkeypatch, tmp_path):
    charts = [each for number in range(15) for each in generate_patient(SEED, number, date(2025, 8, 1))]
    study = STUDIES / "heart-failure.yaml"
    with Sandbox(charts) as server:
        first, *others = sorted(line["patient"] for line in screen(server, study) if line["outcome"] == "candidate")
        before = written(server)
        assert statuses(server) == [(patient, "candidate") for patient in (first, *others)]
        assert validation_problems(before) == []

        monkeypatch.setenv("TRIALSIEVE_HOME", str(tmp_path / "empty"))
        screen(server, study, as_of="2025-08-02")
        assert written(server) == before

        server.put(server.all("Patient", _id=first)[0] | {"deceasedDateTime": "2025-08-02"})
        screen(server, study, as_of="2025-08-03")
        assert statuses(server) == [(first, "withdrawn"), *((patient, "candidate") for patient in others)]
