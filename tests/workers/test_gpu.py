"""The GPU worker as deploy/ sets it up, with no network, broker or database server.

A BERT of seeded random weights stands in for BioBERT. TEST_BIOBERT names a real encoder to take its place.
"""

import json
import os
from functools import partial

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

import model.models
from agent.runs.dispatch import advance
from agent.runs.site import Site
from agent.settings import Settings
from agent.store.cohorts import save_cohort
from agent.store.studies import add_study
from agent.store.tables.runs import RunRow, RunState
from deploy.local.processes import worker
from fhir_adapters.server.cohort import Cohort
from model.compose.design import DESIGNS
from model.compose.network import Compose
from model.encoder.files import find_encoder
from model.encoder.shelf import Encoders
from model.profiles import PROFILES, ModelSettings
from model.ranker.classifier import CLASSES
from model.training.trainer import Plan, write_checkpoint
from tests.agent.hospital import STUDY, WARD, Hospital, stored_results, variables
from tests.model.encoder.seeded import write_bert
from tests.workers.conftest import IMPORTING_TESTS, read_log

BIOBERT = PROFILES["biobert"]
ON_CUDA = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")]


@pytest.fixture
def models(tmp_path, monkeypatch):
    """The settings for a folder of models that were never trained."""
    folder, stand_in = tmp_path / "models", os.environ.get("TEST_BIOBERT")
    if stand_in:
        (folder / BIOBERT.encoder).parent.mkdir(parents=True)
        (folder / BIOBERT.encoder).symlink_to(find_encoder(stand_in).folder)
    else:
        write_bert(folder / BIOBERT.encoder, layers=2)
    encoder = Encoders(ModelSettings(folder=folder, device="cpu")).named(BIOBERT.encoder)
    torch.manual_seed(0)
    network = Compose(DESIGNS["ours"], encoder.width)
    checkpoint = write_checkpoint(folder / "compose", network, Plan(steps=0), encoder, data="nothing", tables="")

    shapes = {"hidden.weight": (8, 2 * encoder.width), "hidden.bias": (8,), "output.weight": (len(CLASSES), 8)}
    weights = {name: np.random.default_rng(0).normal(size=shape) for name, shape in shapes.items()}
    provenance = json.dumps({"encoder": BIOBERT.encoder, "encoder_fingerprint": encoder.files.fingerprint})
    save_file(weights | {"output.bias": np.zeros(len(CLASSES))}, folder / "classifier", {"provenance": provenance})
    monkeypatch.setenv("TEST_CLASSIFIER", str(folder / "classifier"))
    monkeypatch.setattr(
        model.models, "PhraseClassifier", partial(model.models.PhraseClassifier, path=folder / "classifier")
    )
    return {"profile": "biobert", "folder": folder, "checkpoint": checkpoint.path}


def hospital_of(site, charts):
    with site.store.writing() as session:
        save_cohort(session, "all", str(charts), Cohort())
        add_study(session, STUDY, cohort="all")
    return Hospital(None, site)


def verdicts(site):
    return {
        pair: (outcome, [(each.verdict, each.basis, each.compose is not None) for each in screening.criteria])
        for pair, (outcome, _, _, screening) in stored_results(site.store).items()
        if pair[1] != "dee"  # whether asthma seems like hypertension is up to the random weights
    }


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=ON_CUDA)])
def test_a_biobert_worker_gives_the_verdicts_of_the_cpu_and_says_where_it_runs(tmp_path, models, device):
    (charts := tmp_path / "charts.ndjson").write_text("\n".join(map(json.dumps, WARD)))
    (queues := tmp_path / "queues").mkdir()
    options = dict.fromkeys(("data_folder_in", "data_folder_out"), str(queues)) | {
        "control_folder": str(tmp_path / "c")
    }
    shared = {
        "store": {"url": f"sqlite:///{tmp_path}/store.sqlite"},
        "broker": {"url": "filesystem://", "options": options},
    }
    env = variables(shared | {"models": models | {"device": "auto" if device == "cuda" else "cpu"}})
    env |= IMPORTING_TESTS | {"TRIALSIEVE_BROKER__OPTIONS": json.dumps(options)}

    with (
        Site(Settings(**shared)) as site,
        Site(Settings(home=tmp_path / "cpu", models=models | {"device": "cpu"})) as here,
    ):
        hospital = hospital_of(site, charts)
        run_id = hospital.start()
        with worker("fetch,screen,publish", tmp_path, env, app="tests.workers.seeded") as process:
            advance(site)
            hospital_of(here, charts).run()
            process.wait_for(lambda: hospital.row(RunRow, run_id).ended_at)
        assert hospital.row(RunRow, run_id).state == RunState.DONE
        assert {"ann", "bea"} <= hospital.listed()
        assert verdicts(site) == verdicts(here)

    log = read_log(process.log)
    (ready,) = [line for line in log if line["message"] == "Models ready"]
    assert ready["device"].startswith(device)
    assert "BioBERT" in ready["models"]
    assert BIOBERT.notice in [line["message"] for line in log]


@pytest.mark.parametrize(("child", "card"), [(0, "4"), (1, "7"), (2, "4")])
def test_each_child_of_a_worker_keeps_one_card(monkeypatch, child, card):
    monkeypatch.setenv("TRIALSIEVE_BROKER__URL", "memory://")  # importing the package makes the app
    from workers.process import place_on_gpu

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    monkeypatch.setattr("workers.process.current_process", lambda: type("Child", (), {"index": child}))
    place_on_gpu()
    assert os.environ["CUDA_VISIBLE_DEVICES"] == card
